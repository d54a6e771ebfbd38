"""A signal is a mark on code: its events, how they add up in any order, and how it fades."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Annotated, Literal

from msgspec import Meta, Struct
from msgspec.structs import replace

from lodemap.domain.events import Event

DANGER = "DANGER"
SAFE = "SAFE"
COLOURS = {DANGER: "red", "TODO": "yellow", SAFE: "green", "INSIGHT": "blue"}
LONGEST_MESSAGE = 2000
LONGEST_DECAY = 36_500

TypeName = Annotated[str, Meta(pattern=r"^[A-Z][A-Z0-9_-]{0,29}\Z")]
Strength = Annotated[float, Meta(ge=0, le=1)]
Days = Annotated[float, Meta(ge=0, le=LONGEST_DECAY)]
Verdict = Literal["proposed", "accepted", "rejected"]


class Note(Struct, frozen=True):
    """People's part of a signal, which lives in a salted payload."""

    message: str
    author: str = ""
    editor: str = ""
    """Who last reworded it."""


class _Attributed(Event, frozen=True, kw_only=True):
    via: str = ""
    """The actor of the token that synced it. A server sets it, since a note's author is only a claim."""


class _SignalEvent(_Attributed, frozen=True):
    signal: str
    at: datetime
    """Its place among the signal's changes: the time, but always after every change that its maker knew."""


class _FullSignalEvent(_SignalEvent, frozen=True):
    type: str
    note: str
    """The payload that holds the `Note`."""
    anchor: str
    """The payload that holds the `Anchor`."""
    strength: float = 1.0
    decay: float = 0.0
    """The days from its last renewal to its expiry, or 0 if it does not fade."""
    task: str = ""

    def payloads(self) -> tuple[str, ...]:
        return self.note, self.anchor


class SignalSecreted(_FullSignalEvent, frozen=True):
    """A signal was left on a folder, a file, a symbol or some lines."""

    NAME = "signal.secreted"


class SignalProposed(_FullSignalEvent, frozen=True):
    """A signal was suggested. It has no effect until it is accepted."""

    NAME = "signal.proposed"


class SignalImported(_FullSignalEvent, frozen=True):
    """A signal, or a later state of one, was read from a shared file or a PheroPath mark."""

    NAME = "signal.imported"
    created: datetime | None = None
    renewed: datetime | None = None


class SignalEdited(_SignalEvent, frozen=True):
    """Some of a signal's fields changed. The others are left out."""

    NAME = "signal.edited"
    type: str | None = None
    note: str | None = None
    anchor: str | None = None
    strength: float | None = None
    decay: float | None = None

    def payloads(self) -> tuple[str, ...]:
        return tuple(digest for digest in (self.note, self.anchor) if digest)


class SignalConfirmed(_SignalEvent, frozen=True):
    """A signal still holds: it is anchored to its code as that is now, and fades from now."""

    NAME = "signal.confirmed"
    anchor: str

    def payloads(self) -> tuple[str, ...]:
        return (self.anchor,)


class SignalReviewed(_SignalEvent, frozen=True):
    """A proposed signal was accepted or rejected, or that was undone."""

    NAME = "signal.reviewed"
    verdict: Verdict


class SignalCleansed(_SignalEvent, frozen=True):
    """A signal was removed for good. No later change brings it back."""

    NAME = "signal.cleansed"


Change = (
    SignalSecreted
    | SignalProposed
    | SignalImported
    | SignalEdited
    | SignalConfirmed
    | SignalReviewed
    | SignalCleansed
)


class SignalState(Struct, frozen=True):
    id: str
    type: str
    note: str
    anchor: str
    strength: float
    decay: float
    task: str
    created: datetime
    renewed: datetime
    changed: datetime
    status: Verdict | Literal["cleansed"] = "accepted"
    via: str = ""
    """Who synced its note."""

    @property
    def expires(self) -> datetime | None:
        return self.renewed + timedelta(days=self.decay) if self.decay else None

    def strength_at(self, now: datetime) -> float:
        """It falls in a straight line, to nothing at expiry."""
        if not self.decay:
            return self.strength
        age = (now - self.renewed) / timedelta(days=1)
        return self.strength * min(1.0, max(0.0, 1 - age / self.decay))

    def next_time(self, now: datetime) -> datetime:
        """The `at` of a change that must win over all before it, however wrong another's clock was."""
        return max(now, self.changed + timedelta(microseconds=1))


def fold(changes: Iterable[tuple[str, Change]]) -> SignalState | None:
    """A signal from its changes, each with its event's id. Their order of arrival does not matter."""
    state: SignalState | None = None
    cleansed = False
    for _, change in sorted(changes, key=lambda each: (each[1].at, each[0])):
        cleansed |= isinstance(change, SignalCleansed)
        if isinstance(change, _FullSignalEvent):
            # Two homes may propose the same thing, and the second must not undo a verdict on the first.
            state = state if state and isinstance(change, SignalProposed) else _started(change)
        elif state:
            state = replace(_changed(state, change), changed=change.at)
    return replace(state, status="cleansed") if state and cleansed else state


def _started(event: _FullSignalEvent) -> SignalState:
    fields = event.signal, event.type, event.note, event.anchor, event.strength, event.decay, event.task
    if isinstance(event, SignalImported):
        return SignalState(
            *fields, event.created or event.at, event.renewed or event.at, event.at, via=event.via
        )
    status: Verdict = "proposed" if isinstance(event, SignalProposed) else "accepted"
    return SignalState(*fields, event.at, event.at, event.at, status, event.via)


def _changed(state: SignalState, change: _SignalEvent) -> SignalState:
    match change:
        case SignalEdited():
            given = {name: getattr(change, name) for name in ("type", "note", "anchor", "strength", "decay")}
            # A new span counts from now, or shortening it could expire the signal at once.
            given["renewed"] = None if change.decay is None else change.at
            given["via"] = None if change.note is None else change.via
            return replace(state, **{name: value for name, value in given.items() if value is not None})
        case SignalConfirmed():
            return replace(state, anchor=change.anchor, renewed=change.at)
        case SignalReviewed():
            return replace(state, status=change.verdict)
    return state
