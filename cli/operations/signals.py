"""Leaving, reading, changing and removing signals, and reviewing those that are proposed."""

import uuid
from collections.abc import Callable, Sequence
from typing import TypeVar

from msgspec import Struct
from msgspec.structs import replace

from lodemap.cli.request import Request
from lodemap.cli.settings import read_settings
from lodemap.cli.signals.desk import SignalService, SignalView
from lodemap.cli.signals.marks import take_marks
from lodemap.cli.signals.places import place_of
from lodemap.domain.anchors import Place
from lodemap.domain.errors import InvalidInput, NotFound
from lodemap.domain.redaction import redact_and_trim
from lodemap.domain.signals import (
    COLOURS,
    LONGEST_DECAY,
    LONGEST_MESSAGE,
    Note,
    SignalCleansed,
    SignalConfirmed,
    SignalEdited,
    SignalReviewed,
    SignalSecreted,
    Verdict,
)
from lodemap.ingest.git import Git
from lodemap.ingest.signals.pheropath import IGNORE
from lodemap.projections.signals.located import ROOT, LocatedSignal, Signal, folders_above
from lodemap.projections.tasks.projection import Tasks

T = TypeVar("T")

_SESSION_VARIABLES = ("CLAUDE_CODE_SESSION_ID", "CODEX_THREAD_ID")
_AGENT_VARIABLES = (*_SESSION_VARIABLES, "CLAUDECODE", "CURSOR_AGENT")


class SignalsAnswer(Struct):
    signals: list[Signal]
    root: str
    types: dict[str, str]
    """Each known type, with its colour."""


def secrete(
    request: Request,
    target: str,
    message: str,
    kind: str,
    strength: float = 1.0,
    decay: float = 0.0,
    *,
    task: str = "",
    by_agent: bool = False,
) -> SignalsAnswer:
    """Saying the same of the same code again renews the signal that is there."""
    kind, message = _known_type(request, kind), _checked(message)
    _check_numbers(strength, decay)

    def decide(service: SignalService) -> None:
        place = _markable(service, request, target)
        for item in service.located.by_path.get(place.path, ()):
            if (item.signal.type, item.signal.message) == (kind, message) and _own_place(item) == place:
                at = item.stored.state.next_time(service.now)
                service.changes.append(
                    SignalEdited(item.signal.id, at, None, None, service.anchor(place), strength, decay)
                )
                return
        author, during = _author(service, request, task, by_agent)
        note, anchor = service.store(Note(message, author)), service.anchor(place)
        signal = uuid.uuid4().hex[:12]
        service.changes.append(
            SignalSecreted(signal, service.now, kind, note, anchor, strength, decay, during)
        )

    return _change(replace(request, actor="agent") if by_agent and not request.has_token else request, decide)


def sniff(
    request: Request,
    target: str = "",
    kinds: Sequence[str] = (),
    *,
    recursive: bool = False,
    expired: bool = False,
) -> SignalsAnswer:
    """What is on a target and on the folders above it. Without a target, all."""

    def read_marks(service: SignalService) -> Place:
        place = place_of(service, request.folder, target, or_gone=True) if target else Place(ROOT)
        if request.as_of:
            return place
        for problem in take_marks(service, dict.fromkeys([place.path, *folders_above(place.path)])):
            request.reporter.notice(f"{problem.message} {problem.hint}")
        service.record("lodemap")
        return place

    def query(view: SignalView) -> SignalsAnswer:
        if place.path == ROOT and (recursive or not target):
            items = view.accepted()
        else:
            above = [] if view.is_ignored(place.path) else view.located.over([place.path])
            items = [p for p in above if p.place.path != place.path] + _within(
                view, place, recursive, near=True
            )
        found = _of_types(request, view, items, kinds)
        return _answer(request, view, [s for s in found if expired or not s.expires or s.expires > view.now])

    place = with_service(request, read_marks)
    return _looking(request, query)


