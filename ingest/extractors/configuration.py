"""Extractors for settings: their keys, and the files, entry points and packages that they refer to."""

import json
import re
import tomllib
from collections.abc import Callable, Iterator

from msgspec import Struct

from lodemap.domain.facts import INCLUDES, REFERS, FileFacts
from lodemap.domain.files import Role
from lodemap.domain.roles import role_of
from lodemap.ingest.extractors import archives, record_lists, tabular
from lodemap.ingest.extractors.manifests import plain_json
from lodemap.ingest.extractors.mentions import paths_in
from lodemap.ingest.extractors.parts import LineCounter, Parts
from lodemap.ingest.extractors.protocol import Extraction, Source, Unreadable

MOST_KEYS = 200
"""Of one file. The shallowest are kept."""
DEEPEST_KEY = 4

Keys = Iterator[tuple[int, int, str]]
"""Each key's line, its depth from 0, and its name from the top."""

_STRING = r'("(?:[^"\\\n]|\\.)*")'
_JSON_TOKEN = re.compile(r"""("(?:[^"\\\n]|\\.)*"|'[^'\n]*'|[\w$]+)(\s*:)?|[{}\[\]]""")
_YAML_KEY = re.compile(r"""( *(?:- +)*)("[^"]*"|'[^']*'|[^\s#'"{\[&*!|>%-][^#]{0,120}?) *:(?:\s+(.*)|$)""")
_TABLE = re.compile(r"\s*\[\[?([^\[\]]+)\]\]?\s*(?:[#;].*)?$")
_ASSIGNMENT = re.compile(r"""(\s*)("[^"]*"|[\w.$/-][^=:#]{0,120}?)\s*[=:](.*)""")
_ENTRY_POINT = re.compile(
    r"""(?<![\w./:-])([a-z_][\w.]{0,120}:[A-Za-z_][\w.]*)(?![\w/:@-])|-m[ ",]+([a-z_][\w.]*)"""
)
_STAGE = re.compile(r"^[ \t]*FROM\s+(?:--\S+\s+)*(\S+)(?:\s+AS\s+(\S+))?", re.IGNORECASE | re.MULTILINE)
_MAKE_RULE = re.compile(r"^(?:([^\s#:=.][^#:=\n]*)::?(?![:=])|([A-Za-z_]\w*)[ \t]*[:?+!]*=)", re.MULTILINE)
_MAKE_INCLUDE = re.compile(r"^-?include[ \t]+(.+)", re.MULTILINE)


class Settings(Struct, frozen=True):
    keys: Callable[[Source], Keys]

    def __call__(self, source: Source) -> Extraction:
        role = role_of(source.path, source.text)
        if role is Role.DATA and self is json_settings:
            return tabular.json_outline(plain_json(source.text))
        if role not in (Role.TRANSLATION, Role.GENERATED) and (outline := record_lists.outline(source, role)):
            return outline
        if role in (Role.VENDORED, Role.GENERATED, Role.TRANSLATION, Role.DATA):
            return Extraction(FileFacts())
        keys: list[tuple[int, int, str]] = []
        parts = Parts()
        try:
            for key in self.keys(source):
                keys.append(key)
        except Unreadable as error:
            parts.problem = str(error)
        firsts = {name: (depth, line, name) for line, depth, name in reversed(keys) if depth < DEEPEST_KEY}
        kept = set(sorted(firsts.values())[:MOST_KEYS])
        for line, depth, name in keys:
            if (depth, line, name) in kept:
                kept.remove((depth, line, name))
                parts.begin(name, "key", depth, line)
            else:
                parts.close(depth, line - 1)
        return _with_references(parts, source.text)


@Settings
def json_settings(source: Source) -> Keys:
    text = plain_json(source.text)
    lines = LineCounter(text)
    above: list[str] = []
    key = ""
    for token in _JSON_TOKEN.finditer(text):
        if token[2]:
            key = token[1].strip("\"'")
            if "\\" in key:
                key = re.sub(r"\\u([0-9a-fA-F]{4})", lambda code: chr(int(code[1], 16)), key)
            names = [*filter(None, above), key]
            yield lines.at(token.start()), len(names) - 1, ".".join(names[: DEEPEST_KEY + 1])
        elif token[0] in ("{", "["):
            above.append(key)
            key = ""
            if len(above) > archives.DEEPEST:
                raise Unreadable(archives.TOO_DEEP)
        elif not token[1]:
            above, key = above[:-1], ""
    if source.extension != "json5" and text.strip():
        try:
            json.loads(text, strict=False)
        except ValueError as error:
            raise Unreadable(f"not valid JSON: {error}") from error


