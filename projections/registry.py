"""Every projection, each after those that it consults."""

from lodemap.projections.concepts.projection import Concepts
from lodemap.projections.documents.projection import Documents
from lodemap.projections.explore.projection import Explorations
from lodemap.projections.graph.projection import Graph
from lodemap.projections.links.projection import Links
from lodemap.projections.projection import Projection
from lodemap.projections.rules import Rules
from lodemap.projections.signals.projection import Signals
from lodemap.projections.tables import Tables
from lodemap.projections.tasks.projection import Tasks
from lodemap.projections.tasks.versions import Versions
from lodemap.projections.text.index import TextIndex
from lodemap.projections.vectors.projection import Vectors

PROJECTIONS: tuple[type[Projection], ...] = (
    Tables,
    Links,
    TextIndex,
    Tasks,
    Versions,
    Rules,
    Signals,
    Explorations,
    Concepts,
    Documents,
    Vectors,
    Graph,
)
