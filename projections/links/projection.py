"""The `links` projection: each checkout's resolved links, redone only for the files that a change affects."""

import gc
from array import array
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any, cast
from zlib import crc32

import msgspec
import sqlalchemy as sql
import zstandard
from msgspec.structs import astuple

from lodemap.domain.events import Recorded
from lodemap.domain.facts import Declaration
from lodemap.domain.files import FileEntry
from lodemap.domain.projects import CheckoutRemoved, ProjectRemoved
from lodemap.domain.scans import FilesScanned
from lodemap.domain.scip import CompiledFile, ScipImported
from lodemap.projections.database import decode_rows
from lodemap.projections.links.edge_table import PackedEdges, pack_edges
from lodemap.projections.links.index import MappedFile, key_mark
from lodemap.projections.links.memory import KEPT_INTERFACES, FactsCache, MappedFiles
from lodemap.projections.links.resolver import Resolution, Resolver
from lodemap.projections.links.routes.table import ResolvedRoute
from lodemap.projections.links.stored import StoredLinks, expand
from lodemap.projections.links.tables import (
    COMPILED,
    FILES,
    RESOLVED,
    ROUTES,
    SCHEMA,
    SETS,
    lookup_key,
    set_id,
)
from lodemap.projections.projection import Projection, ProjectionRow, Sources

_BATCH = 1000
_MOST_ANSWERS = 400_000
"""Past so many remembered look-ups, a large build goes on with a fresh resolver."""


