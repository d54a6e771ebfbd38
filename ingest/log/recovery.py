"""Rebuilds a damaged log from its readable rows and its backups, and reports what is lost."""

import os
import shutil
import sqlite3
import uuid
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

from msgspec import Struct

from lodemap.domain.errors import LodemapError, LogDamaged, NotFound
from lodemap.domain.log import Head
from lodemap.domain.payloads import LOST, PayloadsErased
from lodemap.domain.progress import Reporter
from lodemap.ingest.log.backups import Backups, position_of
from lodemap.ingest.log.event_log import EventLog
from lodemap.ingest.log.exchange import merge
from lodemap.ingest.log.salvage import Salvage
from lodemap.ingest.log.sqlite import SQLiteStore
from lodemap.ingest.log.store import STREAM

DAMAGED_FOLDER = "damaged"
"""The folder of the home in which the originals stay."""
LOG_NAME = "log.db"
_SUFFIXES = ("", "-wal", "-shm")


class MissingEvents(Struct):
    first: int
    last: int
    """Positions in the damaged log."""
    names: dict[str, int]
    """The kinds of event, as far as the index still tells."""


class LostText(Struct):
    position: int
    """In the recovered log."""
    name: str
    time: datetime


class Recovery(Struct):
    recovered: bool
    """False if the log was sound, and so was left alone."""
    events: int
    head: Head
    original: str = ""
    sources: dict[str, int] = {}
    """The number of events that were recovered from each source."""
    missing: list[MissingEvents] = []
    end_known: bool = True
    """False if events may have followed the last one of which there is a trace."""
    last_seen: int = 0
    unchecked: list[int] = []
    lost_texts: list[LostText] = []
    """Events whose own payload is gone."""
    lost_file_payloads: int = 0
    spooled: int = 0
    problems: list[str] = []
    ok: bool = True
    """Whether every event that is known to have been there is back, with its text."""


def recover(home: Path, others: Sequence[Path], reporter: Reporter) -> Recovery:
    """The caller holds the home's lock. Until the last step, a crash leaves the damaged log in its place."""
    file, backups = home / LOG_NAME, Backups(home).files()
    if not file.exists() and not backups and not others:
        raise NotFound(f"{home} has no log and no backup.", "Name a backup with --from, or use `log import`.")
    kept = new_damaged_folder(home)
    try:
        # Before SQLite opens it, which may move the write-ahead file into it.
        for name in (LOG_NAME + suffix for suffix in _SUFFIXES[:2]):
            if (home / name).exists():
                shutil.copy(home / name, kept)
        is_there = file.exists() and file.stat().st_size
        sound = verified_head(lambda: EventLog.open(file), reporter) if is_there else None
    except BaseException:
        shutil.rmtree(kept)
        raise
    if sound and not others and sound.position >= max(map(position_of, backups), default=0):
        shutil.rmtree(kept)
        return Recovery(False, sound.position, sound)
    work = kept / "work"
    work.mkdir()
    try:
        with closing(Salvage(work / "salvage.db")) as salvage:
            sources = {LOG_NAME: kept / LOG_NAME} if (kept / LOG_NAME).exists() else {}
            problems = gather(salvage, sources | {str(each): each for each in (*others, *backups)}, reporter)
            origin = _origin(salvage)
            for name, other in salvage.origins.items():
                if other != origin and name != LOG_NAME:
                    salvage.drop_events(name)
                    problems.append(f"{name} is of another home's log, and was left out.")
            report = rebuild(salvage, work / LOG_NAME, origin, problems, reporter)
        report.end_known = _last_position(file) is not None
        # Their positions are those of the old chain.
        for backup in backups:
            shutil.copy(backup, kept)
        for suffix in _SUFFIXES[1:]:
            Path(f"{file}{suffix}").unlink(missing_ok=True)
        os.replace(work / LOG_NAME, file)
    except sqlite3.Error as error:
        raise LodemapError(
            f"Recovery stopped: {error}.", "Make room on the disk, and run it again."
        ) from error
    finally:
        shutil.rmtree(work)
    Backups(home).clear()
    report.original = str(kept)
    return report


