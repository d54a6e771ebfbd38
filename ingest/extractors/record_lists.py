"""Tells a JSON, YAML or XML file that is a list of records, and so data, from one that holds settings."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from lodemap.domain.files import Role
from lodemap.ingest.extractors import archives
from lodemap.ingest.extractors.manifests import plain_json
from lodemap.ingest.extractors.parts import Parts
from lodemap.ingest.extractors.protocol import Extraction, Source, Unreadable

FEWEST = 20
"""How many alike records make a file data, where its place does not speak for that."""
FEWEST_IN_PLACE = 2
"""The same in a folder of data or tests."""
_ALIKE = 0.8
"""The share of a list's records that must have a field, and of the file that the list must fill."""
_MOST_FIELDS = 200

Fields = list[str]
"""The names in one record."""
Found = tuple[str, list[Fields], float]
"""A list's name, its records, and the share of the file that it fills."""

_KEY = r"""("[^"\n]*"|'[^'\n]*'|[^\s#'"{}\[\],:-][^#:,\n]{0,120})"""
_BLOCK_KEY = re.compile(rf"{_KEY} *:(?:\s|$)")
_FLOW_KEY = re.compile(rf"""[{{,] *{_KEY} *: *(?:"[^"]*"|'[^']*')?""")
_ITEM = re.compile(r"( *)-(?: +|$)")


def outline(source: Source, role: Role) -> Extraction | None:
    """The names of a list's fields, to store in place of its rows; or None if the file is no such list."""
    read = _READERS.get(source.extension)
    if read is None or any(name.startswith(".") for name in source.path.split("/")):
        return None  # What is hidden belongs to some tool.
    fewest = FEWEST_IN_PLACE if role in (Role.DATA, Role.TEST) else FEWEST
    lists = [found for found in read(source.text) if len(found[1]) >= fewest and _are_alike(found[1])]
    if sum(share for _, _, share in lists) < _ALIKE:
        return None
    parts = Parts()
    for name, records, _ in lists:
        parts.write(f"{len(records):,} records")
        name = parts.describe(name, "key")
        for field in list(dict.fromkeys(field for record in records for field in record))[:_MOST_FIELDS]:
            if not field.isdigit():
                parts.describe(f"{name}.{field}" if name else field, "column", bool(name))
    return parts.extraction()


def _are_alike(records: list[Fields]) -> bool:
    counts = Counter(field for record in records for field in set(record))
    shared = [count for count in counts.values() if count >= _ALIKE * len(records)]
    return len(shared) > 1 and 3 * sum(shared) >= 2 * counts.total()


def _json_lists(text: str) -> Iterator[Found]:
    with suppress(ValueError, RecursionError):
        value = json.loads(plain_json(text), strict=False)
        whole = len(json.dumps(value))
        for name, items in value.items() if isinstance(value, dict) else [("", value)]:
            if isinstance(items, list):
                yield name, [_json_fields(item) for item in items], len(json.dumps(items)) / whole


def _json_fields(item: Any) -> Fields:
    if isinstance(item, list):
        return [str(place) for place in range(len(item))]
    return list(item) if isinstance(item, dict) else []


def _yaml_lists(text: str) -> Iterator[Found]:
    """Those at the top, or directly under a key at the top."""
    lines = [line for line in text.split("\n") if line.strip() and not line.lstrip().startswith(("#", "---"))]
    lists: dict[str, list[Fields]] = {}
    sizes = Counter[str]()
    name, dash, inner = "", None, 0
    for line in lines:
        item = _ITEM.match(line)
        if not item and line[0] != " ":
            name, dash = line.partition(":")[0].strip("\"'"), None
            continue
        if dash is None:
            dash = len(item[1]) if item else -1
        if dash < 0:
            continue
        sizes[name] += len(line)
        if item and len(item[1]) == dash:
            inner = item.end() if line[item.end() :] else 0
            lists.setdefault(name, []).append([])
        else:
            indent = len(line) - len(line.lstrip())
            if indent != (inner := inner or indent):
                continue
        rest = line[inner:] if inner else ""
        keys = _FLOW_KEY.findall(rest) if rest.startswith("{") else []
        if not keys and (key := _BLOCK_KEY.match(rest)):
            keys = [key[1]]
        lists[name][-1] += (key.strip("\"' ") for key in keys)
    whole = sum(map(len, lines))
    for name, records in lists.items():
        yield name, records, sizes[name] / whole


def _xml_lists(text: str) -> Iterator[Found]:
    """The root's children of each tag. A record's fields are its attributes and its own children."""
    lists: dict[str, list[Fields]] = {}
    sizes = Counter[str]()
    depth, tag = 0, ""
    with suppress(Unreadable):  # The rows of a truncated file are rows too.
        for event in archives.xml_events([text.lstrip()]):
            depth += 1 if event.opens else -bool(event.tag)
            if event.opens and depth > 1:
                if depth == 2:
                    tag = event.tag
                    lists.setdefault(tag, []).append([name for name in event.values if ":" not in name])
                elif depth == 3:
                    lists[tag][-1].append(event.tag)
                sizes[tag] += 1
    for tag, records in lists.items():
        yield tag, records, sizes[tag] / sizes.total()


_READERS = {"json": _json_lists, "yaml": _yaml_lists, "yml": _yaml_lists, "xml": _xml_lists}
