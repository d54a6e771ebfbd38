"""The parts of a context answer beside its files: tasks, signals, concepts and documents."""

import math
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from lodemap.domain.anchors import mark
from lodemap.domain.located_signals import key_of, signal_line
from lodemap.domain.paths import ExcludedPaths, some_files
from lodemap.domain.projects import Checkout
from lodemap.domain.token_count import count_tokens
from lodemap.projections.concepts.concept_map import ConceptBrief
from lodemap.projections.concepts.projection import Concepts
from lodemap.projections.documents.chunk_index import best_of, senses_of
from lodemap.projections.documents.projection import Documents
from lodemap.projections.links.projection import Links
from lodemap.projections.moves import Moves
from lodemap.projections.ranking.files import RankedFile
from lodemap.projections.runner import Runner
from lodemap.projections.signals.projection import Signals, signals_of
from lodemap.projections.tables import Tables
from lodemap.projections.tasks.recall import TaskSummary, task_line

_SHOWN = 3
_RELEVANT = 0.4
_LONGEST_GIST = 160
_LONGEST_SIGNAL = 240


class SectionItem(Struct, frozen=True):
    key: str
    """Changes when there is something new to tell a session that was told of it."""
    line: str
    value: Any
    """Its form in JSON."""
    more: Sequence[str] = ()
    """Further lines."""


class Section(Struct, frozen=True):
    name: str
    """The answer's field that lists it."""
    heading: str
    share: float
    """The most of the budget that it may take. What it leaves goes to the files."""
    items: Sequence[SectionItem]

    def fitted(self, budget: int, left: float = math.inf) -> "Section":
        """With as many of its first items as its share, and what is `left` of the budget, pay for."""
        kept = self
        while count_tokens(kept.text) + 1 > min(left, self.share * budget) and kept.items:
            kept = replace(kept, items=kept.items[:-1])
        return kept

    def without(self, keys: Collection[str], excluded: ExcludedPaths) -> "Section":
        new = (item for item in self.items if item.key not in keys)
        return replace(self, items=[i for i in new if not excluded.is_named_in(" ".join([i.line, *i.more]))])

    @property
    def text(self) -> str:
        lines = [
            ("    " if place else "  ") + " ".join(line.split())
            for item in self.items
            for place, line in enumerate([item.line, *item.more])
        ]
        return "\n".join([self.heading, *lines]) if lines else ""


def task_section(heading: str, tasks: Sequence[TaskSummary]) -> Section:
    """A correction comes with the rejection that it quotes, which earns the two more room."""
    items = []
    for place, task in enumerate(tasks):
        is_quoted = place and tasks[place - 1].rejected_in == task.id
        line = task_line(replace(task, title="…") if is_quoted else task, _LONGEST_GIST)
        key = f"task:{task.id}:{task.status}" + f":{task.fate}:{task.rejected_in}" * bool(task.undone)
        items.append(SectionItem(key, line.replace('"…"', "then, on those words", 1 * is_quoted), task))
    return Section("tasks", heading, 0.5 if any(task.undone for task in tasks) else 0.3, items)


def signal_section(runner: Runner, checkout: Checkout, paths: Sequence[str]) -> Section:
    """Of these files, and of what depends directly on the first few."""
    followed = paths[:_SHOWN] if runner.get(Signals).stored() else ()
    users = [edge.source for path in followed for edge in runner.get(Links).dependents(checkout.id, path)]
    items = [
        SectionItem(f"signal:{key_of(signal)}", signal_line(signal, _LONGEST_SIGNAL), signal)
        for signal in signals_of(runner, checkout, [*paths, *users])[:40]
    ]
    return Section("signals", "Signals on these files, and on what depends on them:", 0.35, items)


def concept_section(runner: Runner, checkout: str, files: Sequence[RankedFile]) -> Section:
    found = (
        runner.get(Concepts).concept_map(checkout).of_files([file.path for file in files[:_SHOWN]])[:_SHOWN]
    )
    # Keys are kept in events, which cannot be erased, and an id may be a person's name for the concept.
    return Section(
        "concepts",
        "Concepts:",
        0.08,
        [SectionItem(f"concept:{mark(c.id)}", _concept_line(c), c) for c in found],
    )


def _concept_line(concept: ConceptBrief) -> str:
    return concept.name + (f" ({', '.join(concept.aliases)})" if concept.aliases else "")


def document_section(
    runner: Runner, checkout: str, task: str, files: Sequence[RankedFile], excluded: ExcludedPaths
) -> Section:
    """Those that share enough of the task's words, or describe one of its first files. No model is asked."""
    library, items = runner.get(Documents).library(), []
    if library.documents:
        scores, whole = library.chunk_index.match(senses_of(task))
        # Of a long task, a document can only be expected to share a few words.
        scores /= np.float32(min(whole, 25.0) or 1)
        first = {file.path for file in files[:_SHOWN]}
        moves = Moves(runner.get(Tables), checkout)
        for key, document in library.documents.items():
            if any(moves.now(path, blob) in first for path, blob in document.card.described.items()):
                scores[library.spans[key]] += _RELEVANT
            if any(map(excluded.covers, (document.card.name, *document.card.described))):
                scores[library.spans[key]] = 0
        best = {
            library.chunk_index.passages[n].owner: n
            for n in reversed(best_of(scores, 50))
            if scores[n] >= _RELEVANT
        }
        for key, place in sorted(best.items(), key=lambda pair: -scores[pair[1]])[:_SHOWN]:
            shown = library.documents[key].summarised(moves)
            gist = shown.summary or library.chunk_index.passages[place].text
            line = (
                f'{key} "{shown.title}"'
                + f" (stale: {some_files(shown.changed)} changed since)" * shown.stale
            )
            line += f": {gist[:_LONGEST_GIST]}" + "…" * (len(gist) > _LONGEST_GIST)
            items.append(SectionItem(f"document:{key}:{shown.added.timestamp()}:{shown.stale}", line, shown))
    return Section("documents", "Saved documents:", 0.25, items)
