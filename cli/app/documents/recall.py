"""What the saved documents say about a question: by its words, its meaning and the graph."""

from collections.abc import Sequence
from typing import Annotated

from msgspec import Meta

from lodemap.cli.app.all_projects import ask_each, project_requests
from lodemap.cli.app.concepts.project_links import linked
from lodemap.cli.app.documents.indexing import chunk_indexes, try_catching_up
from lodemap.cli.app.operation import Arg, Text, Tool, operation
from lodemap.cli.app.request import Request
from lodemap.domain.arguments import checked_text
from lodemap.domain.concepts import is_named_in
from lodemap.domain.errors import LodemapError
from lodemap.domain.projects import Checkout
from lodemap.ingest.models.embedding import MODELS, embed, installed, setup_command
from lodemap.projections.concepts.project_links import LinkedConcept
from lodemap.projections.concepts.projection import Concepts
from lodemap.projections.context.all_projects import RecallEverywhere, merge_recalls
from lodemap.projections.documents.chunk_index import best_of, senses_of
from lodemap.projections.documents.english import in_english
from lodemap.projections.documents.recall import (
    RecallAnswer,
    RecallMode,
    RelatedRecord,
    blended,
    rank,
    walk,
)
from lodemap.projections.documents.repository_notes import searched_documents
from lodemap.projections.runner import Runner
from lodemap.projections.vectors.projection import Vectors

_MOST_RELATED = 3
_RELATED = 0.4


_Question = Annotated[Text, Arg(metavar="QUESTION", words=True)]
_Chunks = Annotated[int, Meta(ge=1, le=100), Arg("The most chunks.")]
_Hops = Annotated[int, Meta(ge=0, le=5), Arg("How many relationships to follow.")]
_Mode = Annotated[RecallMode, Arg("Search by text or vectors alone.")]


@operation(route="GET /recall", role="reader", over="some")
def recall_everywhere(
    request: Request, question: _Question, limit: _Chunks = 5, hops: _Hops = 1, mode: _Mode = "blend"
) -> RecallEverywhere:
    """Find what the documents of every project that the caller may read say, following linked concepts."""
    question = checked_text(question, 'lodemap recall --all-projects "why do sessions last an hour?"')[:4000]
    places, leads = project_requests(request), dict[str, list[str]]()
    for links in ask_each(places, lambda name: _links_named(places[name], question) if hops else []).values():
        for link in links:
            leads.setdefault(link.project, []).extend([link.other, *link.files])
    answers = ask_each(
        places, lambda name: _recall(places[name], question, limit, hops, mode, leads.get(name, ()))
    )
    return merge_recalls(question, answers, limit, mode)


def _links_named(request: Request, question: str) -> list[LinkedConcept]:
    def named(runner: Runner, checkout: str) -> list[str]:
        every, asked = runner.get(Concepts).concept_map(checkout).concepts.values(), question.casefold()
        return [c.id for c in every if any(is_named_in(name, asked) for name in (c.name, *c.aliases))]

    return linked(request, request.ask(lambda runner, checkout: named(runner, checkout.id)))


@operation(
    command="recall",
    route="GET /recall",
    role="reader",
    everywhere=recall_everywhere,
    tool=Tool(
        "recall", "Search documents and design notes: why is it so, what was decided.", "question limit hops"
    ),
)
def recall(
    request: Request, question: _Question, limit: _Chunks = 5, hops: _Hops = 1, mode: _Mode = "blend"
) -> RecallAnswer:
    """Find what saved documents and the design notes say about a question, in English or Chinese.

    Examples:
      lodemap recall "why do we round down?"
      lodemap recall "退款要几天" --limit 3
    """
    return _recall(request, question, limit, hops, mode, ())


def _recall(
    request: Request, question: str, limit: int, hops: int, mode: RecallMode, leads: Sequence[str]
) -> RecallAnswer:
    """`leads` are names and files to walk the graph from, beside those in the question."""
    question = checked_text(question, 'lodemap recall "why do sessions last an hour?"')[:4000]
    folder, vector, note = request.app.home / MODELS, None, ""
    model = None if mode == "text" else installed(folder)
    if model:
        try:
            vector = embed(folder, model, [question], in_english, question=True)[0]
        except LodemapError as error:
            if mode == "vectors":
                raise
            model, note = None, f"Searched by text alone. {error.message} {error.hint}"
    elif mode == "vectors":
        raise LodemapError("No embedding model is installed.", f"Run `{setup_command()}`.")
    elif mode == "blend":
        note = "Searched by text alone, which misses other wordings. "
        note += f"`{setup_command()}` adds search by meaning."

    def query(runner: Runner, checkout: Checkout) -> tuple[RecallAnswer, int, int]:
        library, senses, parts = searched_documents(runner, checkout.id), senses_of(question), []
        both, today = chunk_indexes(runner, checkout), request.app.runner(checkout.project, request.reporter)
        waiting = 0
        for chunk_index in both:
            # A passage's vector never changes, so today's serve any earlier moment too.
            matrix = (
                today.answer(lambda _: today.get(Vectors).matrix(model.id, chunk_index)) if model else None  # noqa: B023
            )
            waiting += len(matrix.missing) if matrix else 0
            cosines = matrix.cosines(vector) if matrix and vector is not None else None
            found = blended(*chunk_index.match(senses), cosines)
            parts.append({"vectors": found["vectors"]} if mode == "vectors" else found)
        concept_map, asked = runner.get(Concepts).concept_map(checkout.id), question.casefold()
        called = [
            c
            for c in concept_map.concepts.values()
            if any(is_named_in(n, asked) for n in (c.name, *c.aliases))
        ]
        also = [name for c in called for name in (c.id, c.name, *c.aliases, *c.files)]
        reached = walk(library, question, [*also, *leads], hops) if mode == "blend" else {}
        results, groups = rank(library, parts[0], reached, concept_map.moves, limit)
        first, *rest = parts[1].values()
        scores = sum(rest, first) / len(parts[1])
        related = [
            RelatedRecord(
                each.kind,
                each.owner,
                ": ".join(filter(None, [each.heading, each.text])),
                round(float(scores[n]), 4),
            )
            for n in best_of(scores, _MOST_RELATED)
            if scores[n] >= _RELATED and (each := both[1].passages[n])
        ]
        install = setup_command() if note else ""
        answer = RecallAnswer(results, groups, related, model.name if model else None, note, install)
        return answer, waiting, library.left_out

    answer, waiting, left_out = request.ask(query)
    if waiting and not request.as_of:
        try_catching_up(request, request.checkout())
        answer, waiting, left_out = request.ask(query)
    if waiting:
        answer.note = f"{waiting:,} passages have no vector yet, and were searched by text alone."
    if left_out:
        too_large = f"Design notes left out for their size: {left_out:,}. `lodemap document add` saves one."
        answer.note = f"{answer.note} {too_large}".strip()
    return answer
