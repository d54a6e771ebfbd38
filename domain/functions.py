"""Which of a file's symbols count as its functions, when they are ranked and when a ranking is scored."""

from collections.abc import Sequence

from lodemap.domain.facts import Symbol

CALLABLE_KINDS = frozenset({"function", "method", "constructor", "macro"})
_LONGEST_WHOLE = 300
"""In lines. A longer function that holds others is taken for a module, as in much JavaScript."""


def functions_of(symbols: Sequence[Symbol]) -> list[int]:
    """Their places among the symbols. A function inside another is part of that one."""
    callables = [number for number, each in enumerate(symbols) if each.kind in CALLABLE_KINDS]
    found, until = [], 0
    for number, following in zip(callables, [*callables[1:], None], strict=False):
        symbol = symbols[number]
        holds_others = following is not None and symbols[following].end <= symbol.end
        if symbol.end > until and not (holds_others and symbol.end - symbol.start >= _LONGEST_WHOLE):
            found.append(number)
            until = symbol.end
    return found
