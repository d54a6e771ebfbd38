"""What saved documents add to `context`."""

from collections.abc import Sequence

import numpy as np

from lodemap.cli.operations.sections import Item, Section, some_files
from lodemap.domain.paths import ExcludedPaths
from lodemap.projections.context import RankedFile
from lodemap.projections.documents.chunk_index import best_of, senses_of
from lodemap.projections.documents.projection import Documents
from lodemap.projections.moves import Moves
from lodemap.projections.runner import Runner
from lodemap.projections.tables import Tables

_SHOWN = 3
_RELEVANT = 0.4
_LONGEST_GIST = 160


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
            items.append(Item(f"document:{key}:{shown.added.timestamp()}:{shown.stale}", line, shown))
    return Section("documents", "Saved documents:", 0.25, items)
