"""Blends words, vectors and the graph of entities into ranked chunks, and groups them by document."""

from collections import Counter
from collections.abc import Iterable
from typing import Literal

import numpy as np
from msgspec import Struct, structs

from lodemap.domain.concepts import is_named_in, slug
from lodemap.projections.documents.chunk_index import ChunkScores, TextChunk, best_of
from lodemap.projections.documents.projection import CurrentDocuments, DocumentEdge, DocumentSummary
from lodemap.projections.moves import Moves

RecallMode = Literal["blend", "text", "vectors"]

_UNRELATED = 0.2
"""The cosine up to which two texts have nothing to do with each other."""
_GRAPH_WORTH = 0.25
_MOST_FACTS = 8
_CANDIDATES = 200
_MANY = 50
_WEIGHTS = {"text": 0.8, "vectors": 1.0}
_SHARPNESS = 1.5
_REPEAT = 0.95
"""Each further chunk of one document counts this much less, which leaves room for other documents."""


class Excerpt(Struct, kw_only=True):
    heading: str
    start: int
    """A line of the document's text; 0 for its summary, tags and entities."""
    end: int
    text: str
    citation: str


class RecalledChunk(Excerpt, kw_only=True):
    document: str
    title: str
    score: float
    why: list[str]


class DocumentGroup(Struct):
    document: DocumentSummary
    citations: list[str]
    """Those of its results."""
    neighbours: list[Excerpt]
    evidence: list[DocumentEdge]


class GraphMatch(Struct):
    """How the graph leads from a question to a document."""

    worth: float
    facts: list[DocumentEdge]


class RelatedRecord(Struct):
    kind: str
    id: str
    text: str
    score: float


class RecallAnswer(Struct):
    results: list[RecalledChunk]
    context_groups: list[DocumentGroup]
    related: list[RelatedRecord]
    """Tasks, signals and concepts."""
    model: str | None
    note: str
    install: str = ""
    """The command that adds search by meaning, if this search had to do without it."""


def blended(text: ChunkScores, whole: float, cosines: ChunkScores | None) -> dict[str, ChunkScores]:
    """Each kind of evidence from 0 to 1. A best match that is itself poor is not stretched to 1."""
    parts = {"text": text / max(float(text.max(initial=0)), 0.5 * whole, 1e-6)}
    if cosines is not None:
        # Some models give a high cosine to any two texts.
        known = cosines[cosines != 0]
        floor = max(_UNRELATED, float(np.median(known)) if len(known) >= _MANY else 0)
        near = np.maximum(cosines - np.float32(floor), 0)
        parts["vectors"] = near / max(float(near.max(initial=0)), 0.25 * (1 - floor) / (1 - _UNRELATED))
    return parts


def walk(library: CurrentDocuments, question: str, also: Iterable[str], hops: int) -> dict[str, GraphMatch]:
    """From the entities and files that a question names, and `also`, along the documents' relationships."""
    asked = question.casefold()
    frontier: dict[str, list[DocumentEdge]] = {
        key: [] for key, named in library.naming.items() if is_named_in(named[0][1], asked)
    }
    frontier |= {slug(name): [] for name in also}
    seen, reached = set(frontier), dict[str, GraphMatch]()
    for hop in range(hops + 1):
        onward: dict[str, list[DocumentEdge]] = {}
        for key, path in frontier.items():
            holders = library.naming.get(key, [])
            for document, name in holders:
                reach = reached.setdefault(document, GraphMatch(0.0, []))
                reach.worth = max(reach.worth, _GRAPH_WORTH * 0.6**hop / len(holders) ** 0.5)
                for fact in (*path, DocumentEdge(library.documents[document].title, "names", name, document)):
                    reach.facts += [fact] * (fact not in reach.facts and len(reach.facts) < _MOST_FACTS)
            for fact in library.facts.get(key, ()):
                for end in {slug(fact.source), slug(fact.target)} - seen:
                    onward.setdefault(end, [*path, fact])
        seen.update(frontier := onward)
    return reached


def rank(
    library: CurrentDocuments,
    parts: dict[str, ChunkScores],
    reached: dict[str, GraphMatch],
    moves: Moves,
    limit: int,
) -> tuple[list[RecalledChunk], list[DocumentGroup]]:
    scores = np.zeros(len(library.chunk_index.passages), np.float32)
    for name, part in parts.items():
        # Raised, so that a chunk which one kind of evidence puts first is not outvoted by middling ones.
        scores += part**_SHARPNESS * np.float32(_WEIGHTS[name] / sum(map(_WEIGHTS.__getitem__, parts)))
    scores *= library.worths
    led = set()
    for key, reach in reached.items():
        # The graph speaks for a document, so only for the best of its chunks.
        span = library.spans[key]
        led.add(place := span.start + int(scores[span].argmax()))
        scores[place] += reach.worth
    results, places = [], dict[str, list[int]]()
    candidates, taken = best_of(scores, _CANDIDATES), Counter[str]()
    for place in candidates:
        owner = library.chunk_index.passages[place].owner
        scores[place] *= _REPEAT ** min(taken[owner], 10)
        taken[owner] += 1
    for place in sorted(candidates, key=lambda place: -scores[place])[:limit]:
        passage = library.chunk_index.passages[place]
        why = [name for name, part in parts.items() if part[place] > 0] + ["graph"] * (place in led)
        results.append(
            RecalledChunk(
                **structs.asdict(_excerpt(library, passage)),
                document=passage.owner,
                title=library.documents[passage.owner].title,
                score=round(float(scores[place]), 4),
                why=why,
            )
        )
        places.setdefault(passage.owner, []).append(place)
    groups = []
    for key, own in places.items():
        span, passages = library.spans[key], library.chunk_index.passages
        beside = sorted({n for at in own for n in (at - 1, at + 1) if span.start <= n < span.stop} - set(own))
        groups.append(
            DocumentGroup(
                library.documents[key].summarised(moves),
                [result.citation for result in results if result.document == key],
                [_excerpt(library, passages[place]) for place in beside],
                reached[key].facts if key in reached else [],
            )
        )
    return results, groups


def _excerpt(library: CurrentDocuments, passage: TextChunk) -> Excerpt:
    name = library.documents[passage.owner].card.name
    citation = f"{name}:{passage.start}-{passage.end}" if passage.start else name
    return Excerpt(
        heading=passage.heading, start=passage.start, end=passage.end, text=passage.text, citation=citation
    )
