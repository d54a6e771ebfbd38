"""Tracks a checkout's files on disk, and reads only those that may have changed."""

import hashlib
import os
import stat
import time
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from sys import intern

from msgspec import Struct

from lodemap.domain.errors import LodemapError
from lodemap.domain.files import FileEntry
from lodemap.domain.paths import native, storable
from lodemap.domain.progress import Reporter
from lodemap.domain.roles import is_chunk, is_secret
from lodemap.ingest.extractors import is_streamed
from lodemap.ingest.extractors.protocol import OPEN_FLAGS
from lodemap.ingest.reading import LINK, MAX_TEXT_BYTES, SECRET, TOO_LARGE, Content, unread
from lodemap.ingest.scan import cache
from lodemap.ingest.scan.blob_ids import LIVE, blob_id
from lodemap.ingest.scan.inotify import InotifyWatch
from lodemap.ingest.scan.listing import Listing, ListingChange, TreeWalk, checksum, entries_of
from lodemap.ingest.scan.stamps import UNSURE, changed_paths, stamp


class _StampTable(Struct, array_like=True):
    """A table of stamps as it is cached. The names are bytes, because they need not be UTF-8."""

    names: bytes
    values: list[int]

    @classmethod
    def of(cls, table: dict[str, int]) -> "_StampTable":
        return cls(os.fsencode("\0".join(table)), list(table.values()))

    def table(self) -> dict[str, int]:
        return dict(zip(map(intern, os.fsdecode(self.names).split("\0")), self.values, strict=False))


class _CachedTree(Struct):
    files: _StampTable
    folders: _StampTable
    names: _StampTable
    rules: _StampTable
    blobs: dict[str, str]


