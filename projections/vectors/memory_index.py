"""The passages of tasks, signals and concepts, which `recall` searches beside those of documents."""

import hashlib
from collections.abc import Iterator
from weakref import WeakKeyDictionary

from lodemap.projections.concepts.projection import Concepts
from lodemap.projections.documents.chunk_index import ChunkIndex, TextChunk
from lodemap.projections.documents.projection import Documents
from lodemap.projections.projection import Sources
from lodemap.projections.signals.projection import Signals
from lodemap.projections.tasks.projection import Tasks

_TASKS = 5000
_NAMED_FILES = 12
_LONGEST_TEXT = 600
_CHUNKS: WeakKeyDictionary[Tasks, tuple[object, list[TextChunk]]] = WeakKeyDictionary()
_KEPT: WeakKeyDictionary[Documents, tuple[object, ChunkIndex]] = WeakKeyDictionary()


def memory_index(sources: Sources, checkout: str) -> ChunkIndex:
    documents, state = sources.get(Documents), (checkout, sources.get(Tasks).checkpoint())
    if documents not in _KEPT or _KEPT[documents][0] != state:
        _KEPT[documents] = state, ChunkIndex([*memory_chunks(sources), *concept_chunks(sources, checkout)])
    return _KEPT[documents][1]


def memory_chunks(sources: Sources) -> list[TextChunk]:
    """Those of tasks and signals, which are the same in every checkout."""
    tasks = sources.get(Tasks)
    if tasks not in _CHUNKS or _CHUNKS[tasks][0] != tasks.checkpoint():
        _CHUNKS[tasks] = tasks.checkpoint(), list(_read_chunks(tasks, sources.get(Signals)))
    return _CHUNKS[tasks][1]


def _read_chunks(tasks: Tasks, signals: Signals) -> Iterator[TextChunk]:
    for task in tasks.newest_first()[:_TASKS]:
        if prompt := tasks.text(task.prompt):
            text = f"{prompt[:_LONGEST_TEXT]}\n{tasks.text(task.summary)}".strip()
            yield TextChunk(f"{task.prompt}:{task.summary}", "task", task.id, "", text)
    for _, signal in sorted(signals.stored().items()):
        if (state := signal.state).status == "accepted":
            key, heading = f"{state.note}:{state.anchor}:{state.type}", f"{state.type} {signal.anchor.path}"
            yield TextChunk(key, "signal", state.id, heading, signal.note.message)


def concept_chunks(sources: Sources, checkout: str) -> Iterator[TextChunk]:
    for concept in sources.get(Concepts).concept_map(checkout).concepts.values():
        heading = ", ".join([concept.name, *concept.aliases])
        text = concept.summary or ", ".join(sorted(concept.files)[:_NAMED_FILES])
        key = hashlib.sha256(f"{heading}\n{text}".encode()).hexdigest()
        yield TextChunk(f"concept:{key}", "concept", concept.id, heading, text)
