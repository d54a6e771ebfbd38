"""The `graph` projection: one Kùzu database for each checkout, kept equal to its links."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec
from msgspec import Struct

from lodemap.domain.errors import ProjectionDamaged
from lodemap.domain.events import Recorded
from lodemap.domain.log import Head
from lodemap.domain.projects import CheckoutRemoved, ProjectRemoved
from lodemap.domain.scans import FilesScanned
from lodemap.domain.scip import ScipImported
from lodemap.projections.folder import checksum
from lodemap.projections.graph.engine import Database, GraphFailed, engine_name, open_database
from lodemap.projections.graph.loading import Loader, contents
from lodemap.projections.links import Links
from lodemap.projections.projection import Projection, ProjectionRow, Sources

_MOST_PATCHES = 20
"""Kùzu's file grows with each change, so after this many it is loaded anew."""
_LARGEST_PATCH = 60
"""In files. A larger change is about as quick to load anew."""


class _Loaded(Struct):
    """What one database holds."""

    checksum: int
    patches: int
    stamps: dict[str, int]


class _Contents(Struct):
    head: Head = Head()
    checkouts: dict[str, _Loaded] = {}


class Graph(Projection):
    """Catching up loads the checkout that was scanned last; any other is loaded when it is asked for."""

    NAME = "graph"
    VERSION = 5
    EVENTS = (FilesScanned, ScipImported, CheckoutRemoved, ProjectRemoved)
    WATCHED = (".msgpack",)

    def __init__(self, folder: Path, sources: Sources) -> None:
        super().__init__(folder, sources)
        self._record = folder / "contents.msgpack"
        self._latest: str | None = None
        self._removed: set[str] = set()
        if not any(folder.iterdir()):
            self._contents = _Contents()
            self._save()
        try:
            self._contents = msgspec.msgpack.decode(self._record.read_bytes(), type=_Contents)
        except (FileNotFoundError, msgspec.DecodeError, UnicodeDecodeError) as error:
            raise ProjectionDamaged("its table of contents is unreadable") from error
        for checkout in self._contents.checkouts:
            self._verify(checkout)

    def checkpoint(self) -> Head:
        return self._contents.head

    def apply(self, recorded: Recorded) -> None:
        match recorded.event:
            case FilesScanned(checkout=checkout) | ScipImported(checkout=checkout):
                self._latest = checkout
            case CheckoutRemoved(checkout=checkout):
                self._removed.add(checkout)
                self._latest = None if checkout == self._latest else self._latest
            case ProjectRemoved():
                self._removed.update(self._contents.checkouts)
                self._latest = None

    def commit(self, head: Head) -> None:
        while self._removed:
            self._drop(self._removed.pop())
        if self._latest:
            self.file(self._latest)
        self._latest = None
        self._contents.head = head
        self._save()

    def close(self) -> None:
        """A database is open only while it is asked, so an idle process holds none of its memory."""

    def rows(self, live: Projection) -> Iterator[ProjectionRow]:
        assert isinstance(live, Graph)
        for checkout in list(live._contents.checkouts):
            with self.reading(checkout) as database:
                for table, key, value in contents(database):
                    yield table, f"{checkout} {key}", value

    @contextmanager
    def reading(self, checkout: str) -> Iterator[Database]:
        with open_database(self.file(checkout)) as database:
            yield database

    def file(self, checkout: str) -> Path:
        """The checkout's database, verified and up to date."""
        stamps, file = self._stamps(checkout), self._path(checkout)
        loaded = self._contents.checkouts.get(checkout)
        if loaded:
            self._verify(checkout)
            if loaded.stamps == stamps:
                return file
        changed = {path for path, _ in stamps.items() ^ loaded.stamps.items()} if loaded else set()
        patches = loaded.patches + 1 if loaded and len(changed) <= _LARGEST_PATCH else 0
        if not (0 < patches <= _MOST_PATCHES and self._patch(checkout, changed)):
            patches = 0
            self._drop(checkout)
            with open_database(file, write=True) as database:
                Loader(database, self.sources, checkout).load_all()
        self._contents.checkouts[checkout] = _Loaded(checksum(file), patches, stamps)
        self._save()
        return file

    def _patch(self, checkout: str, paths: set[str]) -> bool:
        # Off the list while it is written: if that is cut short, the next run starts over.
        del self._contents.checkouts[checkout]
        self._save()
        try:
            with open_database(self._path(checkout), write=True) as database:
                return Loader(database, self.sources, checkout).patch(paths)
        except GraphFailed:
            return False

    def _stamps(self, checkout: str) -> dict[str, int]:
        links = self.sources.get(Links)
        resolved = links.stamps(checkout)
        return {
            path: int.from_bytes(
                hashlib.blake2b(
                    f"{f.role}{f.language}{f.facts}".encode() + resolved.get(path, b""), digest_size=7
                ).digest()
            )
            for path, f in links.files(checkout).items()
        }

    def _path(self, checkout: str) -> Path:
        return self.folder / f"{checkout}.{engine_name()}"

    def _verify(self, checkout: str) -> None:
        file = self._path(checkout)
        if not file.is_file() or checksum(file) != self._contents.checkouts[checkout].checksum:
            raise ProjectionDamaged("its database is not as it was written")

    def _drop(self, checkout: str) -> None:
        self._contents.checkouts.pop(checkout, None)
        self._save()
        for file in list(self.folder.iterdir()):
            if file.name.startswith(f"{checkout}."):
                file.unlink()

    def _save(self) -> None:
        draft = self._record.with_suffix(".new")
        draft.write_bytes(msgspec.msgpack.encode(self._contents))
        draft.replace(self._record)
