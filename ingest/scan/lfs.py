"""Git LFS: a commit holds a pointer where the work tree holds the content."""

import hashlib
import os
import re
from pathlib import Path

from msgspec import Struct

from lodemap.ingest.extractors.protocol import OPEN_FLAGS
from lodemap.ingest.git import Git
from lodemap.ingest.reading import MAX_TEXT_BYTES

_POINTER = re.compile(rb"version \S+/spec/v1\n(?:ext-.*\n)*oid sha256:([0-9a-f]{64})\nsize (\d{1,18})\n")


class LfsPointer(Struct, frozen=True):
    digest: str
    size: int

    @classmethod
    def of(cls, data: bytes) -> "LfsPointer | None":
        found = _POINTER.fullmatch(data[:1024])
        return cls(found[1].decode(), int(found[2])) if found else None

    def matches(self, file: Path) -> bool:
        try:
            with open(os.open(file, OPEN_FLAGS), "rb") as stream:
                is_as_long = os.fstat(stream.fileno()).st_size == self.size
                return is_as_long and hashlib.file_digest(stream, "sha256").hexdigest() == self.digest
        except OSError:
            return False

    def content(self, git: Git) -> bytes | None:
        """If it was downloaded, and is short enough to compare."""
        file = git.shared / "lfs" / "objects" / self.digest[:2] / self.digest[2:4] / self.digest
        return file.read_bytes() if self.size <= MAX_TEXT_BYTES and self.matches(file) else None
