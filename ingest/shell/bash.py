"""Turns a Bash script into its simple commands, in the order in which they run."""

import re
from collections.abc import Iterator
from itertools import islice, product

from tree_sitter import Node
from tree_sitter_language_pack import get_parser

from lodemap.ingest.shell.command import ENTER, LEAVE, UNKNOWN, Command

_MOST_VALUES = 200
_BRACES = re.compile(r"\{([^{},]*,[^{}]*)\}")
_ESCAPE = re.compile(r"\\(.)", re.S)
_QUOTED_ESCAPE = re.compile(r'\\(["\\$`])')
_WRITING = {">", ">>", ">|", "&>", "&>>", ">&", "<>"}
_SUBSHELLS = {"subshell", "command_substitution", "process_substitution"}


def bash_commands(script: str) -> Iterator[Command]:
    """A script that is cut short or broken gives the commands that can be made out."""
    variables = {"HOME": ["~"], "PWD": ["."]}
    redirects: dict[int, list[Node]] = {}
    waiting: list[Node | Command] = [_parse(script)]
    after_success = False
    while waiting:
        node = waiting.pop()
        if isinstance(node, Command):
            node.after_success = after_success
            yield node
            continue
        steps: list[Node | Command] = list(node.children)
        if node.type in ("&&", "||", "|", "|&", ";"):
            after_success = node.type == "&&"
        elif node.type == "variable_assignment":
            name, value = node.child_by_field_name("name"), node.child_by_field_name("value")
            variables[_text(name)] = _expand(value, variables) if value else [""]
        elif node.type == "for_statement":
            values = _expand_all(node.children_by_field_name("value"), variables)
            variables[_text(node.child_by_field_name("variable"))] = values or [UNKNOWN]
        elif node.type in _SUBSHELLS:
            steps = [Command([ENTER]), *steps, Command([LEAVE])]
        elif node.type == "redirected_statement" and (body := node.child_by_field_name("body")):
            # The grammar hangs the redirections of `a && b > c` on the whole list.
            last = body
            while last.type in ("list", "pipeline", "negated_command"):
                last = last.named_children[-1]
            if last.type == "command":
                redirects[last.id], steps = [each for each in node.children if each != body], [body]
        elif node.type == "command" or node.type.endswith("_redirect"):
            parts = [*node.children, *redirects.pop(node.id, ())] if node.type == "command" else [node]
            steps = _read_command(parts, variables)
        if node.parent and node.parent.type in ("program", "compound_statement", "do_group"):
            after_success = False
        waiting += reversed(steps)


def _read_command(parts: list[Node], variables: dict[str, list[str]]) -> list[Node | Command]:
    """The command, after the substitutions in its words and before what follows its here-document."""
    command = Command()
    before: list[Node | Command] = []
    after: list[Node | Command] = []
    for part in parts:  # It grows.
        if part.type == "heredoc_redirect":
            is_closed = any(each.type == "heredoc_end" and each.text for each in part.children)
            for each in part.children:
                if each.type == "heredoc_body" and not is_closed:
                    after.append(_parse(_text(each)))  # A stored command has lost the document and its end.
                elif each.type == "heredoc_body":
                    command.stdin = _text(each)
                elif each.type in ("file_redirect", "word", "string", "raw_string"):
                    parts.append(each)
                elif not each.type.startswith("heredoc"):
                    after.append(each)
        elif part.type == "herestring_redirect":
            command.stdin = " ".join(_expand_all(part.named_children, variables))
        elif part.type == "file_redirect":
            operator = next((each.type for each in part.children if not each.is_named), "")
            places = part.children_by_field_name("destination")
            if pipe := next((each for each in part.children if each.type == "ERROR"), None):
                # The grammar does not know a pipe after `<<EOF > file`.
                after.append(_parse((part.text or b"")[pipe.end_byte - part.start_byte :].decode()))
                places = places[:1]
            if places and not (operator == ">&" and places[0].type == "number"):
                (command.outputs if operator in _WRITING else command.inputs).extend(
                    _expand(places[0], variables)
                )
            before += places[:1]
            parts += places[1:]
        else:
            before.append(part)
            if part.is_named and part.type not in ("variable_assignment", "comment"):
                command.words += _expand(part, variables)
    return [*before, command, *after]


def _expand_all(nodes: list[Node], variables: dict[str, list[str]]) -> list[str]:
    return [word for node in nodes for word in _expand(node, variables)]


def _expand(node: Node, variables: dict[str, list[str]]) -> list[str]:
    """The words that it may stand for."""
    text = _text(node)
    match node.type:
        case "raw_string" | "ansi_c_string":
            return [text.removeprefix("$")[1:-1]]
        case "string_content":
            return [_QUOTED_ESCAPE.sub(r"\1", text)]
        case "simple_expansion" | "expansion":
            return variables.get(text.strip().strip("${}"), [UNKNOWN])
        case "command_substitution" | "process_substitution" | "arithmetic_expansion":
            return ["."] if text in ("$(pwd)", "`pwd`") else [UNKNOWN]
        case "array":
            return _expand_all(node.named_children, variables)
        case "string" | "concatenation" | "command_name":
            pieces, end = [], node.start_byte + (node.type == "string")
            for child in node.named_children:
                # The grammar leaves the line breaks in a string out of its children.
                pieces += [["\n" * (child.start_byte > end)], _expand(child, variables)]
                end = child.end_byte
            words = ["".join(each) for each in islice(product(*pieces), _MOST_VALUES)]
            return _without_braces(words) if node.type == "concatenation" else words
    return [_ESCAPE.sub(r"\1", text)]


def _without_braces(words: list[str]) -> list[str]:
    done: list[str] = []
    while words and len(done) + len(words) < _MOST_VALUES:
        word = words.pop(0)
        if found := _BRACES.search(word):
            words += [word[: found.start()] + each + word[found.end() :] for each in found[1].split(",")]
        else:
            done.append(word)
    return done + words


def _parse(script: str) -> Node:
    return get_parser("bash").parse(script.encode(errors="replace") + b"\n").root_node


def _text(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""
