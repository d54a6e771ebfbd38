"""Spells a type of any language as `domain.expressions` does, without pointers, qualifiers and lifetimes."""

import re
from functools import lru_cache

from lodemap.domain.expressions import ANY, FUNCTION, LIST, MAP, TUPLE, UNION
from lodemap.domain.facts import ROOT

_LONGEST = 400
_MOST_TOKENS = 48
"""It also bounds the recursion."""
_TOKEN = re.compile(r"(?:::|\\)?[\w$]+(?:(?:::|[.\\])[\w$]+)*|'[a-z_]\w*\b(?!['.\[])|=>|->|\.\.\.|[^\s'\"`]")
_SEPARATOR = re.compile(r"::|\\")
_QUALIFIERS = frozenset(
    [
        "*",
        "&",
        "?",
        "!",
        "^",
        "-",
        "<",
        "...",
        "const",
        "mut",
        "dyn",
        "impl",
        "final",
        "readonly",
        "struct",
        "enum",
        "class",
        "typename",
        "volatile",
        "unsigned",
        "signed",
        "in",
        "out",
        "ref",
        "inout",
        "some",
        "extends",
        "super",
        "typeof",
    ]
)
_NOTHING = frozenset({"None", "null", "undefined", "void", "Nothing", "never"})
_OPEN = frozenset({"any", "Any", "unknown", "object", "dynamic", "var", "auto", "mixed", "_", "keyof"})
_SELF = frozenset({"Self", "this", "static", "self", "typing.Self", "t.Self"})
_CLOSING = {"<": ">", "[": "]", "(": ")", "{": "}"}


@lru_cache(maxsize=50_000)
def spell_type(source: bytes) -> str:
    """`ANY` for a type that says nothing of its members."""
    tokens = _TOKEN.findall(source[:_LONGEST].decode(errors="replace").lstrip(":-> \t\n"))
    return _Parser(tokens[:_MOST_TOKENS]).union()


class _Parser:
    def __init__(self, tokens: list[str]) -> None:
        self._tokens = ["", *reversed(tokens)]

    def union(self) -> str:
        self._take("|")
        members = [self._single()]
        while self._take("|") or self._take("&") or self._take("+"):
            members.append(self._single())
        members = [each for each in dict.fromkeys(members) if each not in _NOTHING and each != ANY]
        return _applied(UNION, members) if len(members) > 1 else members[0] if members else ANY

    def _take(self, token: str) -> bool:
        return self._tokens[-1] == token and bool(self._tokens.pop())

    def _single(self) -> str:
        tokens = self._tokens
        while tokens[-1] in _QUALIFIERS or tokens[-1].startswith("'"):
            tokens.pop()
        found = self._primary()
        while True:
            if tokens[-2:] == ["]", "["]:
                del tokens[-2:]
                found = _applied(LIST, [found])
            elif tokens[-1] in ("<", "["):
                arguments = self._listed(tokens.pop())
                found = ANY if "<" in found or found == ANY else _applied(found, arguments)
            elif not (self._take("?") or self._take("*")):
                return found

    def _primary(self) -> str:
        token = self._tokens[-1]
        if token in ("", ",", *_CLOSING.values()):
            return ANY
        self._tokens.pop()
        if token == "[":
            inside = self._listed(token)
            if self._tokens[-1][:1].isalpha() or self._tokens[-1] == "*" or not inside:
                return _applied(LIST, [self._single()])  # Go's `[]T` and `[4]T`.
            return _applied(LIST if len(inside) == 1 else TUPLE, inside)
        if token == "map" and self._take("["):
            return _applied(MAP, [*self._listed("["), self._single()])
        if token == "chan":
            return _applied(LIST, [self._single()])
        if token in ("func", "fn", "Fn", "FnMut", "FnOnce") and self._take("("):
            parameters = self._listed("(")
            self._take("->")
            return _applied(FUNCTION, [*parameters, self._single()])
        if token == "(":
            inside = self._listed(token)
            if self._take("=>") or self._take("->"):
                return _applied(FUNCTION, [*inside, self.union()])
            return inside[0] if len(inside) == 1 else _applied(TUPLE, inside)
        if token == "{":
            self._listed(token)
        if token in _OPEN or not (token[-1].isalnum() or token[-1] in "_$") or token == "interface":
            return ANY
        name = _SEPARATOR.sub(".", token)
        return "self" if name in _SELF else ROOT + name[1:] if name[0] == "." else name

    def _listed(self, opening: str) -> list[str]:
        """The types up to the closing bracket. In round ones, each may follow a parameter's name."""
        tokens, found = self._tokens, []
        while tokens[-1] and not self._take(_CLOSING[opening]):
            if opening == "(" and len(tokens) > 3 and tokens[-1].isidentifier():
                if tokens[-2] == ":" or tokens[-3:-1] == [":", "?"]:
                    while tokens.pop() != ":":
                        pass
                elif tokens[-1] not in _QUALIFIERS and (tokens[-2][0].isalpha() or tokens[-2] == "*"):
                    tokens.pop()
            found.append(self.union())
            while tokens[-1] not in ("", _CLOSING[opening]) and not self._take(","):
                if (token := tokens.pop()) in _CLOSING:
                    self._listed(token)
        return found


def _applied(name: str, arguments: list[str]) -> str:
    return f"{name}<{','.join(arguments)}>" if arguments else name
