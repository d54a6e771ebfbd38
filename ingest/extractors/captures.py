"""Builds a file's facts from what its language's query captured.

| Capture | Marks |
|---|---|
| `@definition.KIND`, `@name`, `@owner` | a symbol; `@owner` is its type, if it is written outside it |
| `@prefix` | a decorator or the like, which belongs to the definition after it |
| `@scope`, `@name` | a block that adds members to a type defined elsewhere |
| `@package`, `@name`, `@body` | a namespace; without a body it governs the rest of the file |
| `@import`, `@import.FORM`, `@module`, `@name`, `@alias` | an import, for the language's reader |
| `@call`, `@receiver`, `@use`, `@base` | a name that is called, mentioned or inherited from |
| `@tail` | the last part of a called name among bare tokens, as in a macro's arguments |
| `@qualified` | a part of a longer name, so no `@use` by itself |
| `@comment` | text in which a name means nothing |
| `@local`, `@type` | a variable, which hides other things of its name, and its type |
| `@maker` | the function that gave it its value; by convention, `NewThing` gives a `Thing` |
| `@field`, `@attribute` | the same for an object's variable; an attribute is only reached through `self` |
"""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from typing import TYPE_CHECKING

from msgspec import Struct

from lodemap.domain.facts import FileFacts, Import, References, Symbol
from lodemap.ingest.extractors.imports import ImportReader, ImportStatement
from lodemap.ingest.extractors.names import LONGEST_NAME, NameNormalizer, dotted

if TYPE_CHECKING:
    from tree_sitter import Node

QueryMatch = dict[str, list["Node"]]

DEEPEST_NESTING = 32
"""Definitions nested deeper are left out, as their qualified names would grow without bound."""

_TYPES = frozenset({"class", "interface", "struct", "enum", "trait", "object", "scope"})
_GATHERED = frozenset({"import", "package", "use", "base", "local", "field", "attribute"})
_CONSTRUCTOR = re.compile(r"((?:\w+\.)?)New([A-Z]\w*)")
_PATH_BACKWARDS = re.compile(rb"(?:(?:::|\.(?!\.))\w*)+")
_ONLY_WORDS = re.sub(rb"[^\w$.\x80-\xff]", b" ", bytes(range(256)))


class _Definition(Struct, gc=False):
    """A definition, or the file itself, with what its own code mentions."""

    name: str
    kind: str
    parent: "_Definition | None"
    end: int
    index: int = -1
    calls: set[str] = set()
    uses: set[str] = set()
    bases: list[str] = []
    variables: dict[str, str] = {}


