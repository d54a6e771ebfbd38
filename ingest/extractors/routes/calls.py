"""One view of a call, a construction, a decorator or an annotation, in any grammar."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING

from msgspec import Struct

from lodemap.domain.word_set import word_set

if TYPE_CHECKING:
    from tree_sitter import Node


CALLS = word_set(
    "call call_expression invocation_expression method_invocation member_call_expression"
    " scoped_call_expression function_call_expression nullsafe_member_call_expression new_expression"
    " object_creation_expression macro_invocation"
)
FUNCTIONS = word_set(
    "lambda lambda_expression arrow_function function_expression func_literal closure_expression"
    " anonymous_function anonymous_function_creation_expression lambda_literal do_block"
)
MEMBERS = word_set(
    "attribute member_expression selector_expression field_access member_access_expression field_expression"
    " navigation_expression scoped_identifier qualified_name class_constant_access_expression"
)
OBJECTS = word_set("object hash dictionary array_creation_expression")
LISTS = word_set(
    "array list tuple array_expression element_value_array_initializer collection_literal symbol_array"
    " string_array array_creation_expression collection_expression set literal_value"
)
_WRAPPERS = word_set(
    "parenthesized_expression await await_expression reference_expression unary_expression try_expression"
    " non_null_expression as_expression satisfies_expression generic_function expression_list"
    " literal_element annotated_lambda"
)
_ARGUMENT_LISTS = word_set(
    "arguments argument_list annotation_argument_list attribute_argument_list value_arguments token_tree"
)
_PAIRS = word_set(
    "pair keyword_argument element_value_pair argument attribute_argument value_argument"
    " array_element_initializer"
)
_WORD = re.compile(r"[\w$]+")


class Call(Struct, eq=False):
    node: "Node"
    name: str
    callee: "Node"
    receiver: "Node | None"
    positional: list["Node"]
    keywords: dict[str, "Node"]
    block: "Node | None"
    is_annotation: bool

    def argument(self, places: str) -> "Node | None":
        """At the first of some places: a position, a keyword, or a key of an object that is passed."""
        for place in places.split():
            if place.lstrip("-").isdecimal():
                if -len(self.positional) <= int(place) < len(self.positional):
                    return self.positional[int(place)]
            elif found := self.keywords.get(place) or self._option(place):
                return found
        return None

    def following(self, most: int = 5) -> Iterator["Call"]:
        """The calls that are chained after this one."""
        call: Call | None = self
        while (call := call and _call_on(call.node)) and (most := most - 1) >= 0:
            yield call

    def _option(self, key: str) -> "Node | None":
        objects = (pairs_of(each) for each in self.positional if each.type in OBJECTS)
        return next((pairs[key] for pairs in objects if key in pairs), None)


def source_text(node: "Node") -> str:
    return (node.text or b"").decode(errors="replace")


def unwrapped(node: "Node") -> "Node":
    while node.type in _WRAPPERS and (inner := [each for each in node.named_children if not each.is_extra]):
        node = inner[-1] if node.type == "reference_expression" else inner[0]
    return node


def items_of(node: "Node | None") -> list["Node"]:
    """The items of a list, or else the one value."""
    if node is None:
        return []
    if node.type == "composite_literal":
        node = node.named_children[-1]
    if node.type == "macro_invocation" and not node.text.startswith(b"format"):  # type: ignore[union-attr]
        return _arguments(node.named_children[-1])[0]
    return _arguments(node)[0] if node.type in LISTS else [node]


def pairs_of(node: "Node") -> dict[str, "Node"]:
    return _arguments(node)[1]


@lru_cache(maxsize=2048)
def call_of(node: "Node", *, is_annotation: bool = False) -> Call | None:
    """Its cache keeps trees alive, so it is cleared after each file."""
    if node.type not in CALLS and not is_annotation:
        return None
    if node.type == "annotation" and node.named_children[-1].type == "constructor_invocation":
        node = node.named_children[-1]
    field, children = node.child_by_field_name, node.named_children
    if not children:
        return None
    receiver = field("object") or field("receiver") or field("scope")
    callee = last = unwrapped(field("name") or field("method") or children[0])
    if callee.type in MEMBERS and callee.named_child_count > 1:
        receiver, last = callee.named_children[0], callee.named_children[-1]
    if children[-1].type == "call_suffix":
        children = children[-1].named_children
    listed = next((each for each in children if each.type in _ARGUMENT_LISTS), None)
    trailing = next((each for each in children if each.type == "annotated_lambda"), None)
    word = None if last.type in CALLS else _WORD.search(source_text(last)[:100])
    return Call(
        node,
        word[0] if word else "",
        callee,
        receiver and unwrapped(receiver),
        *(_arguments(listed) if listed else ([], {})),
        field("block") or (trailing and unwrapped(trailing)),
        is_annotation or (node.parent is not None and node.parent.type == "decorator"),
    )


def call_named(callee: "Node") -> Call | None:
    parent = callee.parent
    return call_of(parent) if parent else None


def call_around(node: "Node") -> Call | None:
    """The call of which a node is an argument, or a value in one."""
    parent = node.parent
    for _ in range(5):
        if parent is None or parent.type in CALLS:
            break
        if parent.type not in _PASSED_THROUGH:
            return None
        parent = parent.parent
    return call_of(parent) if parent else None


_PASSED_THROUGH = _ARGUMENT_LISTS | _WRAPPERS | _PAIRS | {"call_suffix", "object"}


def _call_on(node: "Node") -> Call | None:
    parent = node.parent
    if parent is not None and parent.type in MEMBERS:
        parent = parent.parent
    call = call_of(parent) if parent else None
    return call if call and call.receiver == node else None


def _arguments(listed: "Node") -> tuple[list["Node"], dict[str, "Node"]]:
    if listed.type == "token_tree":
        return _macro_arguments(listed)
    positional, keywords = [], {}
    for each in listed.named_children:
        parts = [part for part in each.named_children if not part.is_extra] if each.type in _PAIRS else []
        if len(parts) > 1:
            keywords[source_text(parts[0]).strip("\"':")] = unwrapped(parts[-1])
        elif each.type == "shorthand_property_identifier":
            keywords[source_text(each)] = each
        elif not each.is_extra:
            positional.append(unwrapped(parts[0] if parts else each))
    return positional, keywords


def _macro_arguments(tokens: "Node") -> tuple[list["Node"], dict[str, "Node"]]:
    """Rust's are bare tokens. Of an argument with several, the last is taken."""
    groups: list[list[Node]] = [[]]
    for token in tokens.children[1:-1]:
        if token.type == ",":
            groups.append([])
        else:
            groups[-1].append(token)
    keywords = {source_text(each[0]): each[-1] for each in groups if each[2:] and each[1].type == "="}
    return [each[-1] for each in groups if each and each[-1] not in keywords.values()], keywords
