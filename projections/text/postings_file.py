"""Keeps a large checkout's sorted postings in a mapped file, so that they cost no memory and no sorting."""

import mmap
from collections.abc import Sequence
from contextlib import suppress
from hashlib import blake2b
from pathlib import Path

import numpy as np
from msgspec import Struct

from lodemap.domain.files import FileEntry
from lodemap.projections.folder import checksum
from lodemap.projections.text.postings import Postings
from lodemap.projections.text.terms import Integers

SUFFIX = ".postings"
MEASURES = 4
FEWEST_POSTINGS = 100_000
"""Fewer are as quickly sorted again."""


class SortedPostings(Struct, frozen=True):
    """`keys` and `measures` have a row for each document of `postings`."""

    keys: Integers
    measures: Integers
    postings: Postings


def version_keys(entries: Sequence[FileEntry]) -> Integers:
    texts = (f"{each.path}\0{each.role}{each.text}{each.facts}".encode() for each in entries)
    return np.frombuffer(b"".join(blake2b(text, digest_size=8).digest() for text in texts), np.int64)


class PostingsFile:
    """It only saves time, so one that is missing or fails the checksum in its name is passed over.

    All is in 64-bit numbers: the count of documents, then the three arrays of `SortedPostings`.
    """

    def __init__(self, folder: Path, checkout: str) -> None:
        self._folder, self._checkout = folder, checkout
        self._mapped: mmap.mmap | None = None

    def load(self) -> SortedPostings | None:
        for file in self._files():
            with suppress(OSError, ValueError):
                if file == self._named(checksum(file)):
                    return self._map(file)
        return None

    def save(self, found: SortedPostings) -> SortedPostings:
        """Returns the same arrays, in the file if it could be written."""
        self.delete()
        if len(found.postings) >= FEWEST_POSTINGS:
            draft = self._named(0)
            with suppress(OSError):
                with draft.open("wb") as stream:
                    for array in (
                        np.array([len(found.keys)], np.int64),
                        found.keys,
                        found.measures,
                        found.postings,
                    ):
                        stream.write(array.data)
                return self._map(draft.replace(self._named(checksum(draft))))
            self.delete()
        return found

    def release_memory(self) -> None:
        """The pages that were read go back to the system's cache."""
        if self._mapped and (advice := getattr(mmap, "MADV_DONTNEED", None)) is not None:
            self._mapped.madvise(advice)

    def delete(self) -> None:
        self._mapped = None
        for file in self._files():
            with suppress(OSError):  # Windows keeps a file for as long as it is mapped.
                file.unlink()

    def _map(self, file: Path) -> SortedPostings:
        with file.open("rb") as stream:
            self._mapped = mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ)
        numbers = np.frombuffer(self._mapped, np.int64)
        keys, measures, postings = np.split(numbers[1:], [numbers[0], numbers[0] * (1 + MEASURES)])
        return SortedPostings(keys, measures.reshape(-1, MEASURES), postings.view(np.uint64))

    def _files(self) -> list[Path]:
        return sorted(self._folder.glob(f"{self._checkout}.*{SUFFIX}"))

    def _named(self, value: int) -> Path:
        return self._folder / f"{self._checkout}.{value:08x}{SUFFIX}"
