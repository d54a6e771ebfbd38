"""Concepts, their review and their corrections."""

from typing import Annotated, Literal, cast

from msgspec import Meta, Struct

from lodemap.cli.http.route import Limit, Name, Names, route
from lodemap.cli.operations import concepts, corrections, review
from lodemap.cli.request import Request
from lodemap.domain.concepts import ConceptAction
from lodemap.projections.concepts.review import Kind

_Correcting = Literal["create", "rename", "alias", "merge", "map", "unmap", "relate", "unrelate"]
_Ids = Annotated[tuple[Name, ...], Meta(min_length=1, max_length=200)]


class ConceptAnswer(Struct):
    concepts: list[concepts.ConceptDetails]


@route("GET", "/concepts", "reader")
def list_concepts(request: Request) -> concepts.ConceptsAnswer:
    """The concepts with their files, the largest first."""
    return concepts.list_concepts(request)


@route("GET", "/concepts/{concept}", "reader")
def show_concept(request: Request, concept: Name) -> ConceptAnswer:
    """A concept with its edges and their evidence, its documents and its tasks."""
    return cast(ConceptAnswer, concepts.show_concept(request, concept))


@route("GET", "/review", "reader")
def list_review(
    request: Request, kind: tuple[Kind, ...] = (), limit: Limit | None = None
) -> review.ReviewAnswer:
    """What waits for a verdict, with its evidence."""
    return review.list_review(request, kind, limit)


@route("POST", "/review/accept", "writer")
def accept(request: Request, ids: _Ids) -> review.ReviewAnswer:
    """Accept items. To undo it, delete the answer's corrections, and review a signal as `proposed`."""
    return review.review(request, ids, accept=True)


@route("POST", "/review/reject", "writer")
def reject(request: Request, ids: _Ids) -> review.ReviewAnswer:
    """Reject items. It is undone in the same way."""
    return review.review(request, ids, accept=False)


@route("GET", "/corrections", "reader")
def list_corrections(request: Request) -> corrections.CorrectionsAnswer:
    """The decisions in force."""
    return corrections.list_corrections(request)


@route("POST", "/corrections", "writer")
def add_correction(
    request: Request, action: _Correcting, concept: Name, values: Names = ()
) -> corrections.CorrectionsAnswer:
    """Rename, merge or otherwise correct a concept. `values` has the name, the other concept or paths."""
    return corrections.add_correction(request, cast(ConceptAction, action), concept, values)


@route("DELETE", "/corrections/{correction}", "writer")
def undo_correction(request: Request, correction: Name) -> corrections.CorrectionsAnswer:
    """Undo a decision."""
    return corrections.remove_corrections(request, [correction])
