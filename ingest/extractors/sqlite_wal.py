"""Recognises a SQLite file, and finds its write-ahead log."""

from pathlib import Path

MARK = b"SQLite format 3\0"


def wal_file_of(place: Path) -> Path | None:
    """The write-ahead log of a database in use, which holds what is not yet in its file."""
    journal = place.with_name(f"{place.name}-wal")
    return journal if not journal.is_symlink() and journal.is_file() and journal.stat().st_size else None
