"""Has the resident answer a request, so that the server never holds the home's lock."""

import hmac
import logging
import os
from typing import Any

import anyio
import msgspec

from lodemap.cli.capture import capture
from lodemap.cli.http.exchange import Asked, Reply, failure
from lodemap.cli.http.routes import ROUTES
from lodemap.cli.resident import client
from lodemap.ingest.tokens import digest_of

_AT_ONCE = 16


class Front:
    def __init__(self, owner_secret: str | None) -> None:
        self._owner = digest_of(owner_secret) if owner_secret else ""
        # Without a resident each request takes the home's lock, so they may as well queue here.
        self._turns = anyio.CapacityLimiter(_AT_ONCE if client.wanted() else 1)

    async def ask(self, route: str, arguments: dict[str, Any], digest: str) -> Reply:
        asked = Asked(route, arguments, None if hmac.compare_digest(digest, self._owner) else digest)
        return await anyio.to_thread.run_sync(relay, asked, limiter=self._turns)


def relay(asked: Asked) -> Reply:
    reads = ROUTES[asked.route].reads
    for _ in range(1 + reads):
        try:
            status, out, errors = capture(
                ["answer"], os.path.abspath(os.sep), stdin=msgspec.json.encode(asked).decode()
            )
        except client.Died:
            continue
        if status == 0:
            return msgspec.json.decode(out, type=Reply)
        logging.getLogger(__name__).error("%s failed. %s", asked.route, errors.strip())
        return failure(500, "Lodemap failed unexpectedly.", "The server's output says why.")
    hint = (
        "Try again." if reads else "The change was stored whole or not at all. Look before you send it again."
    )
    return failure(503, "Lodemap's resident ended in the middle of this request.", hint)