class FactBuilder:
    def __init__(self, source: bytes, spelling: NameNormalizer, read_import: ImportReader) -> None:
        self._source = source
        self._spelling = spelling
        self._read_import = read_import
        self._definitions: dict[int, tuple[int, str, QueryMatch]] = {}
        self._prefixes: dict[int, Node] = {}
        self._calls: list[tuple[int, int]] = []
        self._parts: set[tuple[int, int]] = set()
        # Where a name does not count as mentioned: comments, imports, and the name in a definition.
        self._unmentioning: set[tuple[int, int]] = set()
        self._found: dict[str, list[QueryMatch]] = defaultdict(list)
        self._symbols: list[Symbol] = []
        self._blocks = [_Definition("", "file", None, len(source) + 1)]
        # The source, cut into stretches: each starts at an offset and belongs to one innermost block.
        self._offsets = [0]
        self._owners = [self._blocks[0]]

    def take(self, matches: Iterable[tuple[int, QueryMatch]]) -> None:
        for pattern, match in matches:
            if called := match.get("call"):
                start = match.get("receiver", called)[0].start_byte
                self._calls.append((start, called[0].end_byte))
                continue
            if tail := match.get("tail"):
                self._take_tail(tail[0])
                continue
            for capture in match:
                role, kind = _role_and_kind(capture)
                if role in ("definition", "scope"):
                    # Where two patterns define one name, the earlier in the query file wins.
                    name = match["name"][0].byte_range
                    self._unmentioning.add(name)
                    at = name[0]
                    if at not in self._definitions or pattern < self._definitions[at][0]:
                        self._definitions[at] = (pattern, kind or role, {**match, "node": match[capture]})
                elif role in ("comment", "qualified"):
                    (self._unmentioning if role == "comment" else self._parts).add(match[role][0].byte_range)
                elif role == "prefix":
                    self._take_prefix(match[capture][0])
                elif role in _GATHERED:
                    self._found[role].append(match)

    def facts(self, earlier: Iterable[str] = ()) -> FileFacts:
        imports = self._imports()
        self._nest_definitions({found.alias for found in imports if found.form != "export"})
        self._place_variables()
        words = bytearray(self._source.translate(_ONLY_WORDS))
        for start, end in self._unmentioning:
            words[start:end] = b" " * (end - start)
        self._place_references(words)
        self._place_mentions(bytes(words), imports, earlier)
        return FileFacts(tuple(self._symbols), imports, self._references(), self._packages())

    def _text(self, match: QueryMatch, capture: str) -> str:
        nodes = match.get(capture)
        return self._source[nodes[0].start_byte : nodes[0].end_byte].decode(errors="replace") if nodes else ""

    def _name(self, start: int, end: int) -> str:
        if end - start > LONGEST_NAME:
            return self._spelling[b"()" + self._source[end - LONGEST_NAME : end]]
        return self._spelling[self._source[start:end]]

    def _block_at(self, offset: int) -> _Definition:
        return self._owners[bisect_right(self._offsets, offset) - 1]

    def _take_tail(self, node: "Node") -> None:
        before = self._source[max(0, node.start_byte - LONGEST_NAME) : node.start_byte]
        if self._source.startswith(b"(", node.end_byte) and (path := _PATH_BACKWARDS.match(before[::-1])):
            self._calls.append((node.start_byte - path.end(), node.end_byte))

    def _take_prefix(self, node: "Node") -> None:
        following = node.next_named_sibling
        while following is not None and following.type.endswith("comment"):
            following = following.next_named_sibling
        if following is not None:
            self._prefixes[following.start_byte] = node

    def _nest_definitions(self, imported: set[str]) -> None:
        spans = []
        for at, (_, kind, match) in self._definitions.items():
            first = last = match["node"][0]
            while (prefix := self._prefixes.get(first.start_byte)) and prefix.start_byte < first.start_byte:
                first = prefix
            last = match.get("body", [last])[0]
            spans.append((first.start_byte, -last.end_byte, at, kind, match, first, last))
        stack = [self._blocks[0]]
        previous = (-1, -1)
        for start, negative_end, _, kind, match, first, last in sorted(spans):
            # One statement may define several names, none of them inside another.
            self._close(stack, -negative_end if (start, negative_end) == previous else start, start)
            previous = (start, negative_end)
            name = dotted(self._text(match, "name")[:LONGEST_NAME]).lstrip(".")
            if not name or len(stack) > DEEPEST_NESTING or (kind == "variable" and name in imported):
                continue
            parent, owner = stack[-1], dotted(self._text(match, "owner"))
            if parent.kind == "type" and parent.parent:
                parent = parent.parent  # The `tag` of `typedef struct tag {} name` is no member of `name`.
            if kind == "function" and (owner or parent.kind in _TYPES):
                kind = "method"
            block = _Definition(
                ".".join(filter(None, (parent.name, owner, name))), kind, parent, -negative_end
            )
            if kind != "scope":
                block.index = len(self._symbols)
                self._symbols.append(Symbol(block.name, kind, first.start_point[0] + 1, _last_line(last)))
            stack.append(block)
            self._blocks.append(block)
            self._offsets.append(start)
            self._owners.append(block)
        self._close(stack, len(self._source), len(self._source))

    def _close(self, stack: list[_Definition], until: int, next_start: int) -> None:
        while stack[-1].end <= until:
            self._offsets.append(max(min(stack.pop().end, next_start), self._offsets[-1]))
            self._owners.append(stack[-1])

    def _imports(self) -> tuple[Import, ...]:
        imports: list[Import] = []
        for match in self._found["import"]:
            capture = next(name for name in match if name.startswith("import"))
            self._unmentioning.update(nodes[0].byte_range for nodes in match.values())
            module, name, alias = (self._text(match, part) for part in ("module", "name", "alias"))
            line = match[capture][0].start_point[0] + 1
            imports += self._read_import(
                ImportStatement(module, name, alias, line, capture.partition(".")[2])
            )
        return tuple(sorted(dict.fromkeys(imports), key=lambda found: found.line))

    def _packages(self) -> tuple[Symbol, ...]:
        packages: list[Symbol] = []
        enclosing: list[tuple[int, str]] = []
        for match in sorted(self._found["package"], key=lambda match: match["package"][0].start_byte):
            node = match["package"][0]
            enclosing = [(end, name) for end, name in enclosing if end > node.start_byte]
            name = dotted(self._text(match, "name"))
            if enclosing:
                name = f"{enclosing[-1][1]}.{name}"
            enclosing.append((node.end_byte, name))
            end = _last_line(node) if "body" in match else self._source.count(b"\n") + 1
            packages.append(Symbol(name, "package", node.start_point[0] + 1, end))
        return tuple(packages)

    def _place_variables(self) -> None:
        for role in ("local", "field", "attribute"):
            for match in self._found[role]:
                block, name = self._block_at(match[role][0].start_byte), self._text(match, role)
                declared = match.get("type")
                type_name = self._name(declared[0].start_byte, declared[0].end_byte) if declared else ""
                if made := _CONSTRUCTOR.fullmatch(self._text(match, "maker")):
                    type_name = made[1] + made[2]
                names = [name]
                if role != "local":
                    while block.parent is not None and block.kind not in _TYPES:
                        block = block.parent
                    names = [f"self.{name.lstrip('$')}", *(names if role == "field" else ())]
                elif block.name == name or block.name.endswith(f".{name}"):
                    continue
                for variable in names:
                    if not block.variables.get(variable):
                        block.variables[variable] = "" if type_name[:1] in ".~" else type_name

    def _place_references(self, words: bytearray) -> None:
        for start, end in self._calls:
            self._block_at(end - 1).calls.add(self._name(start, end))
        for start, end in {match["use"][0].byte_range for match in self._found["use"]} - self._parts:
            if not words[start:end].isspace() and (name := self._name(start, end))[:1] not in ".~":
                self._block_at(start).uses.add(name)
        for node in sorted((match["base"][0] for match in self._found["base"]), key=lambda n: n.start_byte):
            self._block_at(node.start_byte).bases.append(self._name(node.start_byte, node.end_byte))

    def _place_mentions(self, text: bytes, imports: tuple[Import, ...], earlier: Iterable[str]) -> None:
        """Find where imported and top-level names recur, which no query could list every place for."""
        known = {found.alias.encode() for found in imports if found.form != "export"}
        known.update(symbol.name.encode() for symbol in self._symbols if "." not in symbol.name)
        known.update(name.encode() for name in earlier)
        ends = [*self._offsets[1:], len(text)]
        for block, start, end in zip(self._owners, self._offsets, ends, strict=True):
            for word in set(text[start:end].replace(b"...", b" ").split()):
                if word.partition(b".")[0] in known and len(word) <= LONGEST_NAME:
                    block.uses.add(self._spelling[word.rstrip(b".")])

    def _references(self) -> tuple[References, ...]:
        indexes = {block.name: block.index for block in reversed(self._blocks) if block.index >= 0}
        references = []
        for block in self._blocks:
            if not (block.calls or block.uses or block.bases):
                continue
            uses = block.uses.difference(block.calls, block.bases, (block.name,))
            calls, bases = block.calls, tuple(filter(None, block.bases))
            if scopes := _variable_scopes(block):
                calls = {_typed(name, scopes) for name in calls}
                uses = {name for name in uses if not any(name.partition(".")[0] in scope for scope in scopes)}
            index = indexes.get(block.name, -1) if block.kind == "scope" else block.index
            found = References(index, tuple(sorted(calls - {""})), tuple(sorted(uses - {""})), bases)
            if found.calls or found.uses or found.bases:
                references.append(found)
        return tuple(references)


@cache
def _role_and_kind(capture: str) -> tuple[str, str]:
    role, _, kind = capture.partition(".")
    return role, kind


def _last_line(node: "Node") -> int:
    row, column = node.end_point
    return row + 1 if column or row == node.start_point[0] else row


def _variable_scopes(block: _Definition | None) -> list[dict[str, str]]:
    scopes = []
    while block is not None:
        if block.variables:
            scopes.append(block.variables)
        block = block.parent
    return scopes


def _typed(name: str, scopes: list[dict[str, str]]) -> str:
    """A name with the variable that it starts with replaced by what is known of its type."""
    receiver, dot, member = name.rpartition(".")
    head = name.partition(".")[0]
    for variables in scopes:
        if declared := variables.get(receiver):
            return f"~{declared}.{member}"
        if head in variables and head != "self":
            # Where variables declare types, a method may share a variable's name: `size()` and `int size`.
            return f".{member}" if dot else name if variables[head] else ""
    return name
