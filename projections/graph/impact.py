"""What a change to some files or symbols reaches: dependents by depth, dependencies, and the tests to run."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from msgspec import Struct, structs

from lodemap.domain.facts import INCLUDES
from lodemap.projections.graph.flow import POINTERS, WRITTEN, Flow
from lodemap.projections.graph.gaps import Gap
from lodemap.projections.graph.link_graph import LinkGraph
from lodemap.projections.graph.steps import GraphStep, ImpactTarget
from lodemap.projections.graph.targets import Overloads
from lodemap.projections.links.dispatch import constructed
from lodemap.projections.links.edges import (
    CALLS,
    DATA_KINDS,
    IMPORTS,
    INHERITS,
    KINDS,
    NAMING_KINDS,
    OVERRIDES,
    REQUESTS,
    TESTS,
    USES,
)

_REFERENCES = POINTERS | {CALLS, USES, INHERITS, REQUESTS}
_PASSIVE = frozenset(NAMING_KINDS) - {INCLUDES} | {TESTS}
"""A change goes no further than a file that only names what changed."""
INDIRECT = "indirect"
"""The kind of a link to other code of the target's file, which leads to the target."""
_KINDS = (*KINDS, WRITTEN)
_CODE_KINDS = (IMPORTS, INHERITS, CALLS, USES)


class Dependent(Struct):
    path: str
    depth: int
    """How many files away it is; 0 for a test among the targets, or for other parts of a target's file."""
    via: str
    """The file through which it is reached."""
    kinds: list[str]
    certain: bool
    """Some chain of certain links, as short as any, leads to it."""
    symbols: list[str]
    """Its own symbols that are reached, where a symbol was asked about."""
    line: int = 0
    """The line of `path` that makes the link, or 0 if no one line does."""
    through: str = ""
    """What that line names, if not the target: a method that the target implements, or one that calls it."""


class Dependency(Struct):
    path: str
    kinds: list[str]
    certain: bool
    symbols: list[str]


class ImpactAnswer(Struct):
    targets: list[str]
    dependents: list[Dependent]
    dependencies: list[Dependency]
    tests: list[Dependent]
    signals: list[Any] = []
    concepts: list[Any] = []
    """Those of the targets, then those that the change reaches."""
    same_file: list[Dependent] = []
    """The code in a target's own file that names it."""
    gaps: list[Gap] = []
    """What could not be followed."""


def trace_impact(
    graph: LinkGraph,
    subjects: Sequence[ImpactTarget],
    depth: int,
    former: Iterable[GraphStep] = (),
    overloads: Mapping[ImpactTarget, Overloads] | None = None,
) -> ImpactAnswer:
    """`former` holds the links that led to those of the subjects that no longer exist."""
    walk = _Walk(graph, subjects, dict(overloads or {}))
    dependents = walk.dependents(depth, [*former])
    tests = [Dependent(p, 0, p, [TESTS], True, []) for p in sorted(walk.own_paths) if graph.has_tests(p)]
    tests += (each for each in dependents if graph.has_tests(each.path))
    if not tests:
        # Code that only a framework calls has no link, but its file may have a test named for it.
        namesakes = [step for step in graph.file_steps_to(walk.own_paths) if step.namesake]
        tests = _summed((structs.replace(step, kinds=(TESTS,), line=0) for step in namesakes), 1)
    dependents = _summed(walk.within, 0) + [each for each in dependents if each.kinds != [TESTS]]
    return ImpactAnswer(
        walk.flow.names(subjects),
        dependents,
        walk.dependencies(),
        tests,
        same_file=_summed(walk.same_file, 0),
    )


