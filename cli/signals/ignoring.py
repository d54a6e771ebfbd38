"""The paths on which signals do not count."""

from collections.abc import Callable

from lodemap.ingest.scan.ignore import IgnoreFile, verdict
from lodemap.ingest.signals.pheropath import IGNORE
from lodemap.projections.signals.located import LocatedSignals, folders_above


def ignored_by(located: LocatedSignals) -> Callable[[str], bool]:
    if IGNORE not in located.derived:
        located.derived[IGNORE] = _ignoring(located)
    is_ignored: Callable[[str], bool] = located.derived[IGNORE]
    return is_ignored


def _ignoring(located: LocatedSignals) -> Callable[[str], bool]:
    checkout_files = located.checkout_files
    paths = sorted((path for path in checkout_files.files if path.endswith(IGNORE)), key=len)
    files = [
        IgnoreFile(path.removesuffix(IGNORE), "\n".join(checkout_files.lines(path)).encode())
        for path in paths
        if path.rpartition("/")[2] == IGNORE
    ]

    def is_ignored(path: str) -> bool:
        places = (path, *folders_above(path)[:-1]) if files and path != "./" else ()
        return any(verdict(files, place.removesuffix("/"), place.endswith("/")) for place in places)

    return is_ignored
