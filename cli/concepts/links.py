"""Links between concepts of different projects. They are few, so they are read straight from the log."""

from collections.abc import Sequence
from datetime import UTC, datetime

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from lodemap.cli.checkouts import served_checkout
from lodemap.cli.request import Request
from lodemap.domain.concepts import ConceptMark, ConceptsLinked, Decision, DecisionUndone
from lodemap.domain.errors import NotFound
from lodemap.domain.moments import parse_moment
from lodemap.domain.projects import Project
from lodemap.domain.tokens import OWNER
from lodemap.ingest.identity import ALIAS
from lodemap.projections.concepts.concept_map import Concept
from lodemap.projections.concepts.projection import Concepts


class ConceptLink(Struct, frozen=True):
    id: str
    at: datetime
    decision: Decision
    source: Project
    target: Project


class Linked(Struct):
    """A link, as one of its ends sees it."""

    concept: str
    relation: str
    outgoing: bool
    """Whether this end is the one that, say, depends on the other."""
    project: str
    other: str
    files: list[str]
    """Of the other concept."""

    @property
    def words(self) -> str:
        ends = self.concept, f"{self.project}:{self.other}"
        return f" {self.relation} ".join(ends if self.outgoing else reversed(ends))


def readable(request: Request) -> list[Project]:
    return [each for each in request.app.projects.list() if (request.caller or OWNER).may(each.id)]


def turned_to(request: Request, project: Project) -> Request:
    """The same caller, asking about another project, in the checkout that they are in if there is one."""
    around = [each for each in project.checkouts if request.folder.is_relative_to(each.root)]
    wanted = around[-1].id if around and not request.caller else None
    runner = request.app.runner(project.id, request.reporter)
    served = served_checkout(request.app.projects, project, runner, wanted)
    return replace(request, project=project.id, served=served, folder=served.root)


def decided(request: Request, project: str) -> list[ConceptLink]:
    """Those from or to a project, in the order in which they apply, if the caller may read both ends."""
    log, until = request.app.log, None
    if request.as_of:
        until = request.app.past(project).position(parse_moment(request.as_of, datetime.now(UTC)))
    made = list(log.read(until=until, names=[ConceptsLinked.NAME]))
    if not made:
        return []
    undone = {(r.envelope.project, r.event) for r in log.read(until=until, names=[DecisionUndone.NAME])}
    projects = {each.id: each for each in readable(request)}
    aliases = {mark: each for each in projects.values() for mark in request.app.projects.marks(each.id)}
    links = []
    for recorded in made:
        event = recorded.event
        assert isinstance(event, ConceptsLinked)
        source = projects.get(recorded.envelope.project)
        target = projects.get(event.other) or aliases.get(ALIAS + event.other)
        if not (source and target) or project not in (source.id, target.id):
            continue
        if (source.id, DecisionUndone(event.decision)) not in undone and (text := log.payload(event.content)):
            links.append(
                ConceptLink(
                    event.decision, event.at, msgspec.json.decode(text, type=Decision), source, target
                )
            )
    return sorted(links, key=lambda link: (link.at, link.id))


def linked(request: Request, concepts: Sequence[str]) -> list[Linked]:
    """The links in force at these concepts, given by id, of the request's project."""
    own, found = request.checkout().project, dict[tuple[object, ...], Linked]()
    for link in decided(request, own) if concepts else ():
        decision, outgoing = link.decision, link.source.id == own
        if decision.other is None:
            continue
        ends = decision.concept, decision.other
        (near, far), project = (ends, link.target) if outgoing else (ends[::-1], link.source)
        if (here := _now(request, near)).id not in concepts:
            continue
        there = _now(turned_to(request, project), far)
        key = here.id, decision.words, outgoing, project.id, there.id
        found.pop(key, None)
        if decision.action == "relate":
            found[key] = Linked(
                here.name, decision.words, outgoing, project.name, there.name, sorted(there.files)
            )
    return list(found.values())


def _now(request: Request, mark: ConceptMark) -> Concept:
    """Where its project has no map, as on a server with no scan, it is known by its name alone."""
    try:
        concept = request.ask(
            lambda runner, checkout: runner.get(Concepts).concept_map(checkout.id).marked(mark)
        )
    except NotFound:
        concept = None
    return concept or Concept(mark.id, mark.name)
