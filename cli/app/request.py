"""A request to the application: who asks, about which checkout, and how its answer is made fresh."""

import os
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TypeVar

from msgspec import Struct, field

from lodemap.cli.app.application import Application
from lodemap.cli.app.first_map import FirstMap
from lodemap.domain.errors import NotFound
from lodemap.domain.moments import parse_moment
from lodemap.domain.progress import Reporter, Silent
from lodemap.domain.projects import Checkout, Project
from lodemap.domain.tokens import Caller
from lodemap.ingest.log.opening import database_url
from lodemap.ingest.paths import path_candidates
from lodemap.ingest.projects import Projects
from lodemap.ingest.settings import SettingsInvalid
from lodemap.ingest.signals.proposals import propose_dangers
from lodemap.ingest.tasks.reverts import record_reverts
from lodemap.ingest.tasks.side_effects import record_side_effects
from lodemap.projections.runner import Runner
from lodemap.projections.signals.projection import view_signals
from lodemap.projections.tables import Tables
from lodemap.projections.tasks.fates import fates_of
from lodemap.projections.tasks.projection import Tasks

T = TypeVar("T")

_WATCHED_TASKS = 10
"""The latest tasks with changes, whose reverts are recorded for `audit` and `sync`."""


class Request(Struct, frozen=True):
    """Who asks, from where, about which project: the first argument of every operation."""

    opened: Application | Callable[[], Application]
    """The application, or what opens it when it is first needed."""
    folder: Path
    """The caller's working folder. A long-lived process must never use its own."""
    project: str | None = None
    """A path or a name; without it, the repository around `folder`."""
    reporter: Reporter = field(default_factory=Silent)
    actor: str = "user"
    environment: Mapping[str, str] = {}
    """The caller's, for the same reason."""
    cancelled: Callable[[], bool] = bool
    """Whether the caller has stopped waiting. Work that costs money asks."""
    as_of: str | None = None
    """A time or a position in the log, whose state is to answer. Only for operations that read."""
    caller: Caller | None = None
    """Who asks, if it is over HTTP. `project` is then a name or an id, never a path."""
    served: Checkout | None = None
    """The checkout that was chosen for such a caller, so that one request never sees two."""
    by_agent: bool = False
    """Whether `folder` is only where an agent was started, and no person chose it."""
    in_words: bool = False
    """Whether the answer is printed for someone to read, and not as JSON for a program."""

    ask_secret: Callable[[str], str] = lambda _: ""
    """Prompts the caller, where there is a terminal."""

    @property
    def app(self) -> Application:
        return self.opened if isinstance(self.opened, Application) else self.opened()

    @property
    def has_token(self) -> bool:
        """Whether `actor` is a token's, which nothing that the caller says may replace."""
        return bool(self.caller and self.caller.token)

    def checkout(self) -> Checkout:
        """Resolved on each call, and registered on first use."""
        if self.served and self.served.project == self.project:
            return self.served
        if self.caller or (database_url() and self._names_no_folder()):
            project = self.app.projects.called(self.project or "", self.caller.may if self.caller else bool)
            runner = self.app.runner(project.id, self.reporter)
            return served_checkout(self.app.projects, project, runner)
        if self.project is None:
            return self.app.projects.locate(self.folder, by_agent=self.by_agent)
        return self.app.projects.find(self.project, self.folder)

    def paths(self, checkout: Checkout) -> Callable[[str], list[str]]:
        """Gives the paths of the checkout that a name may stand for, as the caller typed it."""
        return partial(path_candidates, checkout.root, self.folder)

    def file(self, name: str) -> Path:
        return self.folder / os.path.expanduser(name)

    def _names_no_folder(self) -> bool:
        return any(self.project in (p.name, p.id) and not p.checkouts for p in self.app.projects.list())

    def past_end(self, checkout: Checkout) -> int | None:
        """The position that `as_of` names, if it is given."""
        if not self.as_of:
            return None
        return self.app.past(checkout.project).position(parse_moment(self.as_of, datetime.now(UTC)))

    def take_in(self, *, settling: bool = True) -> int:
        """Drain the spool, and rescan where a task has stopped. Returns how many events the spool gave."""
        try:
            added = self.app.intake.drain()
        except SettingsInvalid as mistake:
            self.reporter.notice(
                f"{mistake.message} Until it is mended, what hooks record waits in the spool."
            )
            return 0
        if settling and (stopped := self.app.intake.take_stopped()):
            for checkout in (each for project in self.app.projects.list() for each in project.checkouts):
                if checkout.id in stopped and os.path.isdir(checkout.root):
                    self._settle(checkout, stopped[checkout.id])
        return added

    def _settle(self, checkout: Checkout, stopped: set[str]) -> None:
        self.app.scan(checkout, self.reporter)
        runner = self.app.runner(checkout.project, self.reporter)
        excluded = self.app.exclusion().within(checkout.root)

        def settle(_: Runner) -> None:
            record_side_effects(self.app.log, runner.get(Tasks), checkout, stopped, excluded)
            propose_dangers(self.app.log, runner.get(Tasks), checkout, lambda: view_signals(runner, checkout))
            tasks = runner.get(Tasks)
            own = (t for t in tasks.newest_first() if t.checkout == checkout.id and t.modified and t.ended)
            for task in islice(own, _WATCHED_TASKS):
                fates, known = fates_of(tasks, task), tasks.reverts(task.id)
                seen = fates.seen_reverted - known.keys()
                unseen = {p: t for p, t in fates.unseen.items() if p not in known and task.id in stopped}
                record_reverts(self.app.log, checkout, task.id, seen, unseen)

        runner.answer(settle, first_use=True)

    def ask(self, query: Callable[[Runner, Checkout], T]) -> T:
        """Take in what hooks left and what changed on disk, then run a query on the projections."""
        self.take_in()
        if self.as_of:
            return self.look(query)
        checkout = self.checkout()
        if first_map := self.app.first_maps.get(checkout.id):
            first_map.wait(self.reporter)
        scanned = self.app.scan(checkout, self.reporter)
        return self.app.runner(checkout.project, self.reporter).answer(
            lambda runner: query(runner, checkout), first_use=scanned.added == scanned.files
        )

    def first_map(self) -> FirstMap | None:
        """What can answer provisionally, while a large project is first mapped."""
        return None if self.as_of else self.app.first_map(self.checkout())

    def look(self, query: Callable[[Runner, Checkout], T]) -> T:
        """Run a query on what the log holds, or held, without looking at the disk."""
        checkout = self.checkout()
        if self.as_of:
            moment = parse_moment(self.as_of, datetime.now(UTC))
            return self.app.past(checkout.project).answer(moment, checkout, self.reporter, query)
        runner = self.app.runner(checkout.project, self.reporter)
        return runner.answer(lambda _: query(runner, checkout), first_use=True)


def served_checkout(
    projects: Projects, project: Project, runner: Runner, wanted: str | None = None
) -> Checkout:
    """The oldest on this machine; else the last that any home scanned into the log; else an empty one."""
    for checkout in project.checkouts:
        if wanted in (None, checkout.id) and os.path.isdir(checkout.root):
            # Another repository may have taken the folder, and the caller has no role in that.
            found = projects.locate(checkout.root)
            if found.project == project.id:
                return found
    scanned = runner.remembered(Tables, Tables.checkouts)
    if wanted is not None and wanted not in scanned:
        raise NotFound(f"{project.name} has no checkout {wanted[:40]}.", "Leave it out for the usual one.")
    chosen = wanted or max(scanned, key=lambda each: scanned[each].revision, default="")
    return Checkout(chosen, project.id, project.name, runner.folder / "no-folder", on_disk=False)
