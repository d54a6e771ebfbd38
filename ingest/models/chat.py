"""Talks to an OpenAI-compatible chat endpoint, and retries what is worth retrying."""

import asyncio
import re
from collections.abc import Mapping
from typing import Any

import httpx2
import msgspec
from msgspec import Struct

from lodemap.domain.errors import InvalidInput, LodemapError
from lodemap.domain.explore import Usage
from lodemap.domain.settings import ExploreSettings

_LARGEST_REPLY = 4_000_000
_REASONING_TOKENS = 4000
"""Added to the limit of a model that counts its hidden reasoning against it, and would have none left."""
_REFUSED_LIMIT = re.compile(rb"(?i)max_completion_tokens|unsupported parameter: .?max_tokens")
_FIRST_WAIT = 0.25
_LONGEST_WAIT = 20.0


class ModelFailed(LodemapError):
    """A model gave no usable answer. The message never holds the key or anything that the endpoint said."""


class _LimitRefused(Exception):
    """OpenAI's reasoning models take `max_completion_tokens` alone, which many other servers ignore."""


class ChatEndpoint(Struct, frozen=True):
    base_url: str
    model: str
    key: str = ""
    extra: Mapping[str, Any] = {}
    """More fields for each request."""
    seconds: float = 60
    retries: int = 2

    def __repr__(self) -> str:
        return f"Endpoint({self.model!r})"


class _Function(Struct):
    name: str | None = None
    arguments: Any = None


class ToolCall(Struct):
    id: str | None = None
    function: _Function = msgspec.field(default_factory=_Function)
    extra_content: Any = None
    """Gemini's thought signature, without which it refuses the next turn."""


class ChatReply(Struct):
    content: str | list[dict[str, Any]] | None = None
    tool_calls: list[ToolCall] | None = None
    reasoning_content: str | None = None
    reasoning_details: Any = None
    extra_content: Any = None

    @property
    def thoughts(self) -> dict[str, Any]:
        """Some endpoints need these sent back within one conversation. They are never stored."""
        names = ("reasoning_content", "reasoning_details", "extra_content")
        return {name: getattr(self, name) for name in names if getattr(self, name)}

    @property
    def text(self) -> str:
        parts = self.content or ""
        text = parts if isinstance(parts, str) else "".join(str(part.get("text") or "") for part in parts)
        return text.rpartition("</think>")[2].strip()


class _Choice(Struct):
    message: ChatReply


class _Tokens(Struct):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class _Completion(Struct):
    choices: list[_Choice]
    usage: _Tokens | None = None


class Chat:
    """One conversation's connection. What it spends is added to `usage`, even if it then fails."""

    def __init__(self, endpoint: ChatEndpoint, usage: Usage) -> None:
        self._endpoint = endpoint
        self._usage = usage
        self._url = endpoint.base_url.rstrip("/").removesuffix("/chat/completions") + "/chat/completions"
        is_local = any(f"//{host}" in self._url for host in ("127.0.0.1", "localhost", "[::1]"))
        self._client = httpx2.AsyncClient(timeout=None, trust_env=not is_local)
        self._limit_field = "max_tokens"

    async def aclose(self) -> None:
        await self._client.aclose()

    async def reply(self, messages: list[dict[str, Any]], **fields: Any) -> ChatReply:
        body = {"model": self._endpoint.model, "messages": messages, **fields, **self._endpoint.extra}
        if (limit := body.pop("max_tokens", None)) and "max_completion_tokens" not in body:
            body[self._limit_field] = limit + _REASONING_TOKENS * (self._limit_field != "max_tokens")
        try:
            completion = msgspec.json.decode(await self._post(body), type=_Completion)
        except _LimitRefused:
            self._limit_field = "max_completion_tokens"
            return await self.reply(messages, **fields)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            raise ModelFailed("the endpoint's reply is not a chat completion") from None
        self._usage.model_calls += 1
        if completion.usage:
            self._usage.prompt_tokens += completion.usage.prompt_tokens or 0
            self._usage.completion_tokens += completion.usage.completion_tokens or 0
        return completion.choices[0].message if completion.choices else ChatReply()

    async def _post(self, body: dict[str, Any]) -> bytes:
        for attempt in range(self._endpoint.retries + 1):
            wait = _FIRST_WAIT * 4**attempt
            try:
                async with asyncio.timeout(self._endpoint.seconds):
                    status, asked_wait, content = await self._send(body)
            except TimeoutError:
                raise ModelFailed(f"the endpoint did not answer in {self._endpoint.seconds:g} s") from None
            except (httpx2.InvalidURL, httpx2.UnsupportedProtocol, httpx2.LocalProtocolError, UnicodeError):
                raise ModelFailed("the endpoint's URL or key is malformed") from None
            except httpx2.HTTPError as error:
                trouble = f"the endpoint cannot be reached ({type(error).__name__})"
            else:
                if status == 200:
                    return content
                if status == 400 and "max_tokens" in body and _REFUSED_LIMIT.search(content):
                    raise _LimitRefused
                trouble = f"the endpoint answered {status}" + (
                    "; check the key" if status in (401, 403) else ""
                )
                if status not in (408, 429) and status < 500:
                    break
                wait = max(wait, int(asked_wait) if asked_wait.isdecimal() else 0)
            if attempt < self._endpoint.retries:
                await asyncio.sleep(min(wait, _LONGEST_WAIT))
        raise ModelFailed(trouble)

    async def _send(self, body: dict[str, Any]) -> tuple[int, str, bytes]:
        headers = {"Authorization": f"Bearer {self._endpoint.key}"} if self._endpoint.key else {}
        async with self._client.stream("POST", self._url, json=body, headers=headers) as response:
            content = bytearray()
            async for piece in response.aiter_bytes():
                content += piece
                if len(content) > _LARGEST_REPLY:
                    raise ModelFailed(f"the endpoint's reply is over {_LARGEST_REPLY:,} bytes")
            return response.status_code, response.headers.get("retry-after", "")[:6], bytes(content)


def endpoint_of(environment: Mapping[str, str], settings: ExploreSettings) -> ChatEndpoint | None:
    """None unless the user has set one. The environment outranks the settings."""
    base_url = environment.get("OPENAI_EXPLORER_BASE_URL") or settings.base_url
    model = environment.get("OPENAI_EXPLORER_MODEL") or settings.model
    if not base_url:
        return None
    if not model:
        raise InvalidInput(
            "The explorer has an endpoint but no model.", "Set OPENAI_EXPLORER_MODEL, or explore.model."
        )
    key = environment.get(settings.key_variable, "").strip()
    return ChatEndpoint(base_url.strip(), model, key, settings.extra, settings.call_seconds, settings.retries)
