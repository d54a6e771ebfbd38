"""The end of the log in memory, so that a server's request costs one query instead of dozens."""

import threading
from collections.abc import Collection, Sequence
from contextlib import suppress
from time import monotonic

from msgspec import Struct

from lodemap.domain.errors import LodemapError, LogDamaged, LogTooNew, LogUnavailable
from lodemap.domain.events import Recorded
from lodemap.domain.log import Head
from lodemap.ingest.log import chain
from lodemap.ingest.log.store import Store

_MOST_EVENTS = 2000
_CHECKED_SECONDS = 0.1


class _Window(Struct):
    """Every event after `start`, and what was looked up about those before. Events are only appended."""

    start: Head
    events: list[Recorded] = []
    heads: dict[str | None, Head] = {}
    """By project."""
    latest: dict[str, int] = {}
    """By name, the position of the last of `events`."""
    hashes: dict[int, str] = {}
    empty: set[tuple[int, str | None, frozenset[str] | None]] = set()
    """The reads that find nothing up to `start`."""

    @property
    def end(self) -> Head:
        return Head(self.events[-1].position, self.events[-1].hash) if self.events else self.start


class RecentEvents:
    """As fresh as its last `refresh`, and as whatever this process has since written or seen. Thread-safe."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._lock = threading.Lock()
        self._window: _Window | None = None
        self._furthest = Head()
        self._refreshed = 0.0
        self.is_replaced = False
        """The database was restored or recovered, so all that was worked out from the log is void."""

    def refresh(self) -> None:
        if (window := self._window) is None:
            return self._restart()
        end, furthest, self._refreshed = window.end, self._furthest, monotonic()
        rows = self._store.rows(max(end.position - 1, 0), None, _MOST_EVENTS)
        for known in (end, furthest):
            if 0 < end.position <= known.position < end.position + _MOST_EVENTS:
                found = next((chain.hash_of(row) for row in rows if row.position == known.position), None)
                self.is_replaced |= found != known.hash
        if self.is_replaced:
            raise LogUnavailable("The log was restored just now, so Lodemap is restarting.", "Try again.")
        try:
            self.add([chain.decode_row(row) for row in rows if row.position > window.end.position])
        except (LogDamaged, LogTooNew):
            return self._restart()  # Only a reader of that event should hear of it, from the store.
        if len(window.events) >= _MOST_EVENTS - 1 or (rows and rows[-1].position > window.end.position):
            self._restart()
        return None

    def check(self) -> None:
        """Bring `is_replaced` up to date, unless requests are doing so."""
        if monotonic() > self._refreshed + _CHECKED_SECONDS:
            with suppress(LodemapError):  # Whoever then reads the log hears of it.
                self.refresh()

    def add(self, events: Sequence[Recorded]) -> None:
        """Events that are known to be committed."""
        if events:
            self.note(Head(events[-1].position, events[-1].hash))
        with self._lock:
            for each in events:
                window = self._window
                if window and each.position == window.end.position + 1 and len(window.events) < _MOST_EVENTS:
                    window.latest[each.event.NAME] = each.position
                    window.events.append(each)

    def note(self, head: Head) -> Head:
        """No later answer may be older than this one, which came from the store."""
        with self._lock:
            if head.position > self._furthest.position:
                self._furthest = head
        return head

    def head(self, project: str | None) -> Head:
        window = self._current()
        if project is None:
            return window.end
        if last := next((each for each in reversed(window.events) if each.envelope.project == project), None):
            return Head(last.position, last.hash)
        if project not in window.heads:
            window.heads[project] = self.note(self._store.head(project))
        return window.heads[project]

    def hash_at(self, position: int) -> str | None:
        window = self._current()
        if window.start.position < position <= window.end.position:
            return window.events[position - window.start.position - 1].hash
        if position not in window.hashes and (rows := self._store.rows(position - 1, position, 1)):
            window.hashes[position] = chain.hash_of(rows[0])
        return window.hashes.get(position)

    def read(
        self, after: int, until: int | None, project: str | None, names: Collection[str] | None
    ) -> list[Recorded] | None:
        """None if some of them are not in memory."""
        window, wanted = self._current(), None if names is None else frozenset(names)
        start = window.start.position
        if until is not None and not start <= until <= window.end.position:
            return None
        if after < start and (after, project, wanted) not in window.empty:
            if self._store.rows(after, start, 1, project, names):
                return None
            window.empty.add((after, project, wanted))
        if wanted is not None and all(window.latest.get(name, 0) <= after for name in wanted):
            return []
        return [
            each
            for each in window.events[max(after - start, 0) : None if until is None else until - start]
            if (wanted is None or each.envelope.event.NAME in wanted)
            and project in (None, each.envelope.project)
        ]

    def _current(self) -> _Window:
        if self._window is None or self._window.end.position < max(
            self._furthest.position, self._store.last_written
        ):
            self.refresh()
        assert self._window
        return self._window

    def _restart(self) -> None:
        head = self._store.head()
        with self._lock:
            if self._window is None or head.position >= self._window.end.position:
                self._window = _Window(head)
