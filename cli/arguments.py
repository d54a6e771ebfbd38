"""Makes sense of what a caller typed: a path, a text or a time."""

import os
from datetime import UTC, datetime
from pathlib import Path

from lodemap.domain.errors import InvalidInput
from lodemap.domain.moments import parse_moment
from lodemap.domain.paths import storable

LONGEST_TASK = 1_000_000
SHORTEST_ID = 4
"""The fewest characters that stand for an id, where they could also be a name."""


def path_candidates(root: Path, folder: Path, typed: str) -> list[str]:
    """A path is tried from the caller's folder, then from the root; and with Windows' separator."""
    found = []
    for spelling in dict.fromkeys((typed, typed.replace("\\", "/"))):
        for start in (folder, root):
            place = Path(os.path.normpath(start / os.path.expanduser(spelling.replace("\0", ""))))
            for path in (place, Path(os.path.realpath(place))):
                if path.is_relative_to(root):
                    found.append(storable(path.relative_to(root).as_posix()) if path != root else "")
    return found


def checked_text(text: str, example: str) -> str:
    if len(text) > LONGEST_TASK:
        raise InvalidInput(
            f"The text is longer than the limit of {LONGEST_TASK:,} characters.",
            "Give the description and the error, not a whole log.",
        )
    text = text.encode(errors="replace").decode().strip("\ufeff \t\r\n")
    if not text:
        raise InvalidInput("There is nothing to look for.", f"Try something like: {example}")
    return text


def parse_time(typed: str) -> datetime:
    moment = parse_moment(typed, datetime.now(UTC))
    if isinstance(moment, int):
        raise InvalidInput(f"{typed} has no unit.", f"Write {typed}d for days, or a date such as 2026-03-01.")
    return moment
