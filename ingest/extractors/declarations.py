"""Reads the variables and the declared types that a language's query captured.

| Capture | Marks |
|---|---|
| `@function`, `@block` | the scope of the variables declared in it |
| `@local` | a variable, which hides other things of its name; in a type's body, a field |
| `@field`, `@unnamed` | a variable of the enclosing type, and that it is known as `0` |
| `@type`, `@variadic` | its declared type, and that it holds a list of those |
| `@value`, `@iterable`, `@wrapped` | its value, what it is an element of, or what it is unwrapped from |
| `@among`, `@key` | the list of variables that share the value, or the member that it takes from it |
| `@callback` | the anonymous function whose parameter it is |
| `@parameter` | that it names a fixture, if its function is a test or a fixture |
| `@within` | its scope, if that is not the block around it |
| `@parameters`, `@result`, `@returned` | a function's parameter list, its declared result, a returned value |
| `@alias_of` | the type that a named type stands for |
| `@generic`, `@bounded`, `@type` | a type parameter, or its name in a `where` clause, and its bound |
| `@implementation`, `@type` | the name of a method, and the type whose method it implements |
| `@mark.NAME`, `@decorator` | that the definition is private, public or abstract; its decorator's name |
"""

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from typing import TYPE_CHECKING

from lodemap.domain.expressions import (
    ANY,
    GENERIC,
    NULL,
    OPTIONAL,
    RECEIVER,
    VALUE,
    VARIADIC,
    is_known,
    without_arguments,
)
from lodemap.domain.facts import DECORATOR, Declaration
from lodemap.ingest.extractors.definitions import TYPES, Definition, Definitions, QueryMatch
from lodemap.ingest.extractors.expressions import ExpressionReader, source_of
from lodemap.ingest.extractors.names import LONGEST_NAME, dotted
from lodemap.ingest.extractors.variables import Variable, Variables, innermost

if TYPE_CHECKING:
    from tree_sitter import Node

DECLARING = frozenset(
    [
        "local",
        "field",
        "parameters",
        "result",
        "returned",
        "alias_of",
        "generic",
        "bounded",
        "implementation",
        "mark",
        "decorator",
    ]
)

_FUNCTIONS = frozenset({"function", "method", "constructor", "declaration"})
_HAS_DEFAULT = re.compile(rb"\w\s*=[^>]")

_Found = Mapping[str, list[QueryMatch]]


