"""The documents that `recall` searches: those that were saved, and a checkout's own design notes."""

from datetime import UTC, datetime
from pathlib import PurePosixPath
from weakref import WeakKeyDictionary

from msgspec import Struct, structs

from lodemap.domain.design_notes import LARGEST_NOTE, is_design_note
from lodemap.domain.documents import DocumentAdded, DocumentHeader, Metadata, chunks_of, document_id
from lodemap.domain.files import FileEntry
from lodemap.projections.documents.projection import CurrentDocuments, Document, Documents, text_chunks
from lodemap.projections.projection import Sources
from lodemap.projections.redacted import file_text
from lodemap.projections.tables import Tables

NOTE_KEY = "note:"
"""Begins the key of a note's chunk. The digest of the file's text follows."""
_MOST_BYTES = 5_000_000


class _Kept(Struct, frozen=True):
    saved: CurrentDocuments
    state: tuple[str, int, str]
    notes: dict[FileEntry, Document | None]
    library: CurrentDocuments


_KEPT: WeakKeyDictionary[Documents, _Kept] = WeakKeyDictionary()


def searched_documents(sources: Sources, checkout: str) -> CurrentDocuments:
    """A note that was saved too counts once, as saved."""
    documents, tables = sources.get(Documents), sources.get(Tables)
    saved, now, kept = documents.library(), tables.state(checkout), _KEPT.get(documents)
    if kept and kept.saved is not saved:
        kept = None  # It may hold text that was erased since.
    if kept and kept.state == (checkout, now.revision, now.head):
        return kept.library
    taken = {path for each in saved.documents.values() for path in (each.card.name, *each.card.beside)}
    found = [
        each for each in tables.files(checkout).values() if is_design_note(each) and each.path not in taken
    ]
    known, notes, room = kept.notes if kept else {}, dict[FileEntry, Document | None](), _MOST_BYTES
    for entry in sorted(found, key=lambda each: (each.path.count("/"), each.path)):
        if entry.size <= min(room, LARGEST_NOTE):
            notes[entry], room = known[entry] if entry in known else _note(sources, entry), room - entry.size
    left_out = len(found) - len(notes)
    if kept and (known.keys(), kept.state[2], kept.library.left_out) == (notes.keys(), now.head, left_out):
        library = kept.library
    else:
        dated = _dated([each for each in notes.values() if each], tables, checkout)
        library = CurrentDocuments({**saved.documents, **dated}, left_out) if found else saved
    _KEPT[documents] = _Kept(saved, (checkout, now.revision, now.head), notes, library)
    return library


def _note(sources: Sources, entry: FileEntry) -> Document | None:
    if not (chunks := chunks_of(file_text(sources, entry) or "")):
        return None
    first = next((chunk.heading for chunk in chunks if chunk.heading), "")
    title, name = first.partition(" > ")[0] or PurePosixPath(entry.path).stem, document_id(entry.path)
    return Document(
        DocumentAdded(name, datetime.fromtimestamp(0, UTC), entry.text, entry.text),
        DocumentHeader(entry.path, Metadata(title)),
        text_chunks(f"{NOTE_KEY}{entry.text}:{name}", name, title, chunks),
        origin="repository",
    )


def _dated(notes: list[Document], tables: Tables, checkout: str) -> dict[str, Document]:
    """By the last commit that changed each, or else by the newest."""
    history = tables.history(checkout) if notes else []
    times = dict.fromkeys((each.card.name for each in notes), history[0].time if history else 0)
    for commit in reversed(history):
        times.update((path, commit.time) for path in commit.files if path in times)
    latest = datetime(9999, 1, 1, tzinfo=UTC).timestamp()
    return {
        each.event.document: structs.replace(
            each,
            event=structs.replace(
                each.event, at=datetime.fromtimestamp(min(max(times[each.card.name], 0), latest), UTC)
            ),
        )
        for each in notes
    }
