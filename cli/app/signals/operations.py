"""Leaves, reads, changes and removes signals, and reviews those that are proposed."""

from collections.abc import Callable, Sequence
from typing import Annotated, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from lodemap.cli.app.operation import Arg, Filter, Ids, Name, Names, Text, Tool, operation
from lodemap.cli.app.request import Request
from lodemap.domain.anchors import Place
from lodemap.domain.errors import InvalidInput
from lodemap.domain.located_signals import ROOT, LocatedSignal, Signal, folders_above
from lodemap.domain.projects import Checkout
from lodemap.domain.signals import COLOURS, Note, Verdict
from lodemap.ingest.settings import read_settings
from lodemap.ingest.signals.author import author_of
from lodemap.ingest.signals.marks import take_marks
from lodemap.ingest.signals.service import SignalService, check_strength_and_decay, checked_message
from lodemap.projections.browsing.places import place_of
from lodemap.projections.runner import Runner
from lodemap.projections.signals.projection import view_signals
from lodemap.projections.signals.view import SignalView
from lodemap.projections.tasks.projection import Tasks

T = TypeVar("T")

_TYPE_HELP = "DANGER, TODO, SAFE, INSIGHT, or one of your own."
_Types = Annotated[Names, Arg("Only this type. Repeatable.", "TYPE")]
_Recursive = Annotated[bool, Arg("With all that is below a folder.", flag="--recursive -r")]
_SignalIds = Annotated[Ids, Arg(metavar="ID...", positional=True, http="signal")]
_ACTIONS = "action: edit, confirm, check."


class SignalsAnswer(Struct):
    signals: list[Signal]
    root: str
    types: dict[str, str]
    """Each known type, with its colour."""


@operation(
    command="secrete",
    route="POST /signals",
    role="writer",
    tool=Tool(
        "secrete",
        "Mark code DANGER, TODO, SAFE or INSIGHT. decay: days.",
        "target message type strength decay",
    ),
)
def secrete(
    request: Request,
    target: Annotated[Name, Arg(positional=True)],
    message: Annotated[Text, Arg(positional=True)],
    type: Annotated[Name, Arg(_TYPE_HELP, "TYPE")],
    strength: Annotated[float, Arg("How much it matters.", "0..1")] = 1.0,
    decay: Annotated[float, Arg("Fade to nothing over this long.", "DAYS")] = 0.0,
    task: Annotated[Filter, Arg("The task that it is left in. An agent's is found.", "ID")] = "",
    by_agent: Annotated[bool, Arg("An agent leaves it, not a person.", flag="--agent")] = False,
) -> SignalsAnswer:
    """Leave a signal on a folder, a file, a glob, some lines or a symbol. It follows its code.

    Examples:
      lodemap secrete Cart.total "Billing relies on this rounding" --type DANGER
      lodemap secrete src/cart.py:42 "Drop after the migration" --type TODO --decay 30
      lodemap secrete "migrations/**/*.sql" "Applied in production" --type DANGER
    """
    kind, message, by_agent = (
        _known_type(request, type),
        checked_message(message),
        by_agent or request.by_agent,
    )
    check_strength_and_decay(strength, decay)

    def decide(runner: Runner, view: SignalView, service: SignalService) -> None:
        place, tasks = _place(request, runner, view, target), runner.get(Tasks).by_id().values()
        asking = view.checkout, request.environment, request.actor
        author, during = author_of(tasks, *asking, task, by_agent=by_agent, has_token=request.has_token)
        service.add(place, kind, Note(message, author), strength, decay, during)

    return _change(replace(request, actor="agent") if by_agent and not request.has_token else request, decide)


