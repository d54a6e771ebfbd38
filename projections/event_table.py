"""The base of a projection that keeps a few events whole. They name payloads, and hold no one's words."""

from pathlib import Path
from typing import TypeVar

import msgspec
import sqlalchemy as sql

from lodemap.domain.catalog import decode_event
from lodemap.domain.errors import LogTooNew, ProjectionDamaged
from lodemap.domain.events import Event, Recorded
from lodemap.domain.payloads import PayloadsErased
from lodemap.projections import redacted
from lodemap.projections.database import SqlProjection
from lodemap.projections.projection import Sources

T = TypeVar("T")

_SCHEMA = sql.MetaData()
_EVENTS = sql.Table(
    "events",
    _SCHEMA,
    sql.Column("id", sql.Text, primary_key=True),
    sql.Column("name", sql.Text, nullable=False),
    sql.Column("version", sql.Integer, nullable=False),
    sql.Column("event", sql.LargeBinary, nullable=False),
)


class EventTableProjection(SqlProjection):
    SCHEMA = _SCHEMA

    def __init__(self, folder: Path, sources: Sources) -> None:
        super().__init__(folder, sources)
        self._events: dict[str, Event] | None = None
        self._unsettled: list[tuple[str, str, int, bytes]] = []

    def events(self) -> dict[str, Event]:
        """By id, in no particular order."""
        if self._events is None:
            try:
                self._events = {
                    row[0]: decode_event(*row[1:]) for row in self.db.execute(sql.select(_EVENTS))
                }
            except (ValueError, TypeError, LogTooNew, msgspec.DecodeError) as error:
                raise ProjectionDamaged(f"a row is unreadable: {error}") from error
        return self._events

    def changed(self, erased: tuple[str, ...]) -> None:
        """Drop what was worked out from the events, and all that came from these payloads."""
        raise NotImplementedError

    def apply(self, recorded: Recorded) -> None:
        event = recorded.event
        if not isinstance(event, PayloadsErased):
            self.events()[recorded.envelope.id] = event
            self._unsettled.append(
                (recorded.envelope.id, event.NAME, event.VERSION, msgspec.json.encode(event))
            )
        self.changed(event.digests if isinstance(event, PayloadsErased) else ())

    def settle(self) -> None:
        self.put(_EVENTS, self._unsettled)
        self._unsettled = []

    def read(self, digest: str, kind: type[T]) -> T | None:
        payload = self.sources.payload(digest)
        return redacted.record(payload, kind) if payload else None
