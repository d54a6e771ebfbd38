"""Answers a shell's Tab key from the manifest, since importing the real commands takes too long."""

from typing import Any

import click
from click.shell_completion import get_completion_class, shell_complete

from lodemap.cli.manifest import manifest
from lodemap.cli.terminal.contents import COMPLETING

_ZSH_OPENING = "(( $+functions[compdef] )) || { autoload -Uz compinit && compinit }\n"


def script(shell: str) -> str:
    completer = get_completion_class(shell)
    assert completer is not None
    source = completer(click.Group(), {}, "lodemap", COMPLETING).source()
    return source.replace("\n\n", f"\n\n{_ZSH_OPENING}\n", 1) if shell == "zsh" else source


def answer(instruction: str) -> int:
    program = _command("lodemap", manifest()["grammar"])
    return shell_complete(program, {}, "lodemap", COMPLETING, instruction)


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
