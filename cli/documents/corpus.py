"""The passages of tasks, signals and concepts, which `recall` searches beside those of documents."""

import hashlib
from weakref import WeakKeyDictionary

from lodemap.projections.concepts.projection import Concepts
from lodemap.projections.documents.projection import Documents
from lodemap.projections.documents.shelf import Passage, Shelf
from lodemap.projections.runner import Runner
from lodemap.projections.signals.projection import Signals
from lodemap.projections.tasks.projection import Tasks

_TASKS = 5000
_NAMED_FILES = 12
_LONGEST_TEXT = 600
_KEPT: WeakKeyDictionary[Documents, tuple[object, Shelf]] = WeakKeyDictionary()


def other_shelf(runner: Runner, checkout: str) -> Shelf:
    tasks, documents = runner.get(Tasks), runner.get(Documents)
    state = checkout, tasks.checkpoint()
    if documents in _KEPT and _KEPT[documents][0] == state:
        return _KEPT[documents][1]
    passages = []
    for task in tasks.newest_first()[:_TASKS]:
        if prompt := tasks.text(task.prompt):
            text = f"{prompt[:_LONGEST_TEXT]}\n{tasks.text(task.summary)}".strip()
            passages.append(Passage(f"{task.prompt}:{task.summary}", "task", task.id, "", text))
    for pin in runner.get(Signals).board(checkout).pins.values():
        if pin.kept.state.status == "accepted":
            signal, key = pin.signal, f"{pin.kept.state.note}:{pin.kept.state.anchor}"
            passages.append(
                Passage(key, "signal", signal.id, f"{signal.type} {pin.kept.anchor.path}", signal.message)
            )
    for concept in runner.get(Concepts).chart(checkout).concepts.values():
        heading = ", ".join([concept.name, *concept.aliases])
        text = concept.summary or ", ".join(sorted(concept.files)[:_NAMED_FILES])
        key = hashlib.sha256(f"{heading}\n{text}".encode()).hexdigest()
        passages.append(Passage(f"concept:{key}", "concept", concept.id, heading, text))
    _KEPT[documents] = state, (shelf := Shelf(passages))
    return shelf
