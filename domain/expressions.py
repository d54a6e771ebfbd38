"""How facts spell an expression and a type, in one way for every language.

An expression is a start and some steps, with a space before each step:

| Start | Means | Step | Means |
|---|---|---|---|
| `a.b`, `self.a`, `super.a` | a name | `.a` | a member |
| `:TYPE` | a value of that type | `(2<T;A;B` | a call: its count, type argument and arguments, if known |
| `.a` | a member of something unknown | `[`, `[]` | an element, in a loop and by its index |
| `$a` | the test fixture `a` | `!` | what is awaited or unwrapped |
| `'a.b` | what a string names by its dotted path | `#1` | the second of several results |
| `{` | the object of the symbol's members | `\\0.1` | parameter 1 of a function passed as argument 0 |

A type is `Name` or `Name<TYPE,TYPE>`. `%0` is the first type parameter of the class, `%%0` that of the
function, and either may have its bound as an argument. `self` is the type of the receiver.
"""

import re
from functools import lru_cache
from typing import NamedTuple

VALUE, FIXTURE, PATH, OBJECT = ":", "$", "'", "{"
CALL, ELEMENT, INDEX, UNWRAP, RESULT, CALLBACK = "(", "[", "[]", "!", "#", "\\"
TYPE_ARGUMENT = "<"
UNKNOWN = ""

LIST, MAP, TUPLE, UNION, FUNCTION, ANY = "[]", "{}", "*", "|", "()", "?"
"""The names of types that have none in the source. A function's last argument is its result."""
GENERIC = "%"
NULL = ":null"

OPTIONAL, VARIADIC, RECEIVER = "=", "...", "@"
"""Each may stand before the type of a parameter. `RECEIVER` marks that of an extension method."""

_LONGEST = 600
_MOST_STEPS = 32
_MOST_INNER_STEPS = 8
"""Of an argument or a declaration. The limits keep facts small, and the evaluator's recursion shallow."""
_ARGUMENTS = re.compile(r";[^ ]*")
_TYPE_TOKEN = re.compile(r"[<>,]|[^<>,]+")


class Type(NamedTuple):
    name: str
    arguments: tuple["Type", ...] = ()


def is_known(expression: str) -> bool:
    return expression[:1] not in ("", ".")


def member(receiver: str, name: str) -> str:
    if not _may_grow(receiver):
        return f".{name}"
    return f"{receiver}.{name}" if is_name(receiver) else f"{receiver} .{name}"


def step(expression: str, token: str) -> str:
    return f"{expression} {token}" if _may_grow(expression) else UNKNOWN


def call_token(arguments: list[str]) -> str:
    listed = "".join(";" + without_arguments(each).replace(" ", "\t") for each in arguments)
    return f"{CALL}{len(arguments)}{listed}"


def arguments_of(token: str) -> list[str] | None:
    """None where the call does not say how many it has."""
    count, *listed = token[1:].replace("\t", " ").split(";")
    count = count.partition(TYPE_ARGUMENT)[0]
    return (listed or [UNKNOWN] * int(count)) if count else None


def type_argument_of(token: str) -> str:
    return token.partition(";")[0].partition(TYPE_ARGUMENT)[2]


def without_arguments(expression: str) -> str:
    """The form in which it stands within another expression, or in a declaration."""
    if expression.count(" ") > _MOST_INNER_STEPS:
        return UNKNOWN
    return _ARGUMENTS.sub("", expression) if ";" in expression else expression


def _may_grow(expression: str) -> bool:
    return is_known(expression) and len(expression) <= _LONGEST and expression.count(" ") < _MOST_STEPS


def is_name(expression: str) -> bool:
    return " " not in expression and expression[0] not in ":.$'{"


def last_name(expression: str) -> str:
    """The name that an expression ends with, or "" if it ends with another step."""
    last = expression.rpartition(" ")[2]
    return "" if last[:1] in "([!#\\:{" else last.rpartition(".")[2].lstrip("$'^")


@lru_cache(maxsize=20_000)
def parse_type(text: str) -> Type:
    stack: list[list[Type]] = [[]]
    for token in _TYPE_TOKEN.findall(text):
        if token == "<":
            stack.append([])
        elif token == ">":
            arguments = tuple(stack.pop())
            stack[-1][-1] = Type(stack[-1][-1].name, arguments)
        elif token != ",":
            stack[-1].append(Type(token))
    return stack[0][0] if stack[0] else Type(ANY)
