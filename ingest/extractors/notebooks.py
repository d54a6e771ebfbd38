"""Reads a notebook's cells for what they define, import, read and write. Outputs are left out."""

import json
import re
from typing import Any

from msgspec import structs

from lodemap.domain.facts import HERE, USES, Declaration, FileFacts, Import, Pointer, References, Symbol
from lodemap.ingest.extractors import archives, markup, string_literals
from lodemap.ingest.extractors.code import CodeExtractor
from lodemap.ingest.extractors.formats import KERNELS
from lodemap.ingest.extractors.mentions import add_mentions
from lodemap.ingest.extractors.parts import MOST_PARTS, MOST_POINTERS, MOST_TEXT, Parts, SymbolsByLine
from lodemap.ingest.extractors.protocol import Extraction, Source, Unreadable
from lodemap.ingest.extractors.sql_fragments import fragment_accesses
from lodemap.ingest.extractors.sql_rows import without_rows
from lodemap.ingest.text import decode

_MAGIC = re.compile(r"(?m)^([ \t]*)(?:\w+\s*=\s*)?[%!][A-Za-z%./].*|^[\w.]+\?\??$")
_SQL_MAGIC = re.compile(r"\A%%(?:sql|bigquery)\b.*((?s:.*))|^(?:\w+\s*=\s*)?%sql\b(.*)", re.MULTILINE)
_SHELL_MAGIC = re.compile(r"\A%%(?:ba)?sh\b(?s:.*)|^[ \t]*(?:!|%run\b|%load\b).*", re.MULTILINE)


def notebook(source: Source) -> Extraction:
    archives.check_size(source)
    with archives.errors_as_unreadable("a notebook"), source.open() as stream:
        book = json.loads(decode(stream.read()).strip() or '{"cells": []}', strict=False)
        cells = book["cells"] if "cells" in book else book["worksheets"][0]["cells"]
        sources = [(cell.get("cell_type"), _source(cell)) for cell in cells]
        about = book.get("metadata", {})
        language = about.get("kernelspec", {}).get("language") or about.get("language_info", {}).get("name")
    if len(cells) > MOST_PARTS or sum(len(text) for _, text in sources) > MOST_TEXT:
        raise Unreadable(f"past the limit of {MOST_PARTS:,} cells or 2 MB of source")
    code, whole = KERNELS.get(str(language or "python").lower()), _NotebookFacts()
    for number, (kind, text) in enumerate(sources, 1):
        if kind == "markdown":
            parts = Parts()
            labels = add_mentions(parts, markup.scan_markdown(text, parts))
            found = parts.facts(text.count("\n") + 1, labels)
            whole.add(number, text, FileFacts(pointers=found.pointers), prose=True)
        else:
            whole.add(number, text, _code_facts(text, code, whole.known) if kind == "code" else FileFacts())
    return whole.extraction()


def _source(cell: Any) -> str:
    text = "".join(cell.get("source", cell.get("input")) or "").replace("\r\n", "\n").replace("\0", " ")
    text = without_rows(text) if text.startswith("%%sql") else text
    return text.rstrip().encode(errors="replace").decode()


def _code_facts(text: str, code: CodeExtractor | None, known: set[str]) -> FileFacts:
    is_other = text.startswith("%%") and not text.startswith(("%%time", "%%capture"))
    plain = "" if is_other else _MAGIC.sub(lambda magic: f"{magic[1] or ''}pass", text)
    facts = string_literals.with_pointers(
        code.read(plain.encode(), known=known).facts if code else FileFacts(), plain
    )
    shell = "\n".join(_SHELL_MAGIC.findall(text))
    pointers = [*facts.pointers, *string_literals.with_pointers(FileFacts(), shell, shell=True).pointers]
    for magic in _SQL_MAGIC.finditer(text):
        found = fragment_accesses(magic[1] or magic[2] or "")
        pointers += (Pointer(-1, each.kind, "", "table", each.table, each.words) for each in found)
    return structs.replace(facts, pointers=tuple(pointers))


class _NotebookFacts:
    """Joins the facts of the cells. Code outside functions and classes belongs to its cell."""

    def __init__(self) -> None:
        self.known: set[str] = set()
        self._lines: list[str] = []
        self._symbols: list[Symbol] = []
        self._imports: list[Import] = []
        self._references: list[References] = []
        self._pointers: list[Pointer] = []
        self._declarations: list[Declaration] = []

    def add(self, number: int, text: str, facts: FileFacts, *, prose: bool = False) -> None:
        shift, cell, name = len(self._lines), len(self._symbols), f"cell {number}"
        self._lines += text.split("\n")
        self._symbols.append(Symbol(name, "cell", shift + 1, len(self._lines)))
        self._lines.append("")
        owners = {}
        for index, symbol in enumerate(facts.symbols):
            if symbol.kind in ("variable", "constant") and "." not in symbol.name:
                self._pointers.append(Pointer(len(self._symbols), USES, HERE, "cell", name))
            else:
                owners[index] = len(self._symbols)
            self._symbols.append(structs.replace(symbol, start=symbol.start + shift, end=symbol.end + shift))
        self._imports += (structs.replace(each, line=each.line + shift) for each in facts.imports)
        for each in facts.references:
            below = facts.symbols[each.symbol].start - 1 if each.symbol not in (-1, *owners) else 0
            lines = tuple(line + below for line in each.lines)
            self._references.append(structs.replace(each, symbol=owners.get(each.symbol, cell), lines=lines))
        self._declarations += facts.declarations
        self._pointers += (
            structs.replace(each, symbol=cell if prose else owners.get(each.symbol, cell))
            for each in facts.pointers
        )
        self.known.update(each.alias for each in facts.imports)
        self.known.update(each.name for each in facts.symbols if "." not in each.name)

    def extraction(self) -> Extraction:
        text = "\n".join(self._lines)
        cells = [(index, each) for index, each in enumerate(self._symbols) if each.kind == "cell"]
        owner = SymbolsByLine([each for _, each in cells]).at
        has_data = any(each.path not in ("", HERE) for each in self._pointers)
        labels = (
            {(cells[max(owner(line), 0)][0], label): None for line, label in string_literals.labels(text)}
            if has_data
            else {}
        )
        facts = FileFacts(
            tuple(self._symbols),
            tuple(self._imports),
            tuple(self._references),
            pointers=tuple(dict.fromkeys(self._pointers))[:MOST_POINTERS],
            labels=tuple(labels)[:MOST_POINTERS],
            declarations=tuple(self._declarations),
        )
        return Extraction(facts, "", text)
