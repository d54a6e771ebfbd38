"""Runs a provider within a time limit, for as long as the caller still wants the answer."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar

from lodemap.ingest.models.chat import ModelFailed

T = TypeVar("T")

_LOOK_SECONDS = 0.05


def run_with_deadline(work: Coroutine[Any, Any, T], seconds: float, cancelled: Callable[[], bool]) -> T:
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