@operation(
    command="sniff",
    route="GET /signals",
    role="reader",
    tool=Tool("sniff", "List signals.", "target type recursive", worded=True),
)
def sniff(
    request: Request,
    target: Annotated[Filter, Arg(positional=True)] = "",
    type: _Types = (),
    recursive: _Recursive = False,
    expired: Annotated[bool, Arg("With those that have faded away.")] = False,
) -> SignalsAnswer:
    """Show the signals on a target and on the folders above it, or all the project's.

    Examples:
      lodemap sniff src/cart.py
      lodemap sniff src/ --recursive --type DANGER
    """

    def read_marks(runner: Runner, view: SignalView, service: SignalService) -> Place:
        place = _place(request, runner, view, target, or_gone=True) if target else Place(ROOT)
        if not request.as_of:
            for problem in take_marks(service, dict.fromkeys([place.path, *folders_above(place.path)])):
                request.reporter.notice(f"{problem.message} {problem.hint}")
            service.record("lodemap")
        return place

    def query(runner: Runner, checkout: Checkout) -> SignalsAnswer:
        view = view_signals(runner, checkout)
        found = _of_types(request, view, view.around(place, recursive or not target), type)
        return _answer(request, view, [s for s in found if expired or not s.expires or s.expires > view.now])

    place = with_signals(request, read_marks)
    return request.look(query)


@operation(
    command="cleanse",
    route="DELETE /signals",
    role="writer",
    tool=Tool("cleanse", "Remove signals. target: or id.", "target type"),
)
def cleanse(
    request: Request,
    target: Annotated[Names, Arg(metavar="[ID|TARGET]...", positional=True)] = (),
    type: _Types = (),
    recursive: _Recursive = False,
) -> SignalsAnswer:
    """Remove signals by id, by target or by type, and show what went.

    A target's signals are those within it, never those of the folders above.

    Examples:
      lodemap cleanse 3f9a1c
      lodemap cleanse src/ --recursive --type TODO
    """
    if not target and not type:
        raise InvalidInput("Name an id, a target or a type.", "To remove all: lodemap cleanse . --recursive")

    def decide(runner: Runner, view: SignalView, service: SignalService) -> SignalsAnswer:
        items = [] if target else view.accepted()
        for name in target:
            if view.is_id(name):
                items.append(view.named(name))
            else:
                items += view.within(_place(request, runner, view, name, or_gone=True), recursive)
        gone = list({signal.id: signal for signal in _of_types(request, view, items, type)}.values())
        for signal in gone:
            service.remove(signal)
        service.record(request.actor)
        return _answer(request, view, gone)

    return with_signals(request, decide)


@operation(route="DELETE /signals/{signal}", role="writer")
def remove_signal(request: Request, signal: Name) -> SignalsAnswer:
    """Remove one signal, by its id."""
    return cleanse(request, (with_signals(request, lambda _, view, __: view.named(signal).signal.id),))


@operation(
    command="signal edit",
    route="PATCH /signals/{signal}",
    role="writer",
    tool=Tool("signal edit", _ACTIONS, "id=signal message"),
)
def edit_signal(
    request: Request,
    signal: Annotated[Name, Arg(metavar="ID", positional=True)],
    message: Annotated[Text | None, Arg("The same as MESSAGE.")] = None,
    type: Annotated[Name | None, Arg(_TYPE_HELP, "TYPE")] = None,
    strength: Annotated[float | None, Arg("How much it matters.", "0..1")] = None,
    decay: Annotated[float | None, Arg("Counted from now; 0 for never.", "DAYS")] = None,
    target: Annotated[Name | None, Arg("Move it there.")] = None,
) -> SignalsAnswer:
    """Change or move a signal. The first four characters of an id will do.

    Examples:
      lodemap signal edit 3f9a "Invoices rely on this rounding too"
      lodemap signal edit 3f9a --type TODO --decay 14
    """
    if all(each is None for each in (message, type, strength, decay, target)):
        raise InvalidInput("There is nothing to change.", "Give a message, type, strength, decay or target.")
    kind = None if type is None else _known_type(request, type)
    message = None if message is None else checked_message(message)
    check_strength_and_decay(strength or 0, decay or 0)

    def decide(runner: Runner, view: SignalView, service: SignalService) -> None:
        item, place = view.named(signal), None if target is None else _place(request, runner, view, target)
        asking = runner.get(Tasks).by_id().values(), view.checkout, request.environment, request.actor
        editor, _ = author_of(*asking, "", by_agent=request.by_agent, has_token=request.has_token)
        service.edit(item, kind, message, place, strength, decay, editor)

    return _change(request, decide)


