"""Guesses a file's classes and functions from keywords and indentation, fifty times sooner than a parser.

It serves only a provisional answer. Nothing that it finds is stored.
"""

import re

from lodemap.domain.facts import Symbol

_DEFINITION = re.compile(
    r"""\n(?P<indent>[ \t]{0,16}+)(?=[A-Za-z_])
    (?!(?:return|if|else|elif|for|while|switch|case|catch|throw|new|await|yield|import|from|self|this)\b)
    (?:(?:export|default|pub(?:\(\w++\))?|public|private|protected|internal|static|final|abstract|async
        |override|open|data|sealed|partial|virtual|unsafe|suspend|inline|synchronized)\ ){0,5}+
    (?:(?:class|interface|struct|enum|trait|module|object|record|type|impl(?:\ \w++\ for)?)
        \ (?P<type>[A-Z]\w*+)
      |(?:def|function\*?|fn|fun|func)
        \ (?:\(\w++\ \*?(?P<receiver>\w++)[^)\n]{0,40}+\)\ |self\.)?(?P<keyed>[\w$]++)
      |const\ (?P<arrow>[\w$]++)\ =\ (?:async\ )?\([^\n]{0,200}=>
      |(?:[\w:<>\[\],.*&?]++\ [*&]?){0,4}(?P<bare>[\w$:]++)\([^;\n]{0,200}+(?:(?<=\{)|(?=\n[ \t]*+\{))
    )""",
    re.VERBOSE,
)


def rough_symbols(text: str) -> tuple[Symbol, ...]:
    """Each ends where the next begins that is indented no deeper."""
    text = f"\n{text.rstrip()}"
    found: list[tuple[str, str, int]] = []
    ends: dict[int, int] = {}
    around: list[tuple[int, int]] = []
    line = place = 0
    for match in _DEFINITION.finditer(text):
        line += text.count("\n", place, match.start() + 1)
        place, depth = match.start() + 1, len(match["indent"])
        while around and around[-1][0] >= depth:
            ends[around.pop()[1]] = line - 1
        parent = match["receiver"] or (found[around[-1][1]][0] if around else "")
        name = (match["type"] or match["keyed"] or match["arrow"] or match["bare"]).replace("::", ".")
        kind = "class" if match["type"] else "method" if parent else "function"
        around.append((depth, len(found)))
        found.append((f"{parent}.{name}" if parent else name, kind, line))
    last = line + text.count("\n", place)
    return tuple(Symbol(name, kind, start, ends.get(n, last)) for n, (name, kind, start) in enumerate(found))
