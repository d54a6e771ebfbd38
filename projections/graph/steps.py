"""One step along the graph's links."""

from typing import Any

from msgspec import Struct

from lodemap.projections.graph.targets import ImpactTarget

STEP_COLUMNS = "a.path, a.name, b.path, b.name, label(r), r.certain, r.line, r.overloads"


class GraphStep(Struct, frozen=True):
    """One link, or a sum of them, from `source` to `target`."""

    source: ImpactTarget
    target: ImpactTarget
    kinds: tuple[str, ...]
    certain: bool
    weight: int = 1
    namesake: bool = False
    line: int = 0
    overloads: int = 0
    through: str = ""
    """What the source names, if that is not the thing asked about."""
    is_indirect: bool = False
    """It ends at other code of the target's file, which leads to the target."""


def step_of(row: list[Any]) -> GraphStep:
    """From a row of `STEP_COLUMNS`."""
    source_path, source, target_path, target, kind, certain, line, overloads = row
    return GraphStep(
        ImpactTarget(source_path, source or ""),
        ImpactTarget(target_path, target or ""),
        (kind.lower(),),
        certain,
        line=line,
        overloads=overloads,
    )
