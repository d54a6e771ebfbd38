"""The graph's schema, and how files' symbols and links get into it."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping

from lodemap.domain.facts import decode_symbols
from lodemap.domain.targets import symbol_target
from lodemap.projections.graph.engine import Database
from lodemap.projections.links import Links
from lodemap.projections.links.edges import (
    CALLS,
    DATA_KINDS,
    IMPORTS,
    INHERITS,
    NAMING_KINDS,
    OVERRIDES,
    REQUESTS,
    TESTS,
    USES,
)
from lodemap.projections.links.inference import holds_tests, is_inline_tests
from lodemap.projections.projection import ProjectionRow, Sources

_ANY_TO_ANY = "FROM Symbol TO Symbol, FROM Symbol TO File, FROM File TO Symbol, FROM File TO File"
_LINK = "certain BOOL, line INT64, overloads INT64, exact BOOL"
SCHEMA = (
    "NODE TABLE File(path STRING PRIMARY KEY, language STRING, role STRING, has_tests BOOL)",
    "NODE TABLE Symbol(id STRING PRIMARY KEY, path STRING, name STRING, kind STRING,"
    " start_line INT64, end_line INT64)",
    "REL TABLE DEFINES(FROM File TO Symbol)",
    "REL TABLE DEPENDS_ON(FROM File TO File, kinds STRING, links INT64, certain BOOL, namesake BOOL,"
    " line INT64)",
    f"REL TABLE {IMPORTS.upper()}(FROM File TO File, FROM File TO Symbol, {_LINK})",
    f"REL TABLE {OVERRIDES.upper()}(FROM Symbol TO Symbol, {_LINK})",
    f"REL TABLE {TESTS.upper()}(FROM File TO File, {_LINK})",
    *(
        f"REL TABLE {kind.upper()}({_ANY_TO_ANY}, {_LINK})"
        for kind in (CALLS, USES, INHERITS, REQUESTS, *DATA_KINDS, *NAMING_KINDS)
    ),
)

_Row = tuple[object, ...]


class Loader:
    def __init__(self, database: Database, sources: Sources, checkout: str) -> None:
        self._database = database
        self._sources = sources
        self._checkout = checkout
        self._links = sources.get(Links)
        self._files = self._links.files(checkout)

    def load_all(self) -> None:
        for table in SCHEMA:
            self._database.rows(f"CREATE {table}")
        files, symbols = self._nodes(self._files)
        self._database.load("File", files.values())
        self._database.load("Symbol", symbols.values())
        self._load_relationships(self._files, symbols)

    def patch(self, paths: Collection[str]) -> bool:
        """Bring some files up to date, keeping the nodes that remain and so the links from elsewhere.

        Kùzu 0.11 loses a table's other relationships when a deletion empties one of its blocks. So they
        are counted, and False means that the database must be loaded anew.
        """
        outgoing = "MATCH (a)-[r]->() WHERE a.path IN $paths RETURN count(*)"
        kept = self._ends() - 2 * self._database.rows(outgoing, paths=list(paths))[0][0]
        files, symbols = self._nodes([path for path in paths if path in self._files])
        for table in ("File", "Symbol"):
            self._database.rows(
                f"MATCH (a:{table})-[r]->() WHERE a.path IN $paths DELETE r", paths=list(paths)
            )
        self._patch_nodes("Symbol", ("id", "path", "name", "kind", "start_line", "end_line"), symbols, paths)
        self._patch_nodes("File", ("path", "language", "role", "has_tests"), files, paths)
        added = self._load_relationships(files, symbols)
        self._database.rows("CHECKPOINT")
        return bool(self._ends() == kept + 2 * added)

    def _ends(self) -> int:
        """Each relationship is stored once at each of its ends."""
        return int(self._database.rows("MATCH ()-[r]-() RETURN count(*)")[0][0])

    def _patch_nodes(
        self, table: str, columns: tuple[str, ...], wanted: Mapping[str, _Row], paths: Collection[str]
    ) -> None:
        key, listed = columns[0], ", ".join(f"n.{column}" for column in columns)
        found = self._database.rows(
            f"MATCH (n:{table}) WHERE n.path IN $paths RETURN {listed}", paths=list(paths)
        )
        stored = {row[0]: tuple(row) for row in found}
        if gone := [name for name in stored if name not in wanted]:
            self._database.rows(f"MATCH (n:{table}) WHERE n.{key} IN $gone DETACH DELETE n", gone=gone)
        if changed := [row for name, row in wanted.items() if stored.get(name, row) != row]:
            settings = ", ".join(f"n.{column} = item.{column}" for column in columns[1:])
            self._database.rows(
                f"UNWIND $items AS item MATCH (n:{table}) WHERE n.{key} = item.{key} SET {settings}",
                items=[dict(zip(columns, row, strict=True)) for row in changed],
            )
        self._database.load(table, (row for name, row in wanted.items() if name not in stored))

    def _nodes(self, paths: Collection[str]) -> tuple[dict[str, _Row], dict[str, _Row]]:
        files: dict[str, _Row] = {}
        symbols: dict[str, _Row] = {}
        added = self._links.added_symbols(self._checkout)
        for path in sorted(paths):
            file = self._files[path]
            defined = decode_symbols(self._sources.payload(file.facts)) if file.facts else ()
            has_tests = bool(file.facts) and (holds_tests(file) or any(map(is_inline_tests, defined)))
            files[path] = (path, file.language or "unknown", file.role.value, has_tests)
            # Overloads share one node, which is placed at the first that has a body.
            for symbol in sorted(
                (*defined, *added.get(path, ())), key=lambda symbol: symbol.kind == "declaration"
            ):
                name = symbol_target(path, symbol.name)
                symbols.setdefault(name, (name, path, symbol.name, symbol.kind, symbol.start, symbol.end))
        return files, symbols

    def _load_relationships(self, paths: Collection[str], symbols: Mapping[str, _Row]) -> int:
        self._database.load("DEFINES", ((row[1], name) for name, row in symbols.items()))
        edges = self._links.edges(self._checkout).leaving(paths)
        rows: dict[tuple[str, str, str], list[_Row]] = defaultdict(list)
        for path, links in self._links.links(self._checkout, paths):
            for link in links:
                start, end = _node(path, link.source), _node(link.path, link.symbol)
                rows[link.kind.upper(), start[0], end[0]].append(
                    (start[1], end[1], link.certain, link.line, link.overloads, link.exact)
                )
        self._database.load(
            "DEPENDS_ON",
            ((e.source, e.target, " ".join(e.kinds), e.count, e.certain, e.namesake, e.line) for e in edges),
        )
        for (table, *ends), found in rows.items():
            self._database.load(table, found, (ends[0], ends[1]))
        return len(symbols) + len(edges) + sum(map(len, rows.values()))


def contents(database: Database) -> Iterator[ProjectionRow]:
    for path, *values in database.rows("MATCH (n:File) RETURN n.path, n.language, n.role, n.has_tests"):
        yield "File", path, tuple(values)
    for key, *values in database.rows("MATCH (n:Symbol) RETURN n.id, n.kind, n.start_line, n.end_line"):
        yield "Symbol", key, tuple(values)
    joined: dict[tuple[str, str], list[str]] = defaultdict(list)
    for table, start, end, *values in database.rows(
        "MATCH (a)-[r]->(b) RETURN label(r), coalesce(a.id, a.path), coalesce(b.id, b.path),"
        " r.certain, r.kinds, r.links, r.namesake, r.line, r.overloads, r.exact"
    ):
        joined[table, f"{start} -> {end}"].append(str(values))
    for (table, key), found in joined.items():
        yield table, key, tuple(sorted(found))


def _node(path: str, symbol: str) -> tuple[str, str]:
    return ("Symbol", symbol_target(path, symbol)) if symbol else ("File", path)
