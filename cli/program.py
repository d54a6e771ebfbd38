"""The `lodemap` program: finds a command, and is the one place where errors become words."""

import functools
import importlib
import os
import shlex
import sys
from contextlib import ExitStack
from difflib import get_close_matches
from itertools import takewhile
from pathlib import Path
from typing import TextIO

import click

from lodemap.cli.application import Application
from lodemap.cli.call import Session
from lodemap.cli.commands.family import examples
from lodemap.cli.contents import COMMANDS, SECTIONS, in_order, overview
from lodemap.cli.home import home_folder
from lodemap.cli.keeping.rotation import back_up_if_due
from lodemap.cli.terminal import Terminal
from lodemap.domain.errors import InvalidInput, LodemapError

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


class _Commands(click.Group):
    """Imports a command only when it is used."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(COMMANDS)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if (word := args[0]) not in COMMANDS and not word.startswith("-"):
            shown = [name for section in SECTIONS.values() for name in section]
            near = [meant for meant, words in _MEANT.items() if word in words]
            if near := near or get_close_matches(word.lower(), shown, 1):
                ctx.fail(f"No such command {word!r}. Did you mean {near[0]!r}?")
            task = shlex.quote(" ".join(takewhile(lambda each: not each.startswith("-"), args)))
            ctx.fail(f"No such command {word!r}. To ask about it: lodemap context {task}")
        return super().resolve_command(ctx, args)

    def format_help(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        formatter.write(overview())

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = importlib.import_module(f"lodemap.cli.commands.{COMMANDS[cmd_name]}")
        command: click.Command = getattr(module, f"{cmd_name}_command")
        return command


@click.group(
    cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@click.version_option(None, "-V", "--version", package_name="lodemap", message="lodemap %(version)s")
def program() -> None:
    pass


def run(arguments: list[str], session: Session) -> int:
    """Run one command, and return its exit status: 0 for success, 1 for a failure, 2 for misuse."""
    terminal = session.terminal
    try:
        status = program.main(in_order(arguments), "lodemap", standalone_mode=False, obj=session)
    except click.ClickException as error:
        error.show(terminal.stderr)
        if isinstance(error, click.MissingParameter) and error.ctx:
            for example in examples(error.ctx.command)[:1]:
                terminal.notice(f"Example: {example}")
        return error.exit_code
    except LodemapError as error:
        terminal.error(error.message, error.hint)
        return 2 if isinstance(error, InvalidInput) else 1
    except click.Abort:
        terminal.error("Interrupted. Nothing is lost; run it again to go on.")
        return 130
    except OSError as error:
        terminal.error(str(error), "Check the free space and permissions there, then run `lodemap doctor`.")
        return 1
    return status if isinstance(status, int) else 0


def run_alone(arguments: list[str], folder: str, streams: tuple[TextIO, TextIO, TextIO] | None = None) -> int:
    """Run one command in this process, which owns the home for as long as the command needs it."""
    terminal = Terminal(Path(folder), os.environ, *(streams or (sys.stdin, sys.stdout, sys.stderr)))
    with ExitStack() as resources:

        @functools.cache
        def application() -> Application:
            app = Application(Path(home_folder()), terminal)
            resources.callback(app.close)
            return app

        status = run(arguments, Session(terminal, application))
        # A hook or an MCP call, which brings its own streams, still waits for this to return.
        if status == 0 and streams is None and application.cache_info().currsize:
            terminal.stdout.flush()
            back_up_if_due(application().home, application().log, terminal)
        return status
