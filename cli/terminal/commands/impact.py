"""`lodemap impact`."""

from collections.abc import Sequence
from itertools import groupby
from typing import Annotated

from lodemap.cli.app.impact import impact
from lodemap.cli.app.operation import Arg, Limit
from lodemap.cli.terminal.declare import wording
from lodemap.domain.located_signals import signal_line
from lodemap.projections.graph.impact import Dependency, Dependent, ImpactAnswer

_NAMED_SYMBOLS = 3


@wording(impact)
def _words(
    answer: ImpactAnswer, limit: Annotated[Limit, Arg("The most lines in each list; JSON has all.")] = 15
) -> str:
    if not answer.targets:
        return "Nothing has changed."
    sections = [_section("Impact of", answer.targets, limit)]
    tests = {test.path for test in answer.tests}
    for depth, group in groupby((d for d in answer.dependents if d.path not in tests), lambda d: d.depth):
        title = f"Dependents at depth {depth}" if depth else "In the same file"
        sections.append(_section(title, [_line(each) for each in group], limit))
    if len(sections) == 1:
        sections.append(
            "Only tests depend on it." if answer.dependents else "Nothing in the map depends on it."
        )
    sections.append(_section("Signals", [signal_line(each) for each in answer.signals], limit))
    sections.append(_section("Tests to run", [_line(each) for each in answer.tests], limit))
    sections.append(_section("Depends on", [_line(each) for each in answer.dependencies], limit))
    if answer.concepts:
        sections.append(f"Concepts: {', '.join(each.name for each in answer.concepts[:limit])}")
    return "\n\n".join(filter(None, sections))


def _section(title: str, lines: Sequence[str], limit: int) -> str:
    if not lines:
        return ""
    shown = [*lines[:limit], f"and {len(lines) - limit:,} more"] if len(lines) > limit else lines
    return "\n  ".join([f"{title} ({len(lines):,}):" if len(lines) > 1 else f"{title}:", *shown])


def _line(file: Dependent | Dependency) -> str:
    notes = [", ".join(file.kinds)]
    if file.symbols:
        more = len(file.symbols) - _NAMED_SYMBOLS
        notes.append(", ".join(file.symbols[:_NAMED_SYMBOLS]) + (f" and {more} more" if more > 0 else ""))
    if isinstance(file, Dependent) and file.depth > 1:
        notes.append(f"via {file.via}")
    if not file.certain:
        notes.append("inferred")
    return f"{file.path}  ({'; '.join(notes)})"
