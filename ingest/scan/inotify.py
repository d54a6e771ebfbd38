"""Finds changed files through Linux's inotify, so that a query need not stat every file.

The kernel queues a notice before the call that made the change returns. So, unlike a watcher's thread,
reading the queue is never late.
"""

import os
import sys
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar
from weakref import WeakSet

if TYPE_CHECKING:
    from inotify_simple import INotify

# On any other, such as a network's or a virtual machine's shared folder, a change may give no notice.
_LOCAL = frozenset({"ext2", "ext3", "ext4", "xfs", "btrfs", "f2fs", "zfs", "bcachefs", "tmpfs", "overlay"})
_SHARE_OF_WATCHES = 0.25
"""The rest of the user's limit is left for editors and other tools."""


class InotifyWatch:
    """Watches one tree. Without inotify, or after lost events, it reports that anything changed."""

    _all: ClassVar[WeakSet["InotifyWatch"]] = WeakSet()

    def __init__(self, prefix: str) -> None:
        self._prefix = prefix
        self._queue: INotify | None = None
        self._folders: dict[int, str] = {}
        self._watched: Collection[str] = ()
        self._root = (0, 0)
        self._possible = sys.platform == "linux"

    def touched(self, folders: Collection[str]) -> set[str] | None:
        """The files and folders that may have changed since the last call; None if any may have.

        `folders` are "" or end in a slash, and are the same object for as long as they are the same.
        """
        if not self._possible:
            return None
        try:
            found = self._read()
            status = os.stat(self._prefix)
            root = status.st_dev, status.st_ino
            is_same = folders is self._watched or set(folders) == set(self._watched)
            if found is None or root != self._root or not is_same:
                self._watch(folders)
                found = None
            self._watched, self._root = folders, root
            return found
        except OSError:
            self.close()
            self._possible = False
            return None

    def close(self) -> None:
        if self._queue:
            self._queue.close()
        self._queue, self._folders, self._watched = None, {}, ()

    def _read(self) -> set[str] | None:
        from inotify_simple import flags

        if self._queue is None:
            return None
        needs_walk = flags.ISDIR | flags.Q_OVERFLOW | flags.DELETE_SELF | flags.MOVE_SELF | flags.UNMOUNT
        found, events = set[str](), self._queue.read(timeout=0)
        for event in events:
            if event.mask & needs_walk:
                return None
            if (folder := self._folders.get(event.wd)) is not None:
                found.update((folder, folder + event.name))
        return found

    def _watch(self, folders: Collection[str]) -> None:
        from inotify_simple import INotify, flags

        allowed = int(Path("/proc/sys/fs/inotify/max_user_watches").read_text()) * _SHARE_OF_WATCHES
        if len(folders) + sum(len(each._folders) for each in self._all if each is not self) > allowed:
            raise OSError("too many folders")
        if not _is_local(self._prefix):
            raise OSError("not on one local file system")
        queue = self._queue = self._queue or INotify()
        self._all.add(self)
        wanted = flags.MODIFY | flags.ATTRIB | flags.CLOSE_WRITE | flags.CREATE | flags.DELETE
        wanted |= flags.MOVED_FROM | flags.MOVED_TO | flags.DELETE_SELF | flags.MOVE_SELF | flags.ONLYDIR
        before, self._folders = self._folders, {}
        for folder in folders:
            # Whatever mends one of these gives a notice in the folder above.
            with suppress(FileNotFoundError, NotADirectoryError, PermissionError):
                self._folders[queue.add_watch(self._prefix + folder, wanted)] = folder
        for gone in before.keys() - self._folders.keys():
            with suppress(OSError):
                queue.rm_watch(gone)


def _is_local(prefix: str) -> bool:
    import psutil

    kinds = {os.path.join(each.mountpoint, ""): each.fstype for each in psutil.disk_partitions(all=True)}
    holder = max(filter(prefix.startswith, kinds), key=len, default="")
    return all(kinds.get(mount) in _LOCAL for mount in (holder, *(m for m in kinds if m.startswith(prefix))))
