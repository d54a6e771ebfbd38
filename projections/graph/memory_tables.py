"""Joins concepts, documents, entities and tasks to a copy of the graph, for the one statement that asks.

The copy is then deleted, so that people's words rest only in payloads that can be erased.
"""

import re
import shutil
from collections import defaultdict
from pathlib import Path

from lodemap.domain.concepts import DOCUMENTED_BY, IMPLEMENTED_BY, TESTED_BY, slug
from lodemap.projections.concepts.projection import Concepts
from lodemap.projections.documents.projection import Documents
from lodemap.projections.graph.engine import open_database
from lodemap.projections.graph.projection import Graph
from lodemap.projections.projection import Sources
from lodemap.projections.tasks.projection import Tasks

_TO_FILES = (IMPLEMENTED_BY, TESTED_BY, DOCUMENTED_BY)
_WEIGHED = "confidence DOUBLE, evidence STRING, source STRING"
_SCHEMA = (
    "NODE TABLE Concept(id STRING PRIMARY KEY, name STRING, aliases STRING, source STRING)",
    "NODE TABLE Document(id STRING PRIMARY KEY, name STRING, title STRING, stale BOOL)",
    "NODE TABLE Entity(id STRING PRIMARY KEY, name STRING, type STRING)",
    "NODE TABLE Task(id STRING PRIMARY KEY, title STRING, status STRING)",
    *(f"REL TABLE {kind.upper()}(FROM Concept TO File, {_WEIGHED})" for kind in _TO_FILES),
    f"REL TABLE RELATES(FROM Concept TO Concept, FROM Entity TO Entity, kind STRING, {_WEIGHED})",
    "REL TABLE DESCRIBES(FROM Document TO File, FROM Document TO Entity)",
    "REL TABLE SAME_AS(FROM Entity TO Concept, FROM Entity TO File)",
    "REL TABLE AFFECTS(FROM Task TO Concept)",
)
_NAMES = "|".join(table.split()[2].partition("(")[0] for table in _SCHEMA)
_ASKS = re.compile(rf"[:|]\s*`?(?:{_NAMES})\b|show_tables|table_info|show_connection", re.IGNORECASE)

_Rows = dict[tuple[str, tuple[str, str] | None], list[tuple[object, ...]]]


def copy_graph(sources: Sources, checkout: str, statement: str, copy: Path) -> None:
    """The checkout's graph, with the tables of concepts and tasks if the statement names them."""
    shutil.copyfile(sources.get(Graph).file(checkout), copy)
    if _ASKS.search(statement):
        with open_database(copy, write=True) as database:
            for table in _SCHEMA:
                database.rows(f"CREATE {table}")
            nodes_first = sorted(_rows(sources, checkout).items(), key=lambda pair: bool(pair[0][1]))
            for (table, ends), rows in nodes_first:
                database.load(table, rows, ends)


def _rows(sources: Sources, checkout: str) -> _Rows:
    concepts, tasks, rows = (
        sources.get(Concepts),
        sources.get(Tasks),
        defaultdict[tuple[str, tuple[str, str] | None], list[tuple[object, ...]]](list),
    )
    concept_map = concepts.concept_map(checkout)
    for key, concept in concept_map.concepts.items():
        rows["Concept", None].append((key, concept.name, ", ".join(concept.aliases), concept.source))
        for edge in concepts.edges(checkout)[key]:
            weighed = edge.confidence, "; ".join(edge.evidence), edge.source
            if edge.to_concept:
                rows["RELATES", ("Concept", "Concept")].append((key, edge.target, edge.kind, *weighed))
            else:
                rows[edge.kind.upper(), ("Concept", "File")].append((key, edge.target, *weighed))
    for task in tasks.by_id().values():
        rows["Task", None].append((task.id, tasks.subject(task).title, task.status))
        rows["AFFECTS", ("Task", "Concept")] += [
            (task.id, each.id) for each in concept_map.of_files(task.modified)
        ]
    entities: dict[str, tuple[str, str]] = {}
    for key, document in sources.get(Documents).library().documents.items():
        shown, metadata = document.summarised(concept_map.moves), document.card.metadata
        rows["Document", None].append((key, shown.name, shown.title, shown.stale))
        rows["DESCRIBES", ("Document", "File")] += [
            (key, path) for path in shown.files if path in concept_map.moves.files
        ]
        own = {
            _id(end): (end, "file") for each in metadata.relationships for end in (each.source, each.target)
        }
        own |= {_id(each.name): (each.name, each.type) for each in metadata.entities}
        entities = own | entities
        rows["DESCRIBES", ("Document", "Entity")] += [(key, entity) for entity in own]
        rows["RELATES", ("Entity", "Entity")] += [
            (_id(each.source), _id(each.target), each.type, 1.0, each.description, key)
            for each in metadata.relationships
        ]
    for key, (name, kind) in entities.items():
        rows["Entity", None].append((key, name, kind))
        if path := concept_map.moves.now(name):
            rows["SAME_AS", ("Entity", "File")].append((key, path))
        elif same := concept_map.find(name):
            rows["SAME_AS", ("Entity", "Concept")].append((key, same.id))
    return rows


def _id(name: str) -> str:
    return slug(name) or "-"
