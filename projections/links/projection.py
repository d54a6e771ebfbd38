"""The `links` projection: each checkout's resolved links, redone only for the files that a change affects."""

import gc
from array import array
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any
from zlib import crc32

import msgspec
import sqlalchemy as sql
import zstandard
from msgspec import Struct
from msgspec.structs import astuple, replace

from lodemap.domain.errors import ProjectionDamaged
from lodemap.domain.events import Recorded
from lodemap.domain.facts import Declaration, Symbol, decode_facts
from lodemap.domain.files import FileEntry
from lodemap.domain.projects import CheckoutRemoved, ProjectRemoved
from lodemap.domain.scans import FilesScanned
from lodemap.domain.scip import CompiledFile, ScipImported
from lodemap.projections.database import SqlProjection, decode_rows
from lodemap.projections.links.edges import TESTS, FileEdge, Link, strength
from lodemap.projections.links.index import LinkIndex, MappedFile, changed_marks, key_mark
from lodemap.projections.links.interface import Interface, describe
from lodemap.projections.links.memory import CheckoutMemory
from lodemap.projections.links.resolver import Resolver, offers
from lodemap.projections.links.routes.table import BY_FILE, ResolvedRoute, RouteTable
from lodemap.projections.links.tables import COMPILED, FILES, RESOLVED, ROUTES, SCHEMA, SETS, set_id
from lodemap.projections.projection import Sources

_KEPT_INTERFACES = 400
_BATCH = 1000

_Formers = Sequence[tuple[FileEntry, bytes]]


