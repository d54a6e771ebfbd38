"""A home's side of `sync`: it finds the project on the server, pulls, and then pushes."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from lodemap.domain.arguments import LARGEST_BODY
from lodemap.domain.concepts import ConceptsLinked
from lodemap.domain.errors import LodemapError, NotFound
from lodemap.domain.events import Event, Recorded
from lodemap.domain.payloads import PayloadsErased
from lodemap.domain.progress import Reporter
from lodemap.domain.projects import Checkout, ProjectAnswer, ProjectsAnswer, ProjectSummary
from lodemap.domain.tokens import EVERY_PROJECT, Caller, Right
from lodemap.ingest.identity import ALIAS, EDGE, REMOTE, ROOT
from lodemap.ingest.log import EventLog
from lodemap.ingest.projects import Projects
from lodemap.ingest.sync import remotes
from lodemap.ingest.sync.connection import Connection
from lodemap.ingest.sync.outgoing import NAMES, PositionedEvent, outgoing, pages, wiped_until
from lodemap.ingest.sync.remotes import Cursors, Remote
from lodemap.ingest.sync.wire import Lane, PushResult, SyncEvent, SyncPage


class SyncAnswer(Struct):
    url: str
    project: str
    """Its name on the server."""
    actor: str
    role: Right
    tasks: bool
    pulled: int = 0
    pushed: int = 0
    unsent: int = 0
    """Changes that stay here, because the token is a reader's or the server refused them."""
    ok: bool = True
    problems: list[str] = []


def server_project(
    projects: Projects,
    server: Connection,
    caller: Caller,
    own: Checkout,
    to: str | None,
    known: Remote | None,
) -> ProjectSummary:
    """The server's project for this repository, which an admin of all projects registers if need be."""
    marks = [mark for mark in projects.marks(own.project) if mark.startswith((ROOT, EDGE, REMOTE))][:200]
    found: list[ProjectSummary] = []
    if named := to or (known.project if known else ""):
        listed = server.get("/projects", ProjectsAnswer).projects
        found = [each for each in listed if named in (each.id, each.name)]
    if not found and not to:
        asked = {"id": own.project, "name": own.name, "marks": marks}
        found = server.post("/project-match", ProjectsAnswer, **asked).projects
    if caller.may(EVERY_PROJECT, "admin"):
        name = to or re.sub(r"[^\w .+@-]|^\W", "_", own.name)[:100]
        fields = {"id": found[0].id if found else own.project, "name": name, "marks": marks}
        try:
            found = [server.post("/projects", ProjectAnswer, **fields).project]
        except LodemapError as error:
            hint = "Give --to NAME: that project's name to join it, or a free one to make another."
            raise LodemapError(error.message, hint) from error
    if not found:
        raise NotFound(
            f"{server.url} has no project for {to or own.name} that {caller.actor} may read.",
            "Name it with --to NAME, or have an admin of all projects sync it first.",
        )
    if found[0].id != own.project:
        projects.register(own.name, own.project, [ALIAS + found[0].id])
    return found[0]


class SyncExchange:
    """The cursors are saved after each page. A page that is sent twice adds nothing."""

    def __init__(
        self,
        log: EventLog,
        home: Path,
        reporter: Reporter,
        receive: Callable[[Sequence[SyncEvent]], PushResult],
        server: Connection,
        project: str,
        remote: Remote,
        answer: SyncAnswer,
    ) -> None:
        self._log = log
        self._home = home
        self._reporter = reporter
        self._receive = receive
        self._server = server
        self._project = project
        self._remote = remote
        self._answer = answer
        self._path = f"/projects/{remote.project}/sync"
        self._pulled_ids: set[str] = set()

    def run(self) -> None:
        remote = self._remote
        if self._log.hash_at(remote.own.position) != remote.own.hash:
            remote.lanes = {}
        self._save()
        # Tasks go first, so that an erasure finds their words. Pulling first keeps ended things home.
        lanes: list[Lane] = ["tasks", "memory"] if self._answer.tasks else ["memory"]
        for lane in lanes:
            self._pull(lane)
        for lane in lanes:
            self._push(lane)

    def _save(self) -> None:
        self._remote.own = self._log.head()
        remotes.save_remote(self._home, self._project, self._remote)

    def _pull(self, lane: Lane) -> None:
        remote, more = self._remote, True
        while more:
            cursors = remote.lanes.setdefault(lane, Cursors())
            page = self._server.get(self._path, SyncPage, lane=lane, after=cursors.pulled, seen=remote.seen)
            if page.restarted:
                self._reporter.notice("The server's log is not the one last seen; starting over.")
                remote.lanes = {}
            receipt = self._receive(page.events)
            self._answer.pulled += receipt.added
            self._answer.problems += [
                f"The server's event {r.id} was left out: {r.reason}." for r in receipt.refused
            ]
            self._pulled_ids.update(each.id for each in page.events)
            cursors.pulled, remote.seen, more = page.after, page.head, page.more
            self._save()

    def _push(self, lane: Lane) -> None:
        cursors, answer = self._remote.lanes.setdefault(lane, Cursors()), self._answer
        until = self._log.head().position
        placed = outgoing(self._log, self._project, lane, self._unsent(lane, cursors, until), self._adapted)
        if answer.role == "reader":
            answer.unsent += sum(each.origin == self._log.origin for _, each in placed)
            return
        refused: set[int] = set()
        for page in pages(placed):
            reasons = self._send(page)
            for position, each in page:
                if each.id in reasons:
                    refused.add(position)
                    answer.problems.append(f"Event {position} ({each.name}) stays here: {reasons[each.id]}.")
            cursors.pushed = max(cursors.pushed, page[-1][0])
            cursors.waiting = sorted(refused.union(p for p in cursors.waiting if p > page[-1][0]))
            self._save()
        cursors.pushed, cursors.waiting = until, sorted(refused)
        answer.unsent += len(refused)
        self._save()

    def _send(self, page: list[PositionedEvent]) -> dict[str, str]:
        """Push a page, and return the reason for each refused event by its id."""
        if page[0][1].size > LARGEST_BODY - 100:
            return {page[0][1].id: "it is larger than a server takes"}
        receipt = self._server.post(self._path, PushResult, events=[each for _, each in page])
        self._answer.pushed += receipt.added
        self._remote.seen = receipt.head
        return {each.id: each.reason for each in receipt.refused}

    def _unsent(self, lane: Lane, cursors: Cursors, until: int) -> Iterator[Recorded]:
        log, start = self._log, wiped_until(self._log, self._project)
        again = [each for at in cursors.waiting if at > start for each in log.read(after=at - 1, until=at)]
        new = log.read(
            after=max(start, cursors.pushed), until=until, project=self._project, names=NAMES[lane]
        )
        for recorded in chain(again, new):
            # Every log works out for itself the erasures that follow from a deletion.
            follows = isinstance(recorded.event, PayloadsErased) and recorded.envelope.actor == "lodemap"
            if not follows and recorded.envelope.id not in self._pulled_ids:
                yield recorded

    def _adapted(self, event: Event) -> Event:
        if isinstance(event, ConceptsLinked):
            other = remotes.load_remote(self._home, event.other)
            return replace(event, other=other.project) if other and other.url == self._remote.url else event
        return event
