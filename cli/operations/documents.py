"""Adding, showing and deleting documents."""

import os
from datetime import UTC, datetime
from pathlib import Path

from msgspec import Struct, structs

from lodemap.cli.arguments import SHORTEST_ID, path_candidates
from lodemap.cli.documents.indexing import try_catching_up
from lodemap.cli.documents.sent import UploadedDocument, sent_bundle
from lodemap.cli.keeping.scrub import erasing
from lodemap.cli.request import Request
from lodemap.domain.documents import (
    DocumentDeleted,
    Entity,
    Relationship,
    chunks_of,
    document_id,
)
from lodemap.domain.errors import InvalidInput, LodemapError, NotFound
from lodemap.domain.payloads import PayloadsErased
from lodemap.domain.projects import Checkout
from lodemap.ingest.bundles import Bundle, read_bundle
from lodemap.ingest.log.versions import Versions
from lodemap.projections.documents.projection import Document, Documents, DocumentSummary
from lodemap.projections.moves import Moves
from lodemap.projections.runner import Runner
from lodemap.projections.tables import Tables


class DocumentDetails(DocumentSummary, kw_only=True):
    text: str
    source: str
    entities: tuple[Entity, ...]
    relationships: tuple[Relationship, ...]


class DocumentsAnswer(Struct):
    documents: list[DocumentSummary]


class DocumentCheck(Struct):
    id: str
    name: str
    title: str
    chunks: int
    files: list[str]
    replaces: bool
    """A document of this name is already saved."""
    ok: bool = True


def validate(
    request: Request, file: str | UploadedDocument, source: str | None = None, metadata: str | None = None
) -> DocumentCheck:
    return request.ask(
        lambda runner, checkout: _check(runner, _bundle(request, runner, checkout, file, source, metadata))
    )


def add(
    request: Request,
    file: str | UploadedDocument,
    source: str | None = None,
    metadata: str | None = None,
    *,
    replace: bool = False,
) -> DocumentCheck:
    def decide(runner: Runner, checkout: Checkout) -> DocumentCheck:
        bundle = _bundle(request, runner, checkout, file, source, metadata)
        checked = _check(runner, bundle)
        if checked.replaces and not replace:
            raise LodemapError(
                f"{checked.name} is already saved, as {checked.id}.", "Pass --replace to replace it."
            )
        event, payloads = bundle.saved(runner.get(Documents).next_time(checked.id, datetime.now(UTC)))
        request.app.log.record(checkout.project, [event], payloads, request.actor)
        return checked

    checked = request.ask(decide)
    if request.app.resident:
        try_catching_up(request, request.checkout())
    return checked


def list_documents(request: Request, tags: tuple[str, ...] = ()) -> DocumentsAnswer:
    def query(runner: Runner, checkout: Checkout) -> DocumentsAnswer:
        moves, wanted = Moves(runner.get(Tables), checkout.id), {tag.casefold() for tag in tags}
        every = [each.summarised(moves) for each in runner.get(Documents).library().documents.values()]
        chosen = [each for each in every if wanted <= {tag.casefold() for tag in each.tags}]
        return DocumentsAnswer(sorted(chosen, key=lambda each: each.added, reverse=True))

    return request.ask(query)


def show(request: Request, name: str) -> DocumentDetails:
    def query(runner: Runner, checkout: Checkout) -> DocumentDetails:
        documents, document = runner.get(Documents), _named(request, runner, checkout, name)
        event, metadata = document.event, document.card.metadata
        return DocumentDetails(
            **structs.asdict(document.summarised(Moves(runner.get(Tables), checkout.id))),
            text=documents.text(event.text),
            source=documents.text(event.source) if event.source else "",
            entities=metadata.entities,
            relationships=metadata.relationships,
        )

    return request.ask(query)


def delete(request: Request, name: str, *, force: bool, dry_run: bool = False) -> DocumentsAnswer:
    def find(runner: Runner, checkout: Checkout) -> tuple[DocumentSummary, set[str], list[str]]:
        document, moves = _named(request, runner, checkout, name), Moves(runner.get(Tables), checkout.id)
        paths = {document.card.name, *document.card.beside}
        return document.summarised(moves), paths, sorted(paths & moves.files.keys())

    def erase(runner: Runner, checkout: Checkout) -> None:
        documents = runner.get(Documents)
        deleted = DocumentDeleted(gone.id, documents.next_time(gone.id, datetime.now(UTC)))
        erased = PayloadsErased((*documents.payloads_of(gone.id), *copies), "document deleted")
        request.app.log.record(checkout.project, [deleted, erased], actor=request.actor)

    gone, paths, present = request.ask(find)
    if present:
        request.reporter.notice(
            f"The map keeps the text of {', '.join(present)}, as of any file in the project. "
            "To erase that too, remove or ignore the file before you delete its document."
        )
    if dry_run:
        return DocumentsAnswer([gone])
    if not force:
        raise InvalidInput(f'Deleting "{gone.title}" erases it for good.', "Pass --force to go ahead.")
    # What scans stored of its files goes too, but for the versions that some checkout still has.
    versions = Versions(request.app.log)
    copies = sorted(versions.at(request.checkout().project, paths.__contains__) - versions.current.keys())
    with erasing(request.app, request.reporter):
        request.ask(erase)
    return DocumentsAnswer([gone])


def named_document(request: Request, name: str) -> str:
    """The id of the document with this path, title or start of an id."""
    return request.ask(lambda runner, checkout: _named(request, runner, checkout, name).event.document)


def _bundle(
    request: Request,
    runner: Runner,
    checkout: Checkout,
    file: str | UploadedDocument,
    source: str | None,
    metadata: str | None,
) -> Bundle:
    if isinstance(file, UploadedDocument):
        return sent_bundle(file, runner, checkout)

    def place(typed: str) -> Path:
        inside = [checkout.root / path for path in path_candidates(checkout.root, request.folder, typed)]
        return next(filter(os.path.lexists, [request.folder / typed, *inside]), request.folder / typed)

    beside = (place(source) if source else None), (place(metadata) if metadata else None)
    return read_bundle(checkout.root, place(file), *beside, runner.get(Tables).files(checkout.id))


def _check(runner: Runner, bundle: Bundle) -> DocumentCheck:
    card, key = bundle.card, document_id(bundle.card.name)
    saved = key in runner.get(Documents).library().documents
    return DocumentCheck(
        key, card.name, card.metadata.title or "", len(chunks_of(bundle.text)), list(card.described), saved
    )


def _named(request: Request, runner: Runner, checkout: Checkout, name: str) -> Document:
    documents = runner.get(Documents).library().documents
    paths = path_candidates(checkout.root, request.folder, name)
    names = {*paths, *(f"{path}/document.md" for path in paths)}
    found = [each for each in documents.values() if each.card.name in names] or [
        each
        for key, each in documents.items()
        if (len(name) >= SHORTEST_ID and key.startswith(name)) or each.title.casefold() == name.casefold()
    ]
    if len(found) > 1:
        raise InvalidInput(f"{name} could mean {len(found)} documents.", "Give the whole id.")
    if not found:
        raise NotFound(f"This project has no document {name[:200]}.", "`lodemap document list` shows them.")
    return found[0]