class Links(SqlProjection):
    NAME = "links"
    VERSION = 9
    EVENTS = (FilesScanned, ScipImported, CheckoutRemoved, ProjectRemoved)
    SCHEMA = SCHEMA

    def __init__(self, folder: Path, sources: Sources) -> None:
        super().__init__(folder, sources)
        self._checkouts: dict[str, CheckoutMemory] = defaultdict(CheckoutMemory)
        self._pending: dict[str, dict[str, FileEntry | None]] = defaultdict(dict)
        self._indexed: dict[str, set[str]] = defaultdict(set)
        self._interfaces: dict[str, Interface] = {}
        self._payloads: dict[str, bytes | None] = {}
        self._released: dict[str, set[int]] = defaultdict(set)
        self._compress = zstandard.ZstdCompressor(level=1, write_checksum=True).compress

    def outgoing(self, checkout: str) -> Mapping[str, tuple[FileEdge, ...]]:
        """A live view of each file's edges, which stay the same object for as long as they are true."""
        return self._with_edges(checkout).outgoing or {}

    def file_edges(self, checkout: str) -> Sequence[FileEdge]:
        """Every edge between two files, by source."""
        outgoing = self.outgoing(checkout)
        return list(chain.from_iterable(outgoing[path] for path in sorted(outgoing)))

    def dependencies(self, checkout: str, path: str) -> Sequence[FileEdge]:
        """The edges from a file, strongest first."""
        return self.outgoing(checkout).get(path, ())

    def dependents(self, checkout: str, path: str) -> Sequence[FileEdge]:
        """The edges to a file, strongest first. Those of its tests are among them."""
        return sorted(self._with_edges(checkout).incoming.get(path, {}).values(), key=strength)

    def tests(self, checkout: str, path: str) -> Sequence[FileEdge]:
        """The edges from a file's tests: those named for it, then the strongest."""
        return [edge for edge in self.dependents(checkout, path) if TESTS in edge.kinds]

    def files(self, checkout: str) -> Mapping[str, MappedFile]:
        state = self._checkouts[checkout]
        if state.files is None:
            state.files = {}
            for file in FILES.select(self.db, FILES.c.checkout == checkout):
                state.replace_file(None, file)
        return state.files

    def stamps(self, checkout: str) -> dict[str, bytes]:
        """For each file with facts, a value that changes when its links do."""
        return dict(self._column(checkout, "stamp"))

    def links(self, checkout: str, paths: Collection[str]) -> Iterator[tuple[str, list[Link]]]:
        """The links that start in each of some files, within the file too."""
        table = SETS["link_set"].table
        # One JSON array for each file is read several times faster than its rows one by one.
        whole = sql.select(table.c.id, sql.func.json_group_array(sql.func.json_array(*list(table.c)[2:])))
        decode = msgspec.json.Decoder(list[Link], strict=False).decode
        wanted = [(path, key) for path, key in self._column(checkout, "link_set") if path in paths]
        for start in range(0, len(wanted), _BATCH):
            batch = wanted[start : start + _BATCH]
            chosen = whole.where(table.c.id.in_({key for _, key in batch})).group_by(table.c.id)
            found = {key: links for key, links in self.db.execute(chosen)}  # noqa: C416
            try:
                yield from ((path, decode(found.get(key, "[]"))) for path, key in batch)
            except msgspec.DecodeError as error:
                raise ProjectionDamaged(f"a row is unreadable: {error}") from error

    def symbols_of_kinds(
        self, checkout: str, kinds: Collection[str], name: str = ""
    ) -> list[tuple[str, Symbol]]:
        """Each with its file, in the order of the paths. A name's case and qualifiers do not count."""
        found = []
        for column in ("symbol_set", "added_set"):
            table = SETS[column].table
            named = [("." + table.c.name).like(f"%.{name}")] if name else []
            found += self._symbols(checkout, column, table.c.kind.in_(kinds), *named)
        return sorted(found, key=lambda pair: pair[0])

    def _symbols(
        self, checkout: str, column: str, *where: sql.ColumnElement[bool]
    ) -> list[tuple[str, Symbol]]:
        table = SETS[column].table
        query = (
            sql.select(RESOLVED.c.path, *list(table.c)[2:])
            .join(table, table.c.id == RESOLVED.c[column])
            .where(RESOLVED.c.checkout == checkout, *where)
            .order_by(RESOLVED.c.path, table.c.number)
        )
        return [(path, Symbol(*fields)) for path, *fields in self.db.execute(query)]

    def routes(self, checkout: str) -> RouteTable:
        state = self._checkouts[checkout]
        if state.routes is None:
            stored = self.db.scalars(sql.select(ROUTES.c.routes).where(ROUTES.c.checkout == checkout))
            state.routes = next(iter(decode_rows(RouteTable, map(_expand, stored))), RouteTable())
        return state.routes

    def added_symbols(self, checkout: str, path: str | None = None) -> dict[str, list[Symbol]]:
        """By file, the routes, tables and variables of the environment that are in no file's facts."""
        found = defaultdict(list)
        for holder, symbol in self._symbols(checkout, "added_set", *[RESOLVED.c.path == path] * bool(path)):
            found[holder].append(symbol)
        return dict(found)

    def unfollowed(self, checkout: str, name: str) -> dict[str, list[int]]:
        """By file, the lines of `Resolution.unfollowed`. A file with none has the name from a library."""
        entry = f"\n{name}:"
        query = sql.select(RESOLVED.c.path, RESOLVED.c.unfollowed).where(
            RESOLVED.c.checkout == checkout, sql.func.instr(RESOLVED.c.unfollowed, entry) > 0
        )
        return {
            path: [int(line) for line in text.partition(entry)[2].partition("\n")[0].split(",") if line]
            for path, text in self.db.execute(query)
        }

    def declarations(self, checkout: str, path: str, name: str) -> tuple[Declaration, ...]:
        file = self.files(checkout).get(path)
        found = self._interface(file.facts).declarations.get(name, ()) if file else ()
        self._let_go()
        return found

    def former_routes(self, checkout: str, formers: _Formers, added: Collection[str]) -> RouteTable:
        """As they were when some files had these entries and facts, and others were not there."""
        routes = self._formerly(checkout, formers, added)[1]
        self._let_go()
        return routes

    def _formerly(
        self, checkout: str, formers: _Formers, added: Collection[str] = ()
    ) -> tuple[Resolver, RouteTable, set[int]]:
        files, former = self.files(checkout), CheckoutMemory()
        former.files = {}
        for file in files.values():
            former.replace_file(None, file)
        marks: set[int] = set()
        for path in files.keys() & added:
            marks.update(changed_marks(files[path], None, self._interface))
            former.replace_file(files[path], None)
        for entry, facts in formers:
            self._payloads[entry.facts] = facts
            old, new = files.get(entry.path), self._mapped(entry)
            marks.update(changed_marks(old, new, self._interface))
            former.replace_file(old, new)
        resolver, routes = (
            Resolver(LinkIndex(former.files, former.offers, self._interface)),
            self.routes(checkout),
        )
        return resolver, routes if marks.isdisjoint(routes.consulted) else resolver.route_table(), marks

    def lost_links(self, checkout: str, formers: _Formers) -> list[tuple[str, Link]]:
        """The links to files and symbols that are gone, which these entries and their facts would restore."""
        files, restored = self.files(checkout), {entry.path for entry, _ in formers}
        resolver, routes, marks = self._formerly(checkout, formers)
        rerouted = set(routes.routes).difference(self.routes(checkout).routes)
        marks.update(key_mark(key) for each in rerouted for key in each.index_keys())
        gone = {(each.path, each.symbol) for each in rerouted}
        gone -= {(each.path, each.symbol) for each in self.routes(checkout).routes}
        added = {
            (path, each.name) for path, symbols in self.added_symbols(checkout).items() for each in symbols
        }
        paths = sorted(self._consulting(checkout, marks))
        # The lines of the former routes are not those of the files as they are now.
        requested = RouteTable(tuple(replace(each, number=BY_FILE) for each in routes.routes))
        compiled = self._compiled(checkout, paths)
        lost = [
            (path, link)
            for path in paths
            for link in resolver.resolve(
                files[path], decode_facts(self._payload(files[path].facts)), requested, compiled.get(path)
            ).links
            if (link.path in restored or (link.path, link.symbol) in gone)
            and not ((link.path, link.symbol) in added or self._defines(files.get(link.path), link.symbol))
        ]
        self._let_go()
        return lost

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
                self._pending.pop(checkout, None)
                self._checkouts.pop(checkout, None)
            case ProjectRemoved():
                for table in SCHEMA.sorted_tables:
                    self.db.execute(table.delete())
                self._pending.clear()
                self._checkouts.clear()

    def settle(self) -> None:
        while self._pending:
            checkout, changes = self._pending.popitem()
            with _without_collection():
                self._resolve(checkout, *self._take_in(checkout, changes))
        for column, keys in self._released.items():
            if rows := [{"gone": key} for key in keys]:
                table, gone = SETS[column].table, sql.bindparam("gone", type_=sql.Integer)
                is_unused = ~sql.exists().where(RESOLVED.c[column] == gone)
                self.db.execute(table.delete().where(table.c.id == gone, is_unused), rows)
        self._released.clear()
        self._let_go()

    def _release(self, *where: sql.ColumnElement[bool]) -> None:
        """Delete rows of `resolved`. Their sets go in `settle`, unless another file has them too."""
        for row in self.db.execute(sql.select(*(RESOLVED.c[column] for column in SETS)).where(*where)):
            for column, key in zip(SETS, row, strict=True):
                self._released[column].add(key)
        self.db.execute(RESOLVED.delete().where(*where))

    def _store(self, rows: list[tuple[object, ...]], sets: dict[str, dict[int, Sequence[Struct]]]) -> None:
        for column, by_id in sets.items():
            table = SETS[column].table
            held = set(
                self.db.scalars(sql.select(table.c.id).where(table.c.id.in_(by_id), table.c.number == 0))
            )
            new = sorted(by_id.keys() - held)
            self.put(table, [(key, n, *astuple(each)) for key in new for n, each in enumerate(by_id[key])])
        self.put(RESOLVED, rows)

    def _let_go(self) -> None:
        self._payloads.clear()
        self._interfaces = dict(list(self._interfaces.items())[-_KEPT_INTERFACES:])

    def _take_in(
        self, checkout: str, changes: Mapping[str, FileEntry | None]
    ) -> tuple[set[str], set[int] | None]:
        """Store the files' new versions. Returns their paths, and the marks of what they change if known."""
        files, state = self.files(checkout), self._checkouts[checkout]
        marks: set[int] = set()
        changed = set()
        is_comparable = True
        for path, entry in changes.items():
            old, new = files.get(path), self._mapped(entry) if entry else None
            if old != new:
                changed.add(path)
                marks.update(changed_marks(old, new, self._interface))
                state.replace_file(old, new)
                # Old facts may have been erased since, and with them what they told other files.
                is_comparable &= not (old and new and old.facts) or self._payload(old.facts) is not None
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
        new = self._checkouts[checkout].routes = resolver.route_table()
        self.put(ROUTES, [(checkout, self._compress(msgspec.msgpack.encode(new, order="deterministic")))])
        return set(old.routes).symmetric_difference(new.routes)

    def _consulting(self, checkout: str, marks: set[int]) -> set[str]:
        rows = self._column(checkout, "consulted") if marks else ()
        return {path for path, consulted in rows if not marks.isdisjoint(memoryview(consulted).cast("I"))}

    def _defines(self, file: MappedFile | None, symbol: str) -> bool:
        entry = file and self._interface(file.facts).entries.get(symbol)
        return bool(entry and entry.kind) if symbol else file is not None

    def _resolve(self, checkout: str, paths: set[str], marks: set[int] | None) -> None:
        files, state = self.files(checkout), self._checkouts[checkout]
        index = LinkIndex(files, state.offers, self._interface)
        resolver = Resolver(index)
        rerouted = self._reroute(checkout, resolver, marks)
        asked = {key_mark(key) for route in rerouted for key in route.index_keys()}
        paths |= {route.path for route in rerouted}
        paths |= files.keys() if marks is None else self._consulting(checkout, marks | asked)
        ordered, routes = sorted(paths), self.routes(checkout)
        for start in range(0, len(ordered), _BATCH):
            batch, rows = ordered[start : start + _BATCH], list[tuple[object, ...]]()
            sets: dict[str, dict[int, Sequence[Struct]]] = {column: {} for column in SETS}
            self._release(RESOLVED.c.checkout == checkout, RESOLVED.c.path.in_(batch))
            compiled = self._compiled(checkout, batch)
            for done, path in enumerate(batch, start + 1):
                if len(paths) > _KEPT_INTERFACES:
                    self.sources.reporter.progress("Linking", done, len(paths))
                if path not in files or not files[path].facts:
                    state.replace_edges(path, ())
                    continue
                facts = decode_facts(self._payload(files[path].facts))
                resolved = resolver.resolve(files[path], facts, routes, compiled.get(path))
                self._payloads.pop(files[path].facts)
                state.replace_edges(path, resolved.edges)
                symbols, added, links, edges = map(
                    msgspec.msgpack.encode, (facts.symbols, resolved.symbols, resolved.links, resolved.edges)
                )
                symbol_set, added_set, link_set = map(set_id, (symbols, added, links))
                sets["added_set"][added_set] = resolved.symbols
                sets["symbol_set"][symbol_set], sets["link_set"][link_set] = facts.symbols, resolved.links
                stamp = crc32(links + added).to_bytes(4) + crc32(edges).to_bytes(4)
                consulted = array("I", sorted(resolved.consulted)).tobytes()
                unfollowed = "".join(
                    f"\n{name}:{','.join(map(str, sorted(lines)))}"
                    for name, lines in resolved.unfollowed.items()
                )
                rows.append(
                    (
                        checkout,
                        path,
                        symbol_set,
                        added_set,
                        link_set,
                        stamp,
                        self._compress(edges),
                        consulted,
                        unfollowed,
                    )
                )
            self._store(rows, sets)
        index.answers.clear()  # They refer back to the index, and would wait for the collector.

    def _compiled(self, checkout: str, paths: Collection[str]) -> dict[str, CompiledFile]:
        """What SCIP indexes said of those of some files that still have the indexed contents."""
        query = sql.select(COMPILED.c.file).where(COMPILED.c.checkout == checkout, COMPILED.c.path.in_(paths))
        files, stored = self.files(checkout), decode_rows(CompiledFile, map(_expand, self.db.scalars(query)))
        return {
            each.path: each for each in stored if each.path in files and files[each.path].blob == each.blob
        }

    def _mapped(self, entry: FileEntry) -> MappedFile:
        file = MappedFile(entry.path, entry.role, entry.language, entry.facts, blob=entry.blob)
        return msgspec.structs.replace(file, offers=offers(file, self._interface(entry.facts)))

    def _payload(self, digest: str) -> bytes | None:
        if digest not in self._payloads:
            self._payloads[digest] = self.sources.payload(digest) if digest else None
        return self._payloads[digest]

    def _interface(self, digest: str) -> Interface:
        # Put back at the end, so that the least recently used are the ones let go.
        interface = self._interfaces.pop(digest, None) or describe(decode_facts(self._payload(digest)))
        self._interfaces[digest] = interface
        return interface

    def _with_edges(self, checkout: str) -> CheckoutMemory:
        state = self._checkouts[checkout]
        if state.outgoing is None:
            rows = self._column(checkout, "edges")
            decoded = decode_rows(tuple[FileEdge, ...], (_expand(stored) for _, stored in rows))
            state.outgoing = {}
            for (path, _), edges in zip(rows, decoded, strict=True):
                state.replace_edges(path, edges)
        return state

    def _column(self, checkout: str, name: str) -> list[tuple[str, Any]]:
        query = sql.select(RESOLVED.c.path, RESOLVED.c[name]).where(RESOLVED.c.checkout == checkout)
        return [(path, value) for path, value in self.db.execute(query)]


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


def _expand(stored: bytes) -> bytes:
    try:
        return zstandard.decompress(stored)
    except (zstandard.ZstdError, TypeError) as error:
        raise ProjectionDamaged(f"a row is unreadable: {error}") from error
