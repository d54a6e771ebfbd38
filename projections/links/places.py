"""Where a name leads, and the arithmetic of paths that gets there."""

import posixpath
from collections.abc import Iterator, Sequence
from typing import NamedTuple


class Destination(NamedTuple):
    """A symbol, a file (no symbol), or a package or namespace (no path, only a `space`)."""

    path: str = ""
    symbol: str = ""
    space: str = ""
    certain: bool = True
    twins: tuple[str, ...] = ()
    """Other files that define the same symbol: a partial class, or a variant for another platform."""


def place_among(paths: Sequence[str], symbol: str, *, certain: bool = True) -> Destination | None:
    return Destination(paths[0], symbol, "", certain, tuple(paths[1:])) if paths else None


def folder_of(path: str) -> str:
    return path.rpartition("/")[0]


def stem_of(path: str) -> str:
    return path.rpartition("/")[2].partition(".")[0]


def join(*parts: str) -> str:
    """A normal path from the checkout's root, which is "". One that leaves the root starts with `..`."""
    path = posixpath.normpath("/".join(filter(None, parts)).lstrip("/"))
    return "" if path == "." else path


def upwards(folder: str) -> Iterator[str]:
    """A folder and those above it, ending with the root."""
    while folder:
        yield folder
        folder = folder_of(folder)
    yield ""


def nearest(paths: Sequence[str], origin: str) -> list[str]:
    """Those of the paths that share the most folders with `origin`."""
    folders = list(upwards(folder_of(origin)))
    shared = [next(len(up) for up in folders if not up or path.startswith(f"{up}/")) for path in paths]
    most = max(shared, default=0)
    return [path for path, depth in zip(paths, shared, strict=True) if depth == most]
