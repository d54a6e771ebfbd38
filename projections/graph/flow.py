"""How a change travels through data: to what reads the whole around a part, and on to what is written."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from msgspec import structs

from lodemap.domain.facts import DATA_PARTS, PARTS, WRITES
from lodemap.domain.files import Role
from lodemap.domain.targets import part_target
from lodemap.projections.graph.link_graph import LinkGraph
from lodemap.projections.graph.steps import GraphStep, ImpactTarget
from lodemap.projections.links.edges import DATA_KINDS, NAMING_KINDS, USES

WRITTEN = "written"
"""The kind of a dependent that is the output of the file through which it is reached."""
POINTERS = frozenset((*DATA_KINDS, *NAMING_KINDS))


class Flow:
    def __init__(self, graph: LinkGraph) -> None:
        self._graph = graph
        self._outputs: dict[str, list[GraphStep]] = defaultdict(list)
        self._kinds: dict[ImpactTarget, str] = {}
        self._opened: set[str] = set()
        self._written: set[str] = set()
        # Writing a row changes no table's shape, so it is not followed into a database.
        targets = graph.links.edges(graph.checkout).reached_by(WRITES)
        files = [
            ImpactTarget(path) for path in targets if graph.files[path].language not in ("sql", "sqlite")
        ]
        for step in graph.steps_to(files, [WRITES]):
            self._outputs[step.source.path].append(
                GraphStep(step.target, step.source, (WRITTEN,), step.certain)
            )
            self._written.add(step.target.path)

    def is_data(self, path: str) -> bool:
        """Whether it is a file of data, or one that the project writes."""
        file = self._graph.files.get(path)
        return path in self._written or bool(file and file.role is Role.DATA)

    def part_kinds(self, subjects: Collection[ImpactTarget]) -> dict[ImpactTarget, str]:
        """Those of the subjects that are parts, such as sheets and sections, with their kinds."""
        if paths := {each.path for each in subjects if each.symbol} - self._opened:
            self._opened |= paths
            parts = self._graph.links.symbols(self._graph.checkout, paths, PARTS)
            self._kinds.update((ImpactTarget(path, each.name), each.kind) for path, each in reversed(parts))
        return {each: self._kinds[each] for each in subjects if each in self._kinds}

    def names(self, subjects: Collection[ImpactTarget]) -> list[str]:
        kinds = self.part_kinds(subjects)
        return [part_target(s.path, kinds[s], s.symbol) if s in kinds else str(s) for s in subjects]

    def around(self, symbols: Collection[ImpactTarget]) -> list[GraphStep]:
        """The links to the sheet, table or file around some parts, unless they are for other parts of it."""
        parts = [each for each, kind in self.part_kinds(symbols).items() if kind in DATA_PARTS | {"key"}]
        if not parts:
            return []
        # A file is taken as a whole, as one function may open the data and another name the column.
        users: dict[tuple[ImpactTarget, str], list[GraphStep]] = defaultdict(list)
        for step in self._graph.steps_into({each.path for each in parts}, POINTERS | {USES}):
            is_inside = step.source.path == step.target.path
            users[step.source if is_inside else ImpactTarget(step.source.path), step.target.path].append(step)
        found = []
        for (_, path), steps in users.items():
            named = {step.target.symbol for step in steps}
            for step in steps:
                if held := [
                    each for each in parts if each.path == path and _holds(step.target.symbol, each.symbol)
                ]:
                    if hit := [each for each in held if each.symbol in named]:
                        found.append(
                            structs.replace(step, target=min(hit), certain=step.certain and _sure(steps, hit))
                        )
                    elif not any(_holds(step.target.symbol, name) for name in named):
                        found.append(structs.replace(step, target=min(held), certain=False))
        return found

    def outputs(self, changed: Iterable[ImpactTarget], fed: Collection[str]) -> list[GraphStep]:
        """What the changed code writes. All of a file counts if data that it reads has changed."""
        return [
            structs.replace(step, target=each)
            for each in changed
            for step in self._outputs.get(each.path, ())
            if not each.symbol or each.path in fed or step.target == each
        ]


def _holds(outer: str, inner: str) -> bool:
    return inner.startswith(f"{outer}.") if outer else bool(inner)


def _sure(steps: Iterable[GraphStep], parts: Collection[ImpactTarget]) -> bool:
    return any(step.certain and step.target in parts for step in steps)
