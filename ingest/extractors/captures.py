"""Builds a file's facts from what its language's query captured.

| Capture | Marks |
|---|---|
| `@definition.KIND`, `@name`, `@owner` | a symbol; `@owner` is its type, if it is written outside it |
| `@prefix` | a decorator or the like, which belongs to the definition after it |
| `@scope`, `@name` | a block that adds members to a type defined elsewhere |
| `@package`, `@name`, `@body` | a namespace; without a body it governs the rest of the file |
| `@chained` | that the later packages of the file lie within this one |
| `@import`, `@import.FORM`, `@module`, `@name`, `@alias` | an import, for the language's reader |
| `@call`, `@receiver`, `@arguments` | a call |
| `@use`, `@base`, `@path` | a name that is mentioned, inherited from, or spelled in a string |
| `@handler`, `@receiver` | a function that a string or a symbol names, and the object or class that has it |
| `@tail` | the last part of a called name among bare tokens, as in a macro's arguments |
| `@qualified` | a part of a longer name, so no `@use` by itself |
| `@annotation` | an annotation or attribute, with its arguments, where that is no call |
| `@comment` | text in which a name means nothing |

`declarations.py` has the captures for variables and types.
"""

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import cache, partial
from typing import TYPE_CHECKING

from msgspec import structs

from lodemap.domain.expressions import ANY, FIXTURE, PATH, is_known, last_name, parse_type
from lodemap.domain.facts import FileFacts, Import, References, Symbol
from lodemap.ingest.extractors.declarations import DECLARING, DeclarationReader
from lodemap.ingest.extractors.definitions import TYPES, Definition, Definitions, QueryMatch
from lodemap.ingest.extractors.expressions import Dialect, ExpressionReader
from lodemap.ingest.extractors.imports import ImportReader, ImportStatement
from lodemap.ingest.extractors.names import LONGEST_NAME, NameNormalizer, dotted
from lodemap.ingest.extractors.routes.file import ParsedFile, read_routes
from lodemap.ingest.extractors.variables import Variables

if TYPE_CHECKING:
    from tree_sitter import Node

DEEPEST_NESTING = 32
"""Definitions nested deeper are left out, as their qualified names would grow without bound."""

_GATHERED = DECLARING | {
    "import",
    "package",
    "use",
    "base",
    "path",
    "handler",
    "block",
    "function",
    "annotation",
}
_SEVERAL_WORDS = re.compile(r"\.\w*[a-z0-9](?:_[a-z]|[A-Z])")
_LINE_END = re.compile(b"\n")
_PATH_BACKWARDS = re.compile(rb"(?:(?:::|\.(?!\.))\w*)+")
_ONLY_WORDS = re.sub(rb"[^\w$.\x80-\xff]", b" ", bytes(range(256)))


