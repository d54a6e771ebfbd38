"""Outlines of CSV and JSON data: the columns and their types, from the start of the file, and never a row."""

import csv
import io
import json
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import islice, pairwise
from typing import Any, NamedTuple

from lodemap.domain.facts import FileFacts
from lodemap.ingest.extractors import archives
from lodemap.ingest.extractors.parts import Parts, clean_name
from lodemap.ingest.extractors.protocol import Extraction, Source, Unreadable
from lodemap.ingest.text import decode, is_binary

SAMPLE_BYTES = 256 * 1024
SAMPLE_ROWS = 60
COMPUTED = "="
"""Stands for a cell that holds a formula, whose value is unknown."""
_NUMBER = re.compile(r"[-+−(]?[$€£¥]?\s?[-+−]?(?:\d[\d.,'\s]*|[.,]\d+)(?:[eE][-+]?\d+)?\s?[%$€£¥)-]?")
_DATE = re.compile(
    r"(?:\d{4}[-/.年]\d\d?[-/.月]\d\d?日?|\d\d?[-/. ](?:\d\d?|[A-Za-z]{3,9})[-/. ]\d{2,4}"
    r"|[A-Za-z]{3,9} \d\d?, \d{4})(?:[T ]\d\d?:.*)?"
)
_BLANKS = frozenset({"", COMPUTED, "na", "n/a", "nan", "null", "none", "-", "inf", "-inf", "infinity"})
_YEAR = re.compile(r"(?:19|20)\d\d(?:[-/]\d\d(?:[-/]\d\d)?)?(?: 00:00:00)?")


class Column(NamedTuple):
    place: int
    name: str
    type: str


def columns_of(rows: Sequence[Sequence[object]]) -> list[Column]:
    """The columns in the header: the first row about as full as the rest, unless that is data."""
    table = [
        {at: text for at, cell in enumerate(row) if cell is not None and (text := clean_name(cell))}
        for row in rows
    ]
    table = [row for row in table if row]
    if len(table) > 1:
        table = [row for row in table if not (len(row) == 1 and row.get(0, "").startswith("#"))] or table
    widths = Counter(map(len, table))
    usual = max(widths, key=lambda width: (widths[width] * width, width), default=0)
    full = [at for at, row in enumerate(table) if len(row) >= min(usual, max(2, usual * 0.6))]
    if not full:
        return []
    first = full[0]
    for earlier, later in pairwise(full[:5]):
        # A line such as `Exported, by the shop` is narrower than the header that follows it.
        if len(table[later]) > len(table[earlier]) and _is_header(table[later], table[later + 1 :], True):
            first = later
    header, body = {at: name for at, name in table[first].items() if name != COMPUTED}, table[first + 1 :]
    if not _is_header(header, body, False):
        return []
    return [Column(at, name, _commonest(row.get(at, "") for row in body)) for at, name in header.items()]


def _is_header(row: dict[int, str], body: Sequence[dict[int, str]], strictly: bool) -> bool:
    cells = list(row.values())
    if any(re.search(r"\w@\w+\.|://", cell) for cell in cells):
        return False
    values = [cell for cell in cells if _type(cell) in ("number", "date")]
    if strictly:
        return not values and any(
            _commonest(each.get(at, "") for each in body) in ("number", "date") for at in row
        )
    # Years and months may head columns, in a run.
    return not values or (
        len(values) > 1 and all(map(_YEAR.fullmatch, values)) and values == sorted(set(values))
    )


def _type(cell: str) -> str:
    if cell.lower() in _BLANKS or re.fullmatch(r"#(?:N/A|[A-Z/0]+[!?])", cell):
        return ""
    return "date" if _DATE.fullmatch(cell) else "number" if _NUMBER.fullmatch(cell) else "text"


def _commonest(cells: Iterable[str]) -> str:
    return next((kind for kind, _ in Counter(map(_type, cells)).most_common() if kind), "")


