"""Anchors some lines as a run of tokens, and finds the run again however the lines are broken."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence

from lodemap.domain.anchors import Passage, mark, tokens_of

_NEIGHBOURS = 5
_TELLING = 6
"""A shorter run could turn up anywhere by chance."""
_LONGEST_REWRITE = 40


class TokenRange:
    """The tokens of a range of a file's lines."""

    def __init__(self, lines: Sequence[str], start: int = 1, end: int | None = None) -> None:
        self._tokens, offsets = tokens_of("\n".join(lines[start - 1 : end]))
        self._lines = [start + offset for offset in offsets]

    def describe(self, start: int, end: int, file: "TokenRange") -> Passage | None:
        """Lines without code stand for the next that has some, or else the last."""
        if not self._tokens:
            return None
        first = min(bisect_left(self._lines, start), len(self._lines) - 1)
        first = bisect_left(self._lines, self._lines[first])
        stop = bisect_right(self._lines, max(end, self._lines[first]))
        length, digest = stop - first, mark(*self._tokens[first:stop])
        return Passage(
            *self._span(first, stop),
            length,
            digest,
            self._before(first),
            self._after(stop),
            len(self._runs(length, digest)),
            length >= _TELLING and len(file._runs(length, digest)) == 1,
        )

    def unchanged(self, passage: Passage) -> tuple[int, int, bool] | None:
        """The lines of the same run, and whether it is in doubt."""
        runs = self._runs(passage.length, passage.digest)
        sides = {
            at: (self._before(at) == passage.before, self._after(at + passage.length) == passage.after)
            for at in runs
        }
        # A run in the middle of a line has been added to, unless its neighbours were only joined to it.
        whole = [
            at
            for at, (before, after) in sides.items()
            if (before or self._breaks(at)) and (after or self._breaks(at + passage.length))
        ]
        if not whole:
            return None
        best = max(sum(sides[at]) for at in whole)
        likeliest = [at for at in whole if sum(sides[at]) == best]
        if len(runs) < passage.copies and best < 2:
            return None  # One of several went, and it may have been this one.
        at = min(likeliest, key=lambda each: abs(self._lines[each] - passage.start))
        doubtful = len(likeliest) > 1 or (len(runs) > 1 and not best)
        return *self._span(at, at + passage.length), doubtful

    def rewritten(self, passage: Passage) -> tuple[int, int] | None:
        """What now stands between its neighbours: (0, 0) if nothing does, and None if they are gone too."""
        places = range(len(self._tokens) + 1)
        starts = [at for at in places if self._before(at) == passage.before]
        stops = [at for at in places if self._after(at) == passage.after]
        gaps = [(stop - start, start) for start in starts for stop in stops if stop >= start]
        if gaps and (gap := min(gaps))[0] <= 2 * passage.length + _LONGEST_REWRITE:
            return self._span(gap[1], gap[1] + gap[0]) if gap[0] else (0, 0)
        if len(starts) == 1 and starts[0] < len(self._tokens):
            return self._span(starts[0], starts[0] + 1)
        if len(stops) == 1 and stops[0]:
            return self._span(stops[0] - 1, stops[0])
        return None

    def _runs(self, length: int, digest: str) -> list[int]:
        places = range(len(self._tokens) - length + 1 if length else 0)
        # Hashing a long run at every token would be slow, and a formatter seldom joins one to the line above.
        return [
            at
            for at in places
            if (length < 50 or self._breaks(at)) and mark(*self._tokens[at : at + length]) == digest
        ]

    def _breaks(self, at: int) -> bool:
        return at in (0, len(self._lines)) or self._lines[at - 1] != self._lines[at]

    def _before(self, at: int) -> str:
        return mark(*self._tokens[max(0, at - _NEIGHBOURS) : at])

    def _after(self, at: int) -> str:
        return mark(*self._tokens[at : at + _NEIGHBOURS])

    def _span(self, first: int, stop: int) -> tuple[int, int]:
        return self._lines[first], self._lines[stop - 1]
