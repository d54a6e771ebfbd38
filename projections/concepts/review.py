"""The review queue: each uncertain item, with the decisions that accept or reject it."""

import hashlib
from collections.abc import Iterator
from typing import Literal

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from lodemap.domain.concepts import BY_FEATURES, ConceptMark, Decision, slug
from lodemap.projections.concepts.concept_map import ConceptMap
from lodemap.projections.concepts.projection import Concepts

_SURE = 0.7
_SHOWN_FILES = 10

Kind = Literal["rule", "signal", "proposal", "file", "relation", "concept"]

_SENT_FILES = 3000


class ReviewItem(Struct):
    id: str
    kind: Kind
    title: str
    confidence: float
    evidence: list[str]
    concept: str = ""
    """The name of the concept that it is about. A signal or a rule has none."""
    files: list[str] = []
    """Some of the files to look at."""


class PendingReview(Struct):
    item: ReviewItem
    accept: Decision
    reject: Decision


def item_id(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()[:12]


def pending(concepts: Concepts, checkout: str) -> list[PendingReview]:
    settled = concepts.concept_map(checkout).settled
    return [
        PendingReview(item, replace(accept, item=item.id), replace(reject, item=item.id))
        for item, accept, reject in _every(concepts, checkout)
        if item.id not in settled
    ]


def _every(concepts: Concepts, checkout: str) -> Iterator[tuple[ReviewItem, Decision, Decision]]:
    concept_map, edges = concepts.concept_map(checkout), concepts.edges(checkout)
    marks = {key: concept_map.mark(concept) for key, concept in concept_map.concepts.items()}
    for each in concepts.proposals():
        files = concept_map.file_marks(filter(None, map(concept_map.moves.now, each.files)))
        known = concept_map.find(each.name)
        mark = marks[known.id] if known else ConceptMark(slug(each.name), each.name, grouping=BY_FEATURES)
        evidence = [*filter(None, [each.summary]), *(file.path for file in files)]
        item = ReviewItem(
            item_id("proposal", slug(each.name)), "proposal", each.name, each.confidence, evidence, each.name
        )
        yield item, Decision("create", mark, files=files, summary=each.summary), Decision("dismiss", mark)
    for key, concept in concept_map.concepts.items():
        mark = marks[key]
        if concept.source == "automatic":
            confidence = max(member.confidence for member in concept.files.values())
            evidence = list(dict.fromkeys(member.evidence for member in concept.files.values()))
            item = ReviewItem(
                item_id("concept", key),
                "concept",
                concept.name,
                confidence,
                evidence,
                concept.name,
                sorted(concept.files)[:_SHOWN_FILES],
            )
            yield item, Decision("accept", mark), Decision("reject", mark)
        for edge in edges[key]:
            if edge.confidence < _SURE:
                title = f"{concept.name} {edge.kind} {edge.target}"
                item = ReviewItem(
                    item_id(key, edge.kind, edge.target),
                    "file",
                    title,
                    edge.confidence,
                    edge.evidence,
                    concept.name,
                )
                if edge.to_concept:
                    related = Decision("relate", mark, edge.kind, other=marks[edge.target])
                    yield replace(item, kind="relation"), related, replace(related, action="unrelate")
                else:
                    mapped = Decision("map", mark, files=concept_map.file_marks([edge.target]))
                    yield replace(item, files=[edge.target]), mapped, replace(mapped, action="unmap")


def provider_question(concept_map: ConceptMap) -> tuple[bytes, set[str]]:
    """What a provider is sent, and the paths that it may name."""
    share = max(3, _SENT_FILES // max(1, len(concept_map.concepts)))
    groups = [{"name": c.name, "files": sorted(c.files)[:share]} for c in concept_map.concepts.values()]
    loose = sorted(
        p for p, e in concept_map.moves.files.items() if e.role == "source" and p not in concept_map.owners
    )
    return msgspec.json.encode({"concepts": groups, "ungrouped": loose[:_SENT_FILES]}), set(
        concept_map.moves.files
    )
