"""Parses JSON, YAML, TOML, INI and XML into one tree of keys with their lines."""

import json
import re
import tomllib
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from msgspec import Struct

from lodemap.ingest.extractors import archives
from lodemap.ingest.extractors.code import parse
from lodemap.ingest.extractors.manifests import plain_json
from lodemap.ingest.extractors.protocol import Source, Unreadable

if TYPE_CHECKING:
    from tree_sitter import Node

_DEEPEST = 7
"""Nothing below this many levels of objects and lists becomes a part."""
_LONGEST_VALUE = 200
_MOST_RESTARTS = 20
_TEMPLATE_LINE = re.compile(r"(?m)^[ \t]*+(?:\{[{%][^{}\n]*+\}\}?[ \t]*+)+$")
_TEMPLATE_VALUE = re.compile(r"\{[{%][^{}\n]*+\}\}?")
_INI_LINE = re.compile(
    r"""\s*+\[([^\[\]]+)\]\s*+(?:[#;].*)?$|(\s*+)("[^"]*"|[\w.$/-][^=:#]{0,120}?)\s*[=:]"""
)


class Key(Struct, gc=False):
    name: str | None
    """None for an item of a list."""
    line: int
    children: list["Key"] = []
    label: str = ""
    """In XML, the element's `name`, `id` or `key`."""
    attributes: tuple[str, ...] = ()
    value: str = ""
    """In JSON and YAML, if it is a short string."""


KeyParser = Callable[[Source, list[Key]], None]
"""Adds the top keys to the list. It raises `Unreadable` only after adding all that it could read."""


def json_keys(source: Source, top: list[Key]) -> None:
    text = plain_json(source.text)
    root = parse("json", text)
    # JSON5, and the `NaN` that Python writes, are JavaScript.
    if root.has_error and not (script := parse("javascript", f"({text}\n)")).has_error:
        root = script
    top += _json_children(root, 0)
    if source.extension != "json5" and text.strip():
        _validate("JSON", lambda: json.loads(text, strict=False))


def _json_children(node: "Node", depth: int) -> Iterator[Key]:
    is_list = node.type == "array"
    for child in node.named_children if depth < 2 * _DEEPEST else ():
        if child.type == "pair":
            name = _text(child.children[0]).strip("\"'")
            if "\\u" in name:
                name = re.sub(r"\\u([0-9a-fA-F]{4})", lambda code: chr(int(code[1], 16)), name)
            value = child.children[-1]
            below = list(_json_children(value, depth + 2)) if value.type in ("object", "array") else []
            is_short = value.type == "string" and value.end_byte - value.start_byte <= _LONGEST_VALUE
            yield Key(name, child.start_point[0] + 1, below, value=_text(value)[1:-1] if is_short else "")
        elif is_list:
            below = list(_json_children(child, depth + 2)) if child.type in ("object", "array") else []
            yield Key(None, child.start_point[0] + 1, below)
        else:
            yield from _json_children(child, depth + 1)


def toml_keys(source: Source, top: list[Key]) -> None:
    def key(node: "Node") -> Key:
        name = re.sub("[\"']", "", _text(node.named_children[0]))
        return Key(
            name, node.start_point[0] + 1, [key(each) for each in node.children if each.type == "pair"]
        )

    nodes = parse("toml", source.text).children
    top += (key(node) for node in nodes if node.type in ("pair", "table", "table_array_element"))
    _validate("TOML", lambda: tomllib.loads(source.text))


def yaml_keys(source: Source, top: list[Key]) -> None:
    """Template tags are blanked first. After an error it goes on at the next key at the margin."""
    import yaml

    text = _TEMPLATE_VALUE.sub("x", _TEMPLATE_LINE.sub("", source.text))
    problem = ""
    if tabbed := re.search(r"(?m)^\t++[^\s#]", text):
        problem = f"line {text.count(chr(10), 0, tabbed.start()) + 1} is indented with a tab; use spaces"
        text = re.sub(r"(?m)^\t+", lambda tabs: tabs[0].expandtabs(4), text)
    # YAML also ends lines at these, or refuses them.
    lines, done = re.sub("[\0-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029]", " ", text).split("\n"), 0
    for _ in range(_MOST_RESTARTS):
        try:
            _add_yaml_keys("\n" * done + "\n".join(lines[done:]), top)
            break
        except yaml.YAMLError as error:
            mark = getattr(error, "problem_mark", None)
            failed = mark.line if mark else len(lines)
            problem = problem or f"{getattr(error, 'problem', 'a bad character')} at line {failed + 1}"
            rest = range(max(failed, done + 1), len(lines))
            done = next((at for at in rest if lines[at][:1].isalpha()), len(lines))
    if problem:
        raise Unreadable(f"not valid YAML: {problem}")


