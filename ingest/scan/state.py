"""The files and commits that the log holds for one project, which a scan compares with."""

from contextlib import suppress
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from lodemap.domain.commits import CommitsRecorded
from lodemap.domain.errors import LogDamaged
from lodemap.domain.files import FileEntry
from lodemap.domain.log import Head, LogReader
from lodemap.domain.payloads import LOST, PayloadsErased
from lodemap.domain.projects import CheckoutRemoved
from lodemap.domain.scans import FilesScanned, ScanFinished
from lodemap.ingest.scan import cache

_NAMES = [
    kind.NAME for kind in (FilesScanned, ScanFinished, CommitsRecorded, CheckoutRemoved, PayloadsErased)
]
_SNAPSHOT_AFTER = 200
"""Folding fewer entries than this is quicker than writing a snapshot."""


class ScannedCheckout(Struct):
    files: dict[str, FileEntry] = {}
    finished: ScanFinished | None = None
    """None before the first scan, and while one is under way or was cut short."""
    history: str = ""
    """The head and shallow edge whose commits are all recorded. Not in the log: it only saves a look."""


class _Snapshot(Struct):
    head: Head = Head()
    checkouts: dict[str, ScannedCheckout] = {}
    earlier: list[FileEntry] = []
    commits: dict[str, bool] = {}


class ScanState:
    def __init__(self, log: LogReader, project: str, file: Path, *, afresh: bool = False) -> None:
        self._log = log
        self._project = project
        self._file = file
        self._unsaved = 0
        snapshot = None if afresh else cache.load(file, _Snapshot)
        if snapshot is None or log.hash_at(snapshot.head.position) != snapshot.head.hash:
            snapshot = _Snapshot()
        self.head = snapshot.head
        self.checkouts = snapshot.checkouts
        self.commits = snapshot.commits
        """Each recorded commit, and whether its parents are known."""
        self._versions = {_key(entry): entry for entry in snapshot.earlier}
        for state in self.checkouts.values():
            self._versions.update((_key(entry), entry) for entry in state.files.values() if entry.blob)

    def checkout(self, checkout: str) -> ScannedCheckout:
        return self.checkouts.setdefault(checkout, ScannedCheckout())

    def seen(self, path: str, blob: str, reader: str) -> FileEntry | None:
        """The stored entry for this version of a file, from any branch or checkout."""
        return self._versions.get((path, blob, reader))

    def catch_up(self) -> None:
        for recorded in self._log.read(after=self.head.position, project=self._project, names=_NAMES):
            match event := recorded.event:
                case FilesScanned():
                    # Without a damaged payload its files look new, so the scan records them again.
                    with suppress(LogDamaged):
                        self._apply(event)
                case ScanFinished():
                    self.checkout(event.checkout).finished = event
                case CommitsRecorded():
                    with suppress(LogDamaged):
                        commits = event.read(self._log)
                        self.commits.update((commit.id, bool(commit.parents)) for commit in commits)
                        self._unsaved += len(commits)
                case CheckoutRemoved():
                    self.checkouts.pop(event.checkout, None)
                case PayloadsErased():
                    gone = set(event.digests)
                    self._versions = {
                        key: entry
                        for key, entry in self._versions.items()
                        if entry.text not in gone and entry.facts not in gone
                    }
                    if event.reason == LOST:
                        self._mark_for_rereading(gone)
                    self._unsaved += _SNAPSHOT_AFTER
            self.head = Head(recorded.position, recorded.hash)
            self._unsaved += 1

    def _mark_for_rereading(self, lost: set[str]) -> None:
        """Change the extractor of files whose payloads were lost, so that a scan reads them again."""
        for state in self.checkouts.values():
            for path, entry in state.files.items():
                if entry.text in lost or entry.facts in lost:
                    state.files[path] = replace(entry, extractor=LOST)

    def _apply(self, event: FilesScanned) -> None:
        delta = event.read(self._log)
        state = self.checkout(event.checkout)
        state.finished = None
        for path in delta.removed:
            state.files.pop(path, None)
        for entry in delta.changed:
            state.files[entry.path] = entry
            if entry.blob:
                self._versions[_key(entry)] = entry
        self._unsaved += len(delta.changed) + len(delta.removed)

    def save(self) -> None:
        """Write a snapshot, if enough has happened since the last."""
        if self._unsaved < max(_SNAPSHOT_AFTER, len(self._versions) // 20):
            return
        current = {entry for state in self.checkouts.values() for entry in state.files.values()}
        earlier = [entry for entry in self._versions.values() if entry not in current]
        cache.save(self._file, _Snapshot(self.head, self.checkouts, earlier, self.commits))
        self._unsaved = 0


def _key(entry: FileEntry) -> tuple[str, str, str]:
    return entry.path, entry.blob, entry.extractor