def cleanse(
    request: Request, names: Sequence[str], kinds: Sequence[str] = (), *, recursive: bool = False
) -> SignalsAnswer:
    """Each name is an id or a target. With none, every signal of these types goes."""
    if not names and not kinds:
        raise InvalidInput("Name an id, a target or a type.", "To remove all: lodemap cleanse . --recursive")

    def decide(service: SignalService) -> SignalsAnswer:
        items = [] if names else service.accepted()
        for name in names:
            if service.starting(name) or (len(name) == 12 and set(name) <= set("0123456789abcdef")):
                items.append(service.named(name))
            else:
                items += _within(service, place_of(service, request.folder, name, or_gone=True), recursive)
        gone = {signal.id: signal for signal in _of_types(request, service, items, kinds)}
        states = service.signals.states()
        service.changes += (SignalCleansed(key, states[key].next_time(service.now)) for key in gone)
        service.record(request.actor)
        return _answer(request, service, list(gone.values()))

    return with_service(request, decide)


def edit(
    request: Request,
    name: str,
    *,
    message: str | None = None,
    kind: str | None = None,
    strength: float | None = None,
    decay: float | None = None,
    target: str | None = None,
) -> SignalsAnswer:
    if all(each is None for each in (message, kind, strength, decay, target)):
        raise InvalidInput("There is nothing to change.", "Give a message, type, strength, decay or target.")
    kind = None if kind is None else _known_type(request, kind)
    message = None if message is None else _checked(message)
    _check_numbers(strength or 0, decay or 0)

    def decide(service: SignalService) -> None:
        stored = service.named(name).stored
        note = message and service.store(Note(message, stored.note.author))
        anchor = None if target is None else service.anchor(_markable(service, request, target))
        at = stored.state.next_time(service.now)
        service.changes.append(SignalEdited(stored.state.id, at, kind, note, anchor, strength, decay))

    return _change(request, decide)


def confirm(request: Request, names: Sequence[str]) -> SignalsAnswer:
    def decide(service: SignalService) -> None:
        for item in map(service.named, names):
            signal = item.signal
            if signal.orphaned:
                raise NotFound(
                    f"The code of signal {signal.id}, last at {signal.where}, is gone.",
                    f"Move it with `lodemap signal edit {signal.id} --target TARGET`, or cleanse it.",
                )
            at = item.stored.state.next_time(service.now)
            service.changes.append(SignalConfirmed(signal.id, at, service.anchor(_own_place(item))))

    return _change(request, decide)


def check(request: Request, targets: Sequence[str] = (), kinds: Sequence[str] = ()) -> SignalsAnswer:
    """The stale and the orphaned, unless they have expired."""

    def query(view: SignalView) -> SignalsAnswer:
        places = [place_of(view, request.folder, each, or_gone=True) for each in targets] or [Place(ROOT)]
        items = {item.signal.id: item for place in places for item in _within(view, place, True)}
        found = _of_types(request, view, list(items.values()), kinds)
        return _answer(
            request, view, [s for s in found if s.stale and (not s.expires or s.expires > view.now)]
        )

    return request.ask(lambda runner, checkout: query(SignalView(runner, checkout)))


def proposals(request: Request) -> SignalsAnswer:
    def query(view: SignalView) -> SignalsAnswer:
        waiting = [
            item.signal for item in view.located.by_id.values() if item.stored.state.status == "proposed"
        ]
        return _answer(request, view, waiting)

    return request.ask(lambda runner, checkout: query(SignalView(runner, checkout)))


def review(request: Request, names: Sequence[str], verdict: Verdict) -> SignalsAnswer:
    """The verdict `proposed` undoes an earlier one."""

    def decide(service: SignalService) -> None:
        for state in (service.named(name).stored.state for name in names):
            service.changes.append(SignalReviewed(state.id, state.next_time(service.now), verdict))

    return _change(request, decide)


def with_service(request: Request, work: Callable[[SignalService], T]) -> T:
    return request.ask(lambda runner, checkout: work(SignalService(request.app.log, runner, checkout)))


def _looking(request: Request, query: Callable[[SignalView], T]) -> T:
    """Straight after `with_service`: it sees what was recorded there, and needs no second scan."""
    return request.look(lambda runner, checkout: query(SignalView(runner, checkout)))


def _change(request: Request, decide: Callable[[SignalService], None]) -> SignalsAnswer:
    def work(service: SignalService) -> list[str]:
        decide(service)
        return service.record(request.actor)

    def query(view: SignalView) -> SignalsAnswer:
        items = view.located.by_id
        return _answer(request, view, [items[key].at(view.now) for key in changed if key in items])

    changed = with_service(request, work)
    return _looking(request, query)


