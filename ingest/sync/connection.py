"""An HTTP client for a Lodemap server, which retries when rate-limited and explains errors."""

import ipaddress
import time
from collections.abc import Mapping
from typing import Any, TypeVar
from urllib.parse import urlsplit

import httpx2
import msgspec

from lodemap.domain.errors import Forbidden, InvalidInput, LodemapError, NotFound, Unauthorised

T = TypeVar("T")

_SECONDS = httpx2.Timeout(120, connect=10)
_MOST_WAITS = 20
_LONGEST_WAIT = 60
_KINDS: dict[int, type[LodemapError]] = {401: Unauthorised, 403: Forbidden, 404: NotFound}


def checked_url(typed: str) -> str:
    """Validate a server's URL, and drop its fragment and API prefix."""
    try:
        parts = urlsplit(typed.strip())
        is_sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        httpx2.URL(typed.strip())
    except (ValueError, httpx2.InvalidURL):
        is_sound = False
    if not is_sound or "@" in parts.netloc or parts.query:
        raise InvalidInput(
            "That is not a server's address.",
            "Write it as https://maps.example.com or http://127.0.0.1:7467, with no token in it.",
        )
    return f"{parts.scheme}://{parts.netloc}{parts.path.rstrip('/').removesuffix('/api/v1')}"


def checked_token(typed: str) -> str:
    token = typed.strip("\ufeff \t\r\n")
    if not (token.isascii() and token.isprintable()) or len(token) > 1000:
        raise InvalidInput("That is not a token.", "Give the one line that `lodemap token create` printed.")
    return token


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


class Connection:
    """It follows no redirect, so the token goes to this address alone."""

    def __init__(self, url: str, token: str, agent: str = "lodemap") -> None:
        self.url = url
        self._client = httpx2.Client(
            base_url=f"{url}/api/v1",
            headers={
                "Authorization": f"Bearer {token}",
                "Content-Type": "application/json",
                "Accept": "application/json",
                "User-Agent": agent,
            },
            timeout=_SECONDS,
            trust_env=not is_loopback(url),
            verify=httpx2.create_ssl_context(),  # It honours SSL_CERT_FILE, even where proxies are ignored.
        )

    def close(self) -> None:
        self._client.close()

    def get(self, path: str, kind: type[T], **query: Any) -> T:
        return self._send("GET", path, kind, {"params": query})

    def post(self, path: str, kind: type[T], **body: Any) -> T:
        return self._send("POST", path, kind, {"content": msgspec.json.encode(body)})

    def _send(self, method: str, path: str, kind: type[T], options: Mapping[str, Any]) -> T:
        for _ in range(_MOST_WAITS):
            try:
                response = self._client.request(method, path, **options)
            except httpx2.HTTPError as error:
                reason = str(error).rstrip(".") or type(error).__name__
                raise LodemapError(f"Cannot reach {self.url}: {reason}.") from error
            if response.status_code != 429:
                break
            wait = response.headers.get("retry-after", "")
            time.sleep(min(int(wait), _LONGEST_WAIT) if wait.isdecimal() else 1)
        try:
            if response.status_code == 200:
                return msgspec.json.decode(response.content, type=kind)
            trouble = msgspec.json.decode(response.content, type=dict[str, dict[str, str]])["error"]
            message, hint = trouble["message"], trouble["hint"]
        except (msgspec.DecodeError, UnicodeError, KeyError):
            raise LodemapError(
                f"{self.url} answered with status {response.status_code}, and not as Lodemap does.",
                "Check the address, and that the server is running.",
            ) from None
        raise _KINDS.get(response.status_code, LodemapError)(f"{self.url} says: {message}", hint)
