"""Gathers what can be read of damaged logs and of backups, and puts the events back in their order."""

import sqlite3
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import groupby
from pathlib import Path

from lodemap.domain.errors import InvalidInput, LogDamaged, LogTooNew
from lodemap.domain.events import Envelope
from lodemap.domain.payloads import LOST, PayloadsErased
from lodemap.domain.projects import CheckoutAdded
from lodemap.ingest.log import chain, jsonl
from lodemap.ingest.log.chain import EventRow
from lodemap.ingest.log.exchange import EventPackage, file_delta
from lodemap.ingest.log.sqlite_pages import rows_in
from lodemap.ingest.log.store import STREAM
from lodemap.ingest.payload_deltas import DeltaPayload, standalone
from lodemap.ingest.payloads import Payload

_SCHEMA = """
PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;
CREATE TABLE events (position INTEGER, source INTEGER, topic TEXT, state BLOB);
CREATE INDEX in_order ON events (position, source);
CREATE TABLE payloads (digest TEXT PRIMARY KEY, data BLOB, salt BLOB);
CREATE TABLE deltas (digest TEXT, data BLOB, base TEXT, generation INTEGER, source INTEGER);
CREATE INDEX by_digest ON deltas (digest);
CREATE TABLE erased (digest TEXT PRIMARY KEY, source INTEGER);
CREATE TABLE given (id TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE names (position INTEGER PRIMARY KEY, name TEXT);
"""
_FARTHEST = 2**40


