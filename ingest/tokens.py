"""The tokens of a server. Each check first reads the log, so every process sees a revocation at once."""

import hashlib
import secrets
import threading
from collections.abc import Mapping
from datetime import datetime

from msgspec import Struct

from lodemap.domain.errors import Unauthorised
from lodemap.domain.tokens import Caller, Right, TokenCreated, TokenRevoked
from lodemap.ingest.log import EventLog

_HINT = "An admin makes one with `lodemap token create`. On your machine, `lodemap serve` prints one."


class Token(Struct):
    made: TokenCreated
    created: datetime
    revoked: datetime | None = None


def digest_of(secret: str) -> str:
    """A secret is 192 random bits, so a slow hash would add nothing."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


class Tokens:
    """Safe to share between threads."""

    def __init__(self, log: EventLog) -> None:
        self._log = log
        self._lock = threading.Lock()
        self._position = 0
        self._by_id: dict[str, Token] = {}
        self._by_digest: dict[str, Token] = {}

    def create(
        self, holder: str, grants: Mapping[str, Right], expires: datetime | None, actor: str
    ) -> tuple[Token, str]:
        """The token, and its secret, which is kept nowhere."""
        secret = f"lodemap_{secrets.token_hex(24)}"
        made = TokenCreated(secrets.token_hex(6), digest_of(secret), holder, dict(grants), expires)
        (recorded,) = self._log.record("", [made], actor=actor)
        return Token(made, recorded.envelope.time), secret

    def revoke(self, token: Token, actor: str) -> None:
        if not token.revoked:
            self._log.record("", [TokenRevoked(token.made.token)], actor=actor)
            self._catch_up()

    def all(self) -> list[Token]:
        self._catch_up()
        return list(self._by_id.values())

    def caller(self, digest: str, now: datetime) -> Caller:
        self._catch_up()
        token = self._by_digest.get(digest)
        if token is None:
            raise Unauthorised("This server does not know that token.", _HINT)
        if token.revoked:
            raise Unauthorised("That token was revoked.", _HINT)
        if token.made.expires and token.made.expires <= now:
            raise Unauthorised("That token has expired.", _HINT)
        return Caller(token.made.holder, token.made.grants, token.made.token)

    def _catch_up(self) -> None:
        news = list(self._log.read(after=self._position, names=(TokenCreated.NAME, TokenRevoked.NAME)))
        with self._lock:
            for recorded in news:
                if recorded.position <= self._position:
                    continue  # Another thread read it too.
                match event := recorded.event:
                    case TokenCreated():
                        token = Token(event, recorded.envelope.time)
                        self._by_id[event.token] = self._by_digest[event.digest] = token
                    case TokenRevoked() if event.token in self._by_id:
                        self._by_id[event.token].revoked = recorded.envelope.time
                self._position = recorded.position
