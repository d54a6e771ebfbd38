"""Catch projections up with the log, rebuild them from it, or compare them with a rebuild."""

from collections.abc import Sequence
from time import monotonic

from msgspec import Struct

from lodemap.domain.errors import InvalidInput
from lodemap.projections.folder import SetAside
from lodemap.projections.projection import Projection
from lodemap.projections.rebuilding import RebuildComparison, compare, rebuild
from lodemap.projections.registry import PROJECTIONS
from lodemap.projections.runner import Runner


class Replayed(Struct):
    name: str
    version: int
    position: int
    seconds: float
    set_aside: list[SetAside]
    comparison: RebuildComparison | None = None


class ReplayAnswer(Struct):
    ok: bool
    projections: list[Replayed]


def replay_projections(
    runner: Runner,
    names: Sequence[str] = (),
    *,
    reset: bool = False,
    strict: bool = False,
    verify: bool = False,
) -> ReplayAnswer:
    """Reads the log alone: the working tree is not scanned."""
    known = [kind.NAME for kind in PROJECTIONS]
    if unknown := [name for name in names if name not in known]:
        raise InvalidInput(
            f"There is no projection named {unknown[0]!r}.", f"Choose from: {', '.join(known)}."
        )
    kinds = [kind for kind in PROJECTIONS if not names or kind.NAME in names]
    runner.strict = strict
    try:
        # What was passed over earlier gets another try, and stops a strict replay if it still fails.
        anew = [kind for kind in kinds if reset or ((label := runner.label(kind)) and label.set_aside)]
        seconds = rebuild(runner, anew) if anew else {}
        replayed = [_catch_up(runner, kind, seconds.get(kind.NAME, 0)) for kind in kinds]
        comparisons = compare(runner, kinds) if verify else {}
    finally:
        runner.strict = False
    for each in replayed:
        each.comparison = comparisons.get(each.name)
    differ = any(comparison.differing for comparison in comparisons.values())
    return ReplayAnswer(not differ and not any(each.set_aside for each in replayed), replayed)


def _catch_up(runner: Runner, kind: type[Projection], seconds: float) -> Replayed:
    started = monotonic()
    runner.answer(lambda _: runner.get(kind), first_use=True)
    label = runner.label(kind)
    assert label is not None
    seconds = round(seconds + monotonic() - started, 3)
    return Replayed(kind.NAME, kind.VERSION, label.position, seconds, label.set_aside)
