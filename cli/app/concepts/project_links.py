"""Finds the links between concepts of different projects, as far as the caller may read both ends."""

from collections.abc import Sequence
from datetime import UTC, datetime

from lodemap.cli.app.all_projects import readable, turned_to
from lodemap.cli.app.request import Request
from lodemap.domain.concepts import ConceptMark
from lodemap.domain.errors import NotFound
from lodemap.domain.moments import parse_moment
from lodemap.domain.projects import Checkout, Project
from lodemap.ingest.identity import ALIAS
from lodemap.projections.concepts.concept_map import Concept
from lodemap.projections.concepts.project_links import ConceptLink, LinkedConcept, concept_links
from lodemap.projections.concepts.projection import Concepts
from lodemap.projections.runner import Runner


def decided(request: Request, project: str) -> list[ConceptLink]:
    """Those from or to a project, in the order in which they apply, if the caller may read both ends."""
    until = None
    if request.as_of:
        until = request.app.past(project).position(parse_moment(request.as_of, datetime.now(UTC)))

    def known() -> dict[str, Project]:
        marks = ((mark, each) for each in readable(request) for mark in request.app.projects.marks(each.id))
        aliases = {mark.removeprefix(ALIAS): each for mark, each in marks if mark.startswith(ALIAS)}
        return aliases | {each.id: each for each in readable(request)}

    return concept_links(request.app.log, project, until, known)


def linked(request: Request, concepts: Sequence[str]) -> list[LinkedConcept]:
    """The links in force at these concepts, given by id, of the request's project."""
    own, found = request.checkout().project, dict[tuple[object, ...], LinkedConcept]()
    for link in decided(request, own) if concepts else ():
        decision, outgoing = link.decision, link.source.id == own
        if decision.other is None:
            continue
        ends = decision.concept, decision.other
        (near, far), project = (ends, link.target) if outgoing else (ends[::-1], link.source)
        if (here := _now(request, near)).id not in concepts and not _shares_files(request, here, concepts):
            continue
        there = _now(turned_to(request, project), far)
        key = here.id, decision.words, outgoing, project.id, there.id
        found.pop(key, None)
        if decision.action == "relate":
            found[key] = LinkedConcept(
                here.name, decision.words, outgoing, project.name, there.name, sorted(there.files)
            )
    return list(found.values())


def _shares_files(request: Request, linked: Concept, concepts: Sequence[str]) -> bool:
    """A link of a folder that is no concept any more shows at those that have its files."""

    def query(runner: Runner, checkout: Checkout) -> bool:
        concept_map = runner.get(Concepts).concept_map(checkout.id)
        owners = concept_map.of_files(linked.files) if linked.id not in concept_map.concepts else []
        return any(each.id in concepts for each in owners)

    return bool(linked.files) and request.ask(query)


def _now(request: Request, mark: ConceptMark) -> Concept:
    """Where its project has no map, as on a server with no scan, it is known by its name alone."""
    try:
        concept = request.ask(
            lambda runner, checkout: runner.get(Concepts).concept_map(checkout.id).marked(mark)
        )
    except NotFound:
        concept = None
    return concept or Concept(mark.id, mark.name)