class _Walk:
    def __init__(
        self, graph: LinkGraph, subjects: Sequence[ImpactTarget], overloads: dict[ImpactTarget, Overloads]
    ) -> None:
        self._graph = graph
        self.flow = Flow(graph)
        self.within: list[GraphStep] = []
        """The steps to the other parts of a target's own file."""
        self.same_file: list[GraphStep] = []
        self._overloads = overloads
        self.own_paths = {subject.path for subject in subjects if not subject.is_variable}
        self._files = {subject.path for subject in subjects if not subject.symbol}
        self._local: set[ImpactTarget] = set()
        """What a target that is a function defines within itself, such as an anonymous class's methods."""
        self._symbols = self._with_members({subject for subject in subjects if subject.symbol})

    def dependents(self, deepest: int, former: list[GraphStep]) -> list[Dependent]:
        """Breadth first. A file passes a change to all that depend on it; a symbol, to those that name it."""
        found: list[Dependent] = []
        listed = set(self.own_paths)
        reached = dict.fromkeys([*self._symbols, *map(ImpactTarget, self._files)], True)
        frontier = set(reached)
        fed: set[str] = set()
        for depth in range(1, deepest + 1):
            before = set(reached)
            steps = self._symbol_steps({each for each in frontier if each.symbol}, reached, depth == 1)
            steps += self._graph.file_steps_to({each.path for each in frontier if not each.symbol})
            steps += self.flow.outputs(sorted(frontier | (reached.keys() - before)), fed)
            steps = [step for step in steps if self._matters(step)]
            fed.update(step.source.path for step in steps if not {*step.kinds}.isdisjoint(DATA_KINDS))
            if depth == 1:
                steps += former + self._overrides()
            steps = [s if reached.get(s.target, True) else structs.replace(s, certain=False) for s in steps]
            found += _summed([step for step in steps if step.source.path not in listed], depth)
            listed.update(step.source.path for step in steps)
            onward: dict[ImpactTarget, bool] = {}
            for step in steps:
                # An import of a symbol goes no further, as whatever uses the symbol has a link of its own.
                is_import = step.target.symbol and step.kinds == (IMPORTS,)
                if step.source not in reached and not is_import and not _PASSIVE.issuperset(step.kinds):
                    onward[step.source] = step.certain or onward.get(step.source, False)
            reached |= onward
            if not (frontier := set(onward)):
                break
        return found

    def _matters(self, step: GraphStep) -> bool:
        """A document or a setting counts for naming a target or some data, not any code on the way."""
        target = step.target
        return (
            step.kinds == (TESTS,)
            or not _PASSIVE.issuperset(step.kinds)
            or target.path in self._files
            or target in self._symbols
            or self.flow.is_data(target.path)
        )

    def dependencies(self) -> list[Dependency]:
        steps = self._graph.file_steps_from(self._files) + self._graph.steps_from(self._symbols, _REFERENCES)
        outward = [
            GraphStep(step.target, step.source, step.kinds, step.certain, step.weight)
            for step in steps
            if step.target.path not in self.own_paths and step.kinds != (TESTS,)
        ]
        return [Dependency(each.path, each.kinds, each.certain, each.symbols) for each in _summed(outward, 1)]

    def _symbol_steps(
        self, symbols: set[ImpactTarget], reached: dict[ImpactTarget, bool], are_targets: bool
    ) -> list[GraphStep]:
        """The links from other files. Links within a file are followed here, as they add no depth."""
        steps, is_direct = [], True
        while symbols:
            owners = {
                each: owner for each in symbols if (owner := _run_by_class(each)) and owner not in reached
            }
            for method, owner in owners.items():
                reached[owner] = reached[method] or reached.get(owner, False)
                if method in self._overloads:
                    self._overloads[owner] = self._overloads[method]
            # The user of a class surely runs its constructor, but only perhaps its `__special__` methods.
            roundabout = {*owners.values()} - {
                owner for each, owner in owners.items() if constructed(each.symbol)
            }
            symbols |= {*owners.values()}
            nearby: dict[ImpactTarget, bool] = {}
            parts = self.flow.part_kinds(symbols)
            for step in (
                *self._of_overloads(self._graph.steps_to(symbols, _REFERENCES | {IMPORTS})),
                *self._dispatched(symbols),
                *self.flow.around(symbols),
            ):
                if step.kinds == (REQUESTS,) and step.target not in self._symbols:
                    step = structs.replace(step, through=step.target.symbol)
                if step.source.path != step.target.path or step.target.is_variable:
                    is_code = step.kinds[0] in _CODE_KINDS and not (parts or self.within)
                    if (
                        are_targets
                        and is_code
                        and (not is_direct or step.target in roundabout or step.target in self._local)
                    ):
                        step = _indirect(step)
                    steps.append(step)
                    continue
                is_other = step.source not in self._symbols or (
                    step.source in self._overloads and not step.is_indirect
                )
                if is_other and step.target in self._symbols and not (parts or step.is_indirect):
                    self.same_file.append(step)
                if step.source.symbol and step.source not in reached and not _PASSIVE.issuperset(step.kinds):
                    if step.source.path in self.own_paths and (parts or self.within):
                        self.within.append(step)
                    certain = step.certain and reached[step.target]
                    nearby[step.source] = certain or nearby.get(step.source, False)
            reached |= nearby
            symbols, is_direct = set(nearby), False
        return steps

    def _of_overloads(self, steps: list[GraphStep]) -> list[GraphStep]:
        """A call to another overload counts only if some overload calls one that is meant."""
        if not self._overloads:
            return steps
        meant = [step for step in steps if self._is_meant(step)]
        handed_on = {step.target for step in meant if step.overloads and step.source in self._overloads}
        return meant + [
            _indirect(step) for step in steps if step.target in handed_on and not self._is_meant(step)
        ]

    def _is_meant(self, step: GraphStep) -> bool:
        meant = self._overloads.get(step.target)
        return meant is None or not step.overloads or bool(step.overloads & meant.mask)

    def _dispatched(self, symbols: set[ImpactTarget]) -> list[GraphStep]:
        """The calls to the methods that some symbols override or implement, as steps to those symbols."""
        implementations: dict[ImpactTarget, list[GraphStep]] = {}
        overrides = self._graph.steps_from((each for each in symbols if "." in each.symbol), [OVERRIDES])
        for step in (*overrides, *self._mixed_in(symbols & self._symbols)):
            meant = self._overloads.get(step.source)
            if meant is None or not step.line or step.line in meant.first_lines:
                implementations.setdefault(step.target, []).append(step)
        return [
            structs.replace(
                call, target=override.source, certain=False, overloads=0, through=call.target.symbol
            )
            for call in self._graph.steps_to(implementations, (CALLS, USES), exact=False)
            for override in implementations[call.target]
            if not (call.overloads and override.overloads) or call.overloads & override.overloads
        ]

    def _mixed_in(self, methods: set[ImpactTarget]) -> list[GraphStep]:
        """A class that inherits a method implements with it the one of that name in its other bases."""
        members: dict[ImpactTarget, list[ImpactTarget]] = {}
        for each in methods:
            if "." in each.symbol and not constructed(each.symbol):
                members.setdefault(ImpactTarget(each.path, each.symbol.rpartition(".")[0]), []).append(each)
        owners: dict[ImpactTarget, set[ImpactTarget]] = {}
        for step in self._graph.steps_to(members, [INHERITS]):
            if step.source.symbol:
                owners.setdefault(step.source, set()).add(step.target)
        pairs = {
            (method, ImpactTarget(base.path, f"{base.symbol}.{method.symbol.rpartition('.')[2]}"))
            for step in self._graph.steps_from(owners, [INHERITS])
            if (base := step.target).symbol
            for owner in owners[step.source] - {base}
            for method in members[owner]
        }
        return [GraphStep(method, other, (INHERITS,), False) for method, other in sorted(pairs)]

    def _overrides(self) -> list[GraphStep]:
        """A method's signature binds the methods that override it."""
        steps = self._graph.steps_to((each for each in self._symbols if "." in each.symbol), [OVERRIDES])
        return [structs.replace(step, kinds=(INHERITS,)) for step in steps if self._is_meant(step)]

    def _with_members(self, symbols: set[ImpactTarget]) -> set[ImpactTarget]:
        if not symbols:
            return symbols
        kinds = self._graph.symbol_kinds({each.path for each in symbols})
        rows = [(path, name, kind) for path, named in kinds.items() for name, kind in named.items()]
        functions = {
            ImpactTarget(path, name) for path, name, kind in rows if kind in ("method", "constructor")
        }
        members = set()
        for path, name, _ in rows:
            around = symbols.intersection(
                ImpactTarget(path, name[:at]) for at, c in enumerate(name) if c == "."
            )
            if around and (member := ImpactTarget(path, name)) not in symbols:
                members.add(member)
                self._local.update([member] * (around <= functions))
        return symbols | members


