"""Wakes when a checkout may have changed, watching no folder that a scan would not enter."""

import os
import threading
from collections.abc import Collection, Iterator
from pathlib import Path

import watchfiles

from lodemap.domain.ignore import GIT_IGNORE, OWN_IGNORE
from lodemap.domain.progress import Reporter, Silent
from lodemap.ingest.scan.listing import TreeWalk

MOST_WATCHES = 20_000
"""Past this many folders it polls, and leaves the system's watches to other programs."""
POLL_SECONDS = 2.0


def watched_folders(root: Path, excluded: Collection[str]) -> list[str]:
    """The folders that a scan lists, and the Git directories, whose changes mean a commit or a switch."""
    listing, _ = TreeWalk(root, excluded, Silent()).run()
    git = [os.path.dirname(rule) for rule in listing.rules if os.path.basename(rule) == "index"]
    return sorted({*(str(root / folder) for folder in listing.folders), *git})


def changes(
    root: Path, excluded: Collection[str], stop: threading.Event, reporter: Reporter
) -> Iterator[None]:
    """Yields at first and after each burst of changes, always with the watches already in place."""
    while not stop.is_set():
        folders = watched_folders(root, excluded)
        try:
            if len(folders) > MOST_WATCHES:
                raise OSError(f"there are over {MOST_WATCHES:,} folders")
            yield from _until_folders_change(root, excluded, folders, stop)
        except FileNotFoundError:
            yield  # A folder went between the listing and the watch.
            stop.wait(0.1)
        except (OSError, RuntimeError) as trouble:
            reporter.notice(
                f"Cannot watch for changes ({trouble}); looking every {POLL_SECONDS:g} s instead."
            )
            while not stop.is_set():
                yield
                stop.wait(POLL_SECONDS)


def _until_folders_change(
    root: Path, excluded: Collection[str], folders: list[str], stop: threading.Event
) -> Iterator[None]:
    known = set(folders)
    bursts = watchfiles.watch(
        *folders,
        watch_filter=None,
        recursive=False,
        stop_event=stop,
        debounce=800,
        rust_timeout=300,
        yield_on_timeout=True,
    )
    for number, burst in enumerate(bursts):
        if number == 0 or burst:
            yield
        if any(path in known and change is watchfiles.Change.deleted for change, path in burst):
            return  # Its watch went with it, even if a folder of that name is back.
        reshaped = any(os.path.isdir(path) or path.endswith((GIT_IGNORE, OWN_IGNORE)) for _, path in burst)
        if (number == 0 or reshaped) and watched_folders(root, excluded) != folders:
            return
