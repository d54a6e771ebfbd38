"""Outlines a workbook's sheets, columns and named ranges, and links them by its formulas."""

import re
from collections.abc import Iterator, Mapping, Sequence
from urllib.parse import unquote

from msgspec import Struct

from lodemap.domain.facts import FORMULA, HERE
from lodemap.ingest.extractors.parts import Parts, clean_name
from lodemap.ingest.extractors.protocol import Extraction
from lodemap.ingest.extractors.tabular import columns_of

MOST_CELLS = 300_000
"""How many of a workbook's cells are searched for formulas, shared among its sheets."""

_STRING = re.compile(r'"[^"]*"')
_ROW_NUMBER = re.compile(r"(?<=[A-Z$])\d+(?![\w!(\[])(?![^']*'!)")
_REFERENCE = re.compile(
    r"(?:'((?:[^']|''){1,300}+)'!|((?:\[[^\[\]]{1,300}+\])?[\w.]{0,99}+(?::[\w.]{1,99}+)?)!)?"
    r"(?:\$?([A-Z]{1,3})(?:\$?\d{1,9}+(?::\$?([A-Z]{1,3})\$?\d{1,9}+)?|:\$?([A-Z]{1,3}))(?![\w(.\[])"
    r"|([^\W\d][\w.]{0,255}+)(?![\w.(])(\[(?:[^\[\]]|\[[^\[\]]*\])*+\])?|\$?\d[\d.]*|[\w.]+)"
)


class Sheet(Struct):
    name: str
    rows: list[Sequence[object]] = []
    """The first rows that are not empty. Only the header is stored."""
    formulas: set[tuple[int, str]] = set()
    """Each with its column from 0, in Excel's notation."""

    def add_formula(self, column: int, formula: str) -> None:
        # Without row numbers, a formula that is filled down a column is one formula.
        self.formulas.add((column, _ROW_NUMBER.sub("1", _STRING.sub('""', formula))))


class Workbook(Struct):
    sheets: list[Sheet] = []
    names: dict[str, str] = {}
    """Named ranges and tables, each with the formula that it stands for."""
    tables: dict[str, list[str]] = {}
    """Each table's columns."""
    others: list[str] = []
    """The workbooks that formulas call `[1]`, `[2]` and so on."""
    problem: str = ""


def outline(book: Workbook) -> Extraction:
    parts = Parts()
    parts.problem = book.problem
    columns: dict[str, dict[int, str]] = {}
    sheets: dict[str, str] = {}
    formulas: list[tuple[int, str, str]] = []
    for sheet in book.sheets:
        name = sheets[sheet.name.casefold()] = parts.describe(sheet.name, "sheet")
        first, lines, columns[name] = parts.written, {}, {}
        for column in columns_of(sheet.rows):
            details = ", ".join(filter(None, (_letters(column.place), column.type)))
            columns[name][column.place] = parts.describe(f"{name}.{column.name}", "column", 1, details)
            lines[column.place] = parts.written
        formulas += ((lines.get(place, first), name, formula) for place, formula in sorted(sheet.formulas))
    names: dict[str, str] = {}
    fields: dict[tuple[str, str], str] = {}
    for name, formula in book.names.items():
        if not name.startswith("_xl"):
            place = clean_name(formula) if "!" in formula and '"' not in formula else ""
            names[name.casefold()] = parts.describe(name, "range", 0, place)
            formulas.append((parts.written, "", _STRING.sub('""', formula)))
        for letters, field in _table_columns(formula, book.tables.get(name, ())):
            fields[name.casefold(), field.casefold()] = parts.describe(
                f"{name}.{field}", "column", 1, letters
            )
            formulas.append((parts.written, "", f"{formula.rpartition('!')[0]}!{letters}1"))
    for line, own, formula in formulas:
        for path, part, name in _precedents(formula, own, sheets, columns, names, fields, book):
            parts.point(line, FORMULA, path, part, name)
    return parts.extraction()


def _table_columns(cells: str, names: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Each name after the letters of its column in the sheet."""
    first = re.match("[A-Z]{0,3}", cells.rpartition("!")[2]) if names else None
    return ((_letters(place), name) for place, name in enumerate(names, _place(first[0]) if first else 0))


def _precedents(
    formula: str,
    own: str,
    sheets: Mapping[str, str],
    columns: Mapping[str, Mapping[int, str]],
    names: Mapping[str, str],
    table_columns: Mapping[tuple[str, str], str],
    book: Workbook,
) -> Iterator[tuple[str, str, str]]:
    for found in _REFERENCE.finditer(formula):
        prefix = (found[1] or found[2] or "").replace("''", "'")
        if other := re.fullmatch(r"(.*)\[([^\[\]]+)\](.*)", prefix):
            path = other[1] + other[2]
            if path.isdecimal():
                path = "".join(book.others[int(path) - 1 : int(path)])
            if path:
                yield (
                    unquote(path).removeprefix("file://"),
                    "sheet" if other[3] else "range",
                    other[3] or found[6] or "",
                )
            continue
        ends = [sheets.get(each.casefold(), "") for each in prefix.split(":")] if prefix else [own]
        order = list(sheets.values())
        spanned = order[order.index(ends[0]) : order.index(ends[-1]) + 1] if all(ends) else []
        if name := names.get((found[6] or "").casefold()):
            fields = [f".{field.lstrip('@')}" for field in re.findall(r"\[([^\[\]]+)\]", found[7] or "")]
            home = book.names.get(name, "").rpartition("!")[0].strip("'").replace("''", "'")
            named = [each for each in columns.get(home, {}).values() if each.endswith(tuple(fields))]
            named += filter(
                None, (table_columns.get((name.casefold(), each[1:].casefold())) for each in fields)
            )
            yield from ((HERE, "column", each) for each in named)
            if not named:
                yield HERE, "range", name
            continue
        for sheet in spanned:
            places = range(_place(found[3]), _place(found[4] or found[5] or found[3]) + 1) if found[3] else ()
            named = [name for place, name in columns[sheet].items() if place in places]
            yield from ((HERE, "column", each) for each in named)
            if not named and sheet != own:
                yield HERE, "sheet", sheet


def _place(letters: str) -> int:
    return sum((ord(letter) - 64) * 26**power for power, letter in enumerate(reversed(letters))) - 1


def _letters(place: int) -> str:
    return (_letters(place // 26 - 1) if place >= 26 else "") + chr(65 + place % 26)
