"""Checks a request's token and its rate, and has the resident answer for that token."""

import hmac
import os
from functools import partial

import anyio
from msgspec.structs import replace
from starlette.requests import Request

from lodemap.cli.calls.invoke import invoke
from lodemap.cli.calls.messages import Invocation, Reply
from lodemap.cli.http.rate_limit import RateLimiter
from lodemap.cli.http.security import RequestRefused
from lodemap.cli.resident.client import wanted
from lodemap.ingest.tokens import digest_of

FAILURES_A_SECOND = 10
IDENTITY = Invocation("identity", way="route", remote=True)
_AT_ONCE = 16


class Authenticator:
    def __init__(self, owner_secret: str | None, per_second: float) -> None:
        self._owner = digest_of(owner_secret) if owner_secret else ""
        # Without a resident each request takes the home's lock, so they may as well queue here.
        self._turns = anyio.CapacityLimiter(_AT_ONCE if wanted() else 1)
        self._rate = RateLimiter(per_second)
        self._failures = RateLimiter(FAILURES_A_SECOND)
        self._working: set[str] = set()

    async def admit(self, request: Request) -> str:
        """The digest of a token that worked when last tried. The resident checks it again each time."""
        scheme, _, secret = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not secret.strip():
            raise RequestRefused(401, "This needs a token.", "Send the header `Authorization: Bearer TOKEN`.")
        digest = digest_of(secret.strip())
        if digest not in self._working:
            # Only new tokens are held back, so guesses from behind a proxy lock no working client out.
            address = request.client.host if request.client else ""
            self._failures.check(address)
            reply = await self.ask(IDENTITY, digest, True)
            if reply.status == 401:
                self._failures.spend(address)
            if reply.status != 200:
                raise RequestRefused.of(reply)
            self._working.add(digest)
        self._rate.check(digest)
        self._rate.spend(digest)
        return digest

    async def ask(self, invocation: Invocation, digest: str, repeatable: bool) -> Reply:
        is_owner = hmac.compare_digest(digest, self._owner)
        invocation = replace(invocation, remote=True, digest=None if is_owner else digest)
        work = partial(invoke, invocation, os.path.abspath(os.sep), repeatable=repeatable)
        reply = await anyio.to_thread.run_sync(work, limiter=self._turns)
        if reply.status == 401:
            self._working.discard(digest)
        return reply
