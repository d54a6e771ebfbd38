"""Builds projections aside while queries go on, then swaps them in or compares them with the live ones."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from time import monotonic

from msgspec import Struct

from lodemap.domain.errors import ProjectionDamaged
from lodemap.projections.links import Links
from lodemap.projections.projection import Projection
from lodemap.projections.runner import Runner
from lodemap.projections.text.index import TextIndex

MOST_DIFFERENCES = 20
_ASIDE = "aside"


class Difference(Struct, frozen=True):
    table: str
    key: str
    how: str
    """The live row is `missing`, `extra` or `changed`; or its table is `unreadable`."""


class RebuildComparison(Struct):
    rows: int = 0
    differing: int = 0
    differences: list[Difference] = []
    """The first `MOST_DIFFERENCES`."""

    def note(self, difference: Difference) -> None:
        self.differing += 1
        self.differences += [difference] * (len(self.differences) < MOST_DIFFERENCES)


def rebuild(runner: Runner, kinds: Sequence[type[Projection]]) -> dict[str, float]:
    """Returns the seconds that each took. One that was interrupted goes on where it stopped."""
    with _aside(runner) as side:
        seconds = _build(side, kinds)
        side.close()

        def swap(_: Runner) -> None:
            for kind in kinds:
                runner.adopt(kind, side.folder / kind.NAME)
                runner.discard(kind, quietly=True)
                runner.get(kind)

        runner.answer(swap, first_use=True)
    return seconds


def compare(runner: Runner, kinds: Sequence[type[Projection]]) -> dict[str, RebuildComparison]:
    """Queries wait only while the rows are read, not while the second copy is built."""
    with _aside(runner) as side:
        _build(side, kinds)

        def both(_: Runner) -> dict[str, RebuildComparison]:
            side.until = runner.head()
            return side.answer(lambda _: {k.NAME: _compare(runner.get(k), side.get(k)) for k in kinds})

        return runner.answer(both, first_use=True)


@contextmanager
def _aside(runner: Runner) -> Iterator[Runner]:
    with runner.rebuilding:
        with closing(runner.beside(_ASIDE)) as side:
            yield side
        shutil.rmtree(side.folder, ignore_errors=True)


def _build(side: Runner, kinds: Sequence[type[Projection]]) -> dict[str, float]:
    seconds = {}
    if {Links, TextIndex} <= set(kinds):
        side.answer(side.head_start, first_use=True)
    for kind in kinds:
        started = monotonic()
        # What an earlier attempt passed over gets another try.
        if (label := side.label(kind)) and label.set_aside:
            side.discard(kind, quietly=True)
        side.answer(lambda runner: runner.get(kind), first_use=True)  # noqa: B023
        seconds[kind.NAME] = monotonic() - started
    return seconds


def _compare(live: Projection, rebuilt: Projection) -> RebuildComparison:
    found = RebuildComparison()
    wanted = {(table, key): hash(value) for table, key, value in rebuilt.rows(live)}
    found.rows = len(wanted)
    try:
        for table, key, value in live.rows(live):
            if (expected := wanted.pop((table, key), None)) != hash(value):
                found.note(Difference(table, key, "extra" if expected is None else "changed"))
    except ProjectionDamaged as damage:
        found.note(Difference(live.NAME, damage.message, "unreadable"))
        return found
    for table, key in sorted(wanted):
        found.note(Difference(table, key, "missing"))
    return found
