"""Finds the regular expressions of the source, and makes texts on which each might backtrack."""

import ast
import importlib
import re
import time
from pathlib import Path
from re import _constants as codes
from re import _parser as parser

ROOT = Path(__file__).parent.parent
_CALLS = {"compile", "match", "fullmatch", "search", "sub", "subn", "split", "findall", "finditer"}
_FILLERS = (
    "a",
    "A",
    "1",
    " ",
    "\n",
    " \n",
    "a ",
    "a.",
    "a/",
    "a-",
    "a\n",
    '"',
    "'",
    "(",
    "[",
    "<",
    "\\",
    "中",
)


def patterns():
    """Each as (where, pattern, is_searched). One that is only matched at a given place is not searched."""
    files = [
        file for top in ("domain", "ingest", "projections", "cli") for file in (ROOT / top).rglob("*.py")
    ]
    for file in sorted(files):
        source, place = file.read_text("utf-8"), file.relative_to(ROOT)
        if not re.search(r"\bre\.\w+\(", source):
            continue
        scope = vars(importlib.import_module(".".join(("lodemap", *place.with_suffix("").parts))))
        tree = ast.parse(source)
        names = {id(n.value): ast.unparse(n.targets[0]) for n in tree.body if isinstance(n, ast.Assign)}
        for node in ast.walk(tree):
            if not isinstance(node, ast.Call) or ast.unparse(node.func).removeprefix("re.") not in _CALLS:
                continue
            call, name = ast.unparse(node.func), names.get(id(node))
            try:
                given = [node] if call == "re.compile" else node.args[:1]
                pattern = re.compile(eval(ast.unparse(given[0]), {"re": re} | scope))
            except NameError:
                continue  # It is made at run time, or in a list.
            uses = set(re.findall(rf"(?<!\w){name}\b(?! =)(\.\w+)?", source)) if name else {call[2:]}
            is_matched = (
                bool(uses) and uses <= {".match", ".fullmatch"}
            ) or f"{ast.unparse(node)}.match" in source
            yield f"{place}:{node.lineno}", pattern, not is_matched
        for name, value in scope.items():
            for each in value.values() if isinstance(value, dict) else value if type(value) is list else ():
                if isinstance(each, re.Pattern):
                    yield f"{place}#{name}", each, True
    from lodemap.domain.secret_formats import FORMATS
    from lodemap.ingest.extractors.routes.frameworks import FRAMEWORKS
    from lodemap.ingest.extractors.wiring.reader import CONVENTIONS

    for each in CONVENTIONS:
        yield from (
            (pattern, re.compile(pattern, re.MULTILINE), True)
            for pattern in (each.pattern, each.body)
            if pattern
        )
    for each in FRAMEWORKS:
        yield from (
            (each.name, re.compile(pattern), True)
            for pattern in (each.sign, each.implicit_actions)
            if pattern
        )
    for number, (_, pattern) in enumerate(FORMATS):
        yield f"domain/secret_formats.py#{number}", re.compile(pattern), True


def awkward_texts(pattern, most=24):
    """(start, repeated part): the beginnings of a match, repeated or followed by a long run."""
    starts = list(dict.fromkeys(_beginnings(parser.parse(pattern.pattern, pattern.flags), "")))
    yield from (("", start + end) for start in starts if start for end in ("", " "))
    yield from ((start, filler) for start in ("", *starts[:: len(starts) // most + 1]) for filler in _FILLERS)


def _beginnings(items, text):
    for code, value in items:
        options = []
        if code is codes.LITERAL:
            text += chr(value)
            continue
        if code is codes.BRANCH:
            options = value[1][:3]
        elif code is codes.SUBPATTERN or code is codes.ATOMIC_GROUP:
            options = [value[3] if code is codes.SUBPATTERN else value]
        elif code in (codes.MAX_REPEAT, codes.MIN_REPEAT, codes.POSSESSIVE_REPEAT):
            yield text
            if not value[0]:
                yield from _beginnings(value[2], text)
            options = [list(value[2]) * min(value[0], 40)]
        elif code in (codes.IN, codes.ANY, codes.NOT_LITERAL):
            text += _member(value) if code is codes.IN else "a"
        for option in reversed(options):
            yield from (found := list(_beginnings(option, text)))[:-1]
        text = found[-1] if options else text
    yield text


def _member(members):
    code, value = members[0]
    if code is codes.CATEGORY:
        return {codes.CATEGORY_SPACE: " ", codes.CATEGORY_DIGIT: "1"}.get(value, "a")
    return chr(value) if code is codes.LITERAL else chr(value[0]) if code is codes.RANGE else "a"


def seconds(pattern, is_searched, start, part, size):
    text = start + part * (size // len(part)) + "\0"
    text = text.encode() if isinstance(pattern.pattern, bytes) else text
    began = time.thread_time()
    list(pattern.finditer(text)) if is_searched else pattern.match(text)
    return time.thread_time() - began


def superlinear(pattern, is_searched, size=1500, most=24):
    """A text on which ten times the size costs over forty times the work, three times in a row; or None.

    It compares this thread's processor time with itself, so a busy or slow machine does not change it.
    """
    for start, part in awkward_texts(pattern, most):
        cost = lambda n, s=start, p=part: seconds(pattern, is_searched, s, p, n)  # noqa: E731
        if cost(size) > size * 2e-7 and all(cost(10 * size) > 40 * cost(size) for _ in range(3)):
            return start, part
    return None
