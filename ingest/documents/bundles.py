"""Reads and checks a document's text, source and metadata, which must all lie within the project."""

import os
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import datetime
from pathlib import Path

import msgspec
import yaml
from msgspec import Struct
from msgspec.structs import replace

from lodemap.domain.concepts import slug
from lodemap.domain.documents import (
    LARGEST_DOCUMENT,
    DocumentAdded,
    DocumentHeader,
    Metadata,
    chunks_of,
    document_id,
)
from lodemap.domain.errors import InvalidInput, NotFound
from lodemap.domain.files import FileEntry
from lodemap.domain.paths import storable
from lodemap.domain.redaction import redact, redact_values
from lodemap.ingest.payloads import Payload
from lodemap.ingest.text import decode_exactly

_FIELDS = (
    "Its fields are title, summary, tags, files, entities [{name, type, description}] "
    "and relationships [{from, to, type, description}]. Nothing was stored."
)
_STATED = ("title", "summary", "tags")
_FRONT = re.compile(r"---\n(.{0,20000}?)\n---(?:\n|\Z)", re.DOTALL)
_PATH = re.compile(r"[\w./@+-]+", re.ASCII)


class Bundle(Struct, frozen=True):
    card: DocumentHeader
    text: str
    source: str

    def saved(self, at: datetime) -> tuple[DocumentAdded, list[Payload]]:
        contents = msgspec.json.encode(self.card), self.text.encode(), self.source.encode()
        payloads = [Payload.salted(content) for content in contents if content]
        return DocumentAdded(document_id(self.card.name), at, *(each.digest for each in payloads)), payloads


def read_bundle(
    root: Path,
    file: Path,
    source: Path | None,
    metadata: Path | None,
    files: Mapping[str, FileEntry],
    *,
    translate: Callable[[str], str | bytes] = str,
) -> Bundle:
    """A folder stands for its `document.md`, with its `source.md` and `metadata.json` if it has them.

    `translate` turns another tool's metadata into ours.
    """
    file, source, metadata = _files_of(root, file, source, metadata)
    return bundle_of(
        _name(root, file),
        _read(root, file),
        _read(root, source) if source else "",
        (metadata.name, _read(root, metadata)) if metadata else None,
        files,
        tuple(_name(root, each) for each in (source, metadata) if each),
        translate,
    )


def read_draft(root: Path, file: Path) -> tuple[str, str, str, str]:
    """Its name, text, source and metadata, for a server to check."""
    file, *beside = _files_of(root, file, None, None)
    source, metadata = (_read(root, each) if each else "" for each in beside)
    return _name(root, file), _read(root, file), source, metadata


def _files_of(
    root: Path, file: Path, source: Path | None, metadata: Path | None
) -> tuple[Path, Path | None, Path | None]:
    if not os.path.isdir(_inside(root, file)):
        return file, source, metadata
    source, metadata = (
        source or next(file.glob("source.md"), None),
        metadata or next(file.glob("metadata.json"), None),
    )
    return file / "document.md", source, metadata


def bundle_of(
    name: str,
    text: str,
    source: str,
    metadata: tuple[str, str] | None,
    files: Mapping[str, FileEntry],
    others: tuple[str, ...] = (),
    translate: Callable[[str], str | bytes] = str,
) -> Bundle:
    """From what was already read. `metadata` is what to call it in an error, and its JSON."""
    text = redact(text)
    given = _stated(name, text)
    if metadata:
        sent = _metadata(*metadata, files, translate)
        given = replace(sent, title=sent.title or given.title)
    return Bundle(
        DocumentHeader(name, given, _described(name, text, given, files), others), text, redact(source)
    )