def separated_values(source: Source) -> Extraction:
    text = _first_lines(source)
    separators = "\t,;|" if source.extension == "tsv" else ",;\t|"
    if declared := re.match(r'"?sep=(.)"?\n', text):
        separators, text = declared[1], text[declared.end() :]
    rows = max((_rows(text, separator) for separator in separators), key=_width_agreement)
    if not declared and not _width_agreement(rows)[0]:
        # Prose has colons and spaces too, so these separate only if every row agrees.
        others = (_rows(text, separator) for separator in "\x1f\x01^~: ")
        even = (each for each in others if len(each) > 2 and _width_agreement(each)[0] == len(each))
        rows = next(even, rows)
    parts = Parts()
    for column in (columns := columns_of(rows)):
        parts.describe(column.name, "column", 0, column.type)
    if rows and not columns:
        parts.write(f"{max(map(len, rows))} columns without a header")
    return parts.extraction()


def _rows(text: str, separator: str) -> list[list[str]]:
    rows: list[list[str]] = []
    with suppress(csv.Error, ValueError):
        read = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
        for row in islice((row for row in read if "".join(row).strip()), SAMPLE_ROWS):
            rows.append(row)
    return rows


def _width_agreement(rows: list[list[str]]) -> tuple[int, int]:
    """How many rows share a width above one, and that width."""
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return max(((count, width) for width, count in widths.items()), default=(0, 0))


def json_lines(source: Source) -> Extraction:
    lines = [line for line in _first_lines(source, 4 * SAMPLE_BYTES).split("\n") if line.strip()]
    if lines and lines[0].strip() == "[":
        return json_outline("\n".join(lines))
    records = []
    for line in lines[:SAMPLE_ROWS]:
        with suppress(ValueError, RecursionError):
            records.append(json.loads(line.strip("\x1e")))
    if lines and not records:
        raise Unreadable("none of its first lines is a JSON value of under 1 MB")
    return _records(records)


def json_outline(text: str) -> Extraction:
    try:
        value = json.loads(text.strip() or "[]", strict=False)
    except RecursionError:
        return Extraction(FileFacts(), archives.TOO_DEEP, "")
    except ValueError as error:
        return Extraction(FileFacts(), f"not valid JSON: {error}", "")
    return _records(value[:SAMPLE_ROWS], "column") if isinstance(value, list) else _records([value], "key")


def _records(records: Sequence[Any], kind: str = "column") -> Extraction:
    parts = Parts()

    def describe(values: Sequence[Any], above: str, level: int) -> None:
        fields: dict[str, list[Any]] = {}
        for value in values:
            for record in value[:SAMPLE_ROWS] if isinstance(value, list) else [value]:
                for name, field in record.items() if isinstance(record, dict) else ():
                    fields.setdefault(name, []).append(field)
        if len(fields) > 200:
            parts.write(f"{'  ' * level}{len(fields):,} entries")  # So many keys are themselves data.
            return
        for name, found in fields.items():
            types = sorted({_JSON_TYPES.get(type(each), "number") for each in found if each is not None})
            if (
                len(parts.names) < 500
                and parts.describe(above + name, kind, level, " or ".join(types))
                and level < 2
            ):
                describe(found, f"{above}{name}.", level + 1)

    describe(records, "", 0)
    return parts.extraction()


_JSON_TYPES: dict[type, str] = {str: "text", bool: "boolean", list: "list", dict: "object"}


def _first_lines(source: Source, size: int = SAMPLE_BYTES) -> str:
    with source.open() as stream:
        data = stream.read(size)
    if is_binary(data):
        raise Unreadable("holds binary data, though its name suggests text")
    if len(data) < size:
        return decode(data)
    # Half a character at the end would spoil the guess at the encoding.
    text = decode(data if b"\0" in data else data[: data.rfind(b"\n") + 1] or data)
    return text[: text.rfind("\n") + 1] or text
