"""Reads a function's parameters and a call's arguments from their text, and tells whether they still fit.

Facts keep only parameters' types, while a review needs their names, order and defaults too.
"""

import re

from msgspec import Struct
from msgspec.structs import replace

_HASH_COMMENTS = frozenset(("python", "ruby", "elixir", "notebook"))
_TYPE_FIRST = frozenset(("java", "c", "cpp", "csharp", "dart", "php", "groovy"))
_TRAILING_BLOCKS = frozenset(("kotlin", "swift", "scala"))
_LONGEST_LIST = 20_000
_STRING = r'"""(?s:.*?)(?:"""|\Z)|"(?:[^"\\\n]|\\.)*+"?|`[^`]*+`?'
_PUNCTUATION = r"[-=]>|(?<=[\w:])<(?=[\w'?(\[&{])|[()\[\]{},>]"
_SLASH_COMMENT = r"//.*|/\*(?s:.*?)(?:\*/|\Z)"
_QUOTED = r"'(?:[^'\\\n]|\\.)*+'?"
_TOKENS = {
    "hash": re.compile(rf"(#.*)|{_STRING}|{_QUOTED}|[()\[\]{{}},]"),
    "slash": re.compile(rf"({_SLASH_COMMENT})|{_STRING}|{_QUOTED}|{_PUNCTUATION}"),
    "rust": re.compile(rf"({_SLASH_COMMENT})|{_STRING}|'\\?.'|{_PUNCTUATION}"),
}
_RECEIVER = re.compile(r"(?:&(?:'\w+ )?)?(?:mut )?self\b|cls\b|this ?:|void$")
_ANNOTATION = re.compile(r"@[\w.]{1,80}(?:\([^()]{0,300}\))? ?|\b(?:final|mut) ")
_TYPE_ARGUMENTS = re.compile(r"\b(\w++)\[([^\[\]]++)\]")
_GO_RESULT_NAME = re.compile(r"(?<=[(,]) ?(?!chan |func )\w{1,80} (?=[^,)])")
_KEYWORD = re.compile(r"(\w+) ?(?:=(?![=>])|:(?!:))")
_UNCOUNTABLE = re.compile(r"\*{1,2}[\w(\[{]|\.\.\.|lambda\b|(?:move )?\|")


class Parameter(Struct, frozen=True):
    name: str
    type: str
    is_optional: bool = False
    is_variadic: bool = False
    is_named: bool = False
    """It can only be given by name."""


class Arguments(Struct, frozen=True):
    positional: int
    names: tuple[str, ...]
    end: int
    """Where the call ends in the text."""
    is_countable: bool
    """False where a list is spread, or commas may belong to something else."""


class Signature(Struct, frozen=True):
    parameters: tuple[Parameter, ...]
    result: str
    is_async: bool
    text: str

    @property
    def positional(self) -> list[Parameter]:
        return [each for each in self.parameters if not each.is_named and not each.is_variadic]

    @property
    def required(self) -> int:
        return sum(not each.is_optional and not each.is_variadic for each in self.parameters)

    @property
    def types(self) -> list[str]:
        return [each.type for each in self.parameters]

    def refusal(self, call: Arguments) -> str:
        """Why a call does not fit, or ""."""
        rest = {each.is_named for each in self.parameters if each.is_variadic}
        if call.positional > len(self.positional) and False not in rest:
            return "passes too many arguments"
        names = {each.name for each in self.parameters}
        if True not in rest and (unknown := [name for name in call.names if name not in names]):
            return f"passes {unknown[0]}"
        given = self.positional[: call.positional]
        lacking = [
            each.name or each.type
            for each in self.parameters
            if not (each.is_optional or each.is_variadic or each.name in call.names)
            and not any(each is other for other in given)
        ]
        return f"lacks {', '.join(lacking)}" if lacking else ""

    def moved(self, old: "Signature", call: Arguments) -> str:
        """The first parameter that a call gives in a place that is now another's, or ""."""
        before, now = ([each.name for each in version.positional] for version in (old, self))
        pairs = zip(before[: call.positional], now, strict=False)
        return next((was for was, name in pairs if was != name and (was in now or name in before)), "")

    def retyped(self, old: "Signature", call: Arguments) -> str:
        """The first parameter that a call gives whose type is now another, and no wider; or ""."""
        by_name = {each.name: each for each in self.parameters}
        pairs = [
            *zip(old.positional[: call.positional], self.positional, strict=False),
            *((each, by_name.get(each.name, each)) for each in old.parameters if each.name in call.names),
        ]
        return next((new.name for was, new in pairs if _is_other_type(was.type, new.type)), "")

    def has_other_result(self, old: "Signature") -> bool:
        return _is_other_type(self.result, old.result) and old.result not in ("void", "None", "Any", "t.Any")


def _is_other_type(narrow: str, wide: str) -> bool:
    known = [_alternatives(each) for each in (narrow, wide)]
    return all(known) and known[1].isdisjoint(("any", "object")) and not known[0] <= known[1]


