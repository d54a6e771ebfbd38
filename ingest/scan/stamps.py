"""Tells from its metadata alone that a file or folder has not changed."""

import os
import time
from operator import attrgetter

UNSURE = 0
"""The stamp of a file that changed too recently to trust its metadata. It never matches."""
ABSENT = 1

_SECOND = 1_000_000_000
_FINE_TICK = 30_000_000
# The change time catches an edit whose modification time was put back.
_COMPARED = attrgetter("st_mtime_ns", "st_ctime_ns", "st_size", "st_ino")


def fingerprint(status: os.stat_result) -> int:
    return hash(_COMPARED(status))


def stamp(path: str, now: int, *, follow: bool = False) -> int:
    """Hash a path's metadata. Call it before reading the file, with an earlier `now` in nanoseconds."""
    try:
        status = os.stat(path, follow_symlinks=follow)
    except OSError:
        return ABSENT
    # Whole seconds suggest a file system that keeps no finer time.
    tick = _FINE_TICK if status.st_ctime_ns % _SECOND else 2 * _SECOND + _FINE_TICK
    # A change far in the future was made before the clock was put back.
    recent = (
        now - tick < status.st_ctime_ns < time.time_ns() + 60 * _SECOND
        or abs(now - status.st_mtime_ns) < tick
    )
    return UNSURE if recent else fingerprint(status)


def changed_paths(
    prefix: str, stamps: dict[str, int], *, follow: bool = False, linked: set[str] | None = None
) -> list[str]:
    """The paths whose stamps changed. Those with several hard links are added to `linked`."""
    found = []
    stat = os.stat if follow else os.lstat
    for path, known in stamps.items():
        try:
            current = hash(_COMPARED(status := stat(prefix + path)))
            if linked is not None and status.st_nlink > 1:
                linked.add(path)
        except OSError:
            current = ABSENT
        if current != known:
            found.append(path)
    return found
