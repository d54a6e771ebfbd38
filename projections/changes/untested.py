"""Finds the changed functions to which no chain of links leads from a test."""

from collections import defaultdict
from collections.abc import Sequence

from lodemap.domain.files import Role
from lodemap.domain.findings import Finding
from lodemap.domain.functions import CALLABLE_KINDS
from lodemap.projections.changes.branch import Branch
from lodemap.projections.changes.symbols import ChangedSymbol
from lodemap.projections.graph.impact import trace_impact
from lodemap.projections.graph.link_graph import LinkGraph
from lodemap.projections.graph.steps import ImpactTarget
from lodemap.projections.links.edges import TESTS

_MOST_CHECKED, _WIDEST = 80, 30
_DEPTHS = (1, 2, 3, 6)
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


def untested(
    branch: Branch, graph: LinkGraph, functions: Sequence[ChangedSymbol], any_reached: bool
) -> tuple[list[Finding], list[str]]:
    """Also names the functions that were not followed to the end. `any_reached` is of the whole diff."""
    incoming = branch.links_to({each.path for each in functions})
    by_file, unsure, searches = defaultdict(list), [], 0
    for each in functions:
        users = [path for path, _ in incoming.get((each.path, each.name), ())]
        if "." in each.name:  # A test may call a method on a value whose type is unknown.
            calls = branch.links.unfollowed(branch.checkout.id, each.name.rpartition(".")[2])
            users += (path for path, lines in calls.items() if lines)
        if any(branch.entries[path].role is Role.TEST for path in users):
            continue
        searches += any_reached
        is_reached = any_reached and (_is_reached(graph, each) if searches <= _MOST_CHECKED else None)
        if is_reached is None:
            unsure.append(each.name)
        elif not is_reached:
            by_file[each.path].append(each)
    return [
        Finding("low", "untested", path, found[0].line, _words(found), found[0].name)
        for path, found in by_file.items()
    ], unsure


def _words(functions: list[ChangedSymbol]) -> str:
    return f"No test is seen to reach {', '.join(each.name for each in functions)}."


def _is_reached(graph: LinkGraph, function: ChangedSymbol) -> bool | None:
    """None if the search grew too wide. A test that is only named for the file does not count."""
    for depth in _DEPTHS:
        answer = trace_impact(graph, [ImpactTarget(function.path, function.name)], depth)
        is_called_here = bool(answer.same_file) or function.name.startswith(("test.", "tests."))
        if any(test.kinds != [TESTS] if test.depth else is_called_here for test in answer.tests):
            return True
        if not answer.dependents:
            break
        if len(answer.dependents) > _WIDEST:
            return None
    return False
