"""Spells a node of any grammar as an expression, with each local variable replaced by its type or value."""

import re
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

from msgspec import Struct

from lodemap.domain.expressions import (
    ANY,
    CALL,
    CALLBACK,
    ELEMENT,
    FUNCTION,
    INDEX,
    LIST,
    NULL,
    OBJECT,
    PATH,
    RESULT,
    TYPE_ARGUMENT,
    UNKNOWN,
    UNWRAP,
    VALUE,
    call_token,
    is_known,
    last_name,
    member,
    step,
)
from lodemap.domain.facts import ROOT
from lodemap.ingest.extractors.names import LONGEST_NAME, NameNormalizer
from lodemap.ingest.extractors.types import spell_type
from lodemap.ingest.extractors.variables import Variable, Variables

if TYPE_CHECKING:
    from tree_sitter import Node

T = TypeVar("T")

_DEEPEST = 40
_WORD = re.compile(r"[\w$]+")
_MODULE_NAME = re.compile(r"[\w./-]+")
_TYPE_PARTS = ("type_identifier", "type_arguments")
_COMPARISONS = frozenset({"==", "!=", "<", ">", "<=", ">=", "&&", "===", "!==", "!", "and"})
_TAKE_A_TYPE = frozenset({"new", "cast", "t.cast", "typing.cast"})
_RETURN_THEIR_ARGUMENT = frozenset(
    [
        "Box.new",
        "Arc.new",
        "Rc.new",
        "Mutex.new",
        "RwLock.new",
        "RefCell.new",
        "Objects.requireNonNull",
        "requireNonNull",
        "copy.copy",
        "copy.deepcopy",
        "append",
        "list",
        "sorted",
        "reversed",
        "Object.freeze",
        "Array.from",
        "std.move",
    ]
)

# The grammars name their nodes much alike, so one table serves all of them.
_FORMS = {
    "member": "attribute member_expression selector_expression field_access member_access_expression"
    " field_expression nullsafe_member_access_expression navigation_expression"
    " method_reference dot_index_expression method_index_expression",
    "call": "call call_expression invocation_expression method_invocation member_call_expression"
    " function_call nullsafe_member_call_expression scoped_call_expression function_call_expression"
    " argument_part",
    "typed": "object_creation_expression composite_literal struct_expression cast_expression"
    " type_assertion_expression type_conversion_expression type_cast_expression instance_expression"
    " constructor_expression",
    "new": "new_expression const_object_expression",
    "selector": "selector unconditional_assignable_selector cascade_section cascade_selector",
    "array": "array_creation_expression",
    "as": "as_expression",
    "first": "parenthesized_expression non_null_expression satisfies_expression generic_function"
    " slice_expression literal_element postfix_unary_expression postfix_expression instantiation_expression",
    "last": "reference_expression pointer_expression argument value_argument assignment_expression"
    " named_expression assignment yield conditional_access_expression",
    "binding": "member_binding_expression",
    "unary": "unary_expression",
    "unwrap": "await await_expression try_expression",
    "index": "subscript subscript_expression index_expression array_access element_access_expression"
    " indexing_expression",
    "choice": "ternary_expression conditional_expression",
    "binary": "binary_expression boolean_operator elvis_expression",
    "list": "array list array_expression",
    "class": "class_literal",
}
_FORM_OF = {node: form for form, nodes in _FORMS.items() for node in nodes.split()}
_LITERALS = {
    ":String": "string string_literal template_string interpreted_string_literal raw_string_literal"
    " interpolated_string_expression verbatim_string_literal concatenated_string line_string_literal",
    ":int": "integer number int_literal integer_literal decimal_integer_literal hex_integer_literal",
    ":double": "float real_literal float_literal decimal_floating_point_literal",
    ":boolean": "true false boolean_literal instanceof_expression",
    ":char": "character_literal char_literal",
    NULL: "null none nil null_literal undefined",
    VALUE
    + FUNCTION: "lambda lambda_expression arrow_function func_literal closure_expression lambda_literal",
    ":dict": "dictionary",
    OBJECT: "object",
}
_LITERAL_OF = {node: literal for literal, nodes in _LITERALS.items() for node in nodes.split()}


