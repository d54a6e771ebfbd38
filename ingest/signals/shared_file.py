"""The file of signals that a team commits: JSON Lines, one signal to a line, in a fixed order."""

from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from lodemap.domain.anchors import Anchor
from lodemap.domain.errors import LodemapError
from lodemap.domain.signals import LONGEST_MESSAGE, Days, Strength, TypeName
from lodemap.ingest.atomic_write import replace_file
from lodemap.ingest.text import decode

NAME = ".lodemap-signals.jsonl"
LARGEST = 64_000_000
_CONFLICT = ("<<<<<<<", "=======", ">>>>>>>", "|||||||")

Time = Annotated[datetime, Meta(tz=True)]


class Line(Struct, frozen=True, omit_defaults=True, kw_only=True):
    """A cleansed signal keeps its line, without its words, so that others' copies go too."""

    path: str
    id: Annotated[str, Meta(pattern=r"^[0-9a-z]{4,32}\Z")]
    cleansed: bool = False
    type: TypeName | None = None
    message: Annotated[str, Meta(max_length=LONGEST_MESSAGE)] = ""
    author: Annotated[str, Meta(max_length=200)] = ""
    editor: Annotated[str, Meta(max_length=200)] = ""
    task: Annotated[str, Meta(pattern=r"^[0-9a-z]{0,32}\Z")] = ""
    strength: Strength = 1.0
    decay: Days = 0.0
    created: Time | None = None
    renewed: Time | None = None
    changed: Time
    anchor: Anchor | None = None

    def __post_init__(self) -> None:
        if not self.cleansed and not (self.type and self.message and self.anchor):
            raise ValueError("it needs a type, a message and an anchor")
        path = self.anchor.path if self.anchor else self.path
        if not path or path.startswith("/") or ".." in path.split("/"):
            raise ValueError(f"the path {path} is outside the project")
        if not all(is_plausible(time) for time in (self.created, self.renewed, self.changed) if time):
            raise ValueError("a time is out of range")


def is_plausible(time: datetime) -> bool:
    """Far enough from the calendar's ends for any decay to be added."""
    return datetime(1970, 1, 1, tzinfo=UTC) <= time < datetime(9000, 1, 1, tzinfo=UTC)


def read_lines(file: Path) -> list[Line]:
    """The last state of each signal. Both sides of a merge conflict are read."""
    if not file.is_file() or file.stat().st_size > LARGEST:
        raise LodemapError(
            f"{file} is not a file of at most {LARGEST // 10**6} MB.", "`lodemap signal export` writes one."
        )
    lines = []
    for number, text in enumerate(decode(file.read_bytes()).split("\n"), 1):
        if text.strip() and not text.startswith(_CONFLICT):
            try:
                lines.append(msgspec.json.decode(text.strip(), type=Line))
            except (msgspec.DecodeError, RecursionError) as error:
                raise LodemapError(
                    f"Line {number} of {file} is not a signal: {str(error).replace('$.', '')}.",
                    "Mend or delete that line. Nothing was changed.",
                ) from error
    return list({line.id: line for line in sorted(lines, key=lambda e: (e.cleansed, e.changed))}.values())


def write_lines(file: Path, lines: Iterable[Line]) -> None:
    ordered = sorted(lines, key=lambda line: (line.path, line.id))
    replace_file(file, b"".join(msgspec.json.encode(line) + b"\n" for line in ordered))
