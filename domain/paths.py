"""File names as text that any format can store, whatever bytes the file system holds."""

import os
import re
from collections.abc import Iterable, Sequence

_ESCAPE = re.compile(rb"\\x(5c|[89a-f][0-9a-f])")

_NAMED_FILES = 3


def storable(name: str) -> str:
    r"""A name from the operating system, with each byte that is not UTF-8 written as `\xNN`."""
    if name.isascii() and "\\" not in name:
        return name
    return storable_bytes(os.fsencode(name))


def storable_bytes(name: bytes) -> str:
    """The same for a name from Git, so that both agree in any locale."""
    return (_ESCAPE.sub(rb"\\x5cx\1", name) if b"\\" in name else name).decode("utf-8", "backslashreplace")


def native(name: str) -> str:
    """The name that opens the file: the inverse of `storable`."""
    if name.isascii() and "\\" not in name:
        return name
    return os.fsdecode(_ESCAPE.sub(lambda escape: bytes([int(escape[1], 16)]), name.encode()))


class ExcludedPaths:
    """Files and folders of a checkout, by their paths from its root, that an agent is not to be told of."""

    def __init__(self, paths: Iterable[str] = ()) -> None:
        self.paths = sorted(paths)
        self._prefixes = tuple(f"{path.lower()}/" for path in self.paths)

    def covers(self, path: str) -> bool:
        return f"{path.lower()}/".startswith(self._prefixes)

    def is_named_in(self, text: str) -> bool:
        """A plain word such as "private" counts only with a slash after it."""
        return any(
            re.search(
                rf"(?<![\w.-]){re.escape(path)}" + ("/" if path.isalnum() else r"(?![\w-])"), text, re.I
            )
            for path in self.paths
        )


NOTHING_EXCLUDED = ExcludedPaths()


def some_files(paths: Sequence[str], unlisted: int = 0) -> str:
    more = len(paths) + unlisted - _NAMED_FILES
    return ", ".join(paths[:_NAMED_FILES]) + (f" and {more} more" if more > 0 else "")
