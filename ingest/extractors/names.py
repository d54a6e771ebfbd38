"""Spells every language's names one way: with dots, and without type arguments."""

import re

from lodemap.domain.facts import ROOT

LONGEST_NAME = 160
"""In bytes. Of a longer expression, only the last member's name is kept."""

_SEPARATOR = re.compile(r"(?:(?<!\s)\s++)?(?:::|\??->|[?!&]{0,3}\.|\\)\s*")
_TYPE_ARGUMENTS = re.compile(r"(?:::)?<[^<>]*>")
_WORD = r"[\w$@#]+"
_DOTTED = re.compile(rf"{_WORD}(?:\.{_WORD})*[?!]?")
_CACHED_NAMES = 100_000


def dotted(text: str) -> str:
    """`a::B<T>::c`, `a\\B->c` and `a?.B.c` as `a.B.c`."""
    if text.isidentifier():
        return text
    count = not text.rpartition("::")[2].startswith("operator")
    while count and "<" in text:
        text, removed = _TYPE_ARGUMENTS.subn("", text)
        count = removed > 0
    return _SEPARATOR.sub(".", text)


class NameNormalizer(dict[bytes, str]):
    """Maps an expression to its dotted name, or to "" if it is more than a name."""

    def __init__(self, selves: tuple[str, ...], supers: tuple[str, ...]) -> None:
        self.receivers = dict.fromkeys(selves, "self") | dict.fromkeys(supers, "super")

    def __missing__(self, expression: bytes) -> str:
        if len(self) > _CACHED_NAMES:
            self.clear()
        name = self[expression] = self._spell(expression.decode(errors="replace"))
        return name

    def _spell(self, text: str) -> str:
        if not _DOTTED.fullmatch(text):
            is_rooted = text.startswith(("::", "\\"))
            text = dotted(text).replace("super().", "super.")
            if is_rooted and _DOTTED.fullmatch(text, 1):
                return ROOT + text[1:]
            if not _DOTTED.fullmatch(text):
                return ""
        head, dot, rest = text.partition(".")
        return self.receivers.get(head, head) + dot + rest