def _add_yaml_keys(text: str, top: list[Key]) -> None:
    import yaml

    # For each open collection: its keys, and whether a key comes next; or None in a list.
    keys, expects_key = [top], list[bool | None]([False])
    for event in yaml.parse(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader)):
        if isinstance(event, yaml.CollectionEndEvent):
            del keys[-1], expects_key[-1]
        elif isinstance(event, yaml.NodeEvent):
            if len(keys) > 1 and expects_key[-1] is not False:
                name = getattr(event, "value", "") if expects_key[-1] else None
                keys[-1].append(Key(name, event.start_mark.line + 1))  # type: ignore[union-attr]
            elif len(keys) > 1:
                keys[-1][-1].value = getattr(event, "value", "")[:_LONGEST_VALUE]
            if len(keys) > 1 and expects_key[-1] is not None:
                expects_key[-1] = not expects_key[-1]
            if isinstance(event, yaml.CollectionStartEvent):
                keys.append(keys[-1][-1].children if len(keys) > 1 else top)
                expects_key.append(isinstance(event, yaml.MappingStartEvent) or None)
                if len(keys) > archives.DEEPEST:
                    raise Unreadable(archives.TOO_DEEP)


def ini_keys(source: Source, top: list[Key]) -> None:
    # By hand, since configparser gives no line numbers and refuses Java's properties.
    keys, indent = top, None
    for number, line in enumerate(source.text.split("\n"), 1):
        if (found := _INI_LINE.match(line)) and found[1]:
            top.append(Key(re.sub("[\"']", "", found[1].strip()), number))
            keys, indent = top[-1].children, None
        elif found and (indent is None or len(found[2]) <= indent):
            keys.append(Key(found[3].strip('"'), number))
            indent = len(found[2])


def xml_keys(source: Source, top: list[Key]) -> None:
    """The elements below the root. No entity is expanded, and nothing outside the file is loaded."""
    from lxml import etree

    def children(parent: Any) -> Iterator[Key]:
        for each in parent.iterchildren(etree.Element):
            values = {local_name(name): value for name, value in each.items()}
            label = values.get("name") or values.get("id") or values.get("key") or ""
            yield Key(local_name(each.tag), each.sourceline + shift, [*children(each)], label, (*values,))

    root, shift, errors = parse_xml(source.text)
    if root is not None:
        top += children(root)
        if (declared := root.getroottree().docinfo.internalDTD) is not None and declared.entities():
            raise Unreadable("declares XML entities, which are never expanded")
    for error in errors:
        where = f"not valid XML: {error.type_name.removeprefix('ERR_').lower()} at line {error.line + shift}"
        raise Unreadable(archives.TOO_DEEP if "depth" in error.message else where)


def parse_xml(whole: str) -> tuple[Any, int, list[Any]]:
    """lxml's root or None, the blank lines before it that its line numbers leave out, and the errors."""
    from lxml import etree

    if not (text := whole.lstrip()):
        return None, 0, []
    parser = etree.XMLParser(recover=True, resolve_entities=False, encoding="utf-8")
    root = etree.fromstring(text.encode(errors="replace"), parser)
    return root, whole.count("\n", 0, len(whole) - len(text)), list(parser.error_log.filter_from_fatals())


def local_name(name: str) -> str:
    """An XML name without its namespace, declared or not."""
    return name.rpartition("}")[2].rpartition(":")[2]


def _text(node: "Node") -> str:
    return (node.text or b"").decode(errors="replace")


def _validate(language: str, load: Callable[[], object]) -> None:
    try:
        load()
    except RecursionError as error:
        raise Unreadable(archives.TOO_DEEP) from error
    except ValueError as error:
        raise Unreadable(f"not valid {language}: {error}") from error
