"""The passages of tasks, signals and concepts, which `recall` searches beside those of documents."""

import hashlib
from weakref import WeakKeyDictionary

from lodemap.projections.concepts.projection import Concepts
from lodemap.projections.documents.chunk_index import ChunkIndex, TextChunk
from lodemap.projections.documents.projection import Documents
from lodemap.projections.runner import Runner
from lodemap.projections.signals.projection import Signals
from lodemap.projections.tasks.projection import Tasks

_TASKS = 5000
_NAMED_FILES = 12
_LONGEST_TEXT = 600
_KEPT: WeakKeyDictionary[Documents, tuple[object, ChunkIndex]] = WeakKeyDictionary()


def memory_index(runner: Runner, checkout: str) -> ChunkIndex:
    tasks, documents = runner.get(Tasks), runner.get(Documents)
    state = checkout, tasks.checkpoint()
    if documents in _KEPT and _KEPT[documents][0] == state:
        return _KEPT[documents][1]
    passages = []
    for task in tasks.newest_first()[:_TASKS]:
        if prompt := tasks.text(task.prompt):
            text = f"{prompt[:_LONGEST_TEXT]}\n{tasks.text(task.summary)}".strip()
            passages.append(TextChunk(f"{task.prompt}:{task.summary}", "task", task.id, "", text))
    for item in runner.get(Signals).located(checkout).by_id.values():
        if item.stored.state.status == "accepted":
            signal, key = item.signal, f"{item.stored.state.note}:{item.stored.state.anchor}"
            passages.append(
                TextChunk(
                    key, "signal", signal.id, f"{signal.type} {item.stored.anchor.path}", signal.message
                )
            )
    for concept in runner.get(Concepts).concept_map(checkout).concepts.values():
        heading = ", ".join([concept.name, *concept.aliases])
        text = concept.summary or ", ".join(sorted(concept.files)[:_NAMED_FILES])
        key = hashlib.sha256(f"{heading}\n{text}".encode()).hexdigest()
        passages.append(TextChunk(f"concept:{key}", "concept", concept.id, heading, text))
    _KEPT[documents] = state, (chunk_index := ChunkIndex(passages))
    return chunk_index