def _alternatives(annotation: str) -> set[str]:
    """Of a union. Python's type arguments are dropped, as they are mostly added to what was always so."""

    def spread(found: re.Match[str]) -> str:
        union = found[2].replace(",", "|")
        return {"Optional": f"{union}|None", "Union": union}.get(found[1], found[1].lower())

    text = re.sub(r"""\b(?:typing|t)\.|["']""", "", annotation)
    while "map[" not in text and (shorter := _TYPE_ARGUMENTS.sub(spread, text)) != text:
        text = shorter
    return {each.lower() for each in text.split("|") if each}


def signature_in(text: str, name: str, language: str) -> Signature | None:
    """`text` is a function's whole definition."""
    between = r"(?:<[^()]{0,200}>|\[[^()]{0,200}\]| ?[:=] ?(?:async ?)?(?:function ?)?(?:<[^()]{0,200}>)?)? ?"
    found = re.search(rf"(?<![\w@$]){re.escape(name)}{between}\(", text[:_LONGEST_LIST])
    if not found or not (listed := _split(text, found.end(), language)):
        return None
    items, end = listed
    before = text[: found.start()].rpartition("\n")[2]
    after = (
        re.split(r"[{;\n]|=>| = | where\b| throws\b|#|: \.\.\.", text[end : end + 300])[0].strip().rstrip(":")
    )
    result = "".join(before.split()[-1:]) if language in _TYPE_FIRST - {"php"} else after.lstrip("->: ")
    if language == "go" and result.startswith("("):
        result = _GO_RESULT_NAME.sub("", result)
        result = result if "," in result else result[1:-1]
    result = "" if result in ("public", "private", "protected") else result
    shown = f"{name}({', '.join(items)})" + f" -> {result}" * bool(result)
    is_async = language != "csharp" and bool(re.search(r"\b(?:async|suspend)\b", before + found[0]))
    own = items[1:] if items and _RECEIVER.match(items[0]) else items
    return Signature(
        _parameters(own, language), result.replace(" ", ""), is_async, "async " * is_async + shown
    )


def arguments_at(text: str, start: int, language: str) -> Arguments | None:
    """`start` is just after the call's opening bracket."""
    if not (listed := _split(text, start, language)):
        return None
    items, end = listed
    names = tuple(found[1] for item in items if (found := _KEYWORD.match(item)))
    is_open = any(_UNCOUNTABLE.match(item) or item.endswith("...") or "=lambda" in item for item in items)
    is_open |= language in _TRAILING_BLOCKS and text[end : end + 2].strip() == "{"
    return Arguments(len(items) - len(names), names, end, not is_open)


def _parameters(items: list[str], language: str) -> tuple[Parameter, ...]:
    found, is_named = list[Parameter](), False
    for item in (_ANNOTATION.sub("", each) for each in items if each != "/"):
        if item[:1] in ("{", "["):  # It is taken apart, so it has no name.
            item = "_" + item[max(item.rfind("}: "), item.rfind("} = ")) % len(item) + 1 :]
        declared, *default = re.split(r"=(?!>)", item, maxsplit=1)
        is_star = language in _HASH_COMMENTS and item.startswith("*")
        if language in _TYPE_FIRST:
            kind, _, name = declared.strip().rpartition(" ")
        else:
            name, _, kind = declared.partition(" " if language == "go" else ":")
        has_dots = language not in _HASH_COMMENTS and "..." in re.split(r"[(<{]", declared)[0]
        is_variadic = is_star or has_dots or item.startswith(("params ", "vararg "))
        is_keyword = language == "ruby" and ":" in declared
        is_optional = bool(default) or name.endswith("?") or item[:1] == "&" or (is_keyword and bool(kind))
        name, kind = "".join(re.findall(r"\w+", name)[-1:]), "" if is_keyword else kind.replace(" ", "")
        if item != "*":
            named = item.startswith("**") or is_keyword or (is_named and not is_star)
            found.append(Parameter(name, kind, is_optional, is_variadic, named))
        is_named |= is_star
    if language == "go":  # In `a, b int`, both have the type; in an interface, there may be no names.
        for at in reversed(range(len(found) - 1)):
            found[at] = replace(found[at], type=found[at].type or found[at + 1].type)
    return tuple(found)


def _split(text: str, start: int, language: str) -> tuple[list[str], int] | None:
    """The items of a list in round brackets, without comments, and where it ends."""
    tokens = _TOKENS["hash" if language in _HASH_COMMENTS else "rust" if language == "rust" else "slash"]
    items, opened, at = [""], list[str](), start
    for token in tokens.finditer(text, start, start + _LONGEST_LIST):
        items[-1], at, sign = items[-1] + text[at : token.start()], token.end(), token[0]
        if sign in (")", "]", "}"):
            while opened[-1:] == ["<"]:  # It was a comparison, which may have hidden a comma.
                if len(opened) == 1:
                    return None
                opened.pop()
            if not opened:
                return [" ".join(item.split()) for item in items if item.strip()], at
            opened.pop()
        elif sign in ("(", "[", "{", "<"):
            opened.append(sign)
        elif sign == ">" and opened[-1:] == ["<"]:
            opened.pop()
        if sign == "," and not opened:
            items.append("")
        elif not token[1]:
            items[-1] += sign
    return None
