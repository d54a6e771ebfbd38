"""The `signals` projection. It stores events that name payloads, so erasing words needs no rebuild."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar, cast, get_args

import msgspec
import sqlalchemy as sql

from lodemap.domain.anchors import Anchor
from lodemap.domain.catalog import decode_event
from lodemap.domain.errors import LogTooNew, ProjectionDamaged
from lodemap.domain.events import Recorded
from lodemap.domain.payloads import PayloadsErased
from lodemap.domain.projects import CheckoutRemoved
from lodemap.domain.signals import Change, Note, SignalState, fold
from lodemap.projections.database import SqlProjection
from lodemap.projections.projection import Sources
from lodemap.projections.signals.board import Board, Kept
from lodemap.projections.tables import Tables

T = TypeVar("T")

_SCHEMA = sql.MetaData()
_CHANGES = sql.Table(
    "changes",
    _SCHEMA,
    sql.Column("id", sql.Text, primary_key=True),
    sql.Column("name", sql.Text, nullable=False),
    sql.Column("version", sql.Integer, nullable=False),
    sql.Column("event", sql.LargeBinary, nullable=False),
)


class Signals(SqlProjection):
    NAME = "signals"
    VERSION = 1
    EVENTS = (*get_args(Change), PayloadsErased, CheckoutRemoved)
    SCHEMA = _SCHEMA

    def __init__(self, folder: Path, sources: Sources) -> None:
        super().__init__(folder, sources)
        self._changes: dict[str, list[tuple[str, Change]]] | None = None
        self._rows: list[tuple[Any, ...]] = []
        self._unfolded: set[str] = set()
        self._states: dict[str, SignalState] = {}
        self._kept: dict[str, Kept] = {}
        self._boards: dict[str, Board] = {}
        self._revision = 0

    def states(self) -> Mapping[str, SignalState]:
        """Every signal that there has been, by id."""
        changes = self._all_changes()
        for signal in self._unfolded:
            self._kept.pop(signal, None)
            if state := fold(changes[signal]):
                self._states[signal] = state
                if state.status != "cleansed" and (kept := self._open(state)):
                    self._kept[signal] = kept
        self._unfolded = set()
        return self._states

    def kept(self) -> Mapping[str, Kept]:
        """Those that were neither cleansed nor erased."""
        self.states()
        return self._kept

    def payloads_of(self, signal: str) -> list[str]:
        """All that must be erased to forget a signal, its earlier wordings included."""
        return [digest for _, change in self._all_changes().get(signal, ()) for digest in change.payloads()]

    def board(self, checkout: str) -> Board:
        """The signals as they lie in one checkout."""
        tables = self.sources.get(Tables)
        board = self._boards.get(checkout) or self._boards.setdefault(checkout, Board(self.sources))
        board.update(self.kept(), self._revision, tables, checkout)
        return board

    def apply(self, recorded: Recorded) -> None:
        changes, event = self._all_changes(), recorded.event
        self._revision += 1
        if isinstance(event, PayloadsErased):
            erased = set(event.digests)
            self._unfolded.update(s.id for s in self._states.values() if erased & {s.note, s.anchor})
            self._boards.clear()
        elif isinstance(event, CheckoutRemoved):
            self._boards.pop(event.checkout, None)
        elif isinstance(event, Change):
            self._rows.append((recorded.envelope.id, event.NAME, event.VERSION, msgspec.json.encode(event)))
            changes[event.signal].append((recorded.envelope.id, event))
            self._unfolded.add(event.signal)

    def settle(self) -> None:
        self.put(_CHANGES, self._rows)
        self._rows = []

    def _all_changes(self) -> dict[str, list[tuple[str, Change]]]:
        if self._changes is None:
            changes = defaultdict(list)
            for key, *stored in self.db.execute(sql.select(_CHANGES)).all():
                try:
                    change = cast(Change, decode_event(*stored))
                except (ValueError, TypeError, LogTooNew, msgspec.DecodeError) as error:
                    raise ProjectionDamaged(f"a row is unreadable: {error}") from error
                changes[change.signal].append((key, change))
            self._changes, self._unfolded = changes, set(changes)
        return self._changes

    def _open(self, state: SignalState) -> Kept | None:
        note, anchor = self._read(state.note, Note), self._read(state.anchor, Anchor)
        if note and state.via not in ("", note.author):
            note = Note(note.message, f"{note.author} via {state.via}" if note.author else state.via)
        return Kept(state, note, anchor) if note and anchor else None

    def _read(self, digest: str, kind: type[T]) -> T | None:
        payload = self.sources.payload(digest)
        return msgspec.json.decode(payload, type=kind) if payload else None
