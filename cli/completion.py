"""Answers a shell's Tab key from `grammar.json`, since importing the real commands takes too long."""

import json
from pathlib import Path
from typing import Any

import click
from click.shell_completion import get_completion_class, shell_complete

from lodemap.cli.contents import COMPLETING, SECTIONS

GRAMMAR = Path(__file__).with_name("grammar.json")
"""`python -m tests.reference` writes it."""
_ZSH_OPENING = "(( $+functions[compdef] )) || { autoload -Uz compinit && compinit }\n"
_FILES = ("FILE", "PATH", "TARGET", "CASES", "DIR", "VAULT")


def script(shell: str) -> str:
    completer = get_completion_class(shell)
    assert completer is not None
    source = completer(click.Group(), {}, "lodemap", COMPLETING).source()
    return source.replace("\n\n", f"\n\n{_ZSH_OPENING}\n", 1) if shell == "zsh" else source


def answer(instruction: str) -> int:
    program = _command("lodemap", json.loads(GRAMMAR.read_bytes()))
    return shell_complete(program, {}, "lodemap", COMPLETING, instruction)


def grammar_of(command: click.Command, name: str = "") -> dict[str, Any]:
    summaries = {name: entry[1] for section in SECTIONS.values() for name, entry in section.items()}
    found: dict[str, Any] = {"help": summaries.get(name) or command.get_short_help_str(70)}
    found["params"] = [_described(each) for each in command.params if not getattr(each, "hidden", False)]
    if isinstance(command, click.Group):
        context = click.Context(command)
        below = {each: command.get_command(context, each) for each in command.list_commands(context)}
        found["commands"] = {
            each: grammar_of(sub, f"{name} {each}".strip())
            for each, sub in below.items()
            if sub and not sub.hidden
        }
    return found


def _described(param: click.Parameter) -> list[Any]:
    """Its flags, or none for an argument; how many values it takes; what they are; and its help."""
    values: list[str] | str = ""
    if isinstance(param.type, click.Choice):
        values = [str(each) for each in param.type.choices]
    elif any(word in (param.metavar or param.name or "").upper() for word in _FILES):
        values = "path"
    if isinstance(param, click.Option):
        summary = (param.help or "").partition("  [")[0]
        return [param.opts + param.secondary_opts, 0 if param.is_flag else param.nargs, values, summary]
    return [[], param.nargs, values, ""]


def _command(name: str, grammar: dict[str, Any]) -> click.Command:
    params = [_parameter(number, *each) for number, each in enumerate(grammar["params"])]
    if "commands" not in grammar:
        return click.Command(name, params=params, short_help=grammar["help"])
    below = [_command(*each) for each in grammar["commands"].items()]
    params += [click.Option(["--project"], type=click.Path()), click.Option(["--json"], is_flag=True)]
    return click.Group(name, below, params=params, short_help=grammar["help"])


def _parameter(
    number: int, flags: list[str], count: int, values: list[str] | str, summary: str
) -> click.Parameter:
    kind = click.Choice(values) if isinstance(values, list) else click.Path() if values else None
    if not flags:
        return click.Argument([f"value{number}"], nargs=count, type=kind, required=False)
    if count:
        return click.Option(flags, nargs=count, type=kind, multiple=True, help=summary)
    return click.Option(flags, is_flag=True, help=summary)
