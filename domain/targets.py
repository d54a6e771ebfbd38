"""How a user names a thing: `path`, `path:line`, `path#symbol:Name` or another part, or a bare name."""

import re
from collections.abc import Iterable

from msgspec import Struct

from lodemap.domain.errors import InvalidInput
from lodemap.domain.facts import DATA_PARTS as DATA_PARTS
from lodemap.domain.facts import PARTS as PARTS
from lodemap.domain.facts import Symbol

SYMBOL = "symbol"
_PART = re.compile(r"(.+?)#([a-z]+):(.*)", re.DOTALL)
_LINES = re.compile(r"(.+?):(\d{1,9})(?:-(\d{1,9})|:\d+)?:?", re.DOTALL)


class Target(Struct, frozen=True):
    path: str
    """A file or a folder. With nothing after it, it may be a bare name instead."""
    lines: tuple[int, int] | None = None
    part: str = ""
    """The kind of part that is named: `symbol`, or another that the file's format has."""
    name: str = ""

    def __str__(self) -> str:
        if self.lines:
            first, last = self.lines
            return f"{self.path}:{first}" + f"-{last}" * (last != first)
        return f"{self.path}#{self.part}:{self.name}" if self.part else self.path


def parse_target(text: str) -> Target:
    """Also reads `path:first-last`, and `path:line:column` as compilers print it."""
    text = text.strip()
    if not text:
        raise InvalidInput("The target is empty.", "Name a file, a folder, `path:line` or a symbol.")
    if part := _PART.fullmatch(text):
        if not part[3]:
            raise InvalidInput(f"{text} names no {part[2]}.", f"Write it as {text}Name.")
        return Target(part[1], part=part[2], name=part[3])
    if lines := _LINES.fullmatch(text):
        first, last = int(lines[2]), int(lines[3] or lines[2])
        if not 1 <= first <= last:
            raise InvalidInput(f"{text} names no line.", "Lines count from 1, and a range runs upwards.")
        return Target(lines[1], (first, last))
    return Target(text)


def symbol_target(path: str, name: str) -> str:
    return f"{path}#{SYMBOL}:{name}"


def part_target(path: str, kind: str, name: str) -> str:
    """The target of a symbol, by its own kind of part if it has one."""
    if kind in ("page", "slide", "cell"):
        name = name.removeprefix(f"{kind} ").partition(":")[0]
    return f"{path}#{kind}:{name}" if kind in PARTS else symbol_target(path, name)


def parts_named(symbols: Iterable[Symbol], part: str, name: str) -> list[Symbol]:
    """The parts of a kind that a name means: exactly, else by its end, else whatever its case and spacing."""
    kinds = {"table": ("table", "view", "range"), "page": ("page", "slide")}.get(part, (part,))
    parts = list({each.name: each for each in symbols if each.kind in kinds}.values())
    if len(name) > 2 and name[0] == name[-1] and name[0] in "'\"":
        name = name[1:-1]
    name = name.strip("/").replace("/", ".") if part == "dataset" else name
    name = name.replace("'", "").replace("!", ".") if part == "column" and "!" in name else name
    plain = loosely(name)
    return (
        [each for each in parts if each.name in (name, f"{each.kind} {name}")]
        or [each for each in parts if each.name.endswith(f".{name}") and part != "section"]
        or [each for each in parts if plain and plain == loosely(each.name)]
        or [each for each in parts if plain and plain == loosely(each.name.rpartition(".")[2])]
        or [each for each in parts if each.kind == part and each.name.startswith(f"{part} {name}: ")]
    )


def loosely(name: str) -> str:
    """A name without case or punctuation, in which a heading equals its anchor."""
    return re.sub(r"[\W_]+", "", name).casefold()
