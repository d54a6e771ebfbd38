"""Answer a question about the code with a few checked citations."""

from functools import partial
from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import replace

from lodemap.cli.app.operation import Arg, Text, Tool, operation
from lodemap.cli.app.request import Request
from lodemap.domain.arguments import checked_text
from lodemap.domain.errors import InvalidInput
from lodemap.domain.explore import Citation, Provider, Usage, best_citations, citations_by_part
from lodemap.domain.overview_questions import asks_for_overview
from lodemap.domain.questions import MOST_PARTS, label_of, split_question
from lodemap.domain.redaction import redact
from lodemap.domain.tokens import OWNER
from lodemap.ingest.explore.loop import ask_command, converse, opening_message
from lodemap.ingest.explore.record import record_exploration
from lodemap.ingest.explore.rerank import reorder
from lodemap.ingest.models.chat import ModelFailed, endpoint_of
from lodemap.ingest.models.deadline import run_with_deadline
from lodemap.ingest.settings import read_settings
from lodemap.projections.context.budget import DEFAULT_BUDGET
from lodemap.projections.explore.answers import answer_part
from lodemap.projections.explore.citations import checked_citations
from lodemap.projections.explore.toolbox import rerank_candidates, run_tool, tool_list
from lodemap.projections.overview.answer import project_overview
from lodemap.projections.ranking.files import rank_files
from lodemap.projections.text.index import TextIndex

LONGEST_QUESTION = 4000


class PartOutcome(Struct):
    question: str
    found: bool


class ExploreAnswer(Struct):
    citations: list[Citation]
    parts: list[PartOutcome]
    source: Provider
    fallback: str | None
    """Why the map answered, where a model or a command was asked."""
    usage: Usage
    overview: str = ""
    """For a question about the project as a whole."""


@operation(
    command="explore",
    route="POST /explore",
    role="reader",
    reads=True,
    tool=Tool(
        "repo_explore",
        "Answer a code question (where defined, who calls, how X reaches Y) with path:line citations.",
        "question",
        always_loaded=True,
        worded=True,
    ),
)
def explore(
    request: Request,
    question: Annotated[Text, Arg(metavar="QUESTION|-", words=True)],
    provider: Annotated[Provider | None, Arg("Who answers, if not the one set.", http=False)] = None,
    limit: Annotated[
        Annotated[int, Meta(ge=1, le=100)] | None, Arg("The most citations.  [default: 8]")
    ] = None,
) -> ExploreAnswer:
    """Answer a question about the code with a few path:first-last citations.

    It needs no model. With one set, the model reads the code too, and the map answers if it fails.
    Over HTTP the map always answers.

    Examples:
      lodemap explore "Where is the Order class defined?"
      lodemap explore "Find save_order, who calls it, and where it is tested"
    """
    provider = "map" if request.caller else provider
    question = checked_text(question, 'lodemap explore "Who calls save_order, and where is it tested?"')
    parts = split_question(question[:LONGEST_QUESTION])
    if len(question) > LONGEST_QUESTION or len(parts) > MOST_PARTS:
        raise InvalidInput(
            f"The question is over the limit of {LONGEST_QUESTION:,} characters or {MOST_PARTS} parts.",
            "Ask it in pieces, or give a whole issue to `lodemap context`.",
        )
    settings = read_settings(request.app.home).explore
    settings = replace(settings, citations=max(limit or settings.citations, len(parts)))
    endpoint = endpoint_of(request.environment, settings) if provider in (None, "model") else None
    source = provider or ("command" if settings.command else "model" if endpoint else "map")
    if (source == "model" and not endpoint) or (source == "command" and not settings.command):
        raise InvalidInput(
            f"No {source} is set for exploring.", "Set OPENAI_EXPLORER_BASE_URL or explore.command."
        )
    checkout = request.checkout()
    if provider in (None, "map") and asks_for_overview(question, checkout.name):
        whole = request.ask(lambda runner, at: project_overview(runner, at, DEFAULT_BUDGET))
        cited = [replace(each, part=1) for each in whole.citations()[: settings.citations]]
        return ExploreAnswer(cited, [PartOutcome(question, True)], "map", None, Usage(), whole.text)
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
                question, list(zip(map(label_of, parts), mapped, strict=True)), [f.path for f in likely]
            )
            work = converse(
                endpoint, settings, opening, tool_list(), partial(run_tool, runner, checkout, settings), usage
            )
        elif source == "command":
            work = ask_command(request.environment, settings, question, checkout)
        if source != "map":
            words = redact(run_with_deadline(work, settings.seconds, request.cancelled))
            root = checkout.root.as_posix()
            cited = runner.answer(
                lambda _: checked_citations(runner.get(TextIndex).corpus(checkout.id), root, words)
            )
            if not cited:
                raise ModelFailed("it cited nothing that is in the project")
            groups = citations_by_part(cited, mapped)
    except ModelFailed as failure:
        source, fallback = "map", f"The {source} gave no answer: {failure.message}."
    citations = best_citations(groups, settings.citations)
    model = endpoint.model if endpoint and usage.model_calls else ""
    # It would shape later answers, which is not for a reader to do.
    if not request.as_of and (request.caller or OWNER).may(checkout.project, "writer"):
        where = request.app.log, checkout.project, request.actor
        record_exploration(*where, question, source, citations, model, usage, fell_back=bool(fallback))
    answered = [PartOutcome(label_of(part), bool(cited)) for part, cited in zip(parts, groups, strict=False)]
    return ExploreAnswer(citations, answered, source, fallback, usage)


def preferred_files(request: Request, task: str) -> list[str]:
    """For `context --rerank`: the paths that the model would put first. None, with a notice, if it fails."""
    settings = read_settings(request.app.home).explore
    if (endpoint := endpoint_of(request.environment, settings)) is None:
        raise InvalidInput(
            "--rerank needs a model.", "Set OPENAI_EXPLORER_BASE_URL and OPENAI_EXPLORER_MODEL."
        )
    shown = request.ask(lambda runner, checkout: rerank_candidates(runner, checkout, task))
    if len(shown) < 2:
        return []
    usage, chosen = Usage(), []
    try:
        chosen = reorder(endpoint, settings, task, shown, usage, request.cancelled)
    except ModelFailed as failure:
        request.reporter.notice(f"The model gave no order: {failure.message}. This is the map's own.")
    if not request.as_of:
        where = request.app.log, request.checkout().project, request.actor
        record_exploration(*where, task, "model", (), endpoint.model, usage, fell_back=not chosen)
    return chosen
