"""A request to the application: who asks, about which checkout, and how its answer is made fresh."""

import os
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import TypeVar

from msgspec import Struct, field

from lodemap.cli.application import Application
from lodemap.cli.checkouts import served_checkout
from lodemap.cli.settings import SettingsInvalid
from lodemap.cli.side_effects import record_side_effects
from lodemap.cli.signals.setbacks import propose_dangers
from lodemap.domain.moments import parse_moment
from lodemap.domain.progress import Reporter, Silent
from lodemap.domain.projects import Checkout
from lodemap.domain.tokens import Caller
from lodemap.ingest.log.opening import database_url
from lodemap.projections.runner import Runner

T = TypeVar("T")


class Request(Struct, frozen=True):
    """Who asks, from where, about which project: the first argument of every operation."""

    app: Application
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
        record_side_effects(self.app.log, runner, checkout, stopped, excluded)
        propose_dangers(self.app.log, runner, checkout)

    def ask(self, query: Callable[[Runner, Checkout], T]) -> T:
        """Take in what hooks left and what changed on disk, then run a query on the projections."""
        self.take_in()
        if self.as_of:
            return self.look(query)
        checkout = self.checkout()
        scanned = self.app.scan(checkout, self.reporter)
        return self.app.runner(checkout.project, self.reporter).answer(
            lambda runner: query(runner, checkout), first_use=scanned.added == scanned.files
        )

    def look(self, query: Callable[[Runner, Checkout], T]) -> T:
        """Run a query on what the log holds, or held, without looking at the disk."""
        checkout = self.checkout()
        if self.as_of:
            moment = parse_moment(self.as_of, datetime.now(UTC))
            return self.app.past(checkout.project).answer(moment, checkout, self.reporter, query)
        runner = self.app.runner(checkout.project, self.reporter)
        return runner.answer(lambda _: query(runner, checkout), first_use=True)
