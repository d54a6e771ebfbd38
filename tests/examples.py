"""Finds the calls of `lodemap` in a line of shell, and parses them as the program would."""

import re
import shlex

import click

from lodemap.cli.terminal.contents import in_order
from lodemap.cli.terminal.program import program


def calls_in(line):
    """The arguments of each call, without redirections and comments."""
    line = re.sub(r'"\$\((lodemap [^)]*)\)"', r"( \1 )", line)
    words = shlex.shlex(re.sub(r"(^|\s)#\s.*", "", line), posix=True, punctuation_chars=True)
    words.whitespace_split, words.commenters = True, ""
    calls, current, is_first = [], None, True
    for word in words:
        if word and not word.strip("();<>|&"):
            current, is_first = None, word not in ("<", ">", ">>")
        elif current is not None:
            current.append(word)
        elif is_first and word.rpartition("/")[2] == "lodemap":
            calls.append(current := [])
        elif not re.match(r"\w+=", word):
            is_first = False
    return calls


def parse(arguments):
    """The full name of the command that they call. Raises `click.UsageError` if they do not fit it."""
    command, name, rest = program, "lodemap", in_order(arguments)
    while isinstance(command, click.Group) and rest[:1] not in (["--help"], ["--version"]):
        word, command, rest = command.resolve_command(click.Context(command), rest)
        name += f" {word}"
    if not {"--help", "--version"} & {*rest}:
        command.make_context(name, rest)
    return name
