"""Runs one scan at a time for each project, and caches state between scans."""

import os
import threading
from collections.abc import Collection, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path

import msgspec
from filelock import FileLock, Timeout

from lodemap.domain.commits import Commit, CommitsRecorded
from lodemap.domain.errors import LodemapError, NotFound
from lodemap.domain.log import Head
from lodemap.domain.paths import storable
from lodemap.domain.progress import Reporter, Silent
from lodemap.domain.projects import Checkout
from lodemap.domain.scans import ScanFinished, ScanReport
from lodemap.ingest.extractors.registry import missing_extras
from lodemap.ingest.git import Git, GitFailed
from lodemap.ingest.log import EventLog, Payload
from lodemap.ingest.reading import reader_version
from lodemap.ingest.scan.changes import Changes, Tree
from lodemap.ingest.scan.commit_tree import CommitTree
from lodemap.ingest.scan.history import history_key, new_commits
from lodemap.ingest.scan.state import ScanState
from lodemap.ingest.scan.work_tree import WorkTree
from lodemap.ingest.scan.workers import Workers

_SILENT = Silent()


class _ProjectCache:
    """What is kept of one project between scans."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.scan_state: ScanState | None = None
        self.trees: dict[str, WorkTree] = {}
        self.in_sync_at: dict[str, Head] = {}
        """For each work tree, the head of the scan state that it last matched."""
        self.reader_version = cache(reader_version)
        self.missing: list[str] = []
        """The extras that were not installed when those versions were looked up."""


class Scanner:
    """Long-lived, and safe to share between threads. `cache_folder` may be deleted at any time."""

    def __init__(self, log: EventLog, cache_folder: Path, workers: Workers | None = None) -> None:
        self._log = log
        self._folder = cache_folder
        self._workers = workers or Workers()
        self._projects: dict[str, _ProjectCache] = {}
        # A home inside a project would otherwise change with every scan of it.
        own = [cache_folder, log.path.parent] if log.path else [cache_folder]
        self.excluded = frozenset(map(os.path.realpath, own))

    def scan(self, checkout: Checkout, *, full: bool = False, reporter: Reporter = _SILENT) -> ScanReport:
        """Record what changed on disk. `full` trusts nothing from earlier scans, and reads every file."""
        with self._locked(checkout, reporter, afresh=full) as (cached, scan_state):
            tree = cached.trees.get(checkout.id)
            if tree is None:
                tree = WorkTree(checkout.root, self._folder / f"{checkout.id}.stamps", self.excluded)
            git = Git.of(checkout.root)
            try:
                head, branch = git.head() if git else ("", "")
            except GitFailed:
                head, branch = "", ""  # The walk meets the same failure, and reports it.
            tree.refresh(reporter, full=full)
            finished = ScanFinished(checkout.id, head, storable(branch))
            only = tree.maybe_changed if cached.in_sync_at.pop(checkout.id, None) == scan_state.head else None
            report = self._record(checkout, cached, scan_state, tree, git, finished, reporter, full, only)
            tree.maybe_changed, cached.in_sync_at[checkout.id] = set(), scan_state.head
            # Later scans of a warm process leave saving to `close`.
            if checkout.id not in cached.trees:
                cached.trees[checkout.id] = tree
                tree.save()
            return report

    def scan_commit(
        self, checkout: Checkout, git_dir: Path, commit: str, reporter: Reporter = _SILENT
    ) -> ScanReport:
        """Record a commit's files and history as the checkout's state. The repository may be bare."""
        git = Git.of(git_dir) or Git.at(git_dir)
        if git is None:
            raise NotFound(f"{git_dir} is not a Git repository.", "Name a clone, or its Git directory.")
        head = git.commit(commit)
        if not head:
            raise NotFound(f"{git_dir} has no commit {commit}.", "Fetch it first.")
        with self._locked(checkout, reporter) as (cached, scan_state):
            finished = ScanFinished(checkout.id, head)
            return self._record(
                checkout, cached, scan_state, CommitTree(git, head), git, finished, reporter, False
            )

    def unload(self, project: str, *, wait: bool = True) -> bool:
        """Free the memory and watches that are kept for a project. Without `wait`, False during a scan."""
        if cached := self._projects.get(project):
            if not cached.lock.acquire(blocking=wait):
                return False
            try:
                for tree in list(cached.trees.values()):
                    tree.save()
                    tree.close()
                cached.scan_state, cached.trees, cached.in_sync_at = None, {}, {}
                cached.reader_version.cache_clear()
            finally:
                cached.lock.release()
        return True

    def forget(self, checkout: Checkout) -> None:
        """Delete what is cached of a checkout that was removed. It waits for no scan."""
        if cached := self._projects.get(checkout.project):
            cached.in_sync_at.pop(checkout.id, None)
            if tree := cached.trees.pop(checkout.id, None):
                tree.close()
        with suppress(OSError):
            (self._folder / f"{checkout.id}.stamps").unlink()

    def drop_scan_state(self, project: str) -> None:
        """Delete what is cached of the project's part of the log."""
        cached = self._projects.setdefault(project, _ProjectCache())
        with cached.lock:
            cached.scan_state = None
            for ending in ("ledger", "draft"):
                (self._folder / f"{project}.{ending}").unlink(missing_ok=True)

    @contextmanager
    def paused(self, projects: Iterable[str]) -> Iterator[None]:
        """Block scans of these projects, so that none reuses a payload that is being erased."""
        with ExitStack() as held:
            for project in sorted(projects):
                held.enter_context(self._projects.setdefault(project, _ProjectCache()).lock)
            yield

    def close(self) -> None:
        self._workers.close()
        for project in list(self._projects):
            self.unload(project)

    @contextmanager
    def _locked(
        self, checkout: Checkout, reporter: Reporter, *, afresh: bool = False
    ) -> Iterator[tuple[_ProjectCache, ScanState]]:
        """Wait for other scans of the project, so that this one starts from all that they recorded."""
        cached = self._projects.setdefault(checkout.project, _ProjectCache())
        with cached.lock, ExitStack() as held:
            try:
                self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                lock = FileLock(self._folder / f"{checkout.project}.lock")
                try:
                    held.enter_context(lock.acquire(timeout=2))
                except Timeout:
                    reporter.notice(f"Waiting for another scan of {checkout.name}.")
                    held.enter_context(lock.acquire())
            except OSError as error:
                raise LodemapError(
                    f"The folder {self._folder} cannot be used: {error.strerror}.",
                    "Check that it is writable and that its disk has room. It is safe to delete.",
                ) from error
            if cached.scan_state is None or afresh:
                file = self._folder / f"{checkout.project}.ledger"
                cached.scan_state = ScanState(self._log, checkout.project, file, afresh=afresh)
            cached.scan_state.catch_up()
            yield cached, cached.scan_state
            cached.scan_state.save()

    def _record(
        self,
        checkout: Checkout,
        cached: _ProjectCache,
        scan_state: ScanState,
        tree: Tree,
        git: Git | None,
        finished: ScanFinished,
        reporter: Reporter,
        full: bool,
        only: Collection[str] | None = None,
    ) -> ScanReport:
        if cached.missing != (missing := list(missing_extras())):
            cached.missing, cached.in_sync_at, only = missing, {}, None
            cached.reader_version.cache_clear()
        changes = Changes(self._log, scan_state, checkout, cached.reader_version)
        counts, state = changes.counts, scan_state.checkout(checkout.id)
        history = history_key(git, finished.head) if git and finished.head else ""
        commits: list[Commit] = []
        with ThreadPoolExecutor(1) as beside:
            reading = None
            if git and history and (full or history != state.history):
                covered = "" if full else state.history
                reading = beside.submit(new_commits, git, finished.head, dict(scan_state.commits), covered)
            changes.take_in(tree, self._workers, reporter, full=full, only=only)
            try:
                commits = reading.result() if reading else []
            except GitFailed as error:
                reporter.notice(f"{error.message} Its history was not recorded.")
                history = ""
        payloads = [Payload.of(msgspec.msgpack.encode(commits))] if commits else []
        events = [CommitsRecorded(payload.digest) for payload in payloads]
        counts["commits"] = len(commits)
        if events or state.finished != finished:
            counts["events"] += len(self._log.record(checkout.project, [*events, finished], payloads))
            scan_state.catch_up()
        state.history = history
        return ScanReport(len(state.files), **counts, head=finished.head, branch=finished.branch)
