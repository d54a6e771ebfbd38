"""`lodemap impact`."""

from collections.abc import Sequence
from itertools import groupby
from typing import Annotated, Any

from lodemap.cli.app.impact import impact
from lodemap.cli.app.operation import Arg, Limit, Names
from lodemap.cli.terminal.call import Call
from lodemap.cli.terminal.declare import handler, run_and_show, wording
from lodemap.domain.located_signals import signal_line
from lodemap.projections.graph.gaps import Gap
from lodemap.projections.graph.impact import INDIRECT, Dependency, Dependent, ImpactAnswer

_NAMED_SYMBOLS = 3
_NAMED_PLACES = 5


@handler(impact)
def _impact(
    call: Call,
    arguments: dict[str, Any],
    targets: Annotated[Names, Arg(metavar="TARGET...|REF", positional=True)] = (),
    limit: Annotated[Limit, Arg("The most lines in each list; JSON has all.")] = 15,
) -> int:
    target, *more = targets or ("",)
    return run_and_show(call, impact, arguments | {"target": target, "more": tuple(more)}, limit=limit)


@wording(impact)
def _words(answer: ImpactAnswer, limit: int) -> str:
    if not answer.targets:
        return "Nothing has changed."
    sections = [_section("Impact of", answer.targets, limit)]
    tests = {test.path for test in answer.tests}
    for title, group in groupby((d for d in answer.dependents if d.path not in tests), _title):
        sections.append(_section(title, [_line(each) for each in group], limit))
    if len(sections) == 1:
        sections.append(_none_found(answer))
    sections.append(_section("Used in its own file", [_line(each) for each in answer.same_file], limit))
    sections.append(
        _section("Not followed", [_gap(gap, len(answer.targets) > 1) for gap in answer.gaps], limit)
    )
    sections.append(_section("Signals", [signal_line(each) for each in answer.signals], limit))
    sections.append(_section("Tests to run", [_line(each) for each in answer.tests], limit))
    sections.append(_section("Depends on", [_line(each) for each in answer.dependencies], limit))
    if answer.concepts:
        sections.append(f"Concepts: {', '.join(each.name for each in answer.concepts[:limit])}")
    return "\n\n".join(filter(None, sections))


def _title(dependent: Dependent) -> str:
    if INDIRECT in dependent.kinds:
        return "Dependents by way of other code in its file"
    return f"Dependents at depth {dependent.depth}" if dependent.depth else "In the same file"


def _none_found(answer: ImpactAnswer) -> str:
    users = " and ".join(["its own file"] * bool(answer.same_file) + ["tests"] * bool(answer.dependents))
    if any(gap.kind != "exported" or not users for gap in answer.gaps):
        found = f"Only {users} can be seen to depend on it" if users else "No dependent was found"
        return f"{found}, but some ways to it were not followed."
    if not users:
        return "Nothing in the map depends on it."
    return f"Only {users} depend{'s' * (not answer.dependents)} on it."


def _gap(gap: Gap, with_target: bool) -> str:
    places = ", ".join(gap.places[:_NAMED_PLACES]) + (" and more" if gap.places[_NAMED_PLACES:] else "")
    return (
        f"{gap.target}: " * (with_target and bool(gap.target))
        + gap.text
        + (f"  ({places})" if places else "")
    )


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
    if isinstance(file, Dependent):
        notes += [f"line {file.line}"] if file.line else []
        notes += [f"through {file.through}"] if file.through else []
        notes += [f"via {file.via}"] if file.depth > 1 else []
    if not file.certain:
        notes.append("inferred")
    return f"{file.path}  ({'; '.join(notes)})"
