"""A document that comes over HTTP. Nothing of it is read from the server's disk."""

import posixpath
from collections.abc import Callable, Mapping

import msgspec
from msgspec import Struct

from lodemap.domain.documents import LARGEST_DOCUMENT, Metadata
from lodemap.domain.errors import InvalidInput, NotFound
from lodemap.domain.files import FileEntry
from lodemap.domain.projects import Checkout
from lodemap.ingest.documents.bundles import Bundle, bundle_of
from lodemap.ingest.text import decode_exactly


class UploadedDocument(Struct, frozen=True):
    name: str
    """Its path from the project's root, which need not exist if there is `text`."""
    text: str | None = None
    """Without it, the map's copy of that file, or of the files of that draft folder."""
    source: str = ""
    metadata: Metadata | None = None


def uploaded_bundle(
    sent: UploadedDocument,
    checkout: Checkout,
    files: Mapping[str, FileEntry],
    text_of: Callable[[FileEntry], str | None],
) -> Bundle:
    name = posixpath.normpath(sent.name.replace("\\", "/").removeprefix(f"{checkout.root.as_posix()}/"))
    if name.partition("/")[0] in ("", ".", "..") or not name.isprintable():
        raise InvalidInput(f"{sent.name!r} is not a path in the project.", "Write one such as docs/notes.md.")

    def mapped(path: str) -> str | None:
        return text_of(files[path]) if path in files else None

    text, source = sent.text, sent.source
    metadata = ("the request", msgspec.json.encode(sent.metadata).decode()) if sent.metadata else None
    beside: tuple[str, ...] = ()
    if text is None and f"{name}/document.md" in files:
        beside = tuple(path for path in (f"{name}/source.md", f"{name}/metadata.json") if path in files)
        source = source or mapped(f"{name}/source.md") or ""
        if not metadata and (found := mapped(f"{name}/metadata.json")):
            metadata = "metadata.json", found
        name += "/document.md"
    if text is None and (text := mapped(name)) is None:
        raise NotFound(
            f"The server's map has no text of {name}.", "Send the document's `text` with its name."
        )
    text, source = _clean(name, text.encode()), _clean("The source", source.encode())
    return bundle_of(name, text, source, metadata, files, beside)


def uploaded_text(name: str, text: str | None, content: bytes | None) -> str | None:
    """Whichever was sent, without a byte-order mark and with plain line ends."""
    if text is not None and content is not None:
        raise InvalidInput("The document came both as `text` and as `content`.", "Send one of them.")
    data = content if text is None else text.encode()
    return None if data is None else _clean(name, data)


def _clean(name: str, data: bytes) -> str:
    if len(data) > LARGEST_DOCUMENT:
        raise InvalidInput(f"{name} is over the limit of {LARGEST_DOCUMENT:,} bytes.", "Split it.")
    if (clean := decode_exactly(data)) is None:
        raise InvalidInput(f"{name} is not text.", "Save it as Markdown or plain text.")
    return clean
