"""Documents."""

from typing import Annotated

from msgspec import Meta

from lodemap.cli.documents.sent import UploadedDocument
from lodemap.cli.http.route import Name, Names, Text, route
from lodemap.cli.operations import all_projects, documents
from lodemap.cli.operations import recall as recalling
from lodemap.cli.request import Request
from lodemap.domain.documents import Metadata
from lodemap.projections.documents.recall import RecallMode


@route("GET", "/recall", "reader")
def recall(
    request: Request,
    question: Text,
    limit: Annotated[int, Meta(ge=1, le=100)] = 5,
    hops: Annotated[int, Meta(ge=0, le=5)] = 1,
    mode: RecallMode = "blend",
) -> recalling.RecallAnswer:
    """What the saved documents say about a question."""
    return recalling.recall(request, question, limit, hops, mode)


@route("GET", "/recall", "reader", over="some")
def recall_everywhere(
    request: Request,
    question: Text,
    limit: Annotated[int, Meta(ge=1, le=100)] = 5,
    hops: Annotated[int, Meta(ge=0, le=5)] = 1,
    mode: RecallMode = "blend",
) -> all_projects.RecallEverywhere:
    """The same, from every project that the caller may read."""
    return all_projects.recall_everywhere(request, question, limit, hops, mode)


@route("GET", "/documents", "reader")
def list_documents(request: Request, tag: Names = ()) -> documents.DocumentsAnswer:
    """The saved documents, the newest first."""
    return documents.list_documents(request, tag)


@route("POST", "/documents", "writer")
def add_document(
    request: Request,
    name: Name,
    text: str | None = None,
    source: str = "",
    metadata: Metadata | None = None,
    replace: bool = False,
) -> documents.DocumentCheck:
    """Save `text` under a path in the project. Without `text`, save the map's copy of that file."""
    return documents.add(request, UploadedDocument(name, text, source, metadata), replace=replace)


@route("POST", "/document-check", "reader", reads=True)
def validate_document(
    request: Request, name: Name, text: str | None = None, source: str = "", metadata: Metadata | None = None
) -> documents.DocumentCheck:
    """Check a document, and save nothing."""
    return documents.validate(request, UploadedDocument(name, text, source, metadata))


@route("GET", "/documents/{document}", "reader")
def show_document(request: Request, document: Name) -> documents.DocumentDetails:
    """A document's text, source and metadata."""
    return documents.show(request, document)


@route("DELETE", "/documents/{document}", "admin")
def delete_document(request: Request, document: Name) -> documents.DocumentsAnswer:
    """Erase a document and its earlier versions, for good."""
    return documents.delete(request, document, force=True)
