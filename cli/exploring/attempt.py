"""Runs a provider within a time limit, for as long as the caller still wants the answer."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar

from lodemap.cli.request import Request
from lodemap.cli.settings import ExploreSettings
from lodemap.domain.errors import InvalidInput
from lodemap.ingest.models.chat import ChatEndpoint, ModelFailed

T = TypeVar("T")

_LOOK_SECONDS = 0.05


def endpoint_of(request: Request, settings: ExploreSettings) -> ChatEndpoint | None:
    """None unless the user has set one. The environment outranks the settings."""
    base_url = request.environment.get("OPENAI_EXPLORER_BASE_URL") or settings.base_url
    model = request.environment.get("OPENAI_EXPLORER_MODEL") or settings.model
    if not base_url:
        return None
    if not model:
        raise InvalidInput(
            "The explorer has an endpoint but no model.", "Set OPENAI_EXPLORER_MODEL, or explore.model."
        )
    key = request.environment.get(settings.key_variable, "").strip()
    return ChatEndpoint(base_url.strip(), model, key, settings.extra, settings.call_seconds, settings.retries)


def attempt(work: Coroutine[Any, Any, T], seconds: float, cancelled: Callable[[], bool]) -> T:
    """Every way in which the work can fail to finish is a `ModelFailed`."""

    async def watched() -> T:
        task = asyncio.ensure_future(work)
        try:
            async with asyncio.timeout(seconds):
                while not (await asyncio.wait([task], timeout=_LOOK_SECONDS))[0]:
                    if cancelled():
                        raise ModelFailed("it was cancelled")
            return task.result()
        finally:
            task.cancel()
            await asyncio.wait([task])

    try:
        return asyncio.run(watched())
    except TimeoutError:
        raise ModelFailed(f"it did not finish in {seconds:g} s") from None
    except KeyboardInterrupt:
        raise ModelFailed("it was cancelled") from None
