"""A command that has subcommands, and the examples that a command's help gives."""

from difflib import get_close_matches
from inspect import cleandoc

import click

_SAME_MEANING = (
    ("list", "ls", "show", "status"),
    ("show", "get", "view", "info", "cat", "status"),
    ("add", "create", "new", "start", "install"),
    ("remove", "delete", "rm", "revoke", "uninstall"),
    ("verify", "check", "validate"),
)


def examples(command: click.Command) -> list[str]:
    """The lines under `Examples:`. A family's are the first of each subcommand."""
    if isinstance(command, click.Group):
        return [line for _, each in sorted(command.commands.items()) for line in examples(each)[:1]]
    _, _, lines = cleandoc(command.help or "").partition("Examples:\n")
    return [line.strip() for line in lines.partition("\n\n")[0].splitlines()]


class Family(click.Group):
    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if (word := args[0]) not in self.commands and not word.startswith("-"):
            names = sorted(name for name, each in self.commands.items() if not each.hidden)
            alike = [name for words in _SAME_MEANING if word in words for name in words if name in names]
            near = alike or get_close_matches(word, names, 1)
            advice = f"Did you mean {near[0]!r}?" if near else f"Choose one of {', '.join(names)}."
            ctx.fail(f"No such command {word!r}. {advice}")
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """Whole first sentences, which click would cut to one line."""
        shown = sorted((name, each) for name, each in self.commands.items() if not each.hidden)
        with formatter.section("Commands"):
            formatter.write_dl([(name, each.get_short_help_str(200)) for name, each in shown])
        with formatter.section("Examples"):
            formatter.write("".join(f"  {line}\n" for line in examples(self)))
