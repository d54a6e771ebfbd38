"""Edits JSON as text, so that comments, order and layout all stay as their owner left them."""

import json
import re
from collections.abc import Sequence
from typing import Any

from msgspec import Struct

JsonPath = Sequence[str | int]

_STRING = r'"(?:[^"\\]|\\.)*+"'
_COMMENT = re.compile(rf"{_STRING}|(//[^\n]*|/\*.*?(?:\*/|\Z))", re.DOTALL)
_LAST_COMMA = re.compile(rf"{_STRING}|(,)(?=\s*[\]}}])", re.DOTALL)
_GAP = re.compile(r"[\s,:]*")
_DECODER = json.JSONDecoder()


class _Member(Struct):
    key: str | int
    start: int
    value: int
    end: int


class JsonText:
    """Takes comments and trailing commas too. Raises `ValueError` for anything else that is not JSON."""

    def __init__(self, text: str) -> None:
        self._set(text if text.strip() else "{}\n")
        indented = re.search(r'^([ \t]+)"', self.text, re.MULTILINE)
        self._indent = indented[1] if indented else "  "

    def get(self, place: JsonPath, kind: type) -> Any:
        """The object or list at a place, or an empty one if there is none."""
        value = self._value
        for depth, key in enumerate(place):
            if isinstance(key, str) and not isinstance(value, dict):
                raise ValueError(f"{_name(place[:depth])} is not an object")
            if isinstance(key, str) and key not in value:
                return kind()
            value = value[key]
        if not isinstance(value, kind):
            raise ValueError(f"{_name(place)} is not {'an object' if kind is dict else 'a list'}")
        return value

    def put(self, place: JsonPath, value: object) -> None:
        """Replace or add a value, with any containers that it lacks. An index past a list's end appends."""
        opening = _skip(self._bare, 0)
        for depth, key in enumerate(place):
            members, closing = self._members(opening)
            member = next((each for each in reversed(members) if each.key == key), None)
            if member is None:
                for inner in reversed(place[depth + 1 :]):
                    value = {inner: value} if isinstance(inner, str) else [value]
                return self._append(opening, closing, members, key, value)
            opening, end = member.value, member.end
        if json.loads(self._bare[opening:end]) != value:
            written = json.dumps(value, ensure_ascii=False)
            if "\n" in self.text[opening:end]:
                written = self._written(value, self._margin(opening))
            self._set(self.text[:opening] + written + self.text[end:])
        return None

    def remove(self, place: JsonPath) -> None:
        """Remove a value, and each container that this leaves with nothing in it, not even a comment."""
        inner = _skip(self._bare, 0)
        for key in place:
            opening = inner
            members, closing = self._members(opening)
            member = next((each for each in reversed(members) if each.key == key), None)
            if member is None:
                return
            inner = member.value
        assert member
        text = self.text
        before, after = text[: member.start], text[member.end :]
        following = self._uncommented.find(",", member.end, closing)
        if following >= 0:
            after = text[member.end : following] + text[following + 1 :]
        elif len(members) > 1:
            preceding = self._uncommented.rindex(",", 0, member.start)
            before = text[:preceding] + text[preceding + 1 : member.start]
        # Its line goes with it, unless what follows on that line could end up within a comment.
        rest = (before.rstrip() if after.lstrip(" \t").startswith("\n") else before.rstrip(" ")) + after
        closing -= len(text) - len(rest)
        is_empty = not rest[opening + 1 : closing].strip()
        self._set(rest[: opening + 1] + rest[closing:] if is_empty else rest)
        if is_empty and len(place) > 1:
            self.remove(place[:-1])

    def _set(self, text: str) -> None:
        self.text = text
        self._uncommented = _COMMENT.sub(_blank, text)
        self._bare = _LAST_COMMA.sub(_blank, self._uncommented)
        self._value = json.loads(self._bare)

    def _members(self, opening: int) -> tuple[list[_Member], int]:
        """The members of the container that opens here, and where it closes."""
        bare, members = self._bare, list[_Member]()
        at = _skip(bare, opening + 1)
        while bare[at] not in "]}":
            start, key = at, len(members)
            if bare[opening] == "{":
                key, at = _DECODER.raw_decode(bare, at)
                at = _skip(bare, at)
            members.append(_Member(key, start, at, _DECODER.raw_decode(bare, at)[1]))
            at = _skip(bare, members[-1].end)
        return members, at

    def _append(
        self, opening: int, closing: int, members: list[_Member], key: str | int, value: object
    ) -> None:
        text, margin = self.text, self._margin(opening)
        label = f"{json.dumps(key)}: " if isinstance(key, str) else ""
        if members and "\n" not in text[opening:closing]:
            end = members[-1].end
            return self._set(f"{text[:end]}, {label}{json.dumps(value, ensure_ascii=False)}{text[end:]}")
        head = text[:closing].rstrip()
        tail = text[len(head) :] if "\n" in text[len(head) : closing] else f"\n{margin}{text[closing:]}"
        has_last_comma = bool(members) and "," in self._uncommented[members[-1].end : closing]
        if members and not has_last_comma:
            head = f"{head[: members[-1].end]},{head[members[-1].end :]}"
        margin += self._indent
        return self._set(f"{head}\n{margin}{label}{self._written(value, margin)}{',' * has_last_comma}{tail}")

    def _margin(self, at: int) -> str:
        line = self.text[self.text.rfind("\n", 0, at) + 1 : at]
        return line[: len(line) - len(line.lstrip())]

    def _written(self, value: object, margin: str) -> str:
        return json.dumps(value, indent=self._indent, ensure_ascii=False).replace("\n", f"\n{margin}")


def _blank(found: re.Match[str]) -> str:
    """Spaces of the same length, so that places, and the lines that errors name, stay true."""
    return re.sub(r"[^\n]", " ", found[0]) if found[1] else found[0]


def _skip(text: str, at: int) -> int:
    gap = _GAP.match(text, at)
    return gap.end() if gap else at


def _name(place: JsonPath) -> str:
    return ".".join(map(str, place)) or "its top level"
