"""An exploration answers a question with a few citations, and keeps the searching to itself."""

from typing import Literal

from msgspec import Struct

from lodemap.domain.events import Event

Provider = Literal["map", "model", "command"]


class Citation(Struct, frozen=True):
    path: str
    start: int
    end: int
    note: str
    symbol: str | None = None
    part: int | None = None
    """Which part of the question it answers, from 1."""


class Usage(Struct):
    """Tokens are as the endpoint reported them."""

    prompt_tokens: int = 0
    completion_tokens: int = 0
    model_calls: int = 0
    tool_calls: int = 0


class Explored(Event, frozen=True):
    """A question about the code was answered, or a model reordered the files for a task."""

    NAME = "exploration.finished"
    question: str
    """The payload that holds the question."""
    source: Provider
    cited: tuple[tuple[str, int, int], ...] = ()
    model: str = ""
    prompt_tokens: int = 0
    completion_tokens: int = 0
    fell_back: bool = False

    def payloads(self) -> tuple[str, ...]:
        return (self.question,)
