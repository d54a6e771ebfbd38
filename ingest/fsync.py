"""Flushes a file to the disk itself. Hooks use it, so it imports nothing slow."""

import os
import sys


def full_fsync(descriptor: int) -> None:
    """On macOS, `fsync` stops at the drive's cache, which a power cut empties."""
    if sys.platform == "darwin":
        import fcntl

        try:
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
        except OSError:
            pass  # Some network file systems offer only `fsync`.
    os.fsync(descriptor)
