"""A checkout's paths and texts, for rules that look at manifests."""

import posixpath
from collections.abc import Callable, Collection, Iterator

from msgspec import Struct


class ProjectFiles(Struct, frozen=True):
    paths: Collection[str]
    read: Callable[[str], str]
    """The text of a file that exists."""

    def has(self, folder: str, *names: str) -> bool:
        return any(posixpath.join(folder, name) in self.paths for name in names)

    def text(self, folder: str, *names: str) -> str:
        """That of those of the files that exist."""
        return "\n".join(self.read(posixpath.join(folder, name)) for name in names if self.has(folder, name))

    def holders(self, folder: str, *names: str) -> Iterator[str]:
        """The folder and those above it that have one of these files, the nearest first."""
        while True:
            if self.has(folder, *names):
                yield folder
            if not folder:
                return
            folder = posixpath.dirname(folder)
