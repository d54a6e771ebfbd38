"""Looks up a checkout's signals by id, by place, or by the lines that a write would change."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from posixpath import basename

from lodemap.domain.anchors import Anchor, Place
from lodemap.domain.arguments import SHORTEST_ID, whole_id
from lodemap.domain.globs import glob_covers
from lodemap.domain.ignore import SIGNAL_IGNORE, IgnoreFile, verdict
from lodemap.domain.located_signals import ROOT, LineSpan, LocatedSignal, Signal, folders_above
from lodemap.domain.projects import Checkout
from lodemap.domain.signals import DANGER, SignalState
from lodemap.projections.signals.anchoring import anchor_at
from lodemap.projections.signals.located import LocatedSignals


class SignalView:
    """Valid until the signals or the files next change."""

    def __init__(
        self, checkout: Checkout, now: datetime, states: Mapping[str, SignalState], located: LocatedSignals
    ) -> None:
        self.checkout = checkout
        self.now = now
        self.states = states
        self.located = located
        self.cache_key: object = located
        self.by_id: Mapping[str, LocatedSignal] = located.by_id
        self.by_path: Mapping[str, Sequence[LocatedSignal]] = located.by_path
        self.files = located.checkout_files.files
        if SIGNAL_IGNORE not in located.derived:
            paths = sorted(
                (p for p in self.files if p.endswith(SIGNAL_IGNORE) and basename(p) == SIGNAL_IGNORE), key=len
            )
            located.derived[SIGNAL_IGNORE] = [
                IgnoreFile(path.removesuffix(SIGNAL_IGNORE), "\n".join(located.checkout_files.lines(path)))
                for path in paths
            ]
        self._ignore_files: list[IgnoreFile] = located.derived[SIGNAL_IGNORE]

    def is_ignored(self, path: str) -> bool:
        places = (path, *folders_above(path)[:-1]) if self._ignore_files and path != ROOT else ()
        return any(verdict(self._ignore_files, each.removesuffix("/"), each.endswith("/")) for each in places)

    def line_count(self, path: str) -> int:
        return len(self.located.checkout_files.lines(path)) if path in self.files else 0

    def anchor(self, place: Place) -> Anchor:
        if place.glob:
            return Anchor(place.path, glob=True)
        if self.located.is_unmapped:
            return Anchor(place.path, symbol=place.symbol, start=place.start, end=place.end)
        return anchor_at(self.located.checkout_files, place)

    def accepted(self) -> list[LocatedSignal]:
        """Those that are accepted, and not ignored."""
        if "accepted" not in self.located.derived:
            by_path = self.by_path.items()
            self.located.derived["accepted"] = [
                p for path, items in by_path if not self.is_ignored(path) for p in items
            ]
        found: list[LocatedSignal] = self.located.derived["accepted"]
        return found

    def counting(self, paths: Iterable[str]) -> list[Signal]:
        """What an agent should know of these files."""
        items = self.located.over(path for path in paths if not self.is_ignored(path))
        return [signal for item in items if (signal := item.at(self.now)).counts]

    def named(self, name: str) -> LocatedSignal:
        return self.by_id[whole_id(name, self.by_id, "signal", "sniff", SHORTEST_ID)]

    def is_id(self, name: str) -> bool:
        """Whether a word is meant as an id, and not as a target."""
        is_whole = len(name) == 12 and set(name) <= set("0123456789abcdef")
        return is_whole or (len(name) >= SHORTEST_ID and any(key.startswith(name) for key in self.by_id))

    def around(self, place: Place, recursive: bool) -> list[LocatedSignal]:
        """On a place, and on the folders above it."""
        if place.path == ROOT and recursive:
            return self.accepted()
        above = [] if self.is_ignored(place.path) else self.located.over([place.path])
        return [each for each in above if each.place.path != place.path] + self.within(
            place, recursive, near=True
        )

    def within(self, place: Place, recursive: bool, *, near: bool = False) -> list[LocatedSignal]:
        """`near` adds what bears on a place without being in it: a folder's files, or what holds a line."""
        if place.glob:
            return [
                e
                for e in self.accepted()
                if e.place.path == place.path or glob_covers(place.path, e.place.path)
            ]
        if place.path.endswith("/"):
            start = place.path.removeprefix(ROOT)
            return [
                item
                for item in self.accepted()
                if (path := item.place.path).startswith(start)
                and (recursive or path == place.path or (near and "/" not in path[len(start) : -1]))
            ]
        items = [] if self.is_ignored(place.path) else self.by_path.get(place.path, [])
        if not place.start:
            return list(items)
        return [
            item
            for item in items
            if item.signal.touches(place.start, place.end)
            and (near or item.signal.scope == "lines" or place.start <= item.place.start)
        ]

    def dangers(self, path: str, spans_in: Callable[[Sequence[str]], list[LineSpan] | None]) -> list[Signal]:
        """Those that a write to a file, a folder or a pattern meets. `spans_in` gives its lines."""
        is_marked = path in self.files and path in self.by_path
        spans = spans_in(self.located.checkout_files.lines(path)) if is_marked else None
        return [
            signal
            for signal in self.counting(self._written(path) or [ROOT if path == "." else path])
            if signal.type == DANGER and (spans is None or any(signal.touches(*span) for span in spans))
        ]

    def _written(self, path: str) -> Sequence[str]:
        below = self.located.checkout_files.below
        if path in self.files:
            return [path]
        if inside := below(ROOT if path == "." else f"{path}/"):
            return inside
        if any(sign in path for sign in "*?["):
            from pathspec import GitIgnoreSpec  # Slow to import.

            with suppress(ValueError):
                return list(map(str, GitIgnoreSpec.from_lines([f"/{path}"]).match_files(below(ROOT))))
        return []
