"""Takes a stored expression apart: what it calls, and which members it reads on the way."""

import re
from functools import lru_cache
from typing import NamedTuple

from lodemap.domain.expressions import CALL, FIXTURE, PATH, is_name, last_name

_PASSED = re.compile(r"\.(\w{1,80})(?=\.| [.\[!])(?![^ ]{0,600}[\t;])")


class ExpressionParts(NamedTuple):
    callee: str
    call: str
    """The step that has its arguments."""
    head: str
    name: str
    is_member: bool
    needs_type: bool
    """Only the type of a value can say what the member is."""
    passed: tuple[tuple[str, str], ...]
    """The members that it reads on the way, each with the expression that ends there. Some are properties."""


@lru_cache(maxsize=50_000)
def parts_of(expression: str) -> ExpressionParts:
    if expression[0] == "~":
        expression = ":" + " .".join(expression[1:].rsplit(".", 1))
    callee, _, call = expression.rpartition(" ")
    if not call.startswith(CALL):
        callee, call = expression, CALL
    head, name = callee.partition(" ")[0].lstrip(":").partition(".")[0], last_name(callee)
    is_member = callee[0] not in (FIXTURE, PATH) and name != callee.lstrip("^")
    steps = [
        found
        for found in _PASSED.finditer(callee)
        if callee[0] not in (":", PATH) or " " in callee[: found.end()]
    ]
    passed = tuple((found[1], callee[: found.end()]) for found in steps)
    return ExpressionParts(
        callee, call, head, name, is_member, is_member and (head == "self" or not is_name(callee)), passed
    )
