"""Computes the blob id of a file of any size, in constant memory and bounded time."""

import hashlib
import os
import stat
from pathlib import Path

from lodemap.ingest.extractors import sqlite_wal
from lodemap.ingest.extractors.protocol import OPEN_FLAGS
from lodemap.ingest.reading import MAX_HASHED_BYTES, SAMPLED

LIVE = f"{SAMPLED}wal"
"""Begins the id of a SQLite database that keeps a write-ahead log."""

_END_BYTES = 64 * 1024


def blob_id(place: Path) -> str:
    """Git's blob id; for a huge file or a live database, a digest of its size, time and ends."""
    with open(os.open(place, OPEN_FLAGS), "rb") as stream:
        status, start = os.fstat(stream.fileno()), stream.read(_END_BYTES)
        digest = hashlib.sha1(b"blob %d\0%b" % (status.st_size, start), usedforsecurity=False)
        is_live = start.startswith(sqlite_wal.MARK) and start[18:19] == b"\2"
        if status.st_size <= MAX_HASHED_BYTES and not is_live:
            while piece := stream.read(min(1 << 20, MAX_HASHED_BYTES + 1 - stream.tell())):
                digest.update(piece)
            return digest.hexdigest()
        stream.seek(max(status.st_size - _END_BYTES, 0))
        digest.update(b"%d %b" % (status.st_mtime_ns, stream.read(_END_BYTES)))
    if is_live and (journal := sqlite_wal.wal_file_of(place)):
        digest.update(b"%d %d" % (journal.stat().st_size, journal.stat().st_mtime_ns))
    return (LIVE if is_live else SAMPLED) + digest.hexdigest()


def whole_blob_id(place: Path) -> str:
    """Git's blob id, however long that takes; "" for what cannot be read."""
    try:
        with open(os.open(place, OPEN_FLAGS), "rb") as stream:
            if not stat.S_ISREG((status := os.fstat(stream.fileno())).st_mode):
                return ""
            start = hashlib.sha1(b"blob %d\0" % status.st_size, usedforsecurity=False)
            return hashlib.file_digest(stream, lambda: start).hexdigest()
    except OSError:
        return ""