def revised_bundle(
    old: Bundle, text: str, files: Mapping[str, FileEntry], moved: Callable[[str], str | None]
) -> Bundle:
    """With another text. Of its metadata, only what the old text stated follows the new one."""
    name, kept, text = old.card.name, old.card.metadata, redact(text)
    before, now = _stated(name, old.text), _stated(name, text)
    following = {key: getattr(now, key) for key in _STATED if getattr(kept, key) == getattr(before, key)}
    given = replace(kept, files=tuple(moved(path) or path for path in kept.files), **following)
    card = replace(old.card, metadata=given, described=_described(name, text, given, files))
    return Bundle(card, text, old.source)


def _stated(name: str, text: str) -> Metadata:
    """By the text's front matter, or else its first heading."""
    given, body = _front_matter(text)
    if not body.strip():
        raise InvalidInput(f"{name} is empty.", "Write the document first.")
    first = next((chunk.heading for chunk in chunks_of(body[:5000]) if chunk.heading), "")
    title = given.title or first.partition(" > ")[0] or Path(name).stem[:200].strip() or name[-200:]
    return replace(given, title=title)


def _described(name: str, text: str, given: Metadata, files: Mapping[str, FileEntry]) -> dict[str, str]:
    named = [word.rstrip(".") for word in dict.fromkeys(_PATH.findall(text)) if "." in word or "/" in word]
    beside = [Path(os.path.normpath(Path(name).parent / word)).as_posix() for word in named]
    ends = [end for each in given.relationships for end in (each.source, each.target)]
    paths = [*given.files, *(entity.name for entity in given.entities), *ends, *named, *beside]
    return {path: files[path].blob for path in paths if path in files and path != name}


def _name(root: Path, file: Path) -> str:
    return storable(_inside(root, file).relative_to(root).as_posix())


def _inside(root: Path, file: Path) -> Path:
    real = Path(os.path.realpath(str(file).replace("\0", "")))
    if not real.is_relative_to(root):
        raise InvalidInput(f"{file} leads outside the project.", f"Copy the file to somewhere under {root}.")
    return real


def _read(root: Path, file: Path) -> str:
    real = _inside(root, file)
    if not os.path.isfile(real):
        raise NotFound(f"There is no file {file}.", "Check the path.")
    if real.stat().st_size > LARGEST_DOCUMENT:
        raise InvalidInput(f"{file.name} is over the limit of {LARGEST_DOCUMENT:,} bytes.", "Split it.")
    text = decode_exactly(real.read_bytes())
    if text is None:
        raise InvalidInput(f"{file.name} is not text.", "Save it as Markdown, in UTF-8.")
    return text


def _front_matter(text: str) -> tuple[Metadata, str]:
    """Other tools' front matter is free in form, so what does not fit is passed over."""
    front, kept = _FRONT.match(text), {}
    with suppress(yaml.YAMLError, RecursionError):
        if front and isinstance(fields := yaml.load(front[1], yaml.BaseLoader), dict):
            for key in _STATED:
                with suppress(msgspec.ValidationError, KeyError):
                    kept[key] = getattr(msgspec.convert({key: fields[key]}, Metadata), key)
            return Metadata(**kept), text[front.end() :]
    return Metadata(), text


def _metadata(
    name: str, text: str, files: Mapping[str, FileEntry], translate: Callable[[str], str | bytes]
) -> Metadata:
    def refuse(problem: str) -> InvalidInput:
        return InvalidInput(f"The metadata in {name} is invalid: {problem}.", _FIELDS)

    try:
        given = msgspec.json.decode(translate(text), type=Metadata)
        given = msgspec.convert(redact_values(msgspec.to_builtins(given)), Metadata)
    except (msgspec.DecodeError, RecursionError) as error:
        raise refuse(str(error).replace("$.", "")) from None
    for number, path in enumerate(given.files):
        if path not in files:
            raise refuse(f"`files[{number}]` is {path}, which is not a file of the project")
    entities = {slug(entity.name) for entity in given.entities}
    for number, each in enumerate(given.relationships):
        for key, end in (("from", each.source), ("to", each.target)):
            if slug(end) not in entities and end not in files:
                raise refuse(
                    f"`relationships[{number}].{key}` is {end}, which is neither an entity nor a file"
                )
    return given