@operation(
    command="signal confirm",
    route="POST /signals/{signal}/confirm confirm_signal",
    role="writer",
    tool=Tool("signal confirm", _ACTIONS, "id=ids"),
)
def confirm_signals(request: Request, ids: _SignalIds) -> SignalsAnswer:
    """Say that signals hold for their code as it is now: they are no longer stale, and fade afresh.

    Examples:
      lodemap signal confirm 3f9a
    """

    def decide(_: Runner, view: SignalView, service: SignalService) -> None:
        for name in ids:
            service.confirm(view.named(name))

    return _change(request, decide)


@operation(
    command="signal check",
    route="GET /stale-signals",
    role="reader",
    tool=Tool("signal check", _ACTIONS, "id=target"),
)
def check_signals(
    request: Request, target: Annotated[Names, Arg(positional=True)] = (), type: _Types = ()
) -> SignalsAnswer:
    """List stale and orphaned signals.

    It exits 1 if there are any, so it suits a pre-commit hook.

    Examples:
      lodemap signal check
      lodemap signal check src/ --type DANGER
    """

    def query(runner: Runner, view: SignalView, _: SignalService) -> SignalsAnswer:
        places = [_place(request, runner, view, each, or_gone=True) for each in target] or [Place(ROOT)]
        items = {item.signal.id: item for place in places for item in view.within(place, True)}
        found = _of_types(request, view, list(items.values()), type)
        return _answer(
            request, view, [s for s in found if s.stale and (not s.expires or s.expires > view.now)]
        )

    return with_signals(request, query)


@operation(command="signal proposals", route="GET /proposed-signals", role="reader")
def proposed_signals(request: Request) -> SignalsAnswer:
    """List the DANGER signals proposed where an edit failed the tests and was undone.

    Examples:
      lodemap signal proposals
    """

    def query(_: Runner, view: SignalView, __: SignalService) -> SignalsAnswer:
        waiting = [each.signal for each in view.by_id.values() if each.stored.state.status == "proposed"]
        return _answer(request, view, waiting)

    return with_signals(request, query)


@operation(route="POST /signals/{signal}/review review_signal", role="writer")
def review_signals(request: Request, ids: _SignalIds, verdict: Verdict) -> SignalsAnswer:
    """Accept or reject proposed signals. The verdict `proposed` undoes either."""

    def decide(_: Runner, view: SignalView, service: SignalService) -> None:
        for name in ids:
            service.review(view.named(name).signal, verdict)

    return _change(request, decide)


@operation(command="signal accept")
def accept_signals(request: Request, ids: Ids) -> SignalsAnswer:
    """Put proposed signals into effect.

    Examples:
      lodemap signal accept 3f9a
    """
    return review_signals(request, ids, "accepted")


@operation(command="signal reject")
def reject_signals(request: Request, ids: Ids) -> SignalsAnswer:
    """Turn proposed signals down. `accept` undoes it.

    Examples:
      lodemap signal reject 3f9a
    """
    return review_signals(request, ids, "rejected")


def with_signals(request: Request, work: Callable[[Runner, SignalView, SignalService], T]) -> T:
    def query(runner: Runner, checkout: Checkout) -> T:
        view = view_signals(runner, checkout)
        return work(runner, view, SignalService(request.app.log, view))

    return request.ask(query)


def _change(request: Request, decide: Callable[[Runner, SignalView, SignalService], None]) -> SignalsAnswer:
    def work(runner: Runner, view: SignalView, service: SignalService) -> list[str]:
        decide(runner, view, service)
        return service.record(request.actor)

    def query(runner: Runner, checkout: Checkout) -> SignalsAnswer:
        view = view_signals(runner, checkout)
        return _answer(request, view, [view.by_id[key].at(view.now) for key in changed if key in view.by_id])

    changed = with_signals(request, work)
    return request.look(query)


def _place(
    request: Request, runner: Runner, view: SignalView, target: str, *, or_gone: bool = False
) -> Place:
    return place_of(runner, view, request.paths(view.checkout), target, or_gone=or_gone)


def _answer(request: Request, view: SignalView, signals: list[Signal]) -> SignalsAnswer:
    return SignalsAnswer(signals, view.checkout.shown_root, _types(request))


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
