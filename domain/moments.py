"""How a user names a moment: a position in the log, a date and time, or how long ago."""

import re
from datetime import UTC, datetime, timedelta

from lodemap.domain.errors import InvalidInput

_UNITS = {"second": 1, "minute": 60, "hour": 3600, "day": 86_400, "week": 604_800, "year": 31_557_600}
_AGO = re.compile(r"(\d{1,9}(?:\.\d{1,9})?) ?([a-z]+?)s?(?: ago)?")
_SHORT = {"s": "second", "sec": "second", "m": "minute", "min": "minute"} | {
    u[0]: u for u in list(_UNITS)[2:]
}


def parse_moment(text: str, now: datetime) -> int | datetime:
    """A bare number is a position. A time without a zone is local, and a bare date is its midnight."""
    typed = text.strip()
    try:
        if typed.isascii() and typed.isdecimal() and len(typed) < 19:
            return int(typed)
        ago = _AGO.fullmatch({"now": "0s", "yesterday": "1d"}.get(typed.lower(), typed.lower()))
        if ago and (unit := _UNITS.get(_SHORT.get(ago[2], ago[2]))):
            return now - timedelta(seconds=float(ago[1]) * unit)
        return datetime.fromisoformat(typed).astimezone(UTC)
    except (ValueError, OverflowError, OSError):
        raise InvalidInput(
            f"{typed[:80]!r} is not a time or a position in the log.",
            'Write 2026-03-01, "2026-03-01 14:30", 3d, "2 hours ago", or a number from `lodemap log show`.',
        ) from None