class Salvage:
    """Kept in a scratch database, so that a log of any size fits. Add the newest source first."""

    def __init__(self, scratch: Path) -> None:
        self._db = sqlite3.connect(scratch)
        self._db.executescript(_SCHEMA)
        self._sources: list[str] = []
        self._payload = lru_cache(maxsize=64)(self._find_payload)
        self.origins: dict[str, str] = {}
        """The log id that each source states."""
        self.taken: Counter[str] = Counter()
        self.positions: list[tuple[int, int]] = []
        """The runs of positions that `parcels` found."""
        self.unchecked: list[int] = []
        """Events that read well, but whose hash cannot be checked because the one before is gone."""
        self.last_seen = 0
        """The highest position of which there is a trace."""

    def close(self) -> None:
        self._db.close()

    def add_database(self, file: Path, name: str) -> None:
        source = self._source(name)
        for rowid, values in rows_in(file):
            match values:
                case [str(stream), int(position), str(topic), bytes(state)] if stream == STREAM:
                    self._add_event(source, EventRow(position, topic, state))
                case [str(digest), None, bytes(), bytes(data), str(base), int(generation)]:
                    self._db.execute(
                        "INSERT INTO deltas VALUES (?, ?, ?, ?, ?)", (digest, data, base, generation, source)
                    )
                case [str(digest), None, bytes(salt), bytes(data), *_]:
                    if (payload := Payload(digest, data, salt)).content() is not None:
                        self._add_payload(source, payload)
                case [str(digest), int(), None, None, *_]:
                    self._add_erased(source, digest)
                case [None, str(), str(), str(kind)] if rowid and rowid < _FARTHEST:
                    self._db.execute("INSERT OR IGNORE INTO names VALUES (?, ?)", (rowid, kind))
                case ["origin", str(origin)] if origin.isascii() and origin.isalnum():
                    self.origins[name] = origin
        self._reopen_lost(source)

    def add_lines(self, file: Path, name: str) -> str:
        """Read an export up to its first fault. Returns that fault, or "" for none."""
        source = self._source(name)
        if origin := jsonl.origin_of(file):
            self.origins[name] = origin
        try:
            with file.open("rb") as stream:
                for package in jsonl.decode(jsonl.read_lines(stream, name), name):
                    self._add_event(source, package.row)
                    for payload in package.payloads:
                        self._add_payload(source, payload)
                    for digest in package.erased:
                        self._add_erased(source, digest)
        except InvalidInput as error:
            return error.message
        finally:
            self._reopen_lost(source)
        return ""

    def _reopen_lost(self, source: int) -> None:
        """What an earlier recovery lost was not erased on purpose, so an older source may give it."""
        statement = "SELECT position, topic, state FROM events WHERE source = ? AND topic LIKE ?"
        for row in self._db.execute(statement, (source, f"{PayloadsErased.NAME}@%")).fetchall():
            event = each.event if (each := _opened(EventRow(*row))) else None
            if isinstance(event, PayloadsErased) and event.reason == LOST:
                lost = [(digest, source) for digest in event.digests]
                self._db.executemany("DELETE FROM erased WHERE digest = ? AND source = ?", lost)

    def drop_events(self, name: str) -> None:
        self._db.execute("DELETE FROM events WHERE source = ?", (self._sources.index(name),))

    def first_events(self) -> dict[str, str]:
        """By source, the id of the event at position 1, where that is intact."""
        found = self._db.execute("SELECT source, topic, state FROM events WHERE position = 1 ORDER BY 1")
        rows = {self._sources[source]: EventRow(1, topic, state) for source, topic, state in found}
        return {
            name: each.id for name, row in rows.items() if chain.follows(row, "") and (each := _opened(row))
        }

    def likely_origin(self) -> str:
        """The origin of the last `checkout.added` event, for when no source states one."""
        found = self._db.execute(
            "SELECT position, topic, state FROM events WHERE topic LIKE ? ORDER BY position DESC",
            (f"{CheckoutAdded.NAME}@%",),
        )
        return next((each.origin for row in found if (each := _opened(EventRow(*row)))), "")

    def names(self, first: int, last: int) -> dict[str, int]:
        """Count the event names that the salvaged index has for a range of positions."""
        statement = "SELECT name, count(*) FROM names WHERE position BETWEEN ? AND ? GROUP BY name"
        return dict(self._db.execute(statement, (first, last)))

    def packages(self) -> Iterator[EventPackage]:
        """The log's events in order; then those that only a source with another chain has."""
        before, hashes = 0, dict.fromkeys(range(len(self._sources)), "")
        strays: list[tuple[int, int]] = []
        stored = self._db.execute("SELECT * FROM events ORDER BY position, source")
        for position, found in groupby(stored, lambda each: int(each[0])):
            copies = [(source, EventRow(position, topic, state)) for _, source, topic, state in found]
            hashes = hashes if position == before + 1 else {}
            chosen = self._choose(copies, set(hashes.values()))
            for source, row in copies:
                if chosen and row != chosen[1] and chain.follows(row, hashes.get(source, "")):
                    strays.append((position, source))
            # A copy that is changed may still hold the hash by which the next one is checked.
            before, hashes = position, {source: chain.hash_of(row) for source, row in copies}
            if chosen and (envelope := _opened(chosen[1])):
                hashes[chosen[0]] = chain.hash_of(chosen[1])
                runs_on = self.positions and self.positions[-1][1] == position - 1
                self.positions.append((self.positions.pop()[0] if runs_on else position, position))
                yield from self._package(*chosen, envelope)
        for position, source in strays:
            statement = "SELECT position, topic, state FROM events WHERE position = ? AND source = ?"
            row = EventRow(*self._db.execute(statement, (position, source)).fetchone())
            if envelope := _opened(row):
                yield from self._package(source, row, envelope)
        self._find_end()

    def _find_end(self) -> None:
        # A rowid has no checksum, so the index counts only as far as it runs on without a wild leap.
        self.last_seen = self.positions[-1][1] if self.positions else 0
        beyond = " UNION ".join(
            f"SELECT position FROM {table} WHERE position > ?1" for table in ("names", "events")
        )
        for (position,) in self._db.execute(f"{beyond} ORDER BY 1", (self.last_seen,)):
            pair = "SELECT 1 FROM names WHERE position = ?"
            if position == self.last_seen + 1 or self._db.execute(pair, (position - 1,)).fetchone():
                self.last_seen = position

    def _choose(self, copies: list[tuple[int, EventRow]], hashes: set[str]) -> tuple[int, EventRow] | None:
        for source, row in copies:
            if any(chain.follows(row, previous) for previous in hashes):
                return source, row
        position = copies[0][1].position
        statement = "SELECT position, topic, state FROM events WHERE position = ?"
        later = [EventRow(*each) for each in self._db.execute(statement, (position + 1,))]
        for source, row in copies:
            # Only its own hash is damaged, if the next event follows the hash that it should have.
            for mended in (chain.relink(row, position, previous) for previous in hashes):
                if any(chain.follows(each, chain.hash_of(mended)) for each in later):
                    return source, mended
        for source, row in () if hashes else copies:
            if _opened(row):
                self.unchecked.append(position)
                return source, row
        return None

    def _package(self, source: int, row: EventRow, envelope: Envelope) -> Iterator[EventPackage]:
        """Yield the event with its payloads, unless it was already yielded."""
        if not self._db.execute("INSERT OR IGNORE INTO given VALUES (?)", (envelope.id,)).rowcount:
            return
        self.taken[self._sources[source]] += 1
        own = envelope.event.payloads()
        named = dict.fromkeys([*own, *file_delta(envelope.event, map(self._payload, own)).payloads()])
        payloads = tuple(filter(None, map(self._payload, named)))
        absent = set(named) - {payload.digest for payload in payloads}
        yield EventPackage(row, "", payloads, tuple(digest for digest in absent if self._is_erased(digest)))

    def _source(self, name: str) -> int:
        self._sources.append(name)
        return len(self._sources) - 1

    def _add_event(self, source: int, row: EventRow) -> None:
        if 0 < row.position < _FARTHEST:
            self._db.execute(
                "INSERT INTO events VALUES (?, ?, ?, ?)", (row.position, source, row.topic, row.state)
            )

    def _add_payload(self, source: int, payload: Payload) -> None:
        """Keep a payload, unless a newer source has erased it."""
        self._db.execute(
            "INSERT OR IGNORE INTO payloads SELECT ?1, ?2, ?3"
            " WHERE NOT EXISTS (SELECT 1 FROM erased WHERE digest = ?1 AND source < ?4)",
            (payload.digest, payload.data, payload.salt, source),
        )

    def _add_erased(self, source: int, digest: str) -> None:
        self._db.execute("INSERT OR IGNORE INTO erased VALUES (?, ?)", (digest, source))

    def _find_payload(self, digest: str, below: int = _FARTHEST) -> Payload | None:
        """Stored whole; or else as a delta whose bases, each of a lower generation, can all be read."""
        if found := self._db.execute("SELECT * FROM payloads WHERE digest = ?", (digest,)).fetchone():
            return Payload(*found)
        statement = (
            "SELECT data, base, generation FROM deltas WHERE digest = ?1 AND generation < ?2"
            " AND NOT EXISTS (SELECT 1 FROM erased WHERE digest = ?1 AND source < deltas.source)"
        )
        for data, base, generation in self._db.execute(statement, (digest, below)).fetchall():
            if whole := standalone(DeltaPayload(digest, data, b"", self._payload(base, generation))):
                return whole
        return None

    def _is_erased(self, digest: str) -> bool:
        return bool(self._db.execute("SELECT 1 FROM erased WHERE digest = ?", (digest,)).fetchone())


def _opened(row: EventRow) -> Envelope | None:
    with suppress(LogDamaged, LogTooNew):
        return chain.decode_row(row).envelope
    return None
