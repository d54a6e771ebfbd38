"""Adding, checking and editing documents."""

import os
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Annotated

from msgspec import Struct, structs

from lodemap.cli.app.documents.indexing import try_catching_up
from lodemap.cli.app.documents.operations import DocumentName, find_document
from lodemap.cli.app.operation import Arg, Filter, Name, Tool, operation
from lodemap.cli.app.request import Request
from lodemap.domain.documents import (
    DocumentAdded,
    DocumentDeleted,
    Metadata,
    chunks_of,
    document_id,
)
from lodemap.domain.errors import InvalidInput, LodemapError
from lodemap.domain.projects import Checkout
from lodemap.ingest.documents.bundles import Bundle, read_bundle, revised_bundle
from lodemap.ingest.documents.uploaded import UploadedDocument, uploaded_bundle, uploaded_text
from lodemap.ingest.log.store import AppendCondition, Conflict
from lodemap.projections.documents.projection import Documents
from lodemap.projections.moves import Moves
from lodemap.projections.redacted import file_text
from lodemap.projections.runner import Runner
from lodemap.projections.tables import Tables


class DocumentCheck(Struct):
    id: str
    name: str
    title: str
    chunks: int
    files: list[str]
    replaces: bool
    """A document of this name is already saved."""
    ok: bool = True
    version: str = ""
    """Of what was just saved."""


_DocumentFile = Annotated[Name, Arg(metavar="FILE", positional=True)]
_Text = Annotated[str | None, Arg("The file's content, since the server cannot read yours", flag=False)]
_Content = Annotated[bytes | None, Arg("The file's bytes in any encoding, instead of `text`", flag=False)]
_Source = Annotated[str, Arg(flag=False)]
_Metadata = Annotated[Metadata | None, Arg(flag=False)]
_SourceFile = Annotated[Filter | None, Arg("What the text was refined from.", "FILE", http=False)]
_MetadataFile = Annotated[
    Filter | None, Arg("JSON: title, summary, tags, entities and so on.", "FILE", http=False)
]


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
    content: _Content = None,
) -> DocumentCheck:
    """Save a Markdown file, or a folder with document.md, source.md and metadata.json.

    Over HTTP, send its `text`, or the map's copy of that file is saved.

    Examples:
      lodemap document add notes/tax.md
      lodemap document add notes/tax.md --replace --source-file notes/meeting.txt
    """

    def decide(runner: Runner, checkout: Checkout) -> Bundle:
        given = UploadedDocument(name, uploaded_text(name, text, content), source, metadata)
        bundle = _bundle(request, runner, checkout, given, source_file, metadata_file)
        if (
            not replace
            and (key := document_id(bundle.card.name)) in runner.get(Documents).library().documents
        ):
            raise LodemapError(
                f"{bundle.card.name} is already saved, as {key}.", "Pass --replace to replace it."
            )
        return bundle

    return _save(request, decide)


@operation(route="PATCH /documents/{document}", role="writer")
def edit_document(
    request: Request,
    document: DocumentName,
    version: Annotated[Name, Arg("The version that was read. If another was saved since, nothing changes.")],
    text: _Text = None,
    content: _Content = None,
) -> DocumentCheck:
    """Replace a saved document's text. Its source and the metadata that it was given stay."""

    def decide(runner: Runner, checkout: Checkout) -> Bundle:
        found, documents = find_document(request, runner, checkout, document), runner.get(Documents)
        if (new := uploaded_text(found.card.name, text, content)) is None:
            raise InvalidInput("There is no new text.", "Send `text` or `content`.")
        if found.event.version != version:
            raise LodemapError(
                f"{found.card.name} was changed after you opened it, so nothing was saved.",
                "Read it again, and bring your changes over.",
            )
        event = found.event
        old = Bundle(found.card, documents.text(event.text), event.source and documents.text(event.source))
        moves = Moves(runner.get(Tables), checkout.id)
        return revised_bundle(old, new, moves.files, moves.now)

    return _save(request, decide)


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
    content: _Content = None,
) -> DocumentCheck:
    """Check what `add` would save, and save nothing.

    Examples:
      lodemap document validate notes/tax.md --metadata-file notes/tax.json
    """
    given = (
        UploadedDocument(name, uploaded_text(name, text, content), source, metadata),
        source_file,
        metadata_file,
    )
    return request.ask(lambda runner, checkout: _check(runner, _bundle(request, runner, checkout, *given)))


def _save(request: Request, decide: Callable[[Runner, Checkout], Bundle]) -> DocumentCheck:
    """It decides again if another server has saved or deleted a document meanwhile."""
    log, checked = request.app.log, None

    def record(runner: Runner, checkout: Checkout) -> DocumentCheck:
        checked = _check(runner, bundle := decide(runner, checkout))
        event, payloads = bundle.saved(runner.get(Documents).next_time(checked.id, datetime.now(UTC)))
        log.record(checkout.project, [event], payloads, request.actor, only_if=unchanged)
        return structs.replace(checked, version=event.version)

    while checked is None:
        unchanged = AppendCondition((DocumentAdded.NAME, DocumentDeleted.NAME), log.head().position)
        with suppress(Conflict):
            checked = request.ask(record)
    if request.app.resident:
        try_catching_up(request, request.checkout())
    return checked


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
