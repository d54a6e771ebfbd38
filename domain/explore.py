"""The citations, token usage and event of an exploration."""

from collections.abc import Sequence
from itertools import chain, zip_longest
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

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


def citation_line(citation: Citation) -> str:
    return f"{citation.path}:{citation.start}-{citation.end}  {citation.note}".rstrip().replace("\n", "\\n")


def citations_by_part(cited: list[Citation], mapped: list[list[Citation]]) -> list[list[Citation]]:
    """A group for each part, then one for what fits none. The map fills a part that was passed over."""
    groups: list[list[Citation]] = [[] for _ in range(len(mapped) + 1)]
    for citation in cited:
        same = (n for n, known in enumerate(mapped, 1) if any(_place(k) == _place(citation) for k in known))
        said = citation.part if citation.part and citation.part <= len(mapped) else None
        part = 1 if len(mapped) == 1 else said or next(same, None)
        groups[part - 1 if part else -1].append(replace(citation, part=part))
    filled = [[replace(each, note=f"{each.note} (from the map)") for each in known[:2]] for known in mapped]
    return [group or known for group, known in zip(groups, [*filled, []], strict=True)]


def best_citations(groups: Sequence[Sequence[Citation]], most: int) -> list[Citation]:
    """Each part's best, then each part's second, and so on; in the order of the parts."""
    dealt: dict[object, Citation] = {}
    for citation in filter(None, chain.from_iterable(zip_longest(*groups))):
        dealt.setdefault((citation.part, _place(citation)), citation)
    return sorted(list(dealt.values())[:most], key=lambda citation: citation.part or len(groups))


def _place(citation: Citation) -> tuple[str, int, int]:
    return citation.path, citation.start, citation.end
