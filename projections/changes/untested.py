"""Finds the changed functions to which no chain of links leads from a test."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from lodemap.domain.files import Role
from lodemap.domain.findings import Finding
from lodemap.projections.changes.branch import Branch
from lodemap.projections.changes.symbols import ChangedSymbol
from lodemap.projections.graph.engine import Database
from lodemap.projections.graph.impact import trace_impact
from lodemap.projections.graph.targets import ImpactTarget
from lodemap.projections.links.edges import TESTS
from lodemap.projections.text.outline import CALLABLE_KINDS

MOST_CHECKED = 150
_DEPTHS = (1, 6)
"""Most tests are near, and a deep search is slow."""


def changed_functions(branch: Branch) -> list[ChangedSymbol]:
    """Without those inside another, which run when it does."""
    found = [
        each
        for each in branch.symbols
        if each.kind in CALLABLE_KINDS
        and each.change != "removed"
        and each.path in branch.entries
        and branch.entries[each.path].role is Role.SOURCE
    ]
    names = {(each.path, each.name) for each in found}
    return [each for each in found if (each.path, each.name.rpartition(".")[0]) not in names]


def untested(branch: Branch, database: Database, functions: Sequence[ChangedSymbol]) -> Iterator[Finding]:
    by_file = defaultdict(list)
    for each in functions:
        # A test may call it on a value whose type is unknown.
        unsure = branch.links.unfollowed(branch.checkout.id, each.name.rpartition(".")[2])
        if "." in each.name and any(
            lines and branch.entries[p].role is Role.TEST for p, lines in unsure.items()
        ):
            continue
        if not any(_is_reached(database, each, depth) for depth in _DEPTHS):
            by_file[each.path].append(each)
    for path, found in by_file.items():
        text = f"No test is seen to reach {', '.join(each.name for each in found)}."
        yield Finding("low", "untested", path, found[0].line, text, found[0].name)


def _is_reached(database: Database, function: ChangedSymbol, depth: int) -> bool:
    """A test that is only named for the file says nothing of one function in it."""
    answer = trace_impact(database, [ImpactTarget(function.path, function.name)], depth)
    is_called_here = bool(answer.same_file) or function.name.startswith(("test.", "tests."))
    return any(test.kinds != [TESTS] if test.depth else is_called_here for test in answer.tests)
