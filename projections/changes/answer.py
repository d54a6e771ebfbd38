"""The answer of `changes`: what a branch changed, what it may have missed, and the tests to run."""

import posixpath
from collections.abc import Iterator

from msgspec import Struct

from lodemap.domain.diffs import Diff
from lodemap.domain.facts import PARTS
from lodemap.domain.files import Role
from lodemap.domain.findings import Finding
from lodemap.domain.paths import some_files
from lodemap.domain.projects import Checkout
from lodemap.domain.runners import command_for
from lodemap.projections.changes.branch import Branch
from lodemap.projections.changes.callers import stale_callers
from lodemap.projections.changes.forgotten import stale_generated, unchanged_companions
from lodemap.projections.changes.notes import touched_decisions, touched_signals
from lodemap.projections.changes.removed import removed_names
from lodemap.projections.changes.routes import changed_routes, stale_requests
from lodemap.projections.changes.symbols import ChangedFile, ChangedSymbol, role_of_file
from lodemap.projections.changes.untested import changed_functions, untested
from lodemap.projections.graph.differences import touched
from lodemap.projections.graph.impact import trace_impact
from lodemap.projections.graph.link_graph import LinkGraph
from lodemap.projections.runner import Runner

_TEST_DEPTH = 6
_ORDER = ("removed", "signature", "modified", "added")


class ChangesAnswer(Struct, kw_only=True):
    base: str
    """As it was named or chosen."""
    base_commit: str
    findings: list[Finding] = []
    """Riskiest first."""
    test_command: str = ""
    tests: list[str] = []
    routes: list[ChangedSymbol] = []
    symbols: list[ChangedSymbol] = []
    files: list[ChangedFile] = []
    gaps: list[str] = []
    """What could not be checked."""
    ok: bool = True
    """False if a finding meets `fail_on`."""


def review_changes(runner: Runner, checkout: Checkout, diff: Diff, base: str, start: str) -> ChangesAnswer:
    """The test command is for a shell in the checkout's folder `start`."""
    if not diff.files:
        return ChangesAnswer(base=base, base_commit=diff.base)
    branch, gaps = Branch(runner, checkout, diff), list(diff.caveats)
    findings = [*removed_names(branch), *stale_callers(branch), *stale_generated(branch)]
    reported = {path for each in findings if each.kind == "generated" for path in (each.path, *each.places)}
    routes = changed_routes(branch)
    findings += [
        *stale_requests(branch, _ordered(branch, routes)),
        *unchanged_companions(branch, reported),
        *touched_signals(branch),
        *touched_decisions(branch),
    ]
    targets, lost = touched(runner, checkout.id, diff)
    functions = changed_functions(branch)
    graph = LinkGraph(runner, checkout.id)
    reached = trace_impact(graph, targets, _TEST_DEPTH, lost).tests
    unreached, unsure = untested(branch, graph, functions, bool(reached))
    findings += unreached
    if unsure:
        gaps.append(f"The search for tests was cut short for {some_files(unsure)}.")
    tests = sorted({*(each.path for each in reached), *_other_tests(branch)} & branch.entries.keys())
    command = command_for(tests, branch.project, start)
    if command.left_out:
        gaps.append(f"No runner is known for {some_files(command.left_out)}.")
    return ChangesAnswer(
        base=base,
        base_commit=diff.base,
        findings=sorted(findings, key=lambda each: each.rank),
        test_command=command.text,
        tests=tests,
        routes=_ordered(branch, routes),
        symbols=_ordered(branch, _outermost(branch)),
        files=branch.files,
        gaps=gaps,
    )


def _other_tests(branch: Branch) -> Iterator[str]:
    """Those named for a changed file, though no link may show why, and those that a `conftest.py` serves."""
    for path in branch.diff.files:
        yield from (
            edge.source for edge in branch.links.edges(branch.checkout.id).tests(path) if edge.namesake
        )
        if posixpath.basename(path) == "conftest.py":
            folder = path.removesuffix("conftest.py")
            inside = (p for p in branch.entries if p.startswith(folder) and p.endswith(".py"))
            yield from (p for p in inside if branch.entries[p].role is Role.TEST)


def _outermost(branch: Branch) -> list[ChangedSymbol]:
    """The members of what came or went whole are left out, as are the headings and keys of other files."""
    whole = {(each.path, each.name) for each in branch.symbols if each.change in ("added", "removed")}
    return [
        each
        for each in branch.symbols
        if (each.path, each.name.rpartition(".")[0]) not in whole
        and (each.kind not in PARTS or each.kind in ("table", "view", "column", "routine"))
    ]


def _ordered(branch: Branch, symbols: list[ChangedSymbol]) -> list[ChangedSymbol]:
    roles = {path: role_of_file(file) for path, file in branch.diff.files.items()}
    return sorted(
        symbols,
        key=lambda s: (
            roles.get(s.path, Role.SOURCE) is not Role.SOURCE,
            _ORDER.index(s.change),
            s.path,
            s.line,
        ),
    )
