"""A signal at its present place in a checkout, its one-line form, and how the write side looks signals up."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Protocol

from msgspec import Struct
from msgspec.structs import replace

from lodemap.domain.anchors import Anchor, Place, Scope, mark
from lodemap.domain.files import FileEntry
from lodemap.domain.projects import Checkout
from lodemap.domain.signals import Note, SignalState

ROOT = "./"
LineSpan = tuple[int, int]


class StoredSignal(Struct, frozen=True):
    state: SignalState
    note: Note
    anchor: Anchor


class Signal(Struct, frozen=True, gc=False, cache_hash=True):
    """As every answer gives it."""

    id: str
    path: str
    line: int | None
    end: int | None
    symbol: str | None
    scope: Scope
    type: str
    message: str
    strength: float
    stale: bool
    orphaned: bool
    author: str
    task: str | None
    created: datetime
    expires: datetime | None
    editor: str = ""
    """Who last reworded it, if anyone did."""

    @property
    def where(self) -> str:
        if self.line is None:
            return self.path + "/" * (self.scope == "folder")
        return f"{self.path}:{self.line}" + f"-{self.end}" * (self.end != self.line)

    @property
    def counts(self) -> bool:
        """Whether an agent should be told of it."""
        return self.strength > 0 and not self.orphaned

    def touches(self, start: int, end: int) -> bool:
        return self.line is None or (self.line <= end and start <= (self.end or self.line))


class LocatedSignal(Struct, frozen=True):
    stored: StoredSignal
    place: Place
    entry: FileEntry | None
    """The file on which alone its place depends, if there is one."""
    signal: Signal
    """At its full strength."""

    def at(self, now: datetime) -> Signal:
        if not self.signal.expires or not self.signal.strength:
            return self.signal
        strength = self.stored.state.strength_at(now)
        return replace(self.signal, strength=strength and max(0.001, round(strength, 3)))

    @property
    def anchored_place(self) -> Place:
        """Its place as it would be marked again."""
        return Place(
            self.place.path,
            self.place.start,
            self.place.end,
            self.place.symbol * (self.signal.scope == "symbol"),
            glob=self.place.glob,
        )


class SignalLookup(Protocol):
    """A checkout's signals at one moment."""

    checkout: Checkout
    now: datetime
    states: Mapping[str, SignalState]
    """Of every signal that there has been."""
    by_id: Mapping[str, LocatedSignal]
    """Proposed and rejected ones too."""
    by_path: Mapping[str, Sequence[LocatedSignal]]
    """The accepted ones. A folder's path ends in a slash."""
    files: Mapping[str, FileEntry]
    cache_key: object
    """The same object for as long as the checkout stays loaded."""

    def accepted(self) -> list[LocatedSignal]: ...

    def is_ignored(self, path: str) -> bool: ...

    def line_count(self, path: str) -> int: ...

    def anchor(self, place: Place) -> Anchor: ...


def folders_above(path: str) -> list[str]:
    """The nearest first."""
    return [*(path[: at + 1] for at in range(len(path) - 2, 0, -1) if path[at] == "/"), ROOT]


def key_of(signal: Signal) -> str:
    """Changes when there is something new to read. It is too short to give the words away."""
    return f"{signal.id}:{mark(signal.type, signal.message)[:3]}"


def signal_line(signal: Signal, longest: int | None = None) -> str:
    """On one line, so that no message can pass for another signal."""
    message = " ".join(signal.message.split())
    if longest and len(message) > longest:
        message = message[: longest - 1] + "…"
    state = " (orphaned)" if signal.orphaned else " (stale)" if signal.stale else ""
    return f"{signal.type} {signal.where}{f' {signal.symbol}' if signal.symbol else ''}{state}: {message}"
