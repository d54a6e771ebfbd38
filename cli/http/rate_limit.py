"""Limits how often a token or an address may ask."""

import math
from time import monotonic

from lodemap.cli.http.security import RequestRefused

_MOST_BUCKETS = 10_000


class RateLimiter:
    """Each key may spend `per_second`, and save up two seconds' worth."""

    def __init__(self, per_second: float) -> None:
        self._per_second = per_second
        self._buckets: dict[str, tuple[float, float]] = {}

    def check(self, key: str) -> None:
        if (left := self._left(key)) < 1:
            wait = str(math.ceil((1 - left) / self._per_second))
            message = f"That is over the limit of {self._per_second:g} requests a second."
            raise RequestRefused(429, message, "Wait a moment, and try again.", {"Retry-After": wait})

    def spend(self, key: str) -> None:
        left = self._left(key)
        self._buckets.pop(key, None)
        self._buckets[key] = max(0, left - 1), monotonic()
        if len(self._buckets) > _MOST_BUCKETS:
            del self._buckets[next(iter(self._buckets))]

    def _left(self, key: str) -> float:
        left, then = self._buckets.get(key, (math.inf, 0.0))
        return min(2 * self._per_second, left + (monotonic() - then) * self._per_second)
