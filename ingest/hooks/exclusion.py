"""The setting `hooks.exclude`: paths that hooks neither record nor tell an agent of."""

import os
import re
import sys
from collections.abc import Iterable

from lodemap.domain.paths import ExcludedPaths, storable

_WORD = re.compile(r"""[^\s'"`;&|<>(){}\[\]=,:]+""")
_QUOTED = re.compile(r"'([^']*)'|\"([^\"]*)\"|((?:\\ |\S)+)")
_MOST_FOLDERS = 8


class Exclusion:
    """Judges paths on this machine, both as they are written and with their links followed."""

    def __init__(self, excluded: Iterable[str] = ()) -> None:
        self._excluded = {each for path in excluded for each in _spellings(os.path.expanduser(path))}

    def covers(self, path: str) -> bool:
        return bool(self._excluded) and any(
            _folded(each).startswith(_folded(excluded))
            for each in _spellings(path)
            for excluded in self._excluded
        )

    def hides_command(self, command: str, folder: str) -> bool:
        """Whether it ran in an excluded folder, or any of its words may be an excluded path."""
        if not self._excluded:
            return False
        folders, previous = [folder], ""
        words = [*_WORD.findall(command), *("".join(found) for found in _QUOTED.findall(command))]
        for word in words:
            name = os.path.expanduser(word.replace("\\ ", " ").replace("\0", "").replace("$HOME", "~"))
            paths = [os.path.join(each, name.removeprefix("$PWD/")) for each in folders]
            if any(map(self.covers, paths)):
                return True
            if previous in ("cd", "pushd", "-C") and len(folders) < _MOST_FOLDERS:
                folders.append(paths[-1])
            previous = word
        return self.covers(folder)

    def within(self, root: str | os.PathLike[str]) -> ExcludedPaths:
        """What is excluded of a checkout, by paths from its root."""
        top = _spellings(os.fspath(root))[-1]
        inside = (each[len(top) : -1] for each in self._excluded if _folded(each).startswith(_folded(top)))
        return ExcludedPaths(storable(each.replace(os.sep, "/")) for each in inside if each)


def _spellings(path: str) -> tuple[str, str]:
    """Each ends in a separator, so that a prefix is always a whole name."""
    path = path.replace("\0", "")
    return os.path.join(os.path.abspath(path), ""), os.path.join(os.path.realpath(path), "")


def _folded(path: str) -> str:
    return path.lower() if sys.platform in ("darwin", "win32") else path
