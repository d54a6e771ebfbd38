"""The `signals` projection. It stores events that name payloads, so erasing words needs no rebuild."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import get_args

import sqlalchemy as sql

from lodemap.domain.events import Recorded
from lodemap.domain.located_signals import Signal, StoredSignal
from lodemap.domain.payloads import PayloadsErased
from lodemap.domain.projects import Checkout, CheckoutRemoved
from lodemap.domain.signals import DANGER, Change, SignalState, fold
from lodemap.projections.event_table import EventTableProjection
from lodemap.projections.projection import Sources
from lodemap.projections.record_table import RecordTable
from lodemap.projections.runner import Runner
from lodemap.projections.signals.located import LocatedSignals, load_signal
from lodemap.projections.signals.view import SignalView
from lodemap.projections.tables import Tables

_SCHEMA = sql.MetaData()
EventTableProjection.SCHEMA.tables["events"].to_metadata(_SCHEMA)
_SIGNALS = RecordTable(
    "signals",
    _SCHEMA,
    SignalState,
    ("id",),
    *(sql.Column(name, sql.Text) for name in ("path", "symbol")),
    *(sql.Column(name, sql.Integer) for name in ("first_line", "last_line")),
)
"""For people to query. Each place is where the signal was last anchored, in whichever checkout."""


class Signals(EventTableProjection):
    NAME = "signals"
    VERSION = 3
    EVENTS = (*get_args(Change), PayloadsErased, CheckoutRemoved)
    SCHEMA = _SCHEMA

    def __init__(self, folder: Path, sources: Sources) -> None:
        super().__init__(folder, sources)
        self._changes: dict[str, list[tuple[str, Change]]] | None = None
        self._unfolded: set[str] = set()
        self._states: dict[str, SignalState] = {}
        self._stored: dict[str, StoredSignal] = {}
        self._located: dict[str, LocatedSignals] = {}
        self._revision = 0
        self._unwritten: set[str] = set()

    def states(self) -> Mapping[str, SignalState]:
        """Every signal that there has been, by id."""
        changes = self._by_signal()
        for signal in self._unfolded:
            self._stored.pop(signal, None)
            if state := fold(changes[signal]):
                self._states[signal] = state
                if state.status != "cleansed" and (stored := load_signal(state, self.sources)):
                    self._stored[signal] = stored
        self._unfolded = set()
        return self._states

    def stored(self) -> Mapping[str, StoredSignal]:
        """Those that were neither cleansed nor erased."""
        self.states()
        return self._stored

    def located(self, checkout: str) -> LocatedSignals:
        """The signals as they lie in one checkout."""
        tables = self.sources.get(Tables)
        located = self._located.get(checkout) or self._located.setdefault(
            checkout, LocatedSignals(self.sources)
        )
        state = tables.state(checkout)
        located.is_unmapped = not state.revision
        located.update(
            self.stored(), tables.files(checkout), tables.history(checkout), (self._revision, state)
        )
        return located

    def apply(self, recorded: Recorded) -> None:
        event = recorded.event
        if isinstance(event, CheckoutRemoved):
            self._located.pop(event.checkout, None)
            return
        if isinstance(event, Change):
            self._by_signal()[event.signal].append((recorded.envelope.id, event))
            self._unfolded.add(event.signal)
            self._unwritten.add(event.signal)
        super().apply(recorded)

    def changed(self, erased: tuple[str, ...]) -> None:
        self._revision += 1
        if gone := set(erased):
            self._unfolded.update(s.id for s in self._states.values() if gone & {s.note, s.anchor})
            self._located.clear()
            self._unwritten.update(s.id for s in _SIGNALS.select(self.db) if gone & {s.note, s.anchor})

    def settle(self) -> None:
        super().settle()
        changed, self._unwritten = self._unwritten, set()
        found = [self.stored()[signal] for signal in changed if signal in self.stored()]
        self.put(
            _SIGNALS.table,
            [
                _SIGNALS.row(s.state, s.anchor.path, s.anchor.symbol, s.anchor.start, s.anchor.end)
                for s in found
            ],
        )
        for signal in changed - {each.state.id for each in found}:
            self.db.execute(_SIGNALS.table.delete().where(_SIGNALS.c.id == signal))

    def _by_signal(self) -> dict[str, list[tuple[str, Change]]]:
        if self._changes is None:
            changes = defaultdict(list)
            for key, event in self.events().items():
                if isinstance(event, Change):
                    changes[event.signal].append((key, event))
            self._changes, self._unfolded = changes, set(changes)
        return self._changes


def view_signals(runner: Runner, checkout: Checkout) -> SignalView:
    """Use it within one `Runner.answer`."""
    signals = runner.get(Signals)
    return SignalView(
        checkout, runner.moment or datetime.now(UTC), signals.states(), signals.located(checkout.id)
    )


def signals_of(runner: Runner, checkout: Checkout, paths: Iterable[str]) -> list[Signal]:
    """DANGER first, and otherwise in the order of the paths."""
    found = view_signals(runner, checkout).counting(paths) if runner.get(Signals).stored() else []
    return sorted(found, key=lambda signal: signal.type != DANGER)
