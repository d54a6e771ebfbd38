"""Extractors for source code: a grammar and its query files."""

import re
from collections.abc import Collection, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct

from lodemap.ingest.extractors import imports
from lodemap.ingest.extractors.captures import FactBuilder
from lodemap.ingest.extractors.expressions import Dialect
from lodemap.ingest.extractors.names import NameNormalizer
from lodemap.ingest.extractors.protocol import Extraction, Source

if TYPE_CHECKING:
    from tree_sitter import Language, Node, Query, Range

_QUERIES = Path(__file__).parent / "queries"
_SHARED = 4
"""The revision of the code that reads captures and literals, which is part of every language's version."""


class CodeExtractor(Struct, frozen=True):
    grammar: str
    revision: int
    queries: tuple[str, ...] = ()
    """The files in `queries/` to join; by default, the one named for the grammar."""
    read_import: imports.ImportReader = imports.qualified
    selves: tuple[str, ...] = ("this",)
    """How a method names its own object."""
    supers: tuple[str, ...] = ("super",)
    noise: bytes = b""
    """A pattern for words that the grammar cannot place, which are blanked before parsing."""
    dialect: Dialect = Dialect()

    @property
    def version(self) -> str:
        return f"{self.grammar}/{self.revision}.{_SHARED}"

    def extract(self, source: Source) -> Extraction:
        from lodemap.ingest.extractors import string_literals

        read = self.read(source.text.encode(errors="replace"))
        facts = string_literals.with_pointers(read.facts, source.text, shell=self.grammar == "bash")
        return Extraction(facts, read.problem)

    def read(self, source: bytes, ranges: Sequence["Range"] = (), known: Collection[str] = ()) -> Extraction:
        """The facts in the source, or in those ranges of it. `known` names were defined before it."""
        from tree_sitter import Parser, QueryCursor

        language, query = compiled_query(self.grammar, self.queries or (self.grammar,))
        if self.noise:
            source = re.sub(self.noise, lambda word: b" " * len(word[0]), source)
        root = Parser(language, included_ranges=ranges or None).parse(source).root_node
        matches, spelling = QueryCursor(query).matches(root), _spelling(self.selves, self.supers)
        handlers: dict[Node, str] = {}
        # Reading a file's routes takes its symbols, and may find more of them: then it is done again.
        for _ in range(2):
            captures = FactBuilder(source, spelling, self.read_import, self.dialect)
            captures.take(matches)
            captures.name_handlers(handlers)
            facts = captures.facts(self.grammar, root, known)
            if not (handlers := captures.inline_handlers):
                break
        return Extraction(facts, _syntax_problem(root) if root.has_error and source.strip() else "")


def parse(grammar: str, text: str) -> "Node":
    from tree_sitter_language_pack import get_parser

    return get_parser(grammar).parse(text.encode(errors="replace")).root_node  # type: ignore[arg-type]


@cache
def compiled_query(grammar: str, files: tuple[str, ...]) -> tuple["Language", "Query"]:
    from tree_sitter import Query
    from tree_sitter_language_pack import get_language

    language = get_language(grammar)  # type: ignore[arg-type]
    text = "\n".join((_QUERIES / f"{name}.scm").read_text(encoding="utf-8") for name in files)
    return language, Query(language, text)


_spelling = cache(NameNormalizer)


def _syntax_problem(node: "Node") -> str:
    while not node.is_error and (child := next((c for c in node.children if c.has_error), None)):
        node = child
    return f"syntax not understood near line {node.start_point[0] + 1}; the rest was read"
