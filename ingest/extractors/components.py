"""Extracts Vue, Svelte and Astro files: their scripts, and the expressions and components in their markup."""

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING

from msgspec import Struct

from lodemap.ingest.extractors.code import CodeExtractor, compiled_query
from lodemap.ingest.extractors.protocol import Extraction, Source

if TYPE_CHECKING:
    from tree_sitter import Node

_COMPONENT = re.compile(rb"[A-Z][\w.]*|[a-z]\w*(?:-[a-z]\w*)+")


class ComponentExtractor(Struct, frozen=True):
    """The grammar's query captures `@script`, `@expression`, `@braces`, `@tag`, and `@jsx` if it uses JSX."""

    name: str
    revision: int
    script: CodeExtractor
    script_with_jsx: CodeExtractor

    @property
    def version(self) -> str:
        return f"{self.name}/{self.revision}+{self.script.version}+{self.script_with_jsx.version}"

    def extract(self, source: Source) -> Extraction:
        from tree_sitter import Parser, QueryCursor

        from lodemap.ingest.extractors import string_literals

        language, query = compiled_query(self.name, (self.name,))
        root = Parser(language).parse(source.text.encode(errors="replace")).root_node
        found = QueryCursor(query).captures(root)
        code = self.script_with_jsx if "jsx" in found else self.script
        scripts = [(node, node.text or b"") for node in found.get("script", ())]
        markup = [
            (node, _statement(role, node.text or b""))
            for role in ("expression", "braces", "tag")
            for node in found.get(role, ())
        ]
        read = code.read(_program([*scripts, *markup]))
        # Templates have syntax of their own, which is no fault of the file.
        problem = read.problem and code.read(_program(scripts)).problem
        return Extraction(string_literals.with_pointers(read.facts, source.text), problem)


def _statement(role: str, text: bytes) -> bytes:
    """Brackets make a statement of any expression, an object or a spread too. A component is called."""
    if role != "tag":
        return b"[%b]" % (text[1:-1] if role == "braces" else text.replace(b" of ", b" in "))
    if not _COMPONENT.fullmatch(text):
        return b""
    return b"".join(word[:1].upper() + word[1:] for word in text.split(b"-")) + b"()"


def _program(pieces: Iterable[tuple["Node", bytes]]) -> bytes:
    """Each piece on the line that it has in the file, less those that lie within another."""
    program, row, done = bytearray(), 0, 0
    for node, text in sorted(pieces, key=lambda piece: piece[0].start_byte):
        if text and node.start_byte >= done:
            program += b"\n" * (node.start_point.row - row) + text + b";"
            row, done = node.start_point.row + text.count(b"\n"), node.end_byte
    return bytes(program)