def _run_by_class(symbol: ImpactTarget) -> ImpactTarget | None:
    """The class whose users run a method without naming it: a constructor, or a `__special__` one."""
    owner, _, name = symbol.symbol.rpartition(".")
    is_implicit = constructed(symbol.symbol) or name[:2] == name[-2:] == "__"
    return ImpactTarget(symbol.path, owner) if owner and is_implicit else None


def _indirect(step: GraphStep) -> GraphStep:
    return structs.replace(step, is_indirect=True, through=step.through or step.target.symbol)


def _summed(steps: Iterable[GraphStep], depth: int) -> list[Dependent]:
    """One entry for each source file, strongest first."""
    by_path: dict[str, list[GraphStep]] = {}
    for step in steps:
        by_path.setdefault(step.source.path, []).append(step)
    ranked = []
    for path, every in by_path.items():
        found = [step for step in every if not step.is_indirect] or every
        best = shown = found[0]
        if len(found) > 1:
            best = min(found, key=lambda step: (not step.certain, -step.weight, step.target))
            shown = min(
                found,
                key=lambda s: (
                    not s.line,
                    IMPORTS in s.kinds,
                    CALLS not in s.kinds,
                    bool(s.through),
                    s.line,
                    s.through,
                ),
            )
        present = {kind for step in found for kind in step.kinds}
        kinds = [kind for kind in _KINDS if kind in present]
        symbols = sorted({step.source.symbol for step in found} - {""})
        weight = sum([step.weight * (1 + step.certain) for step in found])
        is_mention = bool(best.target.symbol) and present <= {IMPORTS, USES}
        is_namesake = any(step.namesake for step in found)
        rank = best.is_indirect, not is_namesake, present.issubset(NAMING_KINDS), is_mention, -weight, path
        kinds = [INDIRECT] if best.is_indirect else kinds
        ranked.append(
            (
                rank,
                Dependent(
                    path, depth, best.target.path, kinds, best.certain, symbols, shown.line, shown.through
                ),
            )
        )
    return [dependent for _, dependent in sorted(ranked, key=lambda pair: pair[0])]
