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
_DART_DIRECTIVE = re.compile(r"""\b(import|export|part)\s*r?['"]([^'"]*)['"]([^;]*)""")
_DART_CLAUSE = re.compile(r"\b(as|show|hide)\s+([\w$]+(?:\s*,\s*[\w$]+)*)")
_ELIXIR_DIRECTIVE = re.compile(r"\b(\w+)[\s(]+((?:[A-Z]|__MODULE__)[\w.]*(?:\{[^}]*\})?)(.*)", re.DOTALL)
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
        case "wrapped":
            yield Import(module, name, "default", found.line, found.form)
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


def swift(found: ImportStatement) -> Iterator[Import]:
    yield Import(found.module, EVERYTHING, "", found.line)


def dart(found: ImportStatement) -> Iterator[Import]:
    """The form of a wildcard is `import`, `export` or `part`, and then the names that it hides."""
    if not (parts := _DART_DIRECTIVE.search(found.module)):
        return
    form, module, rest = parts.groups()
    clauses = {
        word: re.findall(r"[\w$]+", names) for word, names in _DART_CLAUSE.findall(_COMMENT.sub("", rest))
    }
    if prefix := clauses.get("as"):
        yield Import(module, "", prefix[0], found.line)
    elif "show" in clauses:
        yield from (Import(module, name, name, found.line, form) for name in clauses["show"])
    else:
        yield Import(module, EVERYTHING, "", found.line, " ".join([form, *clauses.get("hide", ())]))


def scala(found: ImportStatement) -> Iterator[Import]:
    for path, alias in _leaves(found.module[len("import") :].replace("=>", " as ")):
        if path[-1] in ("_", EVERYTHING, "given"):
            yield Import(".".join(path[:-1]), EVERYTHING, "", found.line)
        elif alias != "_":
            yield Import(".".join(path), "", alias or path[-1], found.line)


def lua(found: ImportStatement) -> Iterator[Import]:
    """What a file returns is its export `return`; each field of a returned table is one too."""
    yield Import(found.module, found.name, found.alias or "return" * bool(found.form), found.line, found.form)


def elixir(found: ImportStatement) -> Iterator[Import]:
    if not (parts := _ELIXIR_DIRECTIVE.match(found.module)):
        return
    keyword, modules, options = parts.groups()
    renamed, only = re.search(r"\bas:\s*(\w+)", options), re.search(r"\bonly:\s*\[([^\]]*)", options)
    for path, _ in _leaves(modules):
        module = ".".join(path)
        if keyword == "alias" or (keyword == "require" and renamed):
            yield Import(module, "", renamed[1] if renamed else path[-1], found.line)
        elif keyword == "import" and only:
            yield from (
                Import(module, name, name, found.line)
                for name in re.findall(r"(?<![\w?!])([\w?!]+):", only[1])
            )
        elif keyword == "require":
            yield Import(module, "", "", found.line)
        else:
            yield Import(module, EVERYTHING, "", found.line)
            yield from [Import(module, "__using__", "", found.line)] * (keyword == "use")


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
