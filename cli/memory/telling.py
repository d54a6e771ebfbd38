"""What concepts and documents add to `context`, and to answers about files."""

from collections.abc import Sequence

import numpy as np

from lodemap.cli.operations.sections import Item, Section, some_files
from lodemap.domain.anchors import mark
from lodemap.projections.concepts.chart import ConceptBrief
from lodemap.projections.concepts.projection import Concepts
from lodemap.projections.context import Lead, RankedFile
from lodemap.projections.documents.projection import Documents
from lodemap.projections.documents.shelf import best_of, senses_of
from lodemap.projections.moves import Moves
from lodemap.projections.runner import Runner
from lodemap.projections.tables import Tables

_SHOWN = 3
_MOST_LEADS = 200
# A concept's files become 20 times likelier, and one that a person mapped to it 55 times.
_MEMBER_LOG_ODDS, _MAPPED_LOG_ODDS = 3.0, 4.0
_RELEVANT = 0.4
_LONGEST_GIST = 160


def concept_leads(runner: Runner, checkout: str, task: str) -> list[Lead]:
    """Only people's decisions lead anywhere: their names for a concept, and the files that they mapped."""
    concepts = runner.get(Concepts)
    if not concepts.decisions():
        return []
    chart, leads = concepts.chart(checkout), dict[str, Lead]()
    for concept, name, is_given in chart.called_in(task):
        why = f"concept {concept.name}" + f" ({name})" * (name != concept.name)
        mapped = concept.mapped
        members = (
            sorted(concept.files, key=lambda path: (-chart.moves.files[path].size, path)) if is_given else []
        )
        for path in (*mapped, *members):
            leads.setdefault(path, Lead(path, _MAPPED_LOG_ODDS if path in mapped else _MEMBER_LOG_ODDS, why))
    return list(leads.values())[:_MOST_LEADS]


def concepts_of(runner: Runner, checkout: str, paths: Sequence[str]) -> list[ConceptBrief]:
    return runner.get(Concepts).chart(checkout).of_files(paths)


def concept_section(runner: Runner, checkout: str, files: Sequence[RankedFile]) -> Section:
    found = concepts_of(runner, checkout, [file.path for file in files[:_SHOWN]])[:_SHOWN]
    # Keys are kept in events, which cannot be erased, and an id may be a person's name for the concept.
    return Section(
        "concepts", "Concepts:", 0.08, [Item(f"concept:{mark(c.id)}", concept_line(c), c) for c in found]
    )


def concept_line(concept: ConceptBrief) -> str:
    return concept.name + (f" ({', '.join(concept.aliases)})" if concept.aliases else "")


def document_section(runner: Runner, checkout: str, task: str, files: Sequence[RankedFile]) -> Section:
    """Those that share enough of the task's words, or describe one of its first files. No model is asked."""
    library, items = runner.get(Documents).library(), []
    if library.documents:
        scores, whole = library.shelf.match(senses_of(task))
        # Of a long task, a document can only be expected to share a few words.
        scores /= np.float32(min(whole, 25.0) or 1)
        first = {file.path for file in files[:_SHOWN]}
        moves = Moves(runner.get(Tables), checkout)
        for key, document in library.documents.items():
            if any(moves.now(path, blob) in first for path, blob in document.card.described.items()):
                scores[library.spans[key]] += _RELEVANT
        best = {
            library.shelf.passages[n].owner: n
            for n in reversed(best_of(scores, 50))
            if scores[n] >= _RELEVANT
        }
        for key, place in sorted(best.items(), key=lambda pair: -scores[pair[1]])[:_SHOWN]:
            shown = library.documents[key].summarised(moves)
            gist = shown.summary or library.shelf.passages[place].text
            line = (
                f'{key} "{shown.title}"'
                + f" (stale: {some_files(shown.changed)} changed since)" * shown.stale
            )
            line += f": {gist[:_LONGEST_GIST]}" + "…" * (len(gist) > _LONGEST_GIST)
            items.append(Item(f"document:{key}:{shown.added.timestamp()}:{shown.stale}", line, shown))
    return Section("documents", "Saved documents:", 0.25, items)
