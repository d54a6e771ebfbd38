"""Takes the rotating backup when it is due, at a moment when nobody waits for an answer."""

from pathlib import Path

from lodemap.domain.errors import LodemapError
from lodemap.domain.progress import Reporter
from lodemap.ingest.log import EventLog
from lodemap.ingest.log.backups import Backups
from lodemap.ingest.settings import read_settings


def back_up_if_due(home: Path, log: EventLog, reporter: Reporter) -> None:
    try:
        settings = read_settings(home).log
    except LodemapError:
        return  # The commands that need the settings say what is wrong with them.
    backups = Backups(home)
    try:
        if not log.is_local and backups.files() and backups.hold_erased_text(log):
            backups.take(log, 1, files=settings.backup_files)
        elif settings.backups and backups.are_kept(log) and backups.is_due(log, settings.backup_hours):
            backups.take(log, settings.backups, files=settings.backup_files)
    except (LodemapError, OSError) as error:
        reporter.notice(f"The log was not backed up: {error}")