class WorkTree:
    def __init__(self, root: Path, file: Path, excluded: Collection[str]) -> None:
        self._root = root
        self._prefix = os.path.join(root, "")
        self._file = file
        self._excluded = excluded
        self._unsaved = False
        self._listing = Listing()
        self._walk: TreeWalk | None = None
        self._stamps: dict[str, int] = {}
        self.blobs: dict[str, str] = {}
        """Every file by its storable path, with its blob's id, or "" if it must be read to know that."""
        self.maybe_changed: set[str] | None = None
        """The paths that may have changed since the caller last emptied this; None for all."""
        self._inotify = InotifyWatch(self._prefix)
        self._is_reused = False
        self._always_checked: set[str] = set()
        """Files to stat even without an inotify event: those just written, and hard links."""
        if cached := cache.load(file, _CachedTree):
            self._listing = Listing(cached.folders.table(), cached.names.table(), cached.rules.table())
            self._stamps, self.blobs = (
                cached.files.table(),
                {intern(p): intern(blob) for p, blob in cached.blobs.items()},
            )

    def refresh(self, reporter: Reporter, *, full: bool = False) -> None:
        """Bring `blobs` up to date with the disk."""
        now = time.time_ns()
        if full:
            self._stamps, self.blobs = {}, {}
        # A process that scans only once has no use for notices.
        touched = self._inotify.touched(self._listing.folders) if self._is_reused else None
        self._is_reused = True
        try:
            self._find_changes(reporter, touched, now, full)
        except BaseException:
            self._inotify.close()  # Those that were read are spent.
            self._listing = Listing()
            raise

    def _find_changes(self, reporter: Reporter, touched: set[str] | None, now: int, full: bool) -> None:
        if full or not self._update_listing(touched, now):
            self._listing, self._walk = Listing(), TreeWalk(self._root, self._excluded, reporter)
            listing, files = self._walk.run()
            if listing.names[""] == checksum(None):
                raise LodemapError(
                    f"The folder {storable(str(self._root))} cannot be read.",
                    "Check that it is still there and that you may read it.",
                )
            self._stamps = {name: self._stamps.get(name, UNSURE) for name in files}
            self.blobs = {path: self.blobs.get(path, "") for path in map(storable, files)}
            self._listing = listing
            self._unsaved = True
            touched = self.maybe_changed = None
        stamps = _among(self._stamps, None if touched is None else touched | self._always_checked)
        self._always_checked = set()
        for name in changed_paths(self._prefix, stamps, linked=self._always_checked):
            self.blobs[storable(name)] = ""
            self._stamps[name] = UNSURE
            self._always_checked.add(name)
            if self.maybe_changed is not None:
                self.maybe_changed.add(storable(name))

    def _update_listing(self, touched: set[str] | None, now: int) -> bool:
        """Take in the files that came and went. False if the whole tree must be walked."""
        listing = self._listing
        if not listing.folders or not listing.rules_are_current(now):
            return False
        # An editor that saves by renaming touches the folder, but leaves the same names in it.
        for folder in sorted(changed_paths(self._prefix, _among(listing.folders, touched))):
            if folder not in listing.folders:
                continue  # It went with a folder above it.
            current, entries = stamp(self._prefix + folder, now), entries_of(self._prefix + folder)
            if checksum(entries) != listing.names[folder]:
                if not self._walk or (change := self._walk.revisit(folder, entries)) is None:
                    return False
                self._take_in(change)
            listing.folders[folder], listing.names[folder] = current, checksum(entries)
            self._unsaved = True
        return True

    def _take_in(self, change: ListingChange) -> None:
        for name in change.removed:
            self._stamps.pop(name, None)
            self.blobs.pop(storable(name), None)
        for name in change.added:
            self._stamps[name], self.blobs[storable(name)] = UNSURE, ""
        self._always_checked.update(change.added)
        if self.maybe_changed is not None:
            self.maybe_changed.update(map(storable, (*change.added, *change.removed)))

    def read(self, paths: Sequence[str]) -> Iterator[Content | FileEntry]:
        """Each file's bytes, or its entry if it is not to be read. One that has vanished is left out."""
        for path in paths:
            name = native(path)
            before = stamp(self._prefix + name, time.time_ns())
            try:
                found = read_file(path, self._prefix + name)
            except (FileNotFoundError, NotADirectoryError):
                self.blobs.pop(path, None)
                self._stamps.pop(name, None)
                self._listing = Listing()
                continue
            except OSError as error:
                found = unread(path, 0, f"cannot be read: {error.strerror}")
            if found.blob.startswith(LIVE):
                before = UNSURE  # It can change through its journal alone.
            self._unsaved |= (self.blobs[path], self._stamps[name]) != (found.blob, before)
            self.blobs[path], self._stamps[name] = intern(found.blob), before
            yield found

    def save(self) -> None:
        if self._unsaved:
            tables = (self._stamps, self._listing.folders, self._listing.names, self._listing.rules)
            files, folders, names, rules = map(_StampTable.of, tables)
            cache.save(self._file, _CachedTree(files, folders, names, rules, self.blobs))
            self._unsaved = False

    def close(self) -> None:
        self._inotify.close()


def read_file(path: str, place: str) -> Content | FileEntry:
    """The bytes of the file at `place`, or its entry if it is not to be read."""
    status = os.lstat(place)
    if is_secret(path):
        return unread(path, 0, SECRET)
    if stat.S_ISLNK(status.st_mode) or getattr(status, "st_reparse_tag", 0) == 0xA0000003:
        return unread(path, 0, LINK)
    if stat.S_ISDIR(status.st_mode):
        return unread(path, 0, "a folder that cannot be read")
    if not stat.S_ISREG(status.st_mode):
        return unread(path, 0, "not a regular file")
    if is_chunk(path):
        return unread(path, status.st_size, "")
    if is_streamed(path):
        return Content(path, blob_id(Path(place)), b"", os.fsencode(os.path.abspath(place)), status.st_size)
    if status.st_size > MAX_TEXT_BYTES:
        return unread(path, status.st_size, TOO_LARGE)
    with open(os.open(place, OPEN_FLAGS), "rb") as stream:
        data = stream.read(status.st_size + 1)
        if len(data) > status.st_size:
            data += stream.read(MAX_TEXT_BYTES + 1 - len(data))
    if len(data) > MAX_TEXT_BYTES:
        return unread(path, len(data), TOO_LARGE)
    blob = hashlib.sha1(b"blob %d\0%b" % (len(data), data), usedforsecurity=False).hexdigest()
    return Content(path, blob, data)


def _among(stamps: dict[str, int], names: set[str] | None) -> dict[str, int]:
    return stamps if names is None else {name: stamps[name] for name in names if name in stamps}
