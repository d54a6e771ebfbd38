"""Reads the documents that DocNexus manages in a project, in its format 2."""

import sqlite3
from collections.abc import Mapping
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from lodemap.domain.concepts import slug
from lodemap.domain.errors import InvalidInput
from lodemap.domain.files import FileEntry
from lodemap.ingest.documents.bundles import Bundle, read_bundle

_FOLDER = ".docnexus"
_INDEX = "index.sqlite"


class _DocumentRow(Struct, frozen=True):
    file_path: str
    sidecar_path: str
    updated_at: datetime


class _SidecarMetadata(Struct):
    """DocNexus allows further fields, which are ignored."""

    title: str
    summary: str = ""
    tags: list[str] = []
    entities: list[dict[str, Any]] = []
    relationships: list[dict[str, Any]] = []


def find_store(place: Path) -> Path | None:
    """The `.docnexus` folder that a path is, holds, or is the index of."""
    folder = place.parent if place.name == _INDEX else place if place.name == _FOLDER else place / _FOLDER
    return folder if (folder / _INDEX).is_file() else None


def index_rows(store: Path) -> list[dict[str, object]]:
    """The index's rows. It is opened so that SQLite creates no file in the project."""
    mode = "mode=ro" if (store / f"{_INDEX}-wal").exists() else "immutable=1"
    try:
        with closing(sqlite3.connect(f"{(store / _INDEX).absolute().as_uri()}?{mode}", uri=True)) as index:
            index.row_factory = sqlite3.Row
            rows = index.execute("SELECT file_path, sidecar_path, updated_at FROM documents ORDER BY rowid")
            return list(map(dict, rows))
    except sqlite3.Error as error:
        raise InvalidInput(
            f"{store / _INDEX} is no DocNexus index of format 2 ({error}).",
            "Save its documents one by one with `lodemap document add`.",
        ) from None


def read_document(
    root: Path, store: Path, row: dict[str, object], files: Mapping[str, FileEntry]
) -> tuple[datetime, Bundle]:
    """A document, and when it was last saved."""
    try:
        entry = msgspec.convert(row, _DocumentRow)
    except msgspec.ValidationError as error:
        raise InvalidInput(f"{str(error).replace('$.', '')}.", "Mend the row.") from None
    sidecar, time = store.parent / entry.sidecar_path, entry.updated_at
    source, metadata = (
        each if each.is_file() else None for each in (sidecar / "source.md", sidecar / "metadata.json")
    )
    bundle = read_bundle(
        root, store.parent / entry.file_path, source, metadata, files, translate=_translate_metadata
    )
    return time if time.tzinfo else time.replace(tzinfo=UTC), bundle


def _translate_metadata(text: str) -> bytes:
    """Converts `metadata.json` to Lodemap's, in which both ends of a relationship must be entities."""
    given = msgspec.json.decode(text, type=_SidecarMetadata)
    given.entities = [_only(each, "name", "type", "description") for each in given.entities]
    given.relationships = [_only(each, "from", "to", "type", "description") for each in given.relationships]
    listed = {slug(str(each.get("name"))) for each in given.entities}
    ends = {slug(str(each.get(end))): each.get(end) for each in given.relationships for end in ("from", "to")}
    given.entities += [{"name": name} for key, name in ends.items() if key not in listed]
    return msgspec.json.encode(given)


def _only(fields: dict[str, Any], *names: str) -> dict[str, Any]:
    return {name: fields[name] for name in names if name in fields}