class FactBuilder:
    def __init__(
        self, source: bytes, spelling: NameNormalizer, read_import: ImportReader, dialect: Dialect
    ) -> None:
        self._source = source
        self._spelling = spelling
        self._read_import = read_import
        self._dialect = dialect
        self._named: dict[int, tuple[int, str, QueryMatch]] = {}
        self._prefixes: dict[int, Node] = {}
        self._calls: list[QueryMatch] = []
        self._bare_calls: list[tuple[int, int]] = []
        self._parts: set[tuple[int, int]] = set()
        # Where a name does not count as mentioned: comments, imports, and the name in a definition.
        self._unmentioning: set[tuple[int, int]] = set()
        self._found: dict[str, list[QueryMatch]] = defaultdict(list)
        self._symbols: list[Symbol] = []
        self._given_names: dict[int, str] = {}
        self._callees: list[tuple[str, Node]] = []
        self.inline_handlers: dict[Node, str] = {}
        self._definitions = Definitions(len(source))

    def take(self, matches: Iterable[tuple[int, QueryMatch]]) -> None:
        for pattern, match in matches:
            if "call" in match:
                self._calls.append(match)
                continue
            for capture in match:
                role, kind = _role_and_kind(capture)
                if role in _GATHERED:
                    self._found[role].append(match)
                elif role in ("definition", "scope"):
                    # Where two patterns define one name, the earlier in the query file wins.
                    name = match["name"][0].byte_range
                    self._unmentioning.add(name)
                    at = name[0]
                    if at not in self._named or pattern < self._named[at][0]:
                        self._named[at] = (pattern, kind or role, {**match, "node": match[capture]})
                elif role in ("comment", "qualified"):
                    (self._unmentioning if role == "comment" else self._parts).add(match[role][0].byte_range)
                elif role == "prefix":
                    self._take_prefix(match[capture][0])
                elif role == "tail":
                    self._take_tail(match[capture][0])

    def name_handlers(self, handlers: Mapping["Node", str]) -> None:
        """Make symbols of the functions that are written within their routes."""
        counts = Counter[str]()
        for node, route in handlers.items():
            counts[name := "handler of " + re.sub("[.\x01\x02]", "_", route)] += 1
            self._given_names[node.start_byte] = name + f" ({counts[name]})" * (counts[name] > 1)
            self._named[node.start_byte] = 0, "function", {"node": [node]}

    def facts(self, grammar: str, root: "Node", earlier: Iterable[str] = ()) -> FileFacts:
        imports = self._imports()
        imported = {found.alias for found in imports if found.form not in ("export", "wrapped")}
        self._nest_definitions(imported)
        # `export default wrap(f)` exports `f` in effect, if that is a function or a class of this file.
        callable_names = {each.name for each in self._symbols if each.kind in ("function", "class")}
        imports = tuple(
            structs.replace(each, form="export") if each.form == "wrapped" else each
            for each in imports
            if each.form != "wrapped" or each.name in callable_names
        )
        functions = [match["function"][0].byte_range for match in self._found["function"]]
        blocks = [match["block"][0].byte_range for match in self._found["block"]]
        variables = Variables([*functions, *blocks], len(self._source), self._dialect.hoisted)
        reader = ExpressionReader(self._source, self._spelling, variables, self._dialect)
        declarations = DeclarationReader(self._source, self._definitions, variables, reader, functions)
        declarations.place(self._found, imported, self._spelling.receivers, self._unmentioning)
        for role in ("local", "field", "generic"):
            self._unmentioning.update(m[role][0].byte_range for m in self._found[role] if "unnamed" not in m)
        words = bytearray(self._source.translate(_ONLY_WORDS))
        for start, end in self._unmentioning:
            words[start:end] = b" " * (end - start)
        self._place_calls(reader, words)
        self._place_uses(reader, words)
        self._place_mentions(reader, variables, bytes(words), {*imported, *earlier})
        line_at = partial(bisect_right, [found.end() for found in _LINE_END.finditer(self._source)])
        annotations = [match["annotation"][0] for match in self._found["annotation"]]
        parsed = ParsedFile(
            grammar, self._source, root, self._definitions, variables, reader, self._callees, annotations
        )
        routes = read_routes(parsed, line_at)
        self.inline_handlers = routes.inline
        return FileFacts(
            tuple(self._symbols),
            imports,
            self._references(line_at),
            self._packages(),
            declarations=declarations.read(self._found),
            routing=routes.routing,
            route_lines=routes.lines,
            requests=routes.requests,
        )

    def _text(self, match: QueryMatch, capture: str) -> str:
        nodes = match.get(capture)
        return self._source[nodes[0].start_byte : nodes[0].end_byte].decode(errors="replace") if nodes else ""

    def _take_tail(self, node: "Node") -> None:
        before = self._source[max(0, node.start_byte - LONGEST_NAME) : node.start_byte]
        if self._source.startswith(b"(", node.end_byte) and (path := _PATH_BACKWARDS.match(before[::-1])):
            self._bare_calls.append((node.start_byte - path.end(), node.end_byte))

    def _take_prefix(self, node: "Node") -> None:
        following = node.next_named_sibling
        while following is not None and following.type.endswith("comment"):
            following = following.next_named_sibling
        if following is not None:
            self._prefixes[following.start_byte] = node

    def _with_prefixes(self, node: "Node") -> "Node":
        """The first of the decorators or attributes before a node, or the node itself."""
        while (prefix := self._prefixes.get(node.start_byte)) and prefix.start_byte < node.start_byte:
            node = prefix
        return node

    def _nest_definitions(self, imported: set[str]) -> None:
        spans = []
        for at, (_, kind, match) in self._named.items():
            first, last = self._with_prefixes(match["node"][0]), match.get("body", match["node"])[0]
            spans.append((first.start_byte, -last.end_byte, at, kind, match, first, last))
        definitions, previous = self._definitions, (-1, -1)
        for start, negative_end, at, kind, match, first, last in sorted(spans):
            # One statement may define several names, none of them inside another.
            definitions.close(-negative_end if (start, negative_end) == previous else start, start)
            previous = (start, negative_end)
            name = self._given_names.get(at) or dotted(self._text(match, "name")[:LONGEST_NAME]).lstrip(".")
            parent, owner = definitions.open[-1], dotted(self._text(match, "owner"))
            if (
                not name
                or len(definitions.open) > DEEPEST_NESTING
                or (kind == "variable" and name in imported)
            ):
                continue
            if kind == "member" and parent.kind != "variable":
                continue
            if parent.kind == "type" and parent.parent:
                parent = parent.parent  # The `tag` of `typedef struct tag {} name` is no member of `name`.
            if kind == "member" or (kind == "function" and (owner or parent.kind in TYPES)):
                kind = "method"
            name = ".".join(filter(None, (parent.name, owner, name)))
            definition = Definition(name, kind, parent, start, -negative_end)
            if kind != "scope":
                definition.index = len(self._symbols)
                self._symbols.append(Symbol(name, kind, first.start_point[0] + 1, _last_line(last)))
            definitions.add(definition, at)
        definitions.close(len(self._source), len(self._source))

    def _imports(self) -> tuple[Import, ...]:
        imports: list[Import] = []
        for match in self._found["import"]:
            capture = next(name for name in match if name.startswith("import"))
            self._unmentioning.update(nodes[0].byte_range for nodes in match.values())
            module, name, alias = (self._text(match, part) for part in ("module", "name", "alias"))
            line = match[capture][0].start_point[0] + 1
            if not module and (statement := match["name"][0].parent if "name" in match else None):
                first = self._with_prefixes(statement).start_byte
                prefixes = self._source[first : statement.start_byte].decode(errors="replace")
            else:
                prefixes = ""
            imports += self._read_import(
                ImportStatement(module, name, alias, line, capture.partition(".")[2], prefixes)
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
            is_chained = "chained" in match and "body" not in match
            enclosing.append((len(self._source) if is_chained else node.end_byte, name))
            end = _last_line(node) if "body" in match else self._source.count(b"\n") + 1
            packages.append(Symbol(name, "package", node.start_point[0] + 1, end))
        return tuple(packages)

    def _place_calls(self, reader: ExpressionReader, words: bytearray) -> None:
        at, overloads = self._definitions.at, self._dialect.overloads
        for match in self._calls:
            node = match["call"][0]
            receiver = match["receiver"][0] if "receiver" in match else None
            callee = reader.callee(node, receiver)
            start, end = (receiver or node).start_byte, node.end_byte
            if end - start <= LONGEST_NAME and b" " not in words[start:end]:
                words[start:end] = b" " * (end - start)
            if name := last_name(callee):
                self._callees.append((name, node))
                if overloads and is_known(callee):
                    callee += " " + reader.call(match["arguments"][0] if "arguments" in match else None)
                at(end - 1).calls.setdefault(callee, end - 1)
        for start, end in self._bare_calls:
            name = (
                reader.name(start, end) or "." + dotted(self._source[start:end].decode()).rpartition(".")[2]
            )
            at(end - 1).calls.setdefault(name, end - 1)
        for match in self._found["local"]:
            if "fixture" in match:
                start = match["local"][0].start_byte
                at(start).calls.setdefault(FIXTURE + self._text(match, "local"), start)

    def _place_uses(self, reader: ExpressionReader, words: bytearray) -> None:
        at = self._definitions.at
        for node in sorted((match["base"][0] for match in self._found["base"]), key=lambda n: n.start_byte):
            if (base := reader.type(node)) != ANY:
                at(node.start_byte).bases.setdefault(base, node.start_byte)
        for match in self._found["path"]:
            start, mark = match["path"][0].start_byte, FIXTURE if "fixture" in match else PATH
            at(start).uses.setdefault(mark + self._text(match, "path"), start)
        for match in self._found["handler"]:
            if name := reader.handler(match["handler"][0], next(iter(match.get("receiver", ())), None)):
                at(start := match["handler"][0].start_byte).uses.setdefault(name, start)
        uses = {(node := match["use"][0]).byte_range: node for match in self._found["use"]}
        for span in sorted(uses.keys() - self._parts):
            if not words[span[0] : span[1]].isspace() and (name := reader.mention(*span, uses[span])):
                at(span[0]).uses.setdefault(name, span[0])

    def _place_mentions(
        self, reader: ExpressionReader, variables: Variables, text: bytes, names: set[str]
    ) -> None:
        """Find where imported and top-level names recur, which no query could list every place for."""
        names.update(symbol.name for symbol in self._symbols if "." not in symbol.name)
        known = {name.encode() for name in names}
        holders = set[bytes]()
        if self._dialect.member_values:
            holders = {name.encode() for name in (*variables.names, *self._spelling.receivers)}
        for definition, start, end in self._definitions.stretches():
            stretch = b" " + text[start:end].replace(b"...", b"   ") + b" "
            for word in set(stretch.split()):
                head, _, rest = word.partition(b".")
                if head not in known and not (rest and head in holders):
                    continue
                at, length = -1, len(word.rstrip(b"."))
                while (at := stretch.find(b" " + word + b" ", at + 1)) >= 0:
                    if name := reader.mention(start + at, start + at + length):
                        uses = definition.uses
                        uses[name] = min(uses.get(name, end), start + at)
                        break

    def _references(self, line_at: Callable[[int], int]) -> tuple[References, ...]:
        definitions = self._definitions.all
        indexes = {each.name: each.index for each in reversed(definitions) if each.index >= 0}
        # The file's own fields are most of the members that it mentions, and are no symbols.
        fields = {f".{self._text(match, 'field')}" for match in self._found["field"]}
        fields.difference_update(each.name[each.name.rfind(".") :] for each in definitions)
        references = []
        for each in definitions:
            if not (each.calls or each.uses or each.bases):
                continue
            bases = {parse_type(base).name: offset for base, offset in each.bases.items()}
            calls = sorted(each.calls)
            uses = sorted(
                use
                for use in each.uses
                if use != each.name and use not in each.calls and use not in bases and _may_link(use, fields)
            )
            if calls or uses or bases:
                index = indexes.get(each.name, -1) if each.kind == "scope" else each.index
                first = self._symbols[index].start - 1 if index >= 0 else 0
                offsets = (
                    *map(each.calls.__getitem__, calls),
                    *map(each.uses.__getitem__, uses),
                    *bases.values(),
                )
                lines = tuple(map(first.__rsub__, map(line_at, offsets)))
                references.append(References(index, tuple(calls), tuple(uses), tuple(bases), lines))
        return tuple(references)


def _may_link(use: str, fields: set[str]) -> bool:
    if use[0] == ".":  # A member of something unknown can only be guessed at, and only by a telling name.
        return bool(_SEVERAL_WORDS.match(use)) and use not in fields
    return not (use[use.rfind(".") :] in fields and (" " in use or use.startswith("self.")))


@cache
def _role_and_kind(capture: str) -> tuple[str, str]:
    role, _, kind = capture.partition(".")
    return role, kind


def _last_line(node: "Node") -> int:
    row, column = node.end_point
    return row + 1 if column or row == node.start_point[0] else row
