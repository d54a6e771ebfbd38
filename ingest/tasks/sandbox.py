"""Resolves the paths that a remote hook reports, without touching this machine's disk."""

import posixpath
from collections.abc import Collection, Iterable

from lodemap.ingest.shell.effects import Effects, effects_of
from lodemap.ingest.tasks.records import is_literal


class SandboxPaths:
    """Answers questions about a sandbox's paths from the project's list of files."""

    def __init__(self, root: str, files: Collection[str]) -> None:
        self._root = posixpath.normpath(root).rstrip("/") + "/"
        self._files = files

    def inside(self, paths: Iterable[str]) -> tuple[str, ...]:
        """Make absolute paths relative to the project, and drop those outside it."""
        plain = (posixpath.normpath(path.replace("\0", "")) for path in paths)
        found = (path.removeprefix(self._root) for path in plain if path.startswith(self._root))
        return tuple(dict.fromkeys(p for p in found if p and p[0] != "/" and ".git" not in p.split("/")))

    def effects(self, command: str, folder: str, *, powershell: bool = False) -> Effects:
        return effects_of(command, folder, self._is_folder, powershell=powershell)

    def is_file(self, path: str) -> bool:
        """Whether it is a scanned file, or looks like the name of a new one."""
        return any(
            each in self._files or (is_literal(each) and not any(sign in each for sign in " |^\\"))
            for each in self.inside([path])
        )

    def _is_folder(self, path: str) -> bool:
        below = tuple(f"{each}/" for each in self.inside([path]))
        return f"{path}/" == self._root or any(each.startswith(below) for each in self._files)
