"""The paths on which signals do not count."""

from collections.abc import Callable

from lodemap.ingest.scan.ignore import IgnoreFile, verdict
from lodemap.ingest.signals.pheropath import IGNORE
from lodemap.projections.signals.board import Board, folders_above


def ignored_by(board: Board) -> Callable[[str], bool]:
    if IGNORE not in board.derived:
        board.derived[IGNORE] = _ignoring(board)
    is_ignored: Callable[[str], bool] = board.derived[IGNORE]
    return is_ignored


def _ignoring(board: Board) -> Callable[[str], bool]:
    terrain = board.terrain
    paths = sorted((path for path in terrain.files if path.endswith(IGNORE)), key=len)
    files = [
        IgnoreFile(path.removesuffix(IGNORE), "\n".join(terrain.lines(path)).encode())
        for path in paths
        if path.rpartition("/")[2] == IGNORE
    ]

    def is_ignored(path: str) -> bool:
        places = (path, *folders_above(path)[:-1]) if files and path != "./" else ()
        return any(verdict(files, place.removesuffix("/"), place.endswith("/")) for place in places)

    return is_ignored
