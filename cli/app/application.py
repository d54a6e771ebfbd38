"""The one place where the log, the scanner and the projections are wired together."""

import ctypes
import shutil
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import cache, partial
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

from lodemap.cli.app.first_map import FirstMap
from lodemap.cli.app.loaded import PAST, LoadedProjects
from lodemap.cli.app.parallel_index import build_in_parallel
from lodemap.cli.app.readers import Readers
from lodemap.cli.app.scrub import PENDING, resume
from lodemap.cli.home import create_home, home_folder
from lodemap.cli.resident.client import tell
from lodemap.domain.errors import InvalidInput, LodemapError, NotFound
from lodemap.domain.progress import Reporter, Silent
from lodemap.domain.projects import Checkout
from lodemap.domain.scans import ScanFinished, ScanReport
from lodemap.ingest.hooks.exclusion import Exclusion
from lodemap.ingest.log.backups import refuse_if_emptied, refuse_if_gone
from lodemap.ingest.log.opening import database_url, open_log
from lodemap.ingest.log.rotation import back_up_if_due
from lodemap.ingest.projects import NotAProject, Projects
from lodemap.ingest.scan import Scanner
from lodemap.ingest.settings import read_settings
from lodemap.ingest.tasks.intake import Intake
from lodemap.ingest.tokens import Tokens
from lodemap.projections.past import Past
from lodemap.projections.runner import Runner


