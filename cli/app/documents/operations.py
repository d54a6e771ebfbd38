"""Adding, showing and deleting documents."""

import os
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Annotated

from msgspec import Struct, structs

from lodemap.cli.app.documents.indexing import try_catching_up
from lodemap.cli.app.operation import Arg, DryRun, Filter, Name, Names, Tool, operation
from lodemap.cli.app.request import Request
from lodemap.cli.app.scrub import erasing
from lodemap.domain.arguments import SHORTEST_ID
from lodemap.domain.documents import (
    DocumentDeleted,
    Entity,
    Metadata,
    Relationship,
    chunks_of,
    document_id,
)
from lodemap.domain.errors import InvalidInput, LodemapError, NotFound
from lodemap.domain.payloads import PayloadsErased
from lodemap.domain.projects import Checkout
from lodemap.ingest.documents.bundles import Bundle, read_bundle
from lodemap.ingest.documents.uploaded import UploadedDocument, uploaded_bundle
from lodemap.ingest.forget.file_versions import FileVersions
from lodemap.ingest.paths import path_candidates
from lodemap.projections.documents.projection import Document, Documents, DocumentSummary
from lodemap.projections.moves import Moves
from lodemap.projections.redacted import file_text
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


_DocumentFile = Annotated[Name, Arg(metavar="FILE", positional=True)]
_Text = Annotated[str | None, Arg("The file's content, since the server cannot read yours", flag=False)]
_Source = Annotated[str, Arg(flag=False)]
_Metadata = Annotated[Metadata | None, Arg(flag=False)]
_SourceFile = Annotated[Filter | None, Arg("What the text was refined from.", "FILE", http=False)]
_MetadataFile = Annotated[
    Filter | None, Arg("JSON: title, summary, tags, entities and so on.", "FILE", http=False)
]
_Document = Annotated[Name, Arg(metavar="ID|PATH|TITLE", positional=True)]


@operation(
    command="document add",
    route="POST /documents",
    role="writer",
    tool=Tool(
        "document_add",
        "Save a Markdown file or draft folder, if the user agrees.",
        "file=name replace",
        "text",
    ),
)
def add_document(
    request: Request,
    name: _DocumentFile,
    text: _Text = None,
    source: _Source = "",
    metadata: _Metadata = None,
    source_file: _SourceFile = None,
    metadata_file: _MetadataFile = None,
    replace: Annotated[bool, Arg("Replace the document that was added from this path.")] = False,
) -> DocumentCheck:
    """Save a Markdown file, or a folder with document.md, source.md and metadata.json.

    Over HTTP, send its `text`, or the map's copy of that file is saved.

    Examples:
      lodemap document add notes/tax.md
      lodemap document add notes/tax.md --replace --source-file notes/meeting.txt
    """

    def decide(runner: Runner, checkout: Checkout) -> DocumentCheck:
        given = UploadedDocument(name, text, source, metadata)
        bundle = _bundle(request, runner, checkout, given, source_file, metadata_file)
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


@operation(
    command="document validate",
    route="POST /document-check",
    role="reader",
    reads=True,
    tool=Tool("document_validate", "Check a draft.", "file=name", "text"),
)
def validate_document(
    request: Request,
    name: _DocumentFile,
    text: _Text = None,
    source: _Source = "",
    metadata: _Metadata = None,
    source_file: _SourceFile = None,
    metadata_file: _MetadataFile = None,
) -> DocumentCheck:
    """Check what `add` would save, and save nothing.

    Examples:
      lodemap document validate notes/tax.md --metadata-file notes/tax.json
    """
    given = UploadedDocument(name, text, source, metadata), source_file, metadata_file
    return request.ask(lambda runner, checkout: _check(runner, _bundle(request, runner, checkout, *given)))


@operation(
    command="document list",
    route="GET /documents",
    role="reader",
    tool=Tool("document_list", "List documents.", "tag"),
)
def list_documents(
    request: Request, tag: Annotated[Names, Arg("Only those with this tag. Repeatable.")] = ()
) -> DocumentsAnswer:
    """List the saved documents, the newest first.

    Examples:
      lodemap document list
      lodemap document list --tag billing
    """

    def query(runner: Runner, checkout: Checkout) -> DocumentsAnswer:
        moves, wanted = Moves(runner.get(Tables), checkout.id), {each.casefold() for each in tag}
        every = [each.summarised(moves) for each in runner.get(Documents).library().documents.values()]
        chosen = [each for each in every if wanted <= set(map(str.casefold, each.tags))]
        return DocumentsAnswer(sorted(chosen, key=lambda each: each.added, reverse=True))

    return request.ask(query)


@operation(
    command="document show",
    route="GET /documents/{document}",
    role="reader",
    tool=Tool("document_get", "Read a document.", "id=document"),
)
def show_document(request: Request, document: _Document) -> DocumentDetails:
    """Show a saved document's text, source and metadata.

    Examples:
      lodemap document show notes/tax.md
    """

    def query(runner: Runner, checkout: Checkout) -> DocumentDetails:
        documents, found = runner.get(Documents), _named(request, runner, checkout, document)
        event, metadata = found.event, found.card.metadata
        return DocumentDetails(
            **structs.asdict(found.summarised(Moves(runner.get(Tables), checkout.id))),
            text=documents.text(event.text),
            source=documents.text(event.source) if event.source else "",
            entities=metadata.entities,
            relationships=metadata.relationships,
        )

    return request.ask(query)


@operation(command="document delete", route="DELETE /documents/{document}", role="admin")
def delete_document(request: Request, document: _Document, dry_run: DryRun = False) -> DocumentsAnswer:
    """Erase a document and its earlier versions, for good. The file that it was added from stays.

    Examples:
      lodemap document delete notes/tax.md --yes
    """

    def find(runner: Runner, checkout: Checkout) -> tuple[DocumentSummary, set[str], list[str]]:
        found, moves = _named(request, runner, checkout, document), Moves(runner.get(Tables), checkout.id)
        paths = {found.card.name, *found.card.beside}
        return found.summarised(moves), paths, sorted(paths & moves.files.keys())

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
    # What scans stored of its files goes too, but for the versions that some checkout still has.
    versions = FileVersions(request.app.log)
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
    given: UploadedDocument,
    source: str | None,
    metadata: str | None,
) -> Bundle:
    files = runner.get(Tables).files(checkout.id)
    if request.caller or given != UploadedDocument(given.name):
        return uploaded_bundle(given, checkout, files, partial(file_text, runner))

    def place(typed: str) -> Path:
        inside = [checkout.root / path for path in request.paths(checkout)(typed)]
        return next(filter(os.path.lexists, [request.folder / typed, *inside]), request.folder / typed)

    beside = (place(source) if source else None), (place(metadata) if metadata else None)
    return read_bundle(checkout.root, place(given.name), *beside, files)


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
