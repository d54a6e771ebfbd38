"""A home's rotating backups."""

import re
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

from filelock import FileLock

from lodemap.domain.errors import LogDamaged
from lodemap.domain.payloads import PayloadsErased
from lodemap.ingest.atomic_write import atomic_file
from lodemap.ingest.log import jsonl
from lodemap.ingest.log.event_log import EventLog
from lodemap.ingest.log.exchange import export_events

_TIME = "%Y%m%dT%H%M%S%f"
_NAME = re.compile(r"\d{8}T\d{12}Z-(\d+)\.jsonl\.zst")


class Backups:
    """The backup folder. Each backup is a compressed export, named for its time and last position."""

    def __init__(self, home: Path) -> None:
        self.folder = home / "backups" / "log"
        self._lock = home / "backup.lock"

    def files(self) -> list[Path]:
        """The newest first."""
        found = self.folder.iterdir() if self.folder.is_dir() else ()
        return sorted((file for file in found if _NAME.fullmatch(file.name)), reverse=True)

    def newest_time(self) -> float:
        """In Unix time, or 0."""
        return next((_time_of(each).timestamp() for each in self.files()), 0.0)

    def are_kept(self, log: EventLog) -> bool:
        """Of the homes that share a log, only those that were once asked for a backup go on taking them."""
        return log.is_local or self.folder.is_dir()

    def hold_erased_text(self, log: EventLog) -> bool:
        """Another home's erasure cannot reach this one's backups by itself."""
        since = min(map(position_of, self.files()), default=log.head().position)
        erasures = (each.event for each in log.read(after=since, names=[PayloadsErased.NAME]))
        return any(isinstance(each, PayloadsErased) and each.is_forgetting for each in erasures)

    def is_due(self, log: EventLog, hours: float) -> bool:
        newest = next(iter(self.files()), None)
        if newest and 0 <= time.time() - newest.stat().st_mtime < hours * 3600:
            return False
        return log.head().position != (position_of(newest) if newest else 0)

    def take(self, log: EventLog, keep: int, *, files: bool) -> Path:
        """Write a backup, and then delete old ones. A damaged log raises before any is deleted."""
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(self._lock):
            self._clear_drafts()
            last = log.head().position
            # Its name must sort last even if the clock was put back.
            earlier = map(_time_of, self.files()[:1])
            named = max([datetime.now(UTC), *(each + timedelta(microseconds=1) for each in earlier)])
            file = self.folder / f"{named:{_TIME}}Z-{last}.jsonl.zst"
            with atomic_file(file) as draft:
                encoded = jsonl.encode(export_events(log, until=last, files=files), log.origin)
                jsonl.write_lines(encoded, draft, compressed=True)
            for old in [each for each in self.files() if each != file][keep - 1 :]:
                old.unlink()
        return file

    def clear(self) -> None:
        with FileLock(self._lock):
            self._clear_drafts()
            for file in self.files():
                file.unlink()

    def _clear_drafts(self) -> None:
        for draft in self.folder.glob(".*.draft*"):
            draft.unlink()


def refuse_if_gone(home: Path) -> None:
    """Raise if the log is missing but has backups, which a new empty log would in time replace."""
    file, backups = home / "log.db", Backups(home)
    if not (file.exists() and file.stat().st_size) and backups.files():
        raise LogDamaged(
            f"The log {file} is missing or empty, but it has backups.",
            f"Run `lodemap log recover`; or delete {backups.folder} to start afresh.",
        )


def refuse_if_emptied(home: Path, log: EventLog) -> None:
    """Likewise for a log in PostgreSQL."""
    backups = Backups(home)
    if any(map(position_of, backups.files())) and not log.head().position:
        raise LogDamaged(
            "The log in the database is empty, but this home has backups of it.",
            f"Run `lodemap log recover`; or delete {backups.folder} to start afresh.",
        )


def _time_of(backup: Path) -> datetime:
    return datetime.strptime(backup.name[:22], f"{_TIME}%z")


def position_of(backup: Path) -> int:
    named = _NAME.fullmatch(backup.name)
    return int(named[1]) if named else 0