class Links(StoredLinks):
    NAME = "links"
    VERSION = 10
    EVENTS = (FilesScanned, ScipImported, CheckoutRemoved, ProjectRemoved)

    def __init__(self, folder: Path, sources: Sources) -> None:
        super().__init__(folder, sources)
        self._mapped: dict[str, MappedFiles] = {}
        self._facts = FactsCache(sources)
        self._pending: dict[str, dict[str, FileEntry | None]] = defaultdict(dict)
        self._indexed: dict[str, set[str]] = defaultdict(set)
        self._released: dict[str, set[int]] = defaultdict(set)
        self._compress = zstandard.ZstdCompressor(level=1, write_checksum=True).compress

    def files(self, checkout: str) -> Mapping[str, MappedFile]:
        return self._state(checkout).by_path

    def declarations(self, checkout: str, path: str, name: str) -> tuple[Declaration, ...]:
        file = self.files(checkout).get(path)
        found = self._facts.interface(file.facts).declarations.get(name, ()) if file else ()
        self._facts.trim()
        return found

    def compiled(self, checkout: str, paths: Collection[str]) -> dict[str, CompiledFile]:
        """What SCIP indexes said of those of some files that still have the indexed contents."""
        query = sql.select(COMPILED.c.file).where(COMPILED.c.checkout == checkout, COMPILED.c.path.in_(paths))
        files, stored = self.files(checkout), decode_rows(CompiledFile, map(expand, self.db.scalars(query)))
        return {
            each.path: each for each in stored if each.path in files and files[each.path].blob == each.blob
        }

    def apply(self, recorded: Recorded) -> None:
        match event := recorded.event:
            case FilesScanned(checkout=checkout):
                delta = event.read(self.sources)
                self._pending[checkout].update(dict.fromkeys(delta.removed))
                self._pending[checkout].update((entry.path, entry) for entry in delta.changed)
            case ScipImported(checkout=checkout):
                indexed = event.read(self.sources)
                self.put(
                    COMPILED, [(checkout, f.path, self._compress(msgspec.msgpack.encode(f))) for f in indexed]
                )
                self._indexed[checkout].update(each.path for each in indexed)
                self._pending.setdefault(checkout, {})
            case CheckoutRemoved(checkout=checkout):
                self.db.execute(COMPILED.delete().where(COMPILED.c.checkout == checkout))
                self.db.execute(ROUTES.delete().where(ROUTES.c.checkout == checkout))
                self._release(RESOLVED.c.checkout == checkout)
                self.db.execute(FILES.table.delete().where(FILES.c.checkout == checkout))
                for held in self._by_checkout():
                    held.pop(checkout, None)
            case ProjectRemoved():
                for table in SCHEMA.sorted_tables:
                    self.db.execute(table.delete())
                for held in self._by_checkout():
                    held.clear()

    def settle(self) -> None:
        while self._pending:
            checkout, changes = self._pending.popitem()
            with _without_collection(), self.with_large_cache() if len(changes) > _BATCH else nullcontext():
                self._resolve(checkout, *self._take_in(checkout, changes))
        for column, keys in self._released.items():
            if rows := [{"gone": key} for key in keys]:
                table, gone = SETS[column].table, sql.bindparam("gone", type_=sql.Integer)
                is_unused = ~sql.exists().where(RESOLVED.c[column] == gone)
                self.db.execute(table.delete().where(table.c.id == gone, is_unused), rows)
        self._released.clear()
        self._facts.trim()

    def rows(self, live: Projection) -> Iterator[ProjectionRow]:
        """Without `consulted`: which of several like files a resolution leaned on depends on when it ran."""
        for table, key, row in super().rows(live):
            yield table, key, cast(tuple[object, ...], row)[:-1] if table == RESOLVED.name else row

    def _by_checkout(self) -> tuple[dict[str, Any], ...]:
        return self._pending, self._mapped, self._edges, self._routes

    def _state(self, checkout: str) -> MappedFiles:
        if checkout not in self._mapped:
            self._mapped[checkout] = MappedFiles(FILES.stream(self.db, FILES.c.checkout == checkout))
        return self._mapped[checkout]

    def _take_in(
        self, checkout: str, changes: Mapping[str, FileEntry | None]
    ) -> tuple[set[str], set[int] | None]:
        """Store the files' new versions. Returns their paths, and the marks of what they change if known."""
        files, state = self.files(checkout), self._state(checkout)
        marks: set[int] = set()
        changed = set()
        is_comparable = bool(files)
        for path, entry in changes.items():
            old, new = files.get(path), self._facts.mapped(entry) if entry else None
            if old != new:
                changed.add(path)
                if is_comparable:
                    marks.update(state.change(old, new, self._facts))
                else:
                    state.replace(old, new)
                # Old facts may have been erased since, and with them what they told other files.
                is_comparable &= not (old and new and old.facts) or self._facts.payload(old.facts) is not None
        if gone := [{"gone": path} for path in changed - files.keys()]:
            where = FILES.c.checkout == checkout, FILES.c.path == sql.bindparam("gone")
            self.db.execute(FILES.table.delete().where(*where), gone)
        self.put(FILES.table, [FILES.row(files[path], checkout) for path in changed if path in files])
        return changed | self._indexed.pop(checkout, set()), marks if is_comparable else None

    def _reroute(self, checkout: str, resolver: Resolver, marks: set[int] | None) -> set[ResolvedRoute]:
        """Bring the table of routes up to date, and return those that came or went."""
        old = self.routes(checkout)
        if marks is not None and old.consulted and marks.isdisjoint(old.consulted):
            return set()
        new = self._routes[checkout] = resolver.route_table()
        self.put(ROUTES, [(checkout, self._compress(msgspec.msgpack.encode(new, order="deterministic")))])
        return set(old.routes).symmetric_difference(new.routes)

    def _resolve(self, checkout: str, paths: set[str], marks: set[int] | None) -> None:
        files, index = self.files(checkout), self._state(checkout).index(self._facts)
        resolver = Resolver(index)
        rerouted = self._reroute(checkout, resolver, marks)
        asked = {key_mark(key) for route in rerouted for key in route.index_keys()}
        paths |= {route.path for route in rerouted}
        paths |= files.keys() if marks is None else self.consulting(checkout, marks | asked)
        ordered, routes = sorted(paths), self.routes(checkout)
        for start in range(0, len(ordered), _BATCH):
            batch, resolutions = ordered[start : start + _BATCH], {}
            compiled = self.compiled(checkout, batch)
            for done, path in enumerate(batch, start + 1):
                if len(paths) > KEPT_INTERFACES:
                    self.sources.reporter.progress("Linking", done, len(paths))
                if (file := files.get(path)) and file.facts:
                    facts = self._facts.facts(file.facts)
                    resolutions[path] = resolver.resolve(file, facts, routes, compiled.get(path))
            self._store(checkout, batch, resolutions)
            if len(index.answers) > _MOST_ANSWERS:
                index.answers.clear()
                resolver = Resolver(index := self._state(checkout).index(self._facts))
                gc.collect()
        index.answers.clear()  # They refer back to the index, and would wait for the collector.

    def _store(self, checkout: str, paths: Sequence[str], resolutions: Mapping[str, Resolution]) -> None:
        """Replace the rows of some files. Those without a resolution are gone, or have no facts."""
        self._release(RESOLVED.c.checkout == checkout, RESOLVED.c.path.in_(paths))
        sets: dict[str, dict[int, Sequence[Any]]] = {column: {} for column in SETS}
        edges, rows = dict.fromkeys(paths, PackedEdges()), []
        for path, resolved in resolutions.items():
            ids = []
            parts: list[Sequence[Any]] = [resolved.symbols, resolved.added, resolved.links]
            for column, records in zip(SETS, parts, strict=True):
                ids.append(set_id(msgspec.msgpack.encode(records)))
                sets[column][ids[-1]] = records
            edges[path] = pack_edges(resolved.edges)
            packed = msgspec.msgpack.encode(edges[path])
            stamp = crc32(array("q", ids[1:])).to_bytes(4) + crc32(packed).to_bytes(4)
            unfollowed = "".join(
                f"\n{name}:{','.join(map(str, sorted(lines)))}" for name, lines in resolved.unfollowed.items()
            )
            consulted = array("I", sorted(resolved.consulted)).tobytes()
            rows.append((checkout, path, *ids, stamp, unfollowed, self._compress(packed), consulted))
        for column, by_id in sets.items():
            table = SETS[column].table
            held = self.db.scalars(sql.select(table.c.id).where(table.c.id.in_(by_id), table.c.number == 0))
            new = sorted(by_id.keys() - set(held))
            self.put(
                table,
                [
                    (key, n, lookup_key(each), *astuple(each))
                    for key in new
                    for n, each in enumerate(by_id[key])
                ],
            )
        self.put(RESOLVED, rows)
        if checkout in self._edges:
            self._edges[checkout].replace(edges)

    def _release(self, *where: sql.ColumnElement[bool]) -> None:
        """Delete rows of `resolved`. Their sets go in `settle`, unless another file has them too."""
        for row in self.db.execute(sql.select(*(RESOLVED.c[column] for column in SETS)).where(*where)):
            for column, key in zip(SETS, row, strict=True):
                self._released[column].add(key)
        self.db.execute(RESOLVED.delete().where(*where))


@contextmanager
def _without_collection() -> Iterator[None]:
    """Resolving makes many small objects that live until it ends; looking among them for cycles adds half."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
