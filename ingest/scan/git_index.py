"""What Git's index says of the work tree: which files are left out of it, and which are untouched."""

import os
import re
from pathlib import Path

from msgspec import Struct

from lodemap.domain.paths import native, storable_bytes
from lodemap.ingest.git import Git

_RECORD = re.compile(r"(.) (\d{6}) (\w+) \d\t([^\0]*)\0((?:  [^\n]*\n)*)")
_STATUS = re.compile(r"mtime: (\d+):(\d+)\n[^\n]*\n[^\n]*\n  size: (\d+)")


class IndexEntry(Struct, frozen=True, gc=False):
    blob: str
    is_sparse: bool
    """A sparse checkout need not have it on disk."""
    status: str
    """Its time and size on disk when Git last looked, as `ls-files --debug` words them."""


class GitIndex:
    def __init__(self, git: Git, root: Path) -> None:
        self._root = root
        listed = storable_bytes(git.run("ls-files", "-z", "--stage", "-t", "--debug"))
        self.entries: dict[str, IndexEntry] = {}
        at = 0
        while record := _RECORD.match(listed, at):
            at = record.end()
            if record[2].startswith("100"):
                self.entries[record[4]] = IndexEntry(record[3], record[1] == "S", record[5])
        self._written = os.stat(git.folder / "index").st_mtime_ns if self.entries else 0
        self._folded = (
            {path.casefold(): path for path in self.entries} if git.is_set("core.ignorecase") else {}
        )

    def tracked_name(self, path: str) -> str:
        """Under `core.ignorecase`, a name on disk may differ in case from the one that is tracked."""
        return path if path in self.entries else self._folded.get(path.casefold(), path)

    def untouched_blob(self, path: str) -> str:
        """The blob that a file on disk stands for, whatever filter made it; "" if it may have been edited."""
        entry = self.entries.get(self.tracked_name(path))
        if entry is None or not (seen := _STATUS.search(entry.status)):
            return ""
        try:
            status = os.lstat(self._root / native(path))
        except OSError:
            return ""
        time = int(seen[1]) * 10**9 + int(seen[2])
        # A file written in the same instant as the index may have been written again.
        is_same = time == status.st_mtime_ns < self._written and int(seen[3]) == status.st_size % 2**32
        return entry.blob if is_same else ""
