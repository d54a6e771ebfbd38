"""Reads XLSX, XLS and ODS files into a `Workbook`. No macro is loaded, and no formula is evaluated."""

import io
import re
import struct
import warnings
import zipfile
from collections.abc import Iterator
from typing import Any

from lodemap.ingest.extractors import archives
from lodemap.ingest.extractors.key_trees import local_name
from lodemap.ingest.extractors.protocol import Extraction, Source, Unreadable
from lodemap.ingest.extractors.tabular import COMPUTED, SAMPLE_ROWS
from lodemap.ingest.extractors.workbook_outline import MOST_CELLS, Sheet, Workbook, outline

_CUT_SHORT = f"formulas were looked for in only {MOST_CELLS:,} of its cells, from the top of each sheet"
_WIDEST = 1024
_BIFF_FORMULA, _BIFF_SHARED, _BIFF_END = 0x0006, 0x04BC, 0x000A
_ODS_REFERENCE = re.compile(
    r"(?:'((?:[^']|'')*)'#)?\$?('(?:[^']|'')*'|[^.'\[\]\s]*)\.([$\w]+)(?::\$?('(?:[^']|'')*'|[^.'\[\]]*)\.([$\w]+))?"
)


def excel(source: Source) -> Extraction:
    """By what the file is, as programs often save one Excel format under the name of the other."""
    archives.check_size(source)
    with source.open() as stream:
        mark = stream.read(4)
    is_old = mark == archives.OLE_MARK or (source.extension == "xls" and not mark.startswith(b"PK"))
    return outline(_xls(source) if is_old else _xlsx(source))


def _xlsx(source: Source) -> Workbook:
    import openpyxl

    book = Workbook()
    with (
        archives.open_archive(source, "a workbook") as opened,
        source.open() as stream,
        warnings.catch_warnings(),
    ):
        warnings.simplefilter("ignore")
        loaded: Any = openpyxl.load_workbook(stream, read_only=True, keep_vba=False)
        book.others = [link.file_link.Target for link in loaded._external_links]
        book.names = {name: defined.attr_text or "" for name, defined in loaded.defined_names.items()}
        for page in loaded.worksheets:
            book.sheets.append(sheet := Sheet(page.title))
            book.names |= {name: defined.attr_text or "" for name, defined in page.defined_names.items()}
            for name, cells, columns in _tables(opened, page._worksheet_path, page.title):
                book.names[name], book.tables[name] = cells, columns
            page.reset_dimensions()  # Some programs save a size of one cell.
            left = MOST_CELLS // len(loaded.worksheets)
            for row in page.iter_rows(values_only=True):
                values = list(row)
                for place, value in enumerate(values):
                    formula = getattr(value, "text", value)
                    if isinstance(formula, str) and formula.startswith("="):
                        sheet.add_formula(place, formula)
                        values[place] = COMPUTED
                _sample_row(sheet, values)
                if (left := left - len(values)) < 0 and len(sheet.rows) > 5:
                    book.problem = _CUT_SHORT
                    break
    return book


def _tables(opened: zipfile.ZipFile, member: str, sheet: str) -> Iterator[tuple[str, str, list[str]]]:
    """openpyxl leaves them out of a workbook that is opened read-only."""
    from openpyxl.packaging.relationship import get_dependents, get_rels_path
    from openpyxl.xml.functions import fromstring

    if (listing := get_rels_path(member)) in opened.namelist():  # type: ignore[no-untyped-call]
        for each in get_dependents(opened, listing):
            if each.Type.endswith("/table"):
                table = fromstring(opened.read(each.target))
                columns = [one.get("name", "") for one in table.iter() if one.tag.endswith("}tableColumn")]
                cells = "'{}'!{}".format(sheet.replace("'", "''"), table.attrib["ref"])
                yield table.attrib["displayName"], cells, columns[:_WIDEST]


def _sample_row(sheet: Sheet, row: list[Any]) -> None:
    if len(sheet.rows) < SAMPLE_ROWS and any(cell not in (None, "") for cell in row):
        sheet.rows.append(
            [int(cell) if isinstance(cell, float) and cell.is_integer() else cell for cell in row]
        )


