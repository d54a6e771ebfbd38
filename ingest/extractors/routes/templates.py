"""Works out the string that an expression builds, as a template of `domain/routes.py`."""

import re
from typing import TYPE_CHECKING

from lodemap.domain.expressions import CALLBACK, is_known
from lodemap.domain.routes import ANY_METHOD, BY_NAME, METHODS, UNKNOWN, constant
from lodemap.ingest.extractors.expressions import ExpressionReader, source_of
from lodemap.ingest.extractors.routes.calls import MEMBERS, Call, call_of, items_of, source_text, unwrapped
from lodemap.ingest.extractors.variables import Variable, Variables

if TYPE_CHECKING:
    from tree_sitter import Node

STRINGS = frozenset(
    [
        "string",
        "template_string",
        "interpreted_string_literal",
        "raw_string_literal",
        "string_literal",
        "encapsed_string",
        "interpolated_string_expression",
        "verbatim_string_literal",
        "line_string_literal",
    ]
)
SUMS = frozenset({"binary_expression", "binary_operator", "additive_expression", "concatenated_string"})
NAMES = frozenset(
    {"identifier", "simple_identifier", "variable_name", "shorthand_property_identifier", "constant", "name"}
)
URL_MAKERS = frozenset({"reverse", "reverse_lazy", "url_for", "url_path_for", "route", "to_route"})
"""They take a route's name."""

_LONGEST = 300
_DEEPEST = 12
_QUOTES = re.compile(r"""\A(?:[A-Za-z$@]{0,3}#*+(?:\"{3}|'{3}|["'`])|:)|(?:\"{3}|'{3}|["'`])#{0,9}\Z""")
_LITERAL_PART = re.compile("content|fragment|text|start|end|escape|quote")
_PLACEHOLDER = re.compile(r"%(?:\(\w++\))?[sdvq]|\{\d?\}")
_FORMATTERS = frozenset({"format", "formatted", "Format", "Sprintf", "sprintf"})
_JOINERS = frozenset({"urljoin", "Join", "JoinPath", "join", "joinURL"})
_CONVERTERS = frozenset({"URL", "URI", "Uri", "create", "parse", "Parse", "url", "str", "encodeURI", "from"})
_METHOD = re.compile(rf"(?:\b|(?<=Method))({'|'.join(METHODS)})\b", re.IGNORECASE)
_TELLING_NAME = re.compile(r"(?i:url|uri\b|path|prefix|route|endpoint|base|api)|\b[A-Z][A-Z_\d]{2,}+\Z")


