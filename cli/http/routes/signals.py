"""Signals."""

from lodemap.cli.http.route import Filter, Name, Names, Text, route
from lodemap.cli.operations import signals
from lodemap.cli.operations.signals import SignalsAnswer
from lodemap.cli.request import Request
from lodemap.domain.signals import Verdict


@route("GET", "/signals", "reader")
def sniff(
    request: Request, target: Filter = "", type: Names = (), recursive: bool = False, expired: bool = False
) -> SignalsAnswer:
    """The signals on a target and on the folders above it, or all."""
    return signals.sniff(request, target, type, recursive=recursive, expired=expired)


@route("POST", "/signals", "writer")
def secrete(
    request: Request,
    target: Name,
    message: Text,
    type: Name,
    strength: float = 1.0,
    decay: float = 0.0,
    task: Filter = "",
    by_agent: bool = False,
) -> SignalsAnswer:
    """Leave a signal. `decay` is in days."""
    return signals.secrete(request, target, message, type, strength, decay, task=task, by_agent=by_agent)


@route("DELETE", "/signals", "writer")
def cleanse(request: Request, target: Names = (), type: Names = (), recursive: bool = False) -> SignalsAnswer:
    """Remove signals by id, target or type."""
    return signals.cleanse(request, target, type, recursive=recursive)


@route("GET", "/stale-signals", "reader")
def check_signals(request: Request, target: Names = (), type: Names = ()) -> SignalsAnswer:
    """The stale and the orphaned."""
    return signals.check(request, target, type)


@route("GET", "/proposed-signals", "reader")
def proposed_signals(request: Request) -> SignalsAnswer:
    """Those that wait for a verdict."""
    return signals.proposals(request)


@route("PATCH", "/signals/{signal}", "writer")
def edit_signal(
    request: Request,
    signal: Name,
    message: Text | None = None,
    type: Name | None = None,
    strength: float | None = None,
    decay: float | None = None,
    target: Name | None = None,
) -> SignalsAnswer:
    """Change or move a signal."""
    return signals.edit(
        request, signal, message=message, kind=type, strength=strength, decay=decay, target=target
    )


@route("DELETE", "/signals/{signal}", "writer")
def remove_signal(request: Request, signal: Name) -> SignalsAnswer:
    """Remove one signal."""
    return signals.cleanse(
        request, [signals.with_service(request, lambda service: service.named(signal).signal.id)]
    )


@route("POST", "/signals/{signal}/confirm", "writer")
def confirm_signal(request: Request, signal: Name) -> SignalsAnswer:
    """Say that it holds for its code as that is now."""
    return signals.confirm(request, [signal])


@route("POST", "/signals/{signal}/review", "writer")
def review_signal(request: Request, signal: Name, verdict: Verdict) -> SignalsAnswer:
    """Accept or reject a proposed signal. The verdict `proposed` undoes either."""
    return signals.review(request, [signal], verdict)
