"""Reads each language's import statements into the one shape that facts hold."""

import re
from collections.abc import Callable, Iterator

from msgspec import Struct

from lodemap.domain.facts import EVERYTHING, Import
from lodemap.ingest.extractors.names import dotted


class ImportStatement(Struct, frozen=True):
    """The text that a query captured of an import; a part that it lacks is ""."""

    module: str
    name: str
    alias: str
    line: int
    form: str
    attributes: str = ""
    """Those before a statement that names no module."""


ImportReader = Callable[[ImportStatement], Iterator[Import]]

_QUOTES = "\"'`<>"
_COMMENT = re.compile(r"//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_TREE_TOKEN = re.compile(r"[{},*]|(?:r#)?\w+")
_PATH_ATTRIBUTE = re.compile(r'([\[,])\s{0,40}path ?= ?"([^"]{0,400})"')
_GO_VERSION = re.compile(r"[/.]v\d+$")


def python(found: ImportStatement) -> Iterator[Import]:
    module = "".join(found.module.replace("\\", "").split())
    if found.name:
        alias = "" if found.name == EVERYTHING else found.alias or found.name
        yield Import(module, found.name, alias, found.line)
    elif found.alias or "." not in module:
        yield Import(module, "", found.alias or module, found.line)
    else:
        # `import a.b` loads `a.b`, but the name that it binds is `a`.
        yield Import(module, "", module.partition(".")[0], found.line, "top")


def ecmascript(found: ImportStatement) -> Iterator[Import]:
    module, name = found.module.strip(_QUOTES), found.name.strip(_QUOTES)
    match found.form:
        case "default":
            yield Import(module, "default", found.alias, found.line)
        case "export_default":
            yield Import(module, name, "default" if name else EVERYTHING, found.line, "export")
        case "export_all":
            yield Import(module, EVERYTHING, "", found.line, "export")
        case _:
            yield Import(module, name, found.alias or name, found.line, found.form)


def go(found: ImportStatement) -> Iterator[Import]:
    module = found.module.strip(_QUOTES)
    if found.alias == ".":
        yield Import(module, EVERYTHING, "", found.line)
    else:
        alias = found.alias or _GO_VERSION.sub("", module).rpartition("/")[2]
        yield Import(module, "", "" if alias == "_" else alias, found.line)


def rust(found: ImportStatement) -> Iterator[Import]:
    if found.form:
        paths = [each for each in _PATH_ATTRIBUTE.finditer(found.attributes) if each[2]]
        form = "path" if found.form == "mod" else found.form
        yield from (Import(each[2], "", found.name, found.line, form) for each in paths)
        # Under `cfg_attr` a path holds only for some builds.
        if found.form == "mod" and not any(each[1] == "[" for each in paths):
            yield Import(found.name, "", found.name, found.line, "mod")
    else:
        for path, alias in _leaves(found.module):
            if path[-1] == "self" and len(path) > 1:
                path.pop()
            alias = "" if EVERYTHING in path or alias == "_" else alias or found.alias or path[-1]
            yield Import(path[0], ".".join(path[1:]), alias, found.line)


def qualified(found: ImportStatement) -> Iterator[Import]:
    """Java and Kotlin: `a.b.C`, `a.b.*`."""
    module = dotted(found.module)
    if found.name:
        yield Import(module, EVERYTHING, "", found.line)
    else:
        yield Import(module, "", found.alias or module.rpartition(".")[2], found.line)


def csharp(found: ImportStatement) -> Iterator[Import]:
    words = dotted(_COMMENT.sub("", found.module)).replace("=", " = ").rstrip("; \n").split()
    module = words[-1].removeprefix("global.")
    form = "global" if words[0] == "global" else ""
    if "=" in words:
        yield Import(module, "", words[words.index("=") - 1], found.line, form)
    else:
        yield Import(module, EVERYTHING, "", found.line, form)


def include(found: ImportStatement) -> Iterator[Import]:
    form = "system" if found.module.startswith("<") else ""
    yield Import(found.module.strip(_QUOTES).replace("\\", "/"), EVERYTHING, "", found.line, form)


def ruby(found: ImportStatement) -> Iterator[Import]:
    yield Import(found.module, "", "", found.line, found.form)


def php(found: ImportStatement) -> Iterator[Import]:
    if found.form == "file":
        yield Import(found.module.strip(_QUOTES), "", "", found.line, "file")
        return
    for path, alias in _leaves(re.sub(r"\b(?:use|function|const)\s", " ", found.module, flags=re.IGNORECASE)):
        yield Import(".".join(path), "", alias or path[-1], found.line)


def _leaves(tree: str) -> Iterator[tuple[list[str], str]]:
    """The paths and aliases in `a::{b, c::{d as e}}`, whatever its separator is."""
    groups: list[list[str]] = [[]]
    words: list[str] = []
    for token in [*_TREE_TOKEN.findall(_COMMENT.sub("", tree)), ","]:
        if token == "{":
            groups.append(groups[-1] + words)
        elif token not in ",}":
            words.append(token.removeprefix("r#"))
            continue
        elif len(words) > 2 and words[-2] == "as":
            yield groups[-1] + words[:-2], words[-1]
        elif words:
            yield groups[-1] + words, ""
        if token == "}" and len(groups) > 1:
            groups.pop()
        words = []