@Settings
def yaml_settings(source: Source) -> Keys:
    """By indentation alone, which also reads templates that no YAML parser accepts."""
    above: list[tuple[int, str]] = []
    scalar: int | None = None
    for number, line in enumerate(source.text.split("\n"), 1):
        if scalar is not None and not line[: scalar + 1].strip():
            continue
        scalar = None
        if line.startswith(("---", "...")):
            above = []
        elif found := _YAML_KEY.match(line):
            indent = len(found[1])
            above = [*(each for each in above if each[0] < indent), (indent, found[2].strip("\"'"))]
            if len(above) > archives.DEEPEST:
                raise Unreadable(archives.TOO_DEEP)
            yield number, len(above) - 1, ".".join(name for _, name in above[: DEEPEST_KEY + 1])
            if found[3] and found[3][0] not in "#&!":
                scalar = indent


@Settings
def table_settings(source: Source) -> Keys:
    """TOML, INI and Java properties."""
    is_toml = source.extension == "toml"
    table, quote, indent, brackets = "", "", None, 0
    for number, line in enumerate(source.text.split("\n"), 1):
        if quote:
            quote = "" if quote in line else quote
            continue
        if brackets > 0:
            pass
        elif found := _TABLE.match(line):
            table, indent = re.sub(r"[\"']", "", found[1].strip()), None
            yield number, 0, table
        elif (found := _ASSIGNMENT.match(line)) and (is_toml or indent is None or len(found[1]) <= indent):
            indent = len(found[1])
            yield number, bool(table), ".".join(filter(None, (table, found[2].strip('"'))))
        if is_toml:
            quote = next((mark for mark in ('"""', "'''") if line.count(mark) == 1), "")
            bare = re.sub(_STRING + r"|'[^']*'|#.*", "", line)
            brackets += 0 if quote else bare.count("[") - bare.count("]")
    if is_toml:
        try:
            tomllib.loads(source.text)
        except RecursionError as error:
            raise Unreadable(archives.TOO_DEEP) from error
        except ValueError as error:
            raise Unreadable(f"not valid TOML: {error}") from error


@Settings
def xml_settings(source: Source) -> Keys:
    """Elements below the root, each by its `name`, `id` or `key` if it has one."""
    above: list[str] = []
    for event in archives.xml_events([source.text.lstrip()] if source.text.strip() else []):
        if event.opens:
            label = next((event.values[key] for key in ("name", "id", "key") if key in event.values), "")
            above.append(label or event.tag)
            if len(above) > 1:
                line = event.line + source.text.count("\n", 0, source.text.find("<"))
                yield line, len(above) - 2, ".".join(above[1 : DEEPEST_KEY + 2])
        elif event.tag:
            above.pop()


def dockerfile(source: Source) -> Extraction:
    parts, lines = Parts(), LineCounter(source.text)
    for stage in _STAGE.finditer(source.text):
        parts.begin(stage[2] or stage[1], "stage", 0, lines.at(stage.start()))
    return _with_references(parts, source.text)


def makefile(source: Source) -> Extraction:
    parts, lines = Parts(), LineCounter(source.text)
    for rule in _MAKE_RULE.finditer(source.text):
        if len(parts.names) < MOST_KEYS:
            parts.begin(rule[1] or rule[2], "target" if rule[1] else "key", 0, lines.at(rule.start()))
    for found in _MAKE_INCLUDE.finditer(source.text):
        for path in found[1].split():
            parts.point(lines.at(found.start()), INCLUDES, path)
    return _with_references(parts, source.text)


def requirements(source: Source) -> Extraction:
    parts = Parts()
    for number, line in enumerate(source.text.split("\n"), 1):
        if name := re.match(r"[A-Za-z0-9][\w.-]*(?![\w.+-]*:)", line):
            parts.point(number, REFERS, "", "package", name[0])
    return _with_references(parts, source.text)


def _with_references(parts: Parts, text: str) -> Extraction:
    text = re.sub(r"(?m)^[ \t]*(?:#|//).*", "", text)
    lines = LineCounter(text)
    for offset, path, part, name in paths_in(text):
        parts.point(lines.at(offset), REFERS, path, part, name)
    for found in _ENTRY_POINT.finditer(text):
        parts.point(lines.at(found.start()), REFERS, "", "entry", found[1] or found[2])
    return Extraction(parts.facts(lines.last), parts.problem)
