"""`lodemap impact`."""

from collections.abc import Sequence
from itertools import groupby

import click

from lodemap.cli.call import Call, as_of_option, with_call
from lodemap.cli.operations.impact import DEFAULT_DEPTH, impact, impact_of_diff
from lodemap.projections.graph.impact import Dependency, Dependent, ImpactAnswer
from lodemap.projections.signals.formatting import signal_line

_NAMED_SYMBOLS = 3


@click.command("impact")
@click.argument("targets", nargs=-1, metavar="TARGET...|REF")
@click.option("--diff", is_flag=True, help="Ask about all that differs from REF, by default from HEAD.")
@click.option(
    "--depth",
    type=click.IntRange(1),
    default=DEFAULT_DEPTH,
    show_default=True,
    help="How many files away to look.",
)
@click.option(
    "--limit",
    type=click.IntRange(1),
    default=15,
    show_default=True,
    help="The most lines in each list; JSON has all.",
)
@as_of_option
@with_call
def impact_command(call: Call, targets: tuple[str, ...], diff: bool, depth: int, limit: int) -> None:
    """Show what depends on a file or symbol, what it depends on, and the tests to run.

    \b
    Examples:
      lodemap impact src/cart.py
      lodemap impact src/cart.py:42 --depth 1
      lodemap impact Cart.total src/tax.py
      lodemap impact data/sales.xlsx#sheet:Raw
      lodemap impact --diff main
    """
    if diff and len(targets) > 1:
        raise click.UsageError("--diff takes one commit, and no targets.", click.get_current_context())
    if diff:
        answer = impact_of_diff(call.request, targets[0] if targets and targets[0] else "HEAD", depth)
    elif not targets:
        raise click.UsageError(
            "Name a file, a folder or a symbol, or pass --diff.", click.get_current_context()
        )
    else:
        answer = impact(call.request, targets[0], depth, targets[1:])
    call.show(answer, lambda found: _words(found, limit))


def _words(answer: ImpactAnswer, limit: int) -> str:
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
