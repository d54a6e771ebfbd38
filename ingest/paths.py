"""Finds which path of a checkout a caller means."""

import os
from pathlib import Path

from lodemap.domain.paths import storable
from lodemap.ingest.windows_paths import usual_path


def path_candidates(root: Path, folder: Path, typed: str) -> list[str]:
    """A path is tried from the caller's folder, then from the root; and with Windows' separator."""
    found = []
    for spelling in dict.fromkeys((usual_path(typed), typed.replace("\\", "/"))):
        for start in (folder, root):
            place = Path(os.path.normpath(start / os.path.expanduser(spelling.replace("\0", ""))))
            for path in (place, Path(os.path.realpath(place))):
                if path.is_relative_to(root):
                    found.append(storable(path.relative_to(root).as_posix()) if path != root else "")
    return found
