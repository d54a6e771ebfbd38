"""Turns a PowerShell script into the Unix commands that would do the same to files."""

import posixpath
import re
from collections.abc import Iterator

from tree_sitter import Node
from tree_sitter_language_pack import get_parser

from lodemap.ingest.shell.command import UNKNOWN, Command
from lodemap.ingest.shell.programs import CMDLETS, FILE_METHODS

_PROGRAMS = CMDLETS | {
    **dict.fromkeys(("set-location", "sl", "cd", "chdir", "push-location"), "cd"),
    **dict.fromkeys(("get-content", "gc", "type"), "cat"),
    **dict.fromkeys(("get-childitem", "gci", "dir", "ls", "get-item", "gi"), "find"),
    **dict.fromkeys(("select-string", "sls"), "grep"),
}
_PARAMETERS = (
    *("path", "literalpath", "filepath", "destination", "newname", "name", "outfile", "filter", "include"),
    *("value", "encoding", "itemtype", "type", "inputobject", "exclude", "erroraction", "ea", "width", "uri"),
)
"""Those that take a value. Any other is a switch. Each may be shortened."""
_METHODS = dict.fromkeys(FILE_METHODS, "tee") | {"delete": "rm", "copy": "cp", "move": "mv"}
_VARIABLE = re.compile(r"\$\{?([\w:]+)\}?(?:\.\w+$)?")
_REDIRECTION = re.compile(r"[\d*]?>>?([^&].*)")
_CMDLET = re.compile(
    r"(?:^|[;|({\n])[ \t]*(?:[A-Z][a-z]+-(?:Content|Item|File|ChildItem|Location)\b|\[[\w.]*File\]::)"
)


def looks_like_powershell(script: str) -> bool:
    """On Windows some clients run PowerShell through a tool that they still call Bash or Shell."""
    return bool(_CMDLET.search(script))


def powershell_commands(script: str) -> Iterator[Command]:
    # The grammar does not know `--`, with which Git's paths begin.
    source = script.replace(" -- ", " '--' ").encode(errors="replace") + b"\n"
    variables = {"pwd": ".", "home": "~"}
    waiting: list[Node | Command] = [get_parser("powershell").parse(source).root_node]
    while waiting:
        node = waiting.pop()
        if isinstance(node, Command):
            yield node
            continue
        if node.type == "assignment_expression":
            name = _text(node.children[0]).lstrip("$").lower()
            variables[name] = _value(node.children[-1], variables)
        elif node.type == "redirection":
            waiting.append(Command(outputs=[_value(node.children[-1], variables)]))
        elif node.type == "command":
            waiting.append(_command(node, variables))
        elif node.type == "invokation_expression" and _text(node.children[0]).lower().endswith("file]"):
            program = _METHODS.get(_text(node.named_children[1]).lower(), "")
            given = node.named_children[-1].named_children
            values = [_value(each, variables) for each in (given[0].named_children if given else ())]
            waiting.append(Command([program, *values[: 1 if program == "tee" else 2]]))
        waiting += reversed(node.children)


def _command(node: Node, variables: dict[str, str]) -> Command:
    command, elements = Command(), node.child_by_field_name("command_elements")
    groups: list[list[str]] = []
    for element in elements.named_children if elements else ():
        if element.type in ("command_argument_sep", "redirection"):
            continue
        if element.type == "generic_token" and (found := _REDIRECTION.fullmatch(_text(element))):
            command.outputs.append(_path(found[1], variables))
        elif _text(element).startswith(",") and groups:
            groups[-1] += _values(element, variables)
        else:
            groups.append(_values(element, variables))
    called = node.child_by_field_name("command_name")
    name = _value(called, variables) if called else ""
    program = _PROGRAMS.get(name.lower())
    groups = [group for group in groups if group]
    command.words = _as_unix(program, groups) if program else [name, *(w for group in groups for w in group)]
    return command


def _as_unix(program: str, groups: list[list[str]]) -> list[str]:
    named: dict[str, list[str]] = {}
    positional, rest = [], iter(groups)
    for group in rest:
        word = group[0].lower()
        if not word.startswith("-"):
            positional.append(group)
        elif word == "-whatif":
            return []
        elif len(word) > 2 and (full := next((p for p in _PARAMETERS if p.startswith(word[1:])), None)):
            named[full] = next(rest, [])
    paths = named.get("path") or named.get("literalpath") or named.get("filepath")
    if not paths and positional:
        paths = positional.pop(0)
    second = named.get("destination") or named.get("newname") or next(iter(positional), [])
    if program == "download":
        return ["tee", *named.get("outfile", ())]
    if program == "find":
        patterns = named.get("filter") or named.get("include") or second
        return ["find", *(paths or ["."]), *(word for each in patterns for word in ("-name", each))]
    if "name" in named:
        paths = [posixpath.join((paths or ["."])[0], each) for each in named["name"]]
    paths = paths or [UNKNOWN]  # They come through a pipe.
    if program == "rename":
        return ["mv", paths[0], *(posixpath.join(posixpath.dirname(paths[0]), each) for each in second)]
    return [program, *paths, *((second or ["."]) if program in ("cp", "mv") else ())]


def _values(node: Node, variables: dict[str, str]) -> list[str]:
    node = _innermost(node)
    if node.type == "array_literal_expression":
        return [_value(each, variables) for each in node.named_children]
    if node.type == "generic_token":
        return [_path(each.strip("'\""), variables) for each in _text(node).split(",") if each]
    return [_value(node, variables)]


def _value(node: Node, variables: dict[str, str]) -> str:
    text = _text(node).strip()
    if text.startswith("'"):
        return text[1:-1].replace("\\", "/")
    if text.startswith(("(", "@", "{")):
        words = text.strip("()").split()
        is_join = len(words) > 1 and words[0].lower() == "join-path"
        parts = (_path(word.strip("'\""), variables) for word in words[1:] if not word.startswith("-"))
        return "/".join(parts) if is_join else UNKNOWN
    return _path(text.strip('"'), variables)


def _path(text: str, variables: dict[str, str]) -> str:
    if text.lower() == "$null":
        return "/dev/null"
    return _VARIABLE.sub(lambda found: variables.get(found[1].lower(), UNKNOWN), text).replace("\\", "/")


def _innermost(node: Node) -> Node:
    while node.named_child_count == 1 and node.named_children[0].text == node.text:
        node = node.named_children[0]
    return node


def _text(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")
