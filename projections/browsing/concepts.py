"""Lists concepts, and shows one with its edges, documents and tasks."""

import msgspec
from msgspec import Struct

from lodemap.domain.concepts import slug
from lodemap.domain.projects import Checkout
from lodemap.domain.targets import part_target
from lodemap.projections.concepts.concept_map import Concept
from lodemap.projections.concepts.edges import Edge
from lodemap.projections.concepts.project_links import LinkedConcept
from lodemap.projections.concepts.projection import Concepts
from lodemap.projections.documents.projection import Documents
from lodemap.projections.runner import Runner
from lodemap.projections.tasks.projection import Tasks


class ConceptShown(Struct):
    id: str
    name: str
    files: list[str]
    source: str
    aliases: list[str]
    summary: str


class ConceptDetails(ConceptShown):
    edges: list[Edge]
    documents: list[str]
    """The ids of the saved documents that name it or its files."""
    tasks: list[str]
    """The ids of the tasks that affected it, the newest first."""
    links: list[LinkedConcept] = []
    """With concepts of other projects."""
    routes: list[str] = []
    tables: list[str] = []
    """Each as a target, such as `schema.sql#table:orders`."""


class ConceptsAnswer(Struct):
    concepts: list[ConceptShown]


class ConceptAnswer(Struct):
    concepts: list[ConceptDetails]


def all_concepts(runner: Runner, checkout: Checkout) -> ConceptsAnswer:
    every = runner.get(Concepts).concept_map(checkout.id).concepts.values()
    return ConceptsAnswer([_shown(each) for each in sorted(every, key=lambda c: (-len(c.files), c.id))])


def concept_details(runner: Runner, checkout: Checkout, name: str) -> ConceptDetails:
    concepts = runner.get(Concepts)
    concept = concepts.concept_map(checkout.id).named(name)
    naming = runner.get(Documents).library().naming
    names = (concept.id, concept.name, *concept.aliases, *concept.files)
    documents = sorted({key for each in names for key, _ in naming.get(slug(each), ())})
    tasks = [
        t.id for t in runner.get(Tasks).newest_first() if not concept.files.keys().isdisjoint(t.modified)
    ]
    own = msgspec.structs.asdict(_shown(concept))
    edges = concepts.edges(checkout.id)[concept.id]
    flows = concepts.flows(checkout.id)
    routes = list(dict.fromkeys(route for _, route in flows.routes.get(concept.id, ())))
    tables = [part_target(path, "table", table) for path, table in flows.tables.get(concept.id, ())]
    return ConceptDetails(**own, edges=edges, documents=documents, tasks=tasks, routes=routes, tables=tables)


def _shown(concept: Concept) -> ConceptShown:
    return ConceptShown(
        concept.id, concept.name, sorted(concept.files), concept.source, concept.aliases, concept.summary
    )
