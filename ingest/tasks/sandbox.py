"""Paths that a hook in a sandbox names. They are only text here: none is looked up on this machine."""

import posixpath
from collections.abc import Collection, Iterable

from lodemap.ingest.shell.effects import Effects, effects_of
from lodemap.ingest.tasks.records import is_literal


class Sandbox:
    """The project's mapped files stand in for the sandbox's disk."""

    def __init__(self, root: str, files: Collection[str]) -> None:
        self._root = posixpath.normpath(root).rstrip("/") + "/"
        self._files = files

    def inside(self, paths: Iterable[str]) -> tuple[str, ...]:
        """Those of these absolute paths that lie in the project, from its root."""
        plain = (posixpath.normpath(path.replace("\0", "")) for path in paths)
        found = (path.removeprefix(self._root) for path in plain if path.startswith(self._root))
        return tuple(dict.fromkeys(p for p in found if p and p[0] != "/" and ".git" not in p.split("/")))

    def effects(self, command: str, folder: str, *, powershell: bool = False) -> Effects:
        return effects_of(command, folder, self._is_folder, powershell=powershell)

    def is_file(self, path: str) -> bool:
        """One that the map lacks may be new, so it counts if it is written like a file's name."""
        return any(
            each in self._files or (is_literal(each) and not any(sign in each for sign in " |^\\"))
            for each in self.inside([path])
        )

    def _is_folder(self, path: str) -> bool:
        below = tuple(f"{each}/" for each in self.inside([path]))
        return f"{path}/" == self._root or any(each.startswith(below) for each in self._files)
