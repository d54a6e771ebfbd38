"""Exchanges signals, decisions, documents and erasures between a home and a team's server: both ends."""

from collections.abc import Sequence
from contextlib import closing
from functools import partial
from typing import Annotated

from msgspec import Meta, Struct

from lodemap.cli.app.operation import Arg, Filter, Names, Position, operation
from lodemap.cli.app.projects import list_projects
from lodemap.cli.app.request import Request
from lodemap.cli.app.rules import watch_commands
from lodemap.cli.app.scrub import erasing
from lodemap.domain.errors import InvalidInput, LodemapError
from lodemap.domain.projects import ProjectsAnswer
from lodemap.domain.tokens import OWNER, Caller, Identity
from lodemap.ingest.settings import read_settings
from lodemap.ingest.sync import remotes
from lodemap.ingest.sync.client import SyncAnswer, SyncExchange, server_project
from lodemap.ingest.sync.connection import Connection, checked_token, checked_url, is_loopback
from lodemap.ingest.sync.incoming import receive_events
from lodemap.ingest.sync.outgoing import page_after
from lodemap.ingest.sync.remotes import Remote
from lodemap.ingest.sync.wire import MOST_EVENTS, Lane, PushResult, SyncEvent, SyncPage

TOKEN_VARIABLE = "LODEMAP_TOKEN"
_NOTHING_LOST = (
    "Nothing is lost: your changes are kept here, and the next sync goes on from where this stopped."
)


class Disconnected(Struct):
    url: str | None


@operation(command="sync")
def sync(
    request: Request,
    url: Annotated[Filter | None, Arg(positional=True)] = None,
    to: Annotated[Filter | None, Arg("The project on the server, if it is not recognised.", "NAME")] = None,
    tasks: Annotated[
        bool | None, Arg("Also exchange tasks, with their prompts and commands.", flag="--tasks/--no-tasks")
    ] = None,
    token: Annotated[Filter, Arg(flag=False)] = "",
) -> SyncAnswer:
    """Exchange signals, rules, decisions, documents and erasures with a team's server.

    URL is needed only the first time. The token comes from LODEMAP_TOKEN, or is asked for and stored.
    It exits 1 if the server cannot be reached or refuses a change; nothing is lost either way.

    Examples:
      lodemap sync https://maps.example.com
      lodemap sync --tasks
    """
    home, checkout = request.app.home, request.checkout()
    known = remotes.load_remote(home, checkout.project)
    if url is None and known is None:
        raise InvalidInput(f"{checkout.name} has no server yet.", "Name it once: lodemap sync URL")
    url = known.url if known and url is None else checked_url(url or "")
    known = known if known and known.url == url else None
    lent = "" if token else checked_token(request.environment.get(TOKEN_VARIABLE, ""))
    token = checked_token(
        token or (known.token if known else "") or ("" if lent else request.ask_secret(f"Token for {url}: "))
    )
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
            me = server.get("/me", Identity)
            caller = Caller(me.actor, me.roles)
            there = server_project(request.app.projects, server, caller, checkout, to, known)
            remote = known if known and known.project == there.id else Remote(url, there.id)
            if not set(me.roles) <= set(remote.readable):
                for cursors in remote.lanes.values():
                    cursors.pulled = 0
            remote.token, remote.readable = token, sorted(me.roles)
            answer = SyncAnswer(url, there.name, me.actor, caller.role(there.id) or "reader", tasks)
            take_page = partial(receive, request, checkout.project)
            SyncExchange(
                request.app.log, home, request.reporter, take_page, server, checkout.project, remote, answer
            ).run()
    except LodemapError as error:
        raise type(error)(error.message, f"{error.hint} {_NOTHING_LOST}".strip()) from error
    watch_commands(request, checkout)
    answer.ok = not answer.problems
    return answer


@operation()
def disconnect(request: Request) -> Disconnected:
    """Drop the stored server and token, and send nothing."""
    project = request.checkout().project
    known = remotes.load_remote(request.app.home, project)
    remotes.disconnect(request.app.home, project)
    return Disconnected(known.url if known else None)


@operation(route="POST /project-match", role="reader", over="some", reads=True, internal=True)
def match_project(request: Request, id: Filter = "", name: Filter = "", marks: Names = ()) -> ProjectsAnswer:
    """Find the project, if the caller may read one, that is the same repository as a home's."""
    projects, readable = request.app.projects, list_projects(request).projects
    known = {each.id: projects.marks(each.id) for each in readable}
    found = [each for each in readable if each.id == id]
    found += [each for mark in marks for each in readable if mark in known[each.id]]
    # A name is enough only for a project that was registered by its name alone.
    found += [each for each in readable if each.name == name and not known[each.id]]
    return ProjectsAnswer(found[:1])


@operation(route="GET /sync", role="reader", internal=True)
def pull(
    request: Request,
    lane: Lane = "memory",
    after: Position = 0,
    seen: Annotated[str, Meta(max_length=80, pattern="^([0-9]{1,15}:[0-9a-f]{0,64})?$")] = "",
) -> SyncPage:
    """Give a page of the shared events after a position, with their words."""
    checkout, caller = request.checkout(), request.caller or OWNER
    return page_after(
        request.app.log, checkout.project, caller, lane, after, seen, request.past_end(checkout)
    )


@operation(route="POST /sync", role="writer", internal=True)
def push(request: Request, events: Annotated[list[SyncEvent], Meta(max_length=MOST_EVENTS)]) -> PushResult:
    """Add a home's shared events under the token's actor. The answer says which were refused, and why."""
    project = request.checkout().project
    receipt = receive(request, project, events, request.caller or OWNER)
    head = request.app.log.head(project)
    receipt.head = f"{head.position}:{head.hash}"
    return receipt


def receive(
    request: Request, project: str, events: Sequence[SyncEvent], pusher: Caller | None = None
) -> PushResult:
    """Take a page into this home's log, and scrub the home if it erases anything."""
    if not events:
        return PushResult()
    with erasing(request.app, request.reporter):
        return receive_events(request.app.log, project, events, pusher)
