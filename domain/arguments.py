"""Checks the text, ids and times that callers give."""

from collections.abc import Collection
from datetime import datetime

from lodemap.domain.errors import InvalidInput, NotFound
from lodemap.domain.moments import parse_moment

LONGEST_TASK = 1_000_000
LARGEST_BODY = 8 * 2**20
"""Of a request to a server."""
SHORTEST_ID = 4
"""The fewest characters that stand for an id, where they could also be a name."""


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


def parse_time(typed: str, now: datetime) -> datetime:
    moment = parse_moment(typed, now)
    if isinstance(moment, int):
        raise InvalidInput(f"{typed} has no unit.", f"Write {typed}d for days, or a date such as 2026-03-01.")
    return moment


def whole_id(start: str, ids: Collection[str], kind: str, listing: str, shortest: int = 1) -> str:
    """The one id that starts so. `listing` is the command that shows them all."""
    found = (
        [start]
        if start in ids
        else [each for each in ids if len(start) >= shortest and each.startswith(start)]
    )
    if len(found) > 1:
        raise InvalidInput(
            f"{len(found)} {kind}s have an id that starts with {start}.", "Give more of the id."
        )
    if not found:
        raise NotFound(f"This project has no {kind} {start[:80]}.", f"`lodemap {listing}` shows the ids.")
    return found[0]
