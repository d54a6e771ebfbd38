"""A home's side of `sync`: it finds the project on the server, pulls, and then pushes."""

import re
from collections.abc import Callable, Iterator
from contextlib import closing
from itertools import chain

from msgspec import Struct
from msgspec.structs import replace

from lodemap.cli.http.guard import LARGEST_BODY
from lodemap.cli.operations.projects import ProjectAnswer, ProjectsAnswer, ProjectSummary
from lodemap.cli.operations.sync_serving import receive
from lodemap.cli.request import Request
from lodemap.cli.settings import read_settings
from lodemap.domain.concepts import ConceptsLinked
from lodemap.domain.errors import InvalidInput, LodemapError, NotFound
from lodemap.domain.events import Event, Recorded
from lodemap.domain.payloads import PayloadsErased
from lodemap.domain.projects import Checkout
from lodemap.domain.tokens import EVERY_PROJECT, Caller, Right
from lodemap.ingest.identity import ALIAS, EDGE, REMOTE, ROOT
from lodemap.ingest.sync import remotes
from lodemap.ingest.sync.connection import Connection, checked_token, checked_url, is_loopback
from lodemap.ingest.sync.outgoing import NAMES, Placed, outgoing, pages, wiped_until
from lodemap.ingest.sync.remotes import Cursors, Remote
from lodemap.ingest.sync.wire import Lane, Page, Receipt

TOKEN_VARIABLE = "LODEMAP_TOKEN"
_NOTHING_LOST = (
    "Nothing is lost: your changes are kept here, and the next sync goes on from where this stopped."
)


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


class Disconnected(Struct):
    url: str | None


class _Identity(Struct):
    actor: str
    roles: dict[str, Right]


def sync(
    request: Request,
    url: str | None = None,
    *,
    to: str | None = None,
    tasks: bool | None = None,
    token: str = "",
    ask_token: Callable[[str], str] = lambda _: "",
) -> SyncAnswer:
    """A token that is given or asked for is stored. One from the environment is not."""
    home, checkout = request.app.home, request.checkout()
    known = remotes.remembered(home, checkout.project)
    if url is None and known is None:
        raise InvalidInput(f"{checkout.name} has no server yet.", "Name it once: lodemap sync URL")
    url = known.url if known and url is None else checked_url(url or "")
    known = known if known and known.url == url else None
    lent = "" if token else checked_token(request.environment.get(TOKEN_VARIABLE, ""))
    token = checked_token(token or (known.token if known else "") or ("" if lent else ask_token(url)))
    if not lent and not token:
        raise InvalidInput(
            f"{url} needs a token.", f"Set {TOKEN_VARIABLE}, or pipe it to `lodemap sync --token-stdin`."
        )
    if not known and url.startswith("http:") and not is_loopback(url):
        request.reporter.notice(
            f"{url} is plain HTTP, so the token and all that is synced travel unencrypted."
        )
    tasks = read_settings(home).sync.tasks if tasks is None else tasks
    request.take_in(settling=False)
    try:
        with closing(Connection(url, lent or token)) as server:
            me = server.get("/me", _Identity)
            caller = Caller(me.actor, me.roles)
            there = _meet(request, server, caller, checkout, to, known)
            remote = known if known and known.project == there.id else Remote(url, there.id)
            if not set(me.roles) <= set(remote.readable):
                for cursors in remote.lanes.values():
                    cursors.pulled = 0
            remote.token, remote.readable = token, sorted(me.roles)
            answer = SyncAnswer(url, there.name, me.actor, caller.role(there.id) or "reader", tasks)
            _Exchange(request, server, checkout.project, remote, answer).run()
    except LodemapError as error:
        raise type(error)(error.message, f"{error.hint} {_NOTHING_LOST}".strip()) from error
    answer.ok = not answer.problems
    return answer


def disconnect(request: Request) -> Disconnected:
    project = request.checkout().project
    known = remotes.remembered(request.app.home, project)
    remotes.disconnect(request.app.home, project)
    return Disconnected(known.url if known else None)


def _meet(
    request: Request, server: Connection, caller: Caller, own: Checkout, to: str | None, known: Remote | None
) -> ProjectSummary:
    """The server's project for this repository, which an admin of all projects registers if need be."""
    projects = request.app.projects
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


class _Exchange:
    """The cursors are saved after each page. A page that is sent twice adds nothing."""

    def __init__(
        self, request: Request, server: Connection, project: str, remote: Remote, answer: SyncAnswer
    ) -> None:
        self._request = request
        self._log = request.app.log
        self._server = server
        self._project = project
        self._remote = remote
        self._answer = answer
        self._path = f"/projects/{remote.project}/sync"
        self._came: set[str] = set()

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
        remotes.remember(self._request.app.home, self._project, self._remote)

    def _pull(self, lane: Lane) -> None:
        remote, more = self._remote, True
        while more:
            cursors = remote.lanes.setdefault(lane, Cursors())
            page = self._server.get(self._path, Page, lane=lane, after=cursors.pulled, seen=remote.seen)
            if page.restarted:
                self._request.reporter.notice("The server's log is not the one last seen; starting over.")
                remote.lanes = {}
            receipt = receive(self._request, self._project, page.events)
            self._answer.pulled += receipt.added
            self._answer.problems += [
                f"The server's event {r.id} was left out: {r.reason}." for r in receipt.refused
            ]
            self._came.update(each.id for each in page.events)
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

    def _send(self, page: list[Placed]) -> dict[str, str]:
        """Why each that was refused was."""
        if page[0][1].size > LARGEST_BODY - 100:
            return {page[0][1].id: "it is larger than a server takes"}
        receipt = self._server.post(self._path, Receipt, events=[each for _, each in page])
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
            if not follows and recorded.envelope.id not in self._came:
                yield recorded

    def _adapted(self, event: Event) -> Event:
        if isinstance(event, ConceptsLinked):
            other = remotes.remembered(self._request.app.home, event.other)
            return replace(event, other=other.project) if other and other.url == self._remote.url else event
        return event
