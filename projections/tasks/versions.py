"""The `versions` projection: each version of each file, and each head, that the scans of a checkout saw."""

from pathlib import Path

import sqlalchemy as sql
from msgspec import Struct

from lodemap.domain.events import Recorded
from lodemap.domain.payloads import PayloadsErased
from lodemap.domain.scans import FilesScanned, ScanFinished
from lodemap.projections.database import SqlProjection
from lodemap.projections.projection import Sources
from lodemap.projections.record_table import RecordTable


class FileVersion(Struct, frozen=True, array_like=True):
    checkout: str
    path: str
    position: int
    time: float
    blob: str
    """Empty once the file is gone."""
    text: str


class HeadSeen(Struct, frozen=True, array_like=True):
    checkout: str
    position: int
    time: float
    head: str
    branch: str


_SCHEMA = sql.MetaData()
_VERSIONS = RecordTable("versions", _SCHEMA, FileVersion, ("checkout", "path", "position"))
_HEADS = RecordTable("heads", _SCHEMA, HeadSeen, ("checkout", "position"))


class Versions(SqlProjection):
    NAME = "versions"
    VERSION = 1
    EVENTS = (FilesScanned, ScanFinished, PayloadsErased)
    SCHEMA = _SCHEMA

    def __init__(self, folder: Path, sources: Sources) -> None:
        super().__init__(folder, sources)
        self.revision = object()
        """Another object after each change."""
        self._heads: dict[str, list[HeadSeen]] = {}

    def of_file(self, checkout: str, path: str) -> list[FileVersion]:
        """The oldest first."""
        return _VERSIONS.select(self.db, _VERSIONS.c.checkout == checkout, _VERSIONS.c.path == path)

    def heads(self, checkout: str) -> list[HeadSeen]:
        """One for each scan that found a change, the oldest first."""
        if checkout not in self._heads:
            self._heads[checkout] = _HEADS.select(self.db, _HEADS.c.checkout == checkout)
        return self._heads[checkout]

    def apply(self, recorded: Recorded) -> None:
        event, at = recorded.event, (recorded.position, recorded.envelope.time.timestamp())
        self.revision = object()
        if isinstance(event, FilesScanned):
            delta = event.read(self.sources)
            rows = [(event.checkout, path, *at, "", "") for path in delta.removed]
            rows += [(event.checkout, entry.path, *at, entry.blob, entry.text) for entry in delta.changed]
            self.put(_VERSIONS.table, rows)
        elif isinstance(event, ScanFinished):
            seen = HeadSeen(event.checkout, *at, event.head, event.branch)
            self.put(_HEADS.table, [_HEADS.row(seen)])
            self._heads.get(event.checkout, []).append(seen)
