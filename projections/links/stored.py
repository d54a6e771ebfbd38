"""Reads the rows of the `links` projection: symbols and links by file, by name and by where they lead."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import numpy as np
import zstandard

from lodemap.domain.errors import ProjectionDamaged
from lodemap.domain.facts import Symbol
from lodemap.projections.database import SqlProjection, decode_rows
from lodemap.projections.links.edge_table import EdgeTable, PackedEdges
from lodemap.projections.links.edges import FileEdge, Link, strength
from lodemap.projections.links.routes.table import RouteTable
from lodemap.projections.links.tables import SCHEMA, SETS, link_key, link_keys, name_key
from lodemap.projections.projection import Sources

T = TypeVar("T")

_BATCH = 1000
_SYMBOL_SETS = ("symbol_set", "added_set")
# A CROSS JOIN fixes the order in which SQLite visits the tables.
_OF_PATHS = "json_each(:paths) CROSS JOIN resolved AS r ON r.checkout = :checkout AND r.path = value"
_OF_KINDS = "s.kind IN (SELECT value FROM json_each(:kinds))"
_HOLDERS = "CROSS JOIN resolved AS r INDEXED BY ix_resolved_{0} ON r.{0} = s.id AND r.checkout = :checkout"
# One JSON array is read several times faster than its rows one by one.
_FIELDS = {
    column: "json_array({})".format(", ".join(f's."{name}"' for name in records.fields))
    for column, records in SETS.items()
}


class StoredLinks(SqlProjection):
    """The half of `Links` that answers from what is stored, and resolves nothing."""

    SCHEMA = SCHEMA

    def __init__(self, folder: Path, sources: Sources) -> None:
        super().__init__(folder, sources)
        self._edges: dict[str, EdgeTable] = {}
        self._routes: dict[str, RouteTable] = {}

    def edges(self, checkout: str) -> EdgeTable:
        """Kept up to date for as long as the projection is open."""
        if checkout not in self._edges:
            table, rows = EdgeTable(), self._column(checkout, "edges")
            packed = decode_rows(PackedEdges, (expand(stored) for _, stored in rows))
            table.replace({path: each for (path, _), each in zip(rows, packed, strict=True)})
            self._edges[checkout] = table
        return self._edges[checkout]

    def file_edges(self, checkout: str) -> Sequence[FileEdge]:
        """Every edge between two files, by source."""
        table = self.edges(checkout)
        return sorted(table.leaving(table.paths), key=lambda edge: edge.source)

    def dependencies(self, checkout: str, path: str) -> Sequence[FileEdge]:
        """The edges from a file, strongest first."""
        return self.edges(checkout).leaving([path])

    def dependents(self, checkout: str, path: str) -> Sequence[FileEdge]:
        """The edges to a file, strongest first. Those of its tests are among them."""
        return sorted(self.edges(checkout).reaching([path]), key=strength)

    def routes(self, checkout: str) -> RouteTable:
        if checkout not in self._routes:
            rows = self._select("SELECT routes FROM route_tables WHERE checkout = :checkout", checkout)
            self._routes[checkout] = next(
                iter(decode_rows(RouteTable, (expand(row[0]) for row in rows))), RouteTable()
            )
        return self._routes[checkout]

    def stamps(self, checkout: str) -> dict[str, bytes]:
        """For each file with facts, a value that changes when its links do."""
        return dict(self._column(checkout, "stamp"))

    def links(self, checkout: str, paths: Collection[str]) -> Iterator[tuple[str, list[Link]]]:
        """The links that start in each of some files, within the file too."""
        each = f"SELECT json_group_array({_FIELDS['link_set']}) FROM link_sets AS s WHERE s.id = r.link_set"
        ordered = sorted(paths)
        for start in range(0, len(ordered), _BATCH):
            batch = ordered[start : start + _BATCH]
            rows = self._select(f"SELECT r.path, ({each}) FROM {_OF_PATHS}", checkout, paths=batch)
            yield from ((path, _decoded(links, list[Link])) for path, links in rows)

    def links_to(self, checkout: str, ends: Collection[tuple[str, str]]) -> list[tuple[str, Link]]:
        """The links that lead to some (path, symbol) pairs, each with the file that it starts in."""
        tables = "json_each(:keys) CROSS JOIN link_sets AS s ON s.lookup = value"
        keys = list({link_key(*end) for end in ends})
        found = self._with_holders(Link, "link_set", tables, checkout, keys=keys)
        return [(path, link) for path, link in found if (link.path, link.symbol) in ends]

    def links_from(self, checkout: str, starts: Collection[tuple[str, str]]) -> list[tuple[str, Link]]:
        """The links that start in some (path, symbol) pairs, each with its file."""
        query = (
            f"SELECT json_group_array(json_array(r.path, {_FIELDS['link_set']})) FROM {_OF_PATHS}"
            " CROSS JOIN link_sets AS s ON s.id = r.link_set"
            " WHERE s.source IN (SELECT value FROM json_each(:symbols))"
        )
        paths, symbols = ([*{*each}] for each in zip(*starts, strict=True)) if starts else ([], [])
        [(found,)] = self._select(query, checkout, paths=paths, symbols=symbols)
        pairs = _decoded(found, list[tuple[str, Link]])
        return [(path, link) for path, link in pairs if (path, link.source) in starts]

    def links_to_name(self, checkout: str, name: str) -> list[tuple[str, Link]]:
        """The links to every symbol whose name is, or ends in, this one."""
        tables = "link_sets AS s INDEXED BY ix_link_sets_lookup"
        lowest, highest = link_keys(name)
        where = f"s.lookup BETWEEN {lowest} AND {highest}"
        found = self._with_holders(Link, "link_set", tables, checkout, where)
        return [(path, link) for path, link in found if f".{link.symbol}".endswith(f".{name}")]

    def symbols(
        self, checkout: str, paths: Collection[str], kinds: Collection[str] = ()
    ) -> list[tuple[str, Symbol]]:
        """Those of some files, with those that linking added; of any kind, unless some are given."""
        found = []
        for column in _SYMBOL_SETS:
            query = (
                f"SELECT json_group_array(json_array(r.path, {_FIELDS[column]})) FROM {_OF_PATHS}"
                f" CROSS JOIN {column}s AS s ON s.id = r.{column} WHERE {_OF_KINDS if kinds else 'true'}"
            )
            [(rows,)] = self._select(query, checkout, paths=sorted(paths), kinds=list(kinds))
            found += _decoded(rows, list[tuple[str, Symbol]])
        return found

    def symbols_named(self, checkout: str, name: str) -> list[tuple[str, Symbol]]:
        """Those whose name is, or ends in, this one, in the order of the paths."""
        found = self._symbols(checkout, _SYMBOL_SETS, f"s.lookup = {name_key(name)}")
        return [(path, each) for path, each in found if f".{each.name}".endswith(f".{name}")]

    def symbols_of_kinds(
        self, checkout: str, kinds: Collection[str], name: str = ""
    ) -> list[tuple[str, Symbol]]:
        """Each with its file, in the order of the paths. A name's case and qualifiers do not count."""
        where = _OF_KINDS + f" AND s.lookup = {name_key(name)}" * bool(name)
        found = self._symbols(checkout, _SYMBOL_SETS, where, kinds=list(kinds))
        return [pair for pair in found if not name or f".{pair[1].name}".lower().endswith(f".{name.lower()}")]

    def symbol_names(self, checkout: str) -> set[str]:
        query = "SELECT DISTINCT name FROM symbols WHERE checkout = :checkout"
        return {name for (name,) in self._select(query, checkout)}

    def added_symbols(self, checkout: str) -> dict[str, list[Symbol]]:
        """By file, the routes, tables and variables of the environment that are in no file's facts."""
        found = defaultdict(list)
        for holder, symbol in self._symbols(checkout, ["added_set"], "true"):
            found[holder].append(symbol)
        return dict(found)

    def unfollowed(self, checkout: str, name: str) -> dict[str, list[int]]:
        """By file, the lines of `Resolution.unfollowed`. A file with none has the name from a library."""
        entry = f"\n{name}:"
        query = (
            "SELECT path, unfollowed FROM resolved WHERE checkout = :checkout AND instr(unfollowed, :entry)"
        )
        return {
            path: [int(line) for line in text.partition(entry)[2].partition("\n")[0].split(",") if line]
            for path, text in self._select(query, checkout, entry=entry)
        }

    def consulting(self, checkout: str, marks: Collection[int]) -> set[str]:
        """The files whose resolution asked one of the questions that have these marks."""
        found: set[str] = set()
        if not marks:
            return found
        # Two bytes of a mark rule out nearly all others, several times faster than `isin` does.
        wanted, is_near = np.fromiter(marks, np.uint32), np.zeros(1 << 16, np.bool_)
        is_near[wanted.view(np.uint16)[::2]] = True
        query = "SELECT path, consulted FROM resolved WHERE checkout = ?"
        for rows in self.db.exec_driver_sql(query, (checkout,)).partitions(_BATCH):
            asked = np.frombuffer(b"".join(consulted for _, consulted in rows), np.uint32)
            ends = np.cumsum([len(consulted) // asked.itemsize for _, consulted in rows])
            near = np.flatnonzero(is_near.take(asked.view(np.uint16)[::2]))
            hits = near[np.isin(asked[near], wanted)]
            found.update(rows[row][0] for row in ends.searchsorted(hits, "right").tolist())
        return found

    def _symbols(
        self, checkout: str, columns: Iterable[str], where: str, **values: object
    ) -> list[tuple[str, Symbol]]:
        found = []
        for column in columns:
            found += self._with_holders(Symbol, column, f"{column}s AS s", checkout, where, **values)
        return sorted(found, key=lambda pair: pair[0])

    def _with_holders(
        self, kind: type[T], column: str, tables: str, checkout: str, where: str = "true", **values: object
    ) -> list[tuple[str, T]]:
        """The rows of sets that `tables` calls `s`, once for each file of the checkout that has the set."""
        query = (
            f"SELECT json_group_array(json_array(r.path, {_FIELDS[column]}))"
            f" FROM {tables} {_HOLDERS.format(column)} WHERE {where}"
        )
        [(found,)] = self._select(query, checkout, **values)
        return _decoded(found, list[tuple[str, kind]])  # type: ignore[valid-type]

    def _column(self, checkout: str, name: str) -> list[Any]:
        return self._select(f"SELECT path, {name} FROM resolved WHERE checkout = :checkout", checkout)

    def _select(self, query: str, checkout: str, **values: object) -> list[Any]:
        """A list goes in as JSON, for `json_each`: one statement then serves lists of any length."""
        bound = {k: msgspec.json.encode(v).decode() if isinstance(v, list) else v for k, v in values.items()}
        return list(self.db.exec_driver_sql(query, {"checkout": checkout, **bound}).all())


def _decoded(rows: str, kind: type[T]) -> T:
    try:
        return msgspec.json.decode(rows, type=kind, strict=False)
    except msgspec.DecodeError as error:
        raise ProjectionDamaged(f"a row is unreadable: {error}") from error


def expand(stored: bytes) -> bytes:
    try:
        return zstandard.decompress(stored)
    except (zstandard.ZstdError, TypeError) as error:
        raise ProjectionDamaged(f"a row is unreadable: {error}") from error