class DeclarationReader:
    def __init__(
        self,
        source: bytes,
        definitions: Definitions,
        variables: Variables,
        expressions: ExpressionReader,
        functions: list[tuple[int, int]],
    ) -> None:
        self._source = source
        self._definitions = definitions
        self._variables = variables
        self._expressions = expressions
        self._function_starts, self._functions = innermost(functions, len(source))
        self._holders: list[tuple[str, QueryMatch, str]] = []
        """The fields and the variables that are symbols: a qualified name, its match, and its capture."""

    def place(
        self,
        found: _Found,
        imported: Collection[str],
        selves: Collection[str],
        skipped: Collection[tuple[int, int]],
    ) -> None:
        """Give each variable its scope. `skipped` has the names in imports, which declare no variable."""
        placed = self._place_generics(found["generic"], found["bounded"])
        fixtures = {
            self._definitions.at(m["decorator"][0].start_byte)
            for m in found["decorator"]
            if self._text(m["decorator"][0]).endswith("fixture")
        }
        # Where several patterns match one name, the one that says the most wins.
        matches = {
            (match["local"][0].byte_range, "within" in match and match["within"][0].start_byte): match
            for match in sorted(found["local"], key=len)
        }
        for ((start, end), _), match in matches.items():
            name, named = (
                self._source[start:end].decode(errors="replace"),
                self._definitions.named_at.get(start),
            )
            if name in selves or (not named and (start, end) in skipped):
                continue
            owner = self._definitions.at(start)
            if named:
                self._holders += [] if named.kind in _FUNCTIONS else [(named.name, match, "local")]
            elif owner.kind in TYPES and self._function_at(start)[0] <= owner.start:
                self._holders.append((f"{owner.name}.{name}", match, "local"))
                continue
            block = match["within"][0].byte_range if "within" in match else self._block_of(start, named)
            hides_import = name in imported and not (named and "." in named.name)
            if block[1] > len(self._source) and (named or hides_import):
                continue
            visible = (
                block[0] if named or "within" in match else (source_of(match) or match["local"][0]).end_byte
            )
            if "parameter" in match and (
                owner in fixtures or owner.name.rpartition(".")[2].startswith("test")
            ):
                match["fixture"] = match["local"]
            placed.append((name, Variable(match, "local", visible, block, bool(named) and not hides_import)))
        for name, variable in sorted(placed, key=lambda pair: pair[1].visible):
            self._variables.add(name, variable)
        for match in found["field"]:
            holder: Definition | None = self._definitions.at(match["field"][0].start_byte)
            while holder and holder.kind not in TYPES and holder.kind != "type":
                holder = holder.parent
            if holder:
                name = "0" if "unnamed" in match else self._text(match["field"][0]).lstrip("$")
                self._holders.append((f"{holder.name}.{name}", match, "field"))

    def read(self, found: _Found) -> tuple[Declaration, ...]:
        at, expressions = self._definitions.at, self._expressions
        values: dict[Definition, str] = {}
        for role in ("result", "alias_of"):
            for node in (match[role][0] for match in found[role]):
                values[at(node.start_byte)] = expressions.value_of_type(node)
        for node in (match["returned"][0] for match in found["returned"]):
            owner = at(node.start_byte)
            is_own = owner.kind in _FUNCTIONS and self._function_at(node.start_byte)[1] >= owner.end
            if is_own and not values.get(owner) and _says_something(value := expressions.read(node)):
                values[owner] = without_arguments(value)
        parameters = {
            at(node.start_byte): tuple(self._parameters(node))
            for node in reversed([match["parameters"][0] for match in found["parameters"]])
        }
        implemented = {at(m["implementation"][0].start_byte): m["type"][0] for m in found["implementation"]}
        marks = self._marks(found)
        declarations = []
        for each in self._definitions.all[1:]:
            bases = (expressions.type(implemented[each]),) if each in implemented else tuple(each.bases)
            if each in parameters or bases or values.get(each) or each in marks:
                taken = parameters.get(each, ()) if each.kind in _FUNCTIONS else None
                declarations.append(
                    Declaration(each.name, values.get(each, ""), taken, bases, tuple(marks.get(each, ())))
                )
        held: dict[str, str] = {}
        for name, match, role in sorted(self._holders, key=lambda holder: "type" not in holder[1]):
            if name not in held and _says_something(value := expressions.declared(match, role)):
                held[name] = without_arguments(value)
        return (*declarations, *(Declaration(name, value) for name, value in held.items()))

    def _place_generics(
        self, matches: list[QueryMatch], clauses: list[QueryMatch]
    ) -> list[tuple[str, Variable]]:
        bounds = {
            (self._definitions.at(m["bounded"][0].start_byte), self._text(m["bounded"][0])): m["type"]
            for m in clauses
        }
        counts: Counter[Definition] = Counter()
        placed = []
        for start, match in sorted({m["generic"][0].start_byte: m for m in sorted(matches, key=len)}.items()):
            owner, name = self._definitions.at(start), self._text(match["generic"][0])
            if owner.kind in ("file", "variable"):
                continue
            of_function = owner.kind in _FUNCTIONS and "owner" not in match
            limit = match.get("type") or bounds.get((owner, name))
            bound = self._expressions.type(limit[0]) if limit else ANY
            spelled = f"{GENERIC * (1 + of_function)}{counts[owner]}" + (f"<{bound}>" * (bound != ANY))
            counts[owner] += 1
            self._variables.add_generic(name, owner.start, owner.end, spelled)
            placed.append((name, Variable(match, "generic", owner.start, (owner.start, owner.end), False)))
        return placed

    def _block_of(self, offset: int, named: Definition | None) -> tuple[int, int]:
        """A function's name belongs to the block around the function."""
        block = self._variables.block_at(offset)
        is_own = named is not None and block[0] >= named.start and block[1] <= named.end
        return self._variables.block_at(block[1]) if is_own else block

    def _function_at(self, offset: int) -> tuple[int, int]:
        return self._functions[bisect_right(self._function_starts, offset) - 1]

    def _marks(self, found: _Found) -> dict[Definition, list[str]]:
        marks = defaultdict(list)
        for match in found["mark"]:
            capture = next(name for name in match if name.startswith("mark."))
            marks[self._definitions.at(match[capture][0].start_byte)].append(capture.removeprefix("mark."))
        for node in (match["decorator"][0] for match in found["decorator"]):
            marks[self._definitions.at(node.start_byte)].append(DECORATOR + dotted(self._text(node)))
        return marks

    def _parameters(self, listed: "Node") -> Iterator[str]:
        for node in listed.named_children:
            text = self._source[node.start_byte : node.end_byte]
            typed = node.child_by_field_name("type")
            if listed.type == "function_value_parameters":  # Kotlin's has defaults and `vararg` as siblings.
                if node.type == "parameter":
                    before, after = node.prev_sibling, node.next_sibling
                    mark = (
                        VARIADIC
                        if before and self._text(before) == "vararg"
                        else OPTIONAL * bool(after and after.type == "=")
                    )
                    yield mark + self._expressions.type(node.named_children[-1])
                continue
            if node.is_extra or (
                not node.named_child_count and "parameter" not in node.type and typed is None
            ):
                continue
            if is_bare := "parameter" not in node.type:  # C# puts the type after `params` in the list itself.
                typed = node
            elif typed is None and b"..." in text:
                typed = next((each for each in node.named_children if "type" in each.type), None)
            spelled = self._expressions.type(typed) if typed else ANY
            if is_bare:
                yield VARIADIC + spelled.removeprefix("[]<").removesuffix(">" * spelled.startswith("[]<"))
            elif b"..." in text and not (typed and b"..." in self._source[typed.start_byte : typed.end_byte]):
                yield VARIADIC + spelled
            elif text.startswith(b"this "):
                yield RECEIVER + spelled
            else:
                mark = (
                    OPTIONAL
                    if _HAS_DEFAULT.search(text, max((typed or node).start_byte - node.start_byte, 0))
                    else ""
                )
                yield from [mark + spelled] * max(len(node.children_by_field_name("name")), 1)

    def _text(self, node: "Node") -> str:
        return self._source[node.start_byte : node.end_byte][:LONGEST_NAME].decode(errors="replace")


def _says_something(value: str) -> bool:
    return is_known(value) and value not in (NULL, VALUE + "()")
