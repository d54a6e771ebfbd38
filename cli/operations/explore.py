"""Answer a question about the code with a few checked citations."""

import tempfile
from collections.abc import Sequence
from itertools import chain, zip_longest
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from lodemap.cli.arguments import checked_text
from lodemap.cli.exploring.attempt import attempt, endpoint_of
from lodemap.cli.exploring.loop import converse, opening_message
from lodemap.cli.exploring.record import record_exploration
from lodemap.cli.request import Request
from lodemap.cli.settings import ExploreSettings, read_settings
from lodemap.domain.errors import InvalidInput
from lodemap.domain.explore import Citation, Provider, Usage
from lodemap.domain.projects import Checkout
from lodemap.domain.questions import MOST_PARTS, QuestionPart, split_question
from lodemap.domain.redaction import redact
from lodemap.ingest.models.chat import ModelFailed
from lodemap.ingest.models.program import run_program
from lodemap.projections.context import rank_files
from lodemap.projections.explore.answers import answer_part
from lodemap.projections.explore.citations import checked_citations
from lodemap.projections.text.index import TextIndex

LONGEST_QUESTION = 4000


class PartAnswered(Struct):
    question: str
    found: bool


class ExploreAnswer(Struct):
    citations: list[Citation]
    parts: list[PartAnswered]
    source: Provider
    fallback: str | None
    """Why the map answered, where a model or a command was asked."""
    usage: Usage


def explore(
    request: Request, question: str, *, provider: Provider | None = None, limit: int | None = None
) -> ExploreAnswer:
    """Without `provider`: the command if one is set, else the model if one is set, else the map."""
    question = checked_text(question, 'lodemap explore "Who calls save_order, and where is it tested?"')
    parts = split_question(question[:LONGEST_QUESTION])
    if len(question) > LONGEST_QUESTION or len(parts) > MOST_PARTS:
        raise InvalidInput(
            f"The question is over the limit of {LONGEST_QUESTION:,} characters or {MOST_PARTS} parts.",
            "Ask it in pieces, or give a whole issue to `lodemap context`.",
        )
    settings = read_settings(request.app.home).explore
    settings = replace(settings, citations=max(limit or settings.citations, len(parts)))
    endpoint = endpoint_of(request, settings) if provider in (None, "model") else None
    source = provider or ("command" if settings.command else "model" if endpoint else "map")
    if (source == "model" and not endpoint) or (source == "command" and not settings.command):
        raise InvalidInput(
            f"No {source} is set for exploring.", "Set OPENAI_EXPLORER_BASE_URL or explore.command."
        )
    checkout = request.checkout()
    mapped = request.ask(
        lambda runner, at: [answer_part(runner, at.id, p, settings.citations) for p in parts]
    )
    mapped = [[replace(each, part=number) for each in cited] for number, cited in enumerate(mapped, 1)]
    runner = request.app.runner(checkout.project, request.reporter)
    usage, fallback, groups = Usage(), None, mapped
    try:
        if source == "model" and endpoint:
            likely = runner.answer(lambda _: rank_files(runner, checkout.id, question)).files
            opening = opening_message(
                question, list(zip(map(_label, parts), mapped, strict=True)), [f.path for f in likely]
            )
            work = converse(endpoint, settings, opening, runner, checkout, usage)
        elif source == "command":
            work = _ask_command(request, settings, question, checkout)
        if source != "map":
            words = redact(attempt(work, settings.seconds, request.cancelled))
            root = checkout.root.as_posix()
            cited = runner.answer(
                lambda _: checked_citations(runner.get(TextIndex).corpus(checkout.id), root, words)
            )
            groups = _by_part(cited, mapped)
    except ModelFailed as failure:
        source, fallback = "map", f"The {source} gave no answer: {failure.message}."
    citations = _dealt(groups, settings.citations)
    model = endpoint.model if endpoint and usage.model_calls else ""
    record_exploration(request, checkout, question, source, citations, model, usage, fell_back=bool(fallback))
    answered = [PartAnswered(_label(part), bool(cited)) for part, cited in zip(parts, groups, strict=False)]
    return ExploreAnswer(citations, answered, source, fallback, usage)


async def _ask_command(request: Request, settings: ExploreSettings, question: str, checkout: Checkout) -> str:
    with tempfile.TemporaryDirectory(prefix="lodemap-") as scratch:
        command = [
            word.replace("{scratch}", Path(scratch).as_posix()).replace("{question}", question)
            for word in settings.command
        ]
        return await run_program(command, checkout.root, request.environment)


def _label(part: QuestionPart) -> str:
    if not part.name or part.intent == "topic":
        return part.text
    within = f" in {' '.join(part.within)}" if part.within else ""
    return f"{part.intent} of {part.name}{within}"


def _by_part(cited: list[Citation], mapped: list[list[Citation]]) -> list[list[Citation]]:
    """A group for each part, then one for what fits none. The map fills a part that was passed over."""
    if not cited:
        raise ModelFailed("it cited nothing that is in the project")
    groups: list[list[Citation]] = [[] for _ in range(len(mapped) + 1)]
    for citation in cited:
        same = (n for n, known in enumerate(mapped, 1) if any(_place(k) == _place(citation) for k in known))
        said = citation.part if citation.part and citation.part <= len(mapped) else None
        part = 1 if len(mapped) == 1 else said or next(same, None)
        groups[part - 1 if part else -1].append(replace(citation, part=part))
    filled = [[replace(each, note=f"{each.note} (from the map)") for each in known[:2]] for known in mapped]
    return [group or known for group, known in zip(groups, [*filled, []], strict=True)]


def _dealt(groups: Sequence[Sequence[Citation]], most: int) -> list[Citation]:
    """Each part's best, then each part's second, and so on; in the order of the parts."""
    dealt: dict[object, Citation] = {}
    for citation in filter(None, chain.from_iterable(zip_longest(*groups))):
        dealt.setdefault((citation.part, _place(citation)), citation)
    return sorted(list(dealt.values())[:most], key=lambda citation: citation.part or len(groups))


def _place(citation: Citation) -> tuple[str, int, int]:
    return citation.path, citation.start, citation.end
