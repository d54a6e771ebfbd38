"""One project's folder in a vault. Lodemap owns a marked block of each note; all else is its user's."""

import hashlib
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

import msgspec
import yaml
from msgspec import Struct

from lodemap.domain.vault import Properties, VaultNote
from lodemap.ingest.text import decode_exactly

_RECORD = ".lodemap.json"
_BEGIN, _END = "%% lodemap:begin {} %%", "%% lodemap:end (write your own notes below) %%"
_BLOCK = re.compile(
    r"(?ms)^%% lodemap:begin ([^\n]*) %%\n((?:(?!^%% lodemap:begin ).)*)^%% lodemap:end[^\n]*\n?"
)
_FRONT = re.compile(r"---\n(.*?)^---[ \t]*(?:\n|\Z)", re.DOTALL | re.MULTILINE)


class _ExportedNote(Struct):
    path: str
    properties: Properties
    lines: str
    """A short digest of each line of the block, by which a person's lines in it are known."""


class _Record(Struct):
    notes: dict[str, _ExportedNote] = {}
    moved: dict[str, str] = {}


class Edit(Struct):
    key: str
    before: Properties
    after: Properties


class VaultFolder:
    def __init__(self, folder: Path) -> None:
        self._folder = Path(os.path.realpath(folder.parent.parent), folder.parent.name, folder.name)
        self.problems: list[str] = []
        self.held: set[str] = set()
        """The notes whose edits could not be taken in. Their properties are left as they are."""
        try:
            self._record = msgspec.json.decode((folder / _RECORD).read_bytes(), type=_Record)
        except (FileNotFoundError, msgspec.DecodeError, UnicodeDecodeError):
            self._record = _Record()

    @property
    def moved(self) -> Mapping[str, str]:
        return self._record.moved

    def edits(self) -> Iterator[Edit]:
        """What people changed in the notes' properties. Renaming a concept's note renames the concept."""
        renamed = self._renamed()
        for key, written in self._record.notes.items():
            if written.properties and (text := self._read(written.path)):
                fields = _fields(_split(text)[0])
                if fields is None:
                    self.problems.append(f"{written.path}: its properties are not valid YAML.")
                    self.held.add(key)
                    continue
                after = {name: _like(old, fields.get(name, old)) for name, old in written.properties.items()}
                if key in renamed and after["name"] == written.properties["name"]:
                    after["name"] = Path(written.path).stem
                if after != written.properties:
                    yield Edit(key, written.properties, after)

    def write(self, notes: Mapping[str, VaultNote]) -> tuple[int, int]:
        """How many notes were written, and how many removed."""
        written = removed = 0
        for key in self._record.notes.keys() - notes.keys():
            removed += self._put(key, self._record.notes[key].path, None)
        for key, note in notes.items():
            written += self._put(key, note.path, note)
        self._replace(_RECORD, msgspec.json.encode(self._record, order="sorted").decode())
        return written, removed

    def _put(self, key: str, path: str, note: VaultNote | None) -> bool:
        text, before = self._read(path), self._record.notes.get(key)
        if text is None:
            self.problems.append(f"{path} is a link or is not text, and was left alone.")
            return False
        front, above, block, below = _split(text)
        lines = note.body.split("\n") if note else []
        known = {*(before.lines.split() if before else ()), *map(_digest, lines)}
        if own := [line for line in block.split("\n") if line.strip() and _digest(line) not in known]:
            below = "\n" + "\n".join(own) + "\n" + below
        if note is None:
            del self._record.notes[key]
            self._record.moved.pop(key, None)
            fields = _fields(front)
            if (
                f"{above}{below}".strip()
                or fields is None
                or fields.keys() - (before.properties if before else ())
            ):
                return self._replace(path, f"{_fenced(front)}{above}{below}")
            (self._folder / path).unlink(missing_ok=True)
            with suppress(OSError):
                (self._folder / path).parent.rmdir()
            return True
        properties = before.properties if before and key in self.held else note.properties
        if key not in self.held and (fields := _fields(front)) is not None and fields | properties != fields:
            front = _with(front, properties)
        self._record.notes[key] = _ExportedNote(path, properties, " ".join(map(_digest, lines)))
        label = key if key.startswith("concept:") else key.partition(":")[0]
        return self._replace(
            path, f"{_fenced(front)}{above}{_BEGIN.format(label)}\n{note.body}\n\n{_END}\n{below}"
        )

    def _renamed(self) -> set[str]:
        notes, found = self._record.notes, set()
        known = {written.path for written in notes.values()}
        for file in sorted((self._folder / "Concepts").glob("*.md")):
            path = f"Concepts/{file.name}"
            block = None if path in known else _BLOCK.search(self._read(path) or "")
            if block and (key := block[1]) in notes and not (self._folder / notes[key].path).exists():
                notes[key].path = self._record.moved[key] = path
                found.add(key)
        return found

    def _read(self, path: str) -> str | None:
        """Empty if there is no such note, and None if it must not be touched."""
        file = self._folder / path
        if ".." in file.parts or not file.is_relative_to(self._folder) or os.path.realpath(file) != str(file):
            return None
        try:
            return decode_exactly(file.read_bytes())
        except FileNotFoundError:
            return ""
        except (IsADirectoryError, NotADirectoryError):
            return None

    def _replace(self, path: str, text: str) -> bool:
        if self._read(path) in (text, None):
            return False
        file = self._folder / path
        file.parent.mkdir(parents=True, exist_ok=True)
        draft = file.with_name(".lodemap-draft")
        draft.unlink(missing_ok=True)
        draft.write_bytes(text.encode())
        draft.replace(file)
        return True


def _split(text: str) -> tuple[str, str, str, str]:
    """The properties, what is above our block, the block, and what is below."""
    front = _FRONT.match(text)
    rest = text[front.end() :] if front else text
    block = _BLOCK.search(rest)
    parts = (rest[: block.start()], block[2], rest[block.end() :]) if block else ("", "", rest)
    return (front[1] if front else ""), *parts


def _fields(front: str) -> dict[str, object] | None:
    try:
        fields = yaml.load(front, yaml.BaseLoader) or {}
    except (yaml.YAMLError, RecursionError):
        return None
    return fields if isinstance(fields, dict) else None


def _like(old: str | list[str], new: object) -> str | list[str]:
    if isinstance(old, str):
        return new.strip() if isinstance(new, str) and new.strip() else old
    values = new if isinstance(new, list) else str(new).split(",")
    return [each.strip() for each in values if isinstance(each, str) and each.strip() not in ("", "null")]


def _with(front: str, properties: Properties) -> str:
    """Our properties first, then the user's as they wrote them."""
    theirs = re.sub(rf"(?m)^[\"']?(?:{'|'.join(properties)})[\"']?:.*\n(?:[ \t-].*\n)*", "", front)
    return yaml.safe_dump(properties, allow_unicode=True, sort_keys=False) + theirs


def _fenced(front: str) -> str:
    return f"---\n{front}---\n" if front else ""


def _digest(line: str) -> str:
    return hashlib.blake2b(line.strip().encode(), digest_size=4).hexdigest()