class TemplateReader:
    def __init__(self, expressions: ExpressionReader, variables: Variables) -> None:
        self._expressions = expressions
        self._variables = variables
        self.used: set[tuple[int, int]] = set()
        """The calls of `URL_MAKERS` that were read as part of something."""

    def local(self, node: "Node", *, declared: bool = False) -> Variable | None:
        """The local variable or parameter that a node is, or else that it declares."""
        at = node.parent.end_byte if declared and node.parent else node.start_byte
        node = unwrapped(node)
        if node.type not in NAMES and node.type != "interpolated_identifier":
            return None
        found = self._variables.find(source_text(node), at)
        return found if found and not found.is_symbol else None

    def value(self, node: "Node") -> "Node":
        """What a local variable was set to; any other node stands for itself."""
        for _ in range(_DEEPEST):
            variable = self.local(node)
            if variable is None or "value" not in variable.match or "key" in variable.match:
                break
            value = source_of(variable.match)
            assert value is not None
            if value.type == "expression_list" and value.named_child_count > 1:
                break
            node = unwrapped(value)
        return node

    def read(self, node: "Node | None", depth: int = 0) -> str:
        if node is None:
            return ""
        found = self._read(self.value(unwrapped(node)), depth + 1) if depth < _DEEPEST else UNKNOWN
        return found if len(found) <= _LONGEST else UNKNOWN

    def methods(self, node: "Node | None", otherwise: str = ANY_METHOD) -> list[str]:
        """The HTTP methods that an expression may be, such as `"put"` or `[RequestMethod.GET]`."""
        texts = (source_text(self.value(each))[:_LONGEST] for each in items_of(node and self.value(node)))
        found = [method.upper() for text in texts for method in _METHOD.findall(text)]
        return list(dict.fromkeys(found)) or [otherwise] * bool(node and otherwise)

    def _read(self, node: "Node", depth: int) -> str:
        kind, children = node.type, node.named_children
        if kind in STRINGS or kind in ("simple_symbol", "bare_symbol", "bare_string"):
            return self._string(node, depth)
        if kind in SUMS and len(children) > 1:
            operator = source_text(node.children[1]) if kind != "concatenated_string" else "+"
            if operator in ("+", "."):
                return "".join(self.read(each, depth) for each in children if not each.is_extra)
            if operator == "%":
                return self._filled(children[0], items_of(children[-1]), depth)
            return self.read(children[-1], depth) if operator in ("||", "??") else UNKNOWN
        if kind == "arrow_function" and (body := node.child_by_field_name("body")):
            return self.read(body, depth)
        if call := call_of(node):
            return self._call(call, depth)
        if (kind in NAMES or kind in MEMBERS or kind == "interpolated_identifier") and not self.local(node):
            name = self._expressions.name(*node.byte_range)
            if name and is_known(name) and CALLBACK not in name and (depth > 1 or _TELLING_NAME.search(name)):
                return constant(name)
        return UNKNOWN

    def _string(self, node: "Node", depth: int) -> str:
        text, first = node.text or b"", node.start_byte
        pieces, done = list[str](), 0
        for child in node.named_children:
            if not _LITERAL_PART.search(child.type):
                start, end = child.start_byte - first, child.end_byte - first
                # Some grammars leave the `${` and `}` outside the node.
                is_braced = text[start - 1 : start] + text[end : end + 1] == b"{}" or text[:start].endswith(
                    b"\\("
                )
                before = text[done : start - is_braced].removesuffix(b"\\").removesuffix(b"$")
                inner = [each for each in child.named_children if each.type != "interpolation_brace"]
                is_holder = "interpolat" in child.type or "substitution" in child.type
                value = self.read(inner[0] if inner and is_holder else child, depth)
                pieces += before.decode(errors="replace"), value.replace('"', "")
                done = end + is_braced
        return _QUOTES.sub("", "".join(pieces) + text[done:].decode(errors="replace"))

    def _call(self, call: Call, depth: int) -> str:
        first = call.argument("0")
        if call.name in _FORMATTERS:
            if call.receiver and source_text(call.receiver) not in ("String", "string", "fmt", "util"):
                return self._filled(call.receiver, call.positional, depth)
            return self._filled(first, call.positional[1:], depth) if first else UNKNOWN
        if call.name in URL_MAKERS and first and first.type in STRINGS:
            self.used.add(call.node.byte_range)
            name = self.read(first, depth)
            return name if "/" in name else BY_NAME + name
        if call.name in _JOINERS and call.positional[1:]:
            return re.sub("(?<!:)/{2,}", "/", "/".join(self.read(each, depth) for each in call.positional))
        if (
            call.name in ("toString", "String", "to_string", "as_str", "rstrip", "trim", "replace")
            and call.receiver
        ):
            return self.read(call.receiver, depth)
        given = self.read(first, depth)
        if call.name in _CONVERTERS and first and (call.name != "url" or "/" in given):
            return given
        if not _TELLING_NAME.search(call.name):
            return UNKNOWN
        # A function that is given a path most often puts the server's address before it.
        if given[:1] == "/":
            return UNKNOWN + given
        function = self._expressions.name(*call.callee.byte_range) or ""
        return constant(function) if is_known(function) else UNKNOWN

    def _filled(self, pattern: "Node", values: list["Node"], depth: int) -> str:
        given = iter(values)
        return _PLACEHOLDER.sub(
            lambda _: self.read(next(given, None), depth) or UNKNOWN, self.read(pattern, depth)
        )