class Application:
    """One home, held under its lock from construction to `close`. Threads may share it."""

    def __init__(self, home: Path, reporter: Reporter | None = None, *, resident: bool = False) -> None:
        self.home = home
        self.resident = resident
        self.chores: dict[str, threading.Thread] = {}
        """Each project's work in the background. It ends soon after `closing` is set."""
        self.closing = threading.Event()
        self.erasing = threading.RLock()
        """Held from an erasure to the end of its scrub."""
        self.loaded = LoadedProjects(partial(self.unload, wait=False))
        self.readers = Readers(home)
        self.first_maps: dict[str, FirstMap] = {}
        """By checkout. They end soon after `closing` is set."""
        self._starting_map = threading.Lock()
        self._looked_at: set[str] = set()
        self._runners: dict[str, Runner] = {}
        self._pasts: dict[str, Past] = {}
        with ExitStack() as resources:
            resources.callback(lock_home(home, reporter or Silent(), resident).release)
            if not database_url():
                refuse_if_gone(home)
            self.log = open_log(home)
            resources.callback(self.log.close)
            if not self.log.is_local:
                refuse_if_emptied(home, self.log)
                self.log.recent.refresh()  # From here on, it would notice a restore.
            self.projects = Projects(self.log)
            self.tokens = Tokens(self.log)
            self.intake = Intake(self.log, home, self.hooked_checkout, self.exclusion)
            self.scanner = Scanner(self.log, home / "projections" / "scans")
            self.projects.on_removed = self.scanner.forget
            resources.callback(self.scanner.close)
            self._resources = resources.pop_all()
        if (home / PENDING).exists():
            resume(self, reporter or Silent())

    def scan(self, checkout: Checkout, reporter: Reporter, *, full: bool = False) -> ScanReport:
        """Take in what changed on disk: in this checkout, and by other checkouts having vanished."""
        if not checkout.on_disk:
            return ScanReport()
        self.projects.drop_vanished()
        self.loaded.use(checkout.project, checkout.id)
        return self.scanner.scan(checkout, full=full, reporter=reporter)

    def first_map(self, checkout: Checkout, *, for_hook: bool = False) -> FirstMap | None:
        """The mapping that is under way, or that starts now because the project was never scanned."""
        project = checkout.project
        with self._starting_map:
            if project not in self._looked_at and self.resident and checkout.on_disk:
                self._looked_at.add(project)
                if next(self.log.read(project=project, names=[ScanFinished.NAME]), None) is None:
                    work = partial(self.map_fully, checkout)
                    self.first_maps[checkout.id] = FirstMap(
                        checkout.root,
                        self.scanner.excluded,
                        work,
                        self.release_memory,
                        self.closing,
                        for_hook=for_hook,
                    )
                    self.first_maps[checkout.id].start()
        found = self.first_maps.get(checkout.id)
        return found if found and found.is_alive() else None

    def map_fully(self, checkout: Checkout, reporter: Reporter) -> None:
        """Scan, and load all that ranking needs."""
        from lodemap.projections.ranking.index import load_ranking_index

        self.scan(checkout, reporter)
        runner = self.runner(checkout.project, reporter)
        runner.answer(runner.head_start, first_use=True)
        runner.answer(lambda _: load_ranking_index(runner, checkout.id), first_use=True)

    def exclusion(self) -> Exclusion:
        return Exclusion(read_settings(self.home).hooks.exclude)

    def hooked_checkout(
        self, folder: str, refused: Callable[[NotAProject], object] = bool
    ) -> Checkout | None:
        """The checkout in which an agent works, unless hooks are to leave that folder alone."""
        if self.exclusion().covers(folder):
            return None
        try:
            return self.projects.locate(Path(folder), by_agent=True)
        except NotAProject as error:
            refused(error)
            return None
        except (InvalidInput, NotFound):
            return None

    def runner(self, project: str, reporter: Reporter) -> Runner:
        runner = self._runners.get(project) or self._runners.setdefault(
            project, Runner(self.log, project, self.home / "projections" / project)
        )
        runner.reporter, runner.head_start = (
            reporter,
            partial(build_in_parallel, self.home, project),
        )
        runner.embed = self._embed
        runner.on_use = partial(self.loaded.use, project)
        return runner

    def _embed(self, model: str, texts: Sequence[str]) -> object:
        from lodemap.ingest.models.embedding import MODELS, embed, installed
        from lodemap.projections.documents.english import in_english

        found = installed(self.home / MODELS)
        return embed(self.home / MODELS, found, texts, in_english) if found and found.id == model else None

    def past(self, project: str) -> Past:
        if project not in self._pasts:
            self._pasts.setdefault(project, Past(self.log, project, self.home / "projections" / project))
        self.loaded.use(project, PAST)
        return self._pasts[project]

    def unload(self, project: str, *, wait: bool = True) -> bool:
        """Free a project's memory, files and watches until it is next used. False if it is in use."""
        parts = [each for each in (self._runners.get(project), self._pasts.get(project)) if each]
        return all([self.scanner.unload(project, wait=wait), *(part.close(wait=wait) for part in parts)])

    def release_memory(self) -> None:
        """Give back what the next answer can quickly get again. Projects that are in use are passed over."""
        for runner in list(self._runners.values()):
            runner.release_memory()
        # glibc keeps what was freed unless it is asked to give it back.
        if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
            trim(0)

    def unload_unused(self, seconds: float) -> bool:
        """Also drops the checkouts whose folders are gone."""
        self.readers.stop(idle_seconds=seconds)
        self.projects.drop_vanished()
        checkouts = {checkout.id for project in self.projects.list() for checkout in project.checkouts}
        return self.loaded.unload_unused(seconds, checkouts)

    def drop_projections(self, project: str) -> None:
        self.readers.stop(project)
        self.unload(project)
        self.loaded.discard(project)
        shutil.rmtree(self.home / "projections" / project, ignore_errors=True)

    def close(self) -> None:
        self.closing.set()
        self.readers.stop()
        for chore in (*self.chores.values(), *self.first_maps.values()):
            chore.join()
        for project in {*self._runners, *self._pasts}:
            self.unload(project)
        self._resources.close()


def lock_home(home: Path, reporter: Reporter, resident: bool) -> FileLock:
    lock = FileLock(home / "owner.lock", thread_local=False)
    try:
        create_home(str(home))
        for attempt in count():
            try:
                lock.acquire(timeout=min(attempt, 1))
                break
            except Timeout:
                if not resident:
                    tell(str(home), "stop")
                if attempt == 2:
                    reporter.notice("Waiting for another Lodemap command to finish.")
    except OSError as error:
        raise LodemapError(
            f"Cannot use the home folder {home}: {error.strerror}.",
            "In an agent's sandbox, call the MCP tool instead, or ask to run this outside it. "
            "Otherwise, set LODEMAP_HOME to a folder that you can write to.",
        ) from error
    return lock


@contextmanager
def home_on_demand(reporter: Reporter, *, backs_up: bool = False) -> Iterator[Callable[[], Application]]:
    """For a process that works alone: it takes the home only if it needs it, and gives it back."""
    with ExitStack() as resources:
        application = cache(
            lambda: resources.enter_context(closing(Application(Path(home_folder()), reporter)))
        )
        yield application
        if backs_up and application.cache_info().currsize:
            back_up_if_due(application().home, application().log, reporter)
