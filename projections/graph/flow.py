"""How a change travels through data: to what reads the whole around a part, and on to what is written."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from msgspec import structs

from lodemap.domain.facts import DATA_PARTS, PARTS, WRITES
from lodemap.domain.targets import part_target
from lodemap.projections.graph.engine import Database
from lodemap.projections.graph.steps import STEP_COLUMNS, GraphStep, step_of
from lodemap.projections.graph.targets import ImpactTarget
from lodemap.projections.links.edges import DATA_KINDS, NAMING_KINDS

WRITTEN = "written"
"""The kind of a dependent that is the output of the file through which it is reached."""
POINTERS = "|".join(kind.upper() for kind in (*DATA_KINDS, *NAMING_KINDS))


class Flow:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._kinds: dict[ImpactTarget, str] = {}
        self._opened: set[str] = set()
        self._outputs: dict[str, list[GraphStep]] = defaultdict(list)
        self.data = {row[0] for row in database.rows("MATCH (f:File) WHERE f.role = 'data' RETURN f.path")}
        """The files of data, and those that the project writes."""
        # Writing a row changes no table's shape, so it is not followed into a database.
        for row in database.rows(
            f"MATCH (a)-[r:{WRITES.upper()}]->(b:File) WHERE NOT b.language IN ['sql', 'sqlite']"
            " RETURN a.path, a.name, b.path, r.certain"
        ):
            writer, output = ImpactTarget(row[0], row[1] or ""), ImpactTarget(row[2])
            self._outputs[writer.path].append(GraphStep(output, writer, (WRITTEN,), row[3]))
            self.data.add(output.path)

    def part_kinds(self, subjects: Collection[ImpactTarget]) -> dict[ImpactTarget, str]:
        """Those of the subjects that are parts, such as sheets and sections, with their kinds."""
        if paths := {each.path for each in subjects if each.symbol} - self._opened:
            self._opened |= paths
            rows = self._database.rows(
                "UNWIND $paths AS path MATCH (s:Symbol) WHERE s.path = path AND s.kind IN $kinds"
                " RETURN s.path, s.name, s.kind",
                paths=list(paths),
                kinds=sorted(PARTS),
            )
            self._kinds.update((ImpactTarget(path, name), kind) for path, name, kind in rows)
        return {each: self._kinds[each] for each in subjects if each in self._kinds}

    def names(self, subjects: Collection[ImpactTarget]) -> list[str]:
        kinds = self.part_kinds(subjects)
        return [part_target(s.path, kinds[s], s.symbol) if s in kinds else str(s) for s in subjects]

    def around(self, symbols: Collection[ImpactTarget]) -> list[GraphStep]:
        """The links to the sheet, table or file around some parts, unless they are for other parts of it."""
        parts = [each for each, kind in self.part_kinds(symbols).items() if kind in DATA_PARTS | {"key"}]
        if not parts:
            return []
        rows = self._database.rows(
            f"MATCH (a)-[r:USES|{POINTERS}]->(b) WHERE b.path IN $paths RETURN {STEP_COLUMNS}",
            paths=list({each.path for each in parts}),
        )
        # A file is taken as a whole, as one function may open the data and another name the column.
        users: dict[tuple[ImpactTarget, str], list[GraphStep]] = defaultdict(list)
        for step in map(step_of, rows):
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