def new_damaged_folder(home: Path) -> Path:
    kept = home / DAMAGED_FOLDER / f"{datetime.now(UTC):%Y%m%dT%H%M%S%f}Z"
    kept.mkdir(parents=True, mode=0o700)
    return kept


def verified_head(opened: Callable[[], EventLog], reporter: Reporter) -> Head | None:
    try:
        with opened() as log:
            found = log.verify(reporter)
    except LogDamaged:
        return None
    return found.head if found.ok else None


def _last_position(file: Path) -> int | None:
    """The last event's position, if SQLite can still read it from the events or their index."""
    for statement in (
        f"SELECT max(originator_version) FROM events WHERE originator_id = '{STREAM}'",
        "SELECT max(position) FROM event_index",
    ):
        try:
            with closing(sqlite3.connect(f"{file.absolute().as_uri()}?mode=ro", uri=True)) as connection:
                return int(connection.execute(statement).fetchone()[0])
        except (sqlite3.Error, TypeError, ValueError):
            continue
    return None


def gather(salvage: Salvage, sources: Mapping[str, Path], reporter: Reporter) -> list[str]:
    """By name, the newest first. Returns what was wrong with them."""
    problems = []
    for done, (name, file) in enumerate(sources.items()):
        reporter.progress("Salvaging", done, len(sources))
        with file.open("rb") as stream:
            is_database = name == LOG_NAME or stream.read(6) == b"SQLite"
        if is_database:
            salvage.add_database(file, name)
        elif problem := salvage.add_lines(file, name):
            problems.append(problem)
    reporter.progress("Salvaging", len(sources), len(sources))
    return problems


def rebuild(salvage: Salvage, new: Path, origin: str, problems: list[str], reporter: Reporter) -> Recovery:
    """Write what was gathered to a new SQLite log, and verify that."""
    with EventLog(SQLiteStore(new, origin), new) as log:
        salvaged = merge(log, salvage.packages()).added
        if not (found := log.verify(reporter)).ok:
            raise LogDamaged(
                f"The salvaged log is not sound: {found.problems[0].message}", "Nothing was changed."
            )
        report = Recovery(True, found.events, found.head, sources=dict(salvage.taken), problems=problems)
        _note_lost(log, salvaged, report)
        log.store.purge()
    report.last_seen, report.unchecked, end = salvage.last_seen, salvage.unchecked, 0
    for first, last in [*salvage.positions, (salvage.last_seen + 1, 0)]:
        if first > end + 1:
            report.missing.append(MissingEvents(end + 1, first - 1, salvage.names(end + 1, first - 1)))
        end = last
    report.ok = not report.missing and not report.lost_texts
    return report


def _origin(salvage: Salvage) -> str:
    """The log's id. Its row has no checksum, so a nearly equal id from another source wins."""
    stated = [*salvage.origins.values(), salvage.likely_origin()]
    first = next(filter(None, stated), uuid.uuid4().hex)
    alike = (each for each in stated[1:] if sum(a == b for a, b in zip(each, first, strict=False)) > 16)
    return next(alike, first)


def _note_lost(log: EventLog, salvaged: int, report: Recovery) -> None:
    lost: set[str] = set()
    for recorded in log.read(after=salvaged):
        if isinstance(recorded.event, PayloadsErased) and recorded.event.reason == LOST:
            lost.update(recorded.event.digests)
    own: set[str] = set()
    for recorded in log.read(until=salvaged) if lost else ():
        if gone := lost.intersection(recorded.event.payloads()):
            own |= gone
            report.lost_texts.append(LostText(recorded.position, recorded.event.NAME, recorded.envelope.time))
    report.lost_file_payloads = len(lost - own)
