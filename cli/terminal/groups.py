"""Finds commands by name, importing only their own modules, and suggests one for a wrong name."""

import shlex
from collections.abc import Callable
from difflib import get_close_matches
from inspect import cleandoc
from itertools import takewhile

import click

from lodemap.cli.app.operation import Operation
from lodemap.cli.calls.registry import import_package, load
from lodemap.cli.manifest import manifest
from lodemap.cli.terminal.contents import FAMILIES, overview
from lodemap.cli.terminal.declare import build_command, declared_commands

_SAME_MEANING = (
    ("list", "ls", "show", "status"),
    ("show", "get", "view", "info", "cat", "status"),
    ("add", "create", "new", "start", "install"),
    ("remove", "delete", "rm", "revoke", "uninstall"),
    ("verify", "check", "validate"),
)
# What people type who know other tools, and the command that does it here.
_MEANT = {
    meant: words.split()
    for meant, words in {
        "context": "ask start",
        "query": "search find grep",
        "impact": "deps callers affected",
        "scan": "index build update refresh",
        "secrete": "mark note warn",
        "project list": "list ls",
        "integration install": "install setup",
        "resident stop": "stop kill",
        "log verify": "verify",
        "log backup": "backup",
        "log gc": "gc clean",
        "serve": "ui web open",
        "--version": "version",
    }.items()
}
_PACKAGES = ("app", "terminal.commands", "launch", "benchmark")


def examples(command: click.Command) -> list[str]:
    """The lines under `Examples:`. A family's are the first of each subcommand."""
    if isinstance(command, CommandGroup):
        return [line for each in command.subcommands().values() for line in examples(each)[:1]]
    _, _, lines = cleandoc(command.help or "").partition("Examples:\n")
    return [line.strip() for line in lines.partition("\n\n")[0].splitlines()]


def every_command() -> dict[str, Operation | Callable[..., int | None]]:
    for package in _PACKAGES:
        import_package(f"lodemap.cli.{package}")
    return declared_commands()


class CommandGroup(click.Group):
    """The program, or a family of subcommands such as `signal`."""

    @property
    def _prefix(self) -> str:
        return "" if self.name == "lodemap" else f"{self.name} "

    def subcommands(self) -> dict[str, click.Command]:
        names = {
            name.removeprefix(self._prefix).split()[0]
            for name in every_command()
            if name.startswith(self._prefix)
        }
        return {name: found for name in sorted(names) if (found := _find(self._prefix + name))}

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.subcommands())

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return None if " " in cmd_name else _find(self._prefix + cmd_name)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if not (word := args[0]).startswith("-") and not self.get_command(ctx, word):
            names = self.list_commands(ctx)
            if self._prefix:
                near = [name for words in _SAME_MEANING if word in words for name in words if name in names]
                otherwise = f"Choose one of {', '.join(names)}."
            else:
                near = [meant for meant, words in _MEANT.items() if word in words]
                task = shlex.quote(" ".join(takewhile(lambda each: not each.startswith("-"), args)))
                otherwise = f"To ask about it: lodemap context {task}"
            near = near or get_close_matches(word.lower(), names, 1)
            ctx.fail(f"No such command {word!r}. " + (f"Did you mean {near[0]!r}?" if near else otherwise))
        return super().resolve_command(ctx, args)

    def format_help(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        return super().format_help(ctx, formatter) if self._prefix else formatter.write(overview())

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """Whole first sentences, which click would cut to one line."""
        with formatter.section("Commands"):
            formatter.write_dl(
                [(name, each.get_short_help_str(200)) for name, each in self.subcommands().items()]
            )
        with formatter.section("Examples"):
            formatter.write("".join(f"  {line}\n" for line in examples(self)))


def _find(name: str) -> click.Command | None:
    if name in FAMILIES:
        return CommandGroup(name, help=FAMILIES[name])
    load(f"command {name}")
    declared = declared_commands() if f"command {name}" in manifest()["modules"] else every_command()
    if name in declared:
        return build_command(name, declared[name])
    return CommandGroup(name) if any(each.startswith(f"{name} ") for each in declared) else None
