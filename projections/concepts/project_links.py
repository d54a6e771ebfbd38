"""Links between concepts of different projects. They are few, so they are read straight from the log."""

from collections.abc import Callable, Mapping
from datetime import datetime

from msgspec import Struct

from lodemap.domain.concepts import ConceptsLinked, Decision, DecisionUndone
from lodemap.domain.log import LogReader
from lodemap.domain.projects import Project
from lodemap.projections import redacted


class ConceptLink(Struct, frozen=True):
    id: str
    at: datetime
    decision: Decision
    source: Project
    target: Project


class LinkedConcept(Struct):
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


def concept_links(
    log: LogReader, project: str, until: int | None, known: Callable[[], Mapping[str, Project]]
) -> list[ConceptLink]:
    """Those from or to a project, in the order in which they apply. Both ends must be `known`, by id."""
    made = list(log.read(until=until, names=[ConceptsLinked.NAME]))
    if not made:
        return []
    undone = {(r.envelope.project, r.event) for r in log.read(until=until, names=[DecisionUndone.NAME])}
    projects = known()
    links = []
    for recorded in made:
        event = recorded.event
        assert isinstance(event, ConceptsLinked)
        source = projects.get(recorded.envelope.project)
        target = projects.get(event.other)
        if not (source and target) or project not in (source.id, target.id):
            continue
        if (source.id, DecisionUndone(event.decision)) not in undone and (text := log.payload(event.content)):
            links.append(
                ConceptLink(event.decision, event.at, redacted.record(text, Decision), source, target)
            )
    return sorted(links, key=lambda link: (link.at, link.id))
