"""Extractors for settings: their keys, and the files, entry points and packages that they refer to."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from msgspec import structs

from lodemap.domain.facts import INCLUDES, REFERS, FileFacts
from lodemap.domain.files import Role
from lodemap.domain.roles import role_of
from lodemap.ingest.extractors import key_trees, mybatis, openapi, record_lists, tabular
from lodemap.ingest.extractors.key_trees import Key, KeyParser
from lodemap.ingest.extractors.manifests import plain_json
from lodemap.ingest.extractors.mentions import paths_in
from lodemap.ingest.extractors.parts import MOST_POINTERS, LineCounter, Parts
from lodemap.ingest.extractors.protocol import Extraction, Source, Unreadable

MOST_KEYS = 200
"""Of one file. The shallowest are kept."""
DEEPEST_KEY = 4

_ENTRY_POINT = re.compile(
    r"""(?<![\w./:-])([a-z_][\w.]{0,120}:[A-Za-z_][\w.]*)(?![\w/:@-])|-m[ ",]+([a-z_][\w.]*)"""
    r"""|(?<![\w./:@-])([a-z_]\w{0,60}(?:\.[A-Za-z_]\w{0,60}){1,8}\.[A-Za-z_]\w{0,80})(?![\w./:@-])"""
)
_STAGE = re.compile(r"^[ \t]*FROM\s+(?:--\S+\s+)*(\S+)(?:\s+AS\s+(\S+))?", re.IGNORECASE | re.MULTILINE)
_MAKE_RULE = re.compile(r"^(?:([^\s#:=.][^#:=\n]*)::?(?![:=])|([A-Za-z_]\w*)[ \t]*[:?+!]*=)", re.MULTILINE)
_MAKE_INCLUDE = re.compile(r"^-?include[ \t]+(.+)", re.MULTILINE)


def _settings(parse: KeyParser, source: Source) -> Extraction:
    read, top = _keys(parse, source), list[Key]()
    if openapi.SIGN.search(source.text):
        with suppress(Unreadable):
            parse(source, top)
    facts = openapi.with_routes(read.facts if read.text is None else FileFacts(), top)
    return Extraction(facts, read.problem) if facts.routing else read


def _keys(parse: KeyParser, source: Source) -> Extraction:
    role = role_of(source.path, source.text)
    if role is Role.DATA and parse is key_trees.json_keys:
        return tabular.json_outline(plain_json(source.text))
    if role in (Role.TRANSLATION, Role.GENERATED):
        return Extraction(FileFacts())
    top, parts = list[Key](), Parts()
    try:
        parse(source, top)
    except Unreadable as error:
        parts.problem = str(error)
    if outline := record_lists.outline(source, role, top):
        return outline
    if role in (Role.VENDORED, Role.DATA):
        return Extraction(FileFacts())
    keys = list(_dotted(top, "", 0))
    firsts = {name: (depth, line, name) for depth, line, name in reversed(keys)}
    is_mapper = parse is key_trees.xml_keys and "<mapper" in source.text
    is_named_in_full = is_mapper or source.path.endswith("values.yaml")
    kept = set(sorted(firsts.values())[: MOST_POINTERS if is_named_in_full else MOST_KEYS])
    for depth, line, name in keys:
        if (depth, line, name) in kept:
            kept.remove((depth, line, name))
            parts.begin(name, "key", depth, line)
        else:
            parts.close(depth, line - 1)
    root, shift, _ = key_trees.parse_xml(source.text if is_mapper else "")
    shared = mybatis.read_mapper(root, shift, parts) if root is not None and root.tag == "mapper" else []
    read = _with_references(parts, source.text)
    return structs.replace(read, facts=structs.replace(read.facts, shared=tuple(shared)))


def _dotted(keys: list[Key], above: str, depth: int) -> Iterator[tuple[int, int, str]]:
    """Each key's depth, line, and name from the top. The items of a list add nothing to a name."""
    for key in keys:
        if key.name is None:
            yield from _dotted(key.children, above, depth)
        else:
            yield depth, key.line, (name := above + (key.label or key.name))
            if key.children and depth + 1 < DEEPEST_KEY:
                yield from _dotted(key.children, f"{name}.", depth + 1)


json_settings = partial(_settings, key_trees.json_keys)
yaml_settings = partial(_settings, key_trees.yaml_keys)
toml_settings = partial(_settings, key_trees.toml_keys)
ini_settings = partial(_settings, key_trees.ini_keys)
xml_settings = partial(_settings, key_trees.xml_keys)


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
        parts.point(lines.at(found.start()), REFERS, "", "entry", found[found.lastindex or 0])
    return Extraction(parts.facts(lines.last), parts.problem)