def _xls(source: Source) -> Workbook:
    import xlrd

    book = Workbook()
    with archives.errors_as_unreadable("a workbook"), source.open() as stream:
        data = stream.read()
        if "EncryptedPackage".encode("utf-16-le") in data:
            raise Unreadable(archives.ENCRYPTED)
        try:
            loaded = xlrd.open_workbook(file_contents=data, on_demand=True, logfile=io.StringIO())
        except xlrd.XLRDError as error:
            if "encrypted" in str(error):
                raise Unreadable(archives.ENCRYPTED) from error
            raise
        named = (each for each in loaded.name_obj_list if each.result and not (each.builtin or each.macro))
        book.names = {each.name: each.result.text or "" for each in named}
        for number in range(loaded.nsheets):
            page = loaded.sheet_by_index(number)
            book.sheets.append(sheet := Sheet(page.name))
            for row in range(min(page.nrows, 20 * SAMPLE_ROWS)):
                _sample_row(sheet, page.row_values(row))
            if loaded.biff_version >= 80:
                _add_biff_formulas(loaded, loaded._sh_abs_posn[number], sheet)
            loaded.unload_sheet(number)
    return book


def _add_biff_formulas(loaded: Any, at: int, sheet: Sheet) -> None:
    """xlrd can spell out a formula, but does so only for names."""
    from xlrd import formula

    seen, record, row, column = set[tuple[int, bytes]](), 0, 0, 0
    while record != _BIFF_END and at + 4 <= len(loaded.mem) and len(seen) < MOST_CELLS // 30:
        record, size = struct.unpack_from("<HH", loaded.mem, at)
        body, at = loaded.mem[at + 4 : at + 4 + size], at + 4 + size
        if record == _BIFF_FORMULA:
            row, column = struct.unpack_from("<HH", body)
            start, origin = 20, (0, 0)
        elif record == _BIFF_SHARED:
            start, origin = 8, (row, column)
        else:
            continue
        code, length = body[start + 2 :], int.from_bytes(body[start : start + 2], "little")
        if (column, code) not in seen:
            seen.add((column, code))
            try:
                # It fails on a cell's range in another sheet, so a cell's formula is read as shared from A1.
                text = formula.decompile_formula(loaded, code, length, formula.FMLA_TYPE_SHARED, *origin)
            except Exception:  # It does not know every function, and one formula must not cost the rest.
                continue
            sheet.add_formula(column, text or "")


def open_document(source: Source) -> Extraction:
    from lxml import etree

    book, row = Workbook(), list[str]()
    with archives.open_archive(source, "a spreadsheet") as opened, opened.open("content.xml") as content:
        if b"encryption-data" in opened.read("META-INF/manifest.xml"):
            raise Unreadable(archives.ENCRYPTED)
        sheet, events = (
            Sheet(""),
            etree.iterparse(content, ("start", "end"), resolve_entities=False, recover=True),
        )
        for count, (event, element) in enumerate(events):
            tag, values = local_name(element.tag), {local_name(k): v for k, v in element.items()}
            if count > 6 * MOST_CELLS:
                book.problem = f"only about its first {MOST_CELLS:,} cells are read"
                break
            if event == "start":
                # A name with '# is that of a copy of another workbook's sheet.
                if tag == "table" and "'#" not in (sheet := Sheet(values.get("name", ""))).name:
                    book.sheets.append(sheet)
            elif tag == "annotation":
                element.clear(keep_tail=True)
            elif tag in ("s", "p"):
                element.tail = f" {element.tail or ''}"
            elif tag.endswith("table-cell"):
                if "formula" in values:
                    sheet.add_formula(len(row), _from_open_formula(values["formula"]))
                repeats = min(int(values.get("number-columns-repeated", 1)), _WIDEST - len(row))
                row += ["".join(element.itertext()).strip()] * repeats
            elif tag == "table-row":
                _sample_row(sheet, row)
                row = []
                element.clear()
            elif tag in ("named-range", "named-expression"):
                formula = values.get("expression") or f"[{values.get('cell-range-address', '')}]"
                book.names[values["name"]] = _from_open_formula(formula)
    return outline(book)


def _from_open_formula(formula: str) -> str:
    """`of:=SUM([$Raw.B2:.B9])` as Excel writes it."""

    def reference(bracketed: re.Match[str]) -> str:
        if not (found := _ODS_REFERENCE.fullmatch(bracketed[1])):
            return ""
        # A relative address starts inside the archive, one level below the file.
        other = f"[{found[1].removeprefix('../')}]" if found[1] else ""
        sheets = ":".join(
            dict.fromkeys(each.removeprefix("'").removesuffix("'") for each in found.group(2, 4) if each)
        )
        return (f"'{other}{sheets}'!" if sheets else "") + ":".join(filter(None, found.group(3, 5)))

    return re.sub(r"\[((?:'[^']*'|[^\[\]']){0,500}+)\]", reference, formula.removeprefix("of:"))
