"""Listing, showing and deleting documents."""

from datetime import UTC, datetime
from typing import Annotated

from msgspec import Struct, structs

from lodemap.cli.app.operation import Arg, DryRun, Name, Names, Tool, operation
from lodemap.cli.app.request import Request
from lodemap.cli.app.scrub import erasing
from lodemap.domain.arguments import SHORTEST_ID
from lodemap.domain.documents import (
    DocumentDeleted,
    Entity,
    Relationship,
)
from lodemap.domain.errors import InvalidInput, NotFound
from lodemap.domain.payloads import PayloadsErased
from lodemap.domain.projects import Checkout
from lodemap.ingest.forget.file_versions import FileVersions
from lodemap.ingest.paths import path_candidates
from lodemap.projections.documents.projection import Document, Documents, DocumentSummary
from lodemap.projections.documents.repository_notes import searched_documents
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


DocumentName = Annotated[Name, Arg(metavar="ID|PATH|TITLE", positional=True)]


@operation(
    command="document list",
    route="GET /documents",
    role="reader",
    tool=Tool("document_list", "List documents.", "tag"),
)
def list_documents(
    request: Request,
    tag: Annotated[Names, Arg("Only those with this tag. Repeatable.")] = (),
    notes: Annotated[
        bool, Arg("Then the repository's own design notes, which `recall` searches too.")
    ] = False,
) -> DocumentsAnswer:
    """List the saved documents, the newest first.

    Examples:
      lodemap document list
      lodemap document list --tag billing
    """

    def query(runner: Runner, checkout: Checkout) -> DocumentsAnswer:
        moves, wanted = Moves(runner.get(Tables), checkout.id), {each.casefold() for each in tag}
        library = searched_documents(runner, checkout.id) if notes else runner.get(Documents).library()
        every = [each.summarised(moves) for each in library.documents.values()]
        chosen = [each for each in every if wanted <= set(map(str.casefold, each.tags))]
        return DocumentsAnswer(
            sorted(chosen, key=lambda each: (each.origin == "saved", each.added), reverse=True)
        )

    return request.ask(query)


@operation(
    command="document show",
    route="GET /documents/{document}",
    role="reader",
    tool=Tool("document_get", "Read a document.", "id=document"),
)
def show_document(request: Request, document: DocumentName) -> DocumentDetails:
    """Show the text, source and metadata of a saved document, or a design note.

    Examples:
      lodemap document show notes/tax.md
    """

    def query(runner: Runner, checkout: Checkout) -> DocumentDetails:
        documents, found = (
            runner.get(Documents),
            find_document(request, runner, checkout, document, notes=True),
        )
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
def delete_document(request: Request, document: DocumentName, dry_run: DryRun = False) -> DocumentsAnswer:
    """Erase a document and its earlier versions, for good. The file that it was added from stays.

    Examples:
      lodemap document delete notes/tax.md --yes
    """

    def find(runner: Runner, checkout: Checkout) -> tuple[DocumentSummary, set[str], list[str]]:
        found, moves = (
            find_document(request, runner, checkout, document),
            Moves(runner.get(Tables), checkout.id),
        )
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
    return request.ask(lambda runner, checkout: find_document(request, runner, checkout, name).event.document)


def find_document(
    request: Request, runner: Runner, checkout: Checkout, name: str, *, notes: bool = False
) -> Document:
    """A repository's note is found only with `notes`: it is changed as the file that it is."""
    documents = searched_documents(runner, checkout.id).documents
    paths = path_candidates(checkout.root, request.folder, name)
    names = {*paths, *(f"{path}/document.md" for path in paths)}
    found = [each for each in documents.values() if each.card.name in names] or [
        each
        for key, each in documents.items()
        if (len(name) >= SHORTEST_ID and key.startswith(name)) or each.title.casefold() == name.casefold()
    ]
    found = [each for each in found if each.origin == "saved"] or found
    if len(found) > 1:
        raise InvalidInput(f"{name} could mean {len(found)} documents.", "Give the whole id.")
    if not found:
        raise NotFound(f"This project has no document {name[:200]}.", "`lodemap document list` shows them.")
    if found[0].origin == "repository" and not notes:
        raise NotFound(
            f"{found[0].card.name} is a file of the repository, and no saved document.",
            "Edit or remove the file. `lodemap forget --path` erases the map's copy.",
        )
    return found[0]