class Dialect(Struct, frozen=True):
    """What a query cannot say of its language."""

    overloads: bool = False
    """Functions of one name are told apart by their arguments."""
    hoisted: bool = False
    """A variable hides others of its name in all its block, even before it is declared."""
    member_values: bool = False
    """`a.b` with no brackets may run a property or pass a method."""
    tries: bool = False
    """`a?.b` unwraps `a`, as in Rust, and is no mere test for null."""


class ExpressionReader:
    def __init__(self, source: bytes, names: NameNormalizer, variables: Variables, dialect: Dialect) -> None:
        self._source = source
        self._names = names
        self._variables = variables
        self._overloads = dialect.overloads
        self._tries = dialect.tries
        self._read: dict[tuple[int, int], str] = {}
        self._depth = 0

    def type(self, node: "Node") -> str:
        start, end = node.byte_range
        if node.type == "type_identifier":  # Dart has no one node for `a.B<C>`.
            if self._source[start - 1 : start] == b"." and (before := node.prev_named_sibling):
                start = before.start_byte
            while self._source[end : end + 1] in b".<" and (after := node.next_named_sibling):
                if after.type not in _TYPE_PARTS:
                    break
                node, end = after, after.end_byte
        return self._variables.with_generics(spell_type(self._source[start:end]), start)

    def value_of_type(self, node: "Node") -> str:
        return UNKNOWN if (spelled := self.type(node)) == ANY else VALUE + spelled

    def name(self, start: int, end: int, *, called: bool = False) -> str | None:
        """None unless the text is a dotted name."""
        if end - start > LONGEST_NAME or not (name := self._names[text := self._source[start:end]]):
            return None
        if self._tries and b"?" in text:
            return None
        head, dot, rest = name.partition(".")
        if not (variable := self._variables.find(head, start)):
            return name
        # Where there are overloads, methods and variables do not share their names: `size()` and `int size`.
        if (
            called
            and self._overloads
            and not dot
            and not self.variable(variable).startswith((":Func", VALUE + FUNCTION))
        ):
            return name
        if variable.is_symbol:
            return name
        if variable.role == "generic":
            return UNKNOWN
        expression = self.variable(variable)
        for each in rest.split(".") if dot else ():
            expression = member(expression, each)
        return expression

    def mention(self, start: int, end: int, node: "Node | None" = None) -> str:
        """What a name that is not called stands for. A local variable by itself stands for nothing."""
        name = self._names[self._source[start:end]] if end - start <= LONGEST_NAME else ""
        if not name:
            found = self.read(node)
            return found if last_name(found) else UNKNOWN
        if "." in name:
            return self.name(start, end) or UNKNOWN
        variable = self._variables.find(name, start)
        return name if variable is None or variable.is_symbol else UNKNOWN

    def variable(self, variable: Variable) -> str:
        if variable.expression is None:
            variable.expression = UNKNOWN  # It may be defined by way of itself.
            found = self.declared(variable.match, variable.role)
            if variable.earlier and (found == NULL or not is_known(found)) and "type" not in variable.match:
                found = self._deeper(self.variable, variable.earlier)
            variable.expression = found if is_known(found) and found not in (NULL, OBJECT) else UNKNOWN
        return variable.expression

    def declared(self, match: dict[str, list["Node"]], role: str) -> str:
        """The value of the variable or field that a match declares."""
        name = match[role][0]
        if "type" in match and (typed := self.value_of_type(match["type"][0])):
            return f"{VALUE}{LIST}<{typed[1:]}>" if "variadic" in match else typed
        if "callback" in match:
            return self._callback_parameter(match["callback"][0], name)
        if "fixture" in match:
            return "$" + self._text(name)
        if (value := source_of(match)) is None:
            return UNKNOWN
        node, position = value, 0
        if "among" in match:
            names = [each for each in match["among"][0].named_children if each.type != "comment"]
            position = next((n for n, each in enumerate(names) if each.end_byte >= name.end_byte), 0)
            if node.type == "expression_list" and node.named_child_count:
                if node.named_child_count == len(names):
                    return self.read(node.named_children[position])
                node = node.named_children[0]
        found = self.read(node)
        if "value" not in match:
            found = step(found, ELEMENT if "iterable" in match else UNWRAP)
        if "key" in match:
            return member(found, self._text(match["key"][0]))
        return step(found, f"{RESULT}{position}") if "among" in match else found

    def read(self, node: "Node | None") -> str:
        if node is None:
            return UNKNOWN
        if (found := self._read.get(span := node.byte_range)) is None:
            kind = node.type
            found = _LITERAL_OF.get(kind) or (
                self.name(*span) if _FORM_OF.get(kind, "member") == "member" else None
            )
            if found is None:
                found = self._deeper(self._compound, node) if kind in _FORM_OF else UNKNOWN
            self._read[span] = found
        return found

    def callee(self, node: "Node", receiver: "Node | None" = None) -> str:
        if receiver is not None:
            return self._member(self.read(receiver), node)
        found = None if node.type == "cascade_selector" else self.name(*node.byte_range, called=True)
        return self.read(node) if found is None else found

    def handler(self, node: "Node", receiver: "Node | None") -> str:
        """The function that a string or a symbol names."""
        text = self._text(node)[:LONGEST_NAME]
        words = _WORD.findall(text)
        if receiver is not None:
            name = text.lstrip(":")
            return member(self.read(receiver), name) if _WORD.fullmatch(name.rstrip("?!")) else UNKNOWN
        if "@" in text and words[0] != "App" and text[1] != "\\":
            return ROOT + ".".join(["App.Http.Controllers", *words])  # Where Laravel looks for `'A@f'`.
        return ROOT * ("::" in text or "@" in text) + ".".join(words) if " " not in text else UNKNOWN

    def call(self, arguments: "Node | None") -> str:
        """Only overloads are told apart by their arguments."""
        if not self._overloads or arguments is None:
            return CALL
        given = [each for each in arguments.named_children if not each.is_extra]
        if any(each.type.endswith("argument") and each.named_child_count > 1 for each in given):
            return CALL  # Named arguments stand in any order.
        return call_token(
            [VALUE + FUNCTION if each.type == "method_reference" else self.read(each) for each in given]
        )

    def _deeper(self, read: Callable[[T], str], subject: T) -> str:
        if self._depth > _DEEPEST:
            return UNKNOWN
        self._depth += 1
        found = read(subject)
        self._depth -= 1
        return found

    def _text(self, node: "Node") -> str:
        return self._source[node.start_byte : node.end_byte].decode(errors="replace")

    def _member(self, receiver: str, name: "Node") -> str:
        word = _WORD.search(text := self._text(name)[:LONGEST_NAME])
        if word is None:
            return UNKNOWN
        return member(receiver, text if text[0] == "#" or text[-1] in "?!" else word[0].lstrip("$"))

    def _callee_of(self, call: "Node") -> str:
        field = call.child_by_field_name
        if call.type == "argument_part":
            return self.read(call.parent and call.parent.prev_named_sibling)
        if call.type.endswith("creation_expression") and (made := field("type")):
            return self.callee(made)
        if (name := field("name") or field("method")) and call.type != "function_call":
            return self.callee(name, field("object") or field("receiver") or field("scope"))
        return self.callee(first) if (first := call.named_child(0)) else UNKNOWN

    def _compound(self, node: "Node") -> str:
        children, field = node.named_children, node.child_by_field_name
        if _FORM_OF[node.type] == "selector":
            return self._selected(node)
        if not children:
            return UNKNOWN
        first, last = children[0], children[-1]
        match _FORM_OF[node.type]:
            case "member":
                return self._member(self.read(first), last)
            case "binding":  # The `.b` of C#'s `a?.b`.
                whole = node.parent
                while whole is not None and (
                    whole.type != "conditional_access_expression" or whole.start_byte == node.start_byte
                ):
                    whole = whole.parent
                return self._member(self.read(whole and whole.named_child(0)), last)
            case "call":
                callee, arguments = self._callee_of(node), field("arguments")
                if callee == "super":
                    return callee
                made = arguments.named_child(0) if arguments and arguments.named_child_count else None
                if made and (callee in _TAKE_A_TYPE or (callee == "make" and "type" in made.type)):
                    return self.value_of_type(made)
                if arguments and callee == "setmetatable" and arguments.named_child_count == 2:
                    return self.value_of_type(arguments.named_children[1])
                if made and callee == "require" and node.type == "function_call":
                    module = self._text(made)[1:-1]
                    return (
                        PATH + module if made.type == "string" and _MODULE_NAME.fullmatch(module) else UNKNOWN
                    )
                if last.type == "call_suffix" and self._source.startswith(b"[", last.start_byte):
                    return step(self.read(first), INDEX)
                if made and callee in _RETURN_THEIR_ARGUMENT:
                    return self.read(made)
                if made and callee == "enumerate":
                    return step(member(self.read(made), callee), CALL)
                token, semicolon, given = self.call(arguments).partition(";")
                return step(callee, token + self._type_argument(node, arguments) + semicolon + given)
            case "typed":
                return self.value_of_type(field("type") or field("name") or first)
            case "new":
                if made := next((each for each in children[:2] if each.type == "type_identifier"), None):
                    # Dart's `const a.B()` and `const B.named()` are parsed alike.
                    named = next((each for each in children if each.type == "identifier"), None)
                    return (
                        step(self._member(self.read(made), named), CALL)
                        if named
                        else self.value_of_type(made)
                    )
                if made := field("type") or (field("type_arguments") and first):
                    end = (field("type_arguments") or made).end_byte
                    spelled = spell_type(self._source[made.start_byte : end])
                    return VALUE + self._variables.with_generics(spelled, end)
                return step(self.read(first), CALL)
            case "array":
                return f"{VALUE}{LIST}<{self.type(first)}>"
            case "as":
                return (last != first and self.value_of_type(last)) or self.read(first)
            case "first":
                return self.read(last if last.type == "selector" else first)
            case "last":
                return self.read(last)
            case "unary":
                operator = self._source[node.start_byte : last.start_byte].strip()
                if operator == b"<-":
                    return step(self.read(last), ELEMENT)
                return ":boolean" if operator == b"!" else self.read(last)
            case "unwrap":
                return step(self.read(last), UNWRAP)
            case "index":
                return self.read(first) if last.type == "slice" else step(self.read(first), INDEX)
            case "choice":
                options = field("consequence") or first, field("alternative") or last
                return _first_known(*map(self.read, options))
            case "binary":
                operator = self._source[first.end_byte : last.start_byte].strip()
                if operator.decode(errors="replace") in _COMPARISONS:
                    return ":boolean"
                both = self.read(first), self.read(last)
                return ":String" if operator == b"+" and ":String" in both else _first_known(*both)
            case "list":
                item = self.read(first)
                return f"{VALUE}{LIST}<{item[1:]}>" if item[:1] == VALUE and " " not in item else VALUE + LIST
            case _:
                return f"{VALUE}Class<{self.type(first)}>"

    def _type_argument(self, call: "Node", arguments: "Node | None") -> str:
        """The `T` of `f<T>()`, after its mark."""
        if arguments is None or self._source[arguments.start_byte - 1] != ord(">"):
            return ""
        end, depth = arguments.start_byte, 0
        for start in range(end - 1, max(call.start_byte, end - LONGEST_NAME), -1):
            depth += (self._source[start] == ord(">")) - (self._source[start] == ord("<"))
            if not depth:
                return TYPE_ARGUMENT + self._variables.with_generics(
                    spell_type(self._source[start + 1 : end - 1]), end
                )
        return ""

    def _selected(self, node: "Node") -> str:
        """One of Dart's steps, which applies to the sibling before it."""
        holder = node.parent if node.type == "cascade_selector" else node
        before = self.read(holder and holder.prev_named_sibling)
        inner = next(iter(node.named_children), None)
        if inner is None or node.type == "cascade_section" or inner.type == "type_arguments":
            return before
        if inner.type == "argument_part":
            return step(before, CALL)
        return (
            step(before, INDEX) if self._source[node.end_byte - 1] == ord("]") else self._member(before, node)
        )

    def _callback_parameter(self, function: "Node", name: "Node") -> str:
        """A parameter with no type has the one that the function's taker gives it."""
        passed, arguments = function, function.parent
        while arguments is not None and arguments.type in ("argument", "annotated_lambda"):
            passed, arguments = arguments, arguments.parent
        call = arguments.parent if arguments is not None else None
        if arguments is None or call is None or _FORM_OF.get(call.type) not in ("call", "typed"):
            return UNKNOWN
        position = self._source.count(b",", function.start_byte, name.start_byte)
        index = arguments.named_children.index(passed)
        return step(self._deeper(self._callee_of, call), f"{CALLBACK}{index}.{position}")


def source_of(match: dict[str, list["Node"]]) -> "Node | None":
    """The expression from which a variable gets its value."""
    nodes = match.get("value") or match.get("iterable") or match.get("wrapped")
    return nodes[0] if nodes else None


def _first_known(*expressions: str) -> str:
    return next((each for each in expressions if is_known(each) and each not in (NULL, OBJECT)), UNKNOWN)