def _answer(request: Request, view: SignalView, signals: list[Signal]) -> SignalsAnswer:
    return SignalsAnswer(signals, view.checkout.shown_root, _types(request))


def _within(view: SignalView, place: Place, recursive: bool, *, near: bool = False) -> list[LocatedSignal]:
    """`near` adds what bears on a place without being in it: a folder's files, or what holds a line."""
    if place.path.endswith("/"):
        start = place.path.removeprefix(ROOT)
        return [
            item
            for item in view.accepted()
            if (path := item.place.path).startswith(start)
            and (recursive or path == place.path or (near and "/" not in path[len(start) : -1]))
        ]
    items = [] if view.is_ignored(place.path) else view.located.by_path.get(place.path, [])
    if not place.start:
        return list(items)
    return [
        item
        for item in items
        if item.signal.touches(place.start, place.end)
        and (near or item.signal.scope == "lines" or place.start <= item.place.start)
    ]


def _own_place(item: LocatedSignal) -> Place:
    place = item.place
    return Place(place.path, place.start, place.end, place.symbol if item.signal.scope == "symbol" else "")


def _markable(view: SignalView, request: Request, target: str) -> Place:
    place = place_of(view, request.folder, target)
    if view.is_ignored(place.path):
        raise InvalidInput(f"{IGNORE} keeps signals off {place.path}.", "Take its pattern out of that file.")
    return place


def _of_types(
    request: Request, view: SignalView, items: Sequence[LocatedSignal], kinds: Sequence[str]
) -> list[Signal]:
    in_use = {item.signal.type for item in view.accepted()} if kinds else set()
    wanted = {kind.upper() if kind.upper() in in_use else _known_type(request, kind) for kind in kinds}
    return [item.at(view.now) for item in items if not wanted or item.signal.type in wanted]


def _types(request: Request) -> dict[str, str]:
    return {**COLOURS, **read_settings(request.app.home).signals.types}


def _known_type(request: Request, kind: str) -> str:
    if kind.strip().upper() not in (types := _types(request)):
        raise InvalidInput(
            f"There is no type {kind[:40]}. The types are {', '.join(types)}.",
            f"Define your own under [signals.types] in {request.app.home / 'config.toml'}.",
        )
    return kind.strip().upper()


def _checked(message: str) -> str:
    if not message.strip() or len(message) > LONGEST_MESSAGE:
        raise InvalidInput(
            f"A message needs from 1 to {LONGEST_MESSAGE:,} characters.", "Say briefly what others must know."
        )
    return redact_and_trim(message.strip(), LONGEST_MESSAGE)


def _check_numbers(strength: float, decay: float) -> None:
    if not 0 <= strength <= 1:
        raise InvalidInput(f"A strength cannot be {strength:g}.", "Give a number from 0 to 1.")
    if not (decay == 0 or 1e-6 <= decay <= LONGEST_DECAY):
        raise InvalidInput(
            f"A decay cannot be {decay:g} days.", f"Give up to {LONGEST_DECAY:,}, or 0 for never."
        )


def _author(view: SignalView, request: Request, named: str, by_agent: bool) -> tuple[str, str]:
    """Who is asking, and in which task. An agent's task is its session's, or the only one that is open."""
    tasks = view.runner.get(Tasks).by_id().values()
    by_agent = by_agent or any(map(request.environment.get, _AGENT_VARIABLES))
    if named:
        found = [task for task in tasks if task.id.startswith(named)]
        if len(found) != 1:
            raise NotFound(f"This project has no one task {named}.", "`lodemap task list` shows its tasks.")
    else:
        running = [task for task in tasks if by_agent and task.status == "open" and task.session]
        sessions = set(map(request.environment.get, _SESSION_VARIABLES))
        found = [task for task in running if task.session.partition(":")[2] in sessions]
        found = found or [task for task in running if task.checkout == view.checkout.id]
    task = found[0] if len(found) == 1 else None
    if request.has_token:
        return request.actor, task.id if task and (named or task.actor == request.actor) else ""
    if by_agent:
        return (task.actor, task.id) if task else ("agent", "")
    git = Git.of(view.checkout.root)
    name = git.settings(r"^user\.name$").get("user.name") if git else None
    return redact_and_trim(name or request.actor, 200), task.id if task else ""
