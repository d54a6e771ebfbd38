"""The `lodemap` program: its table of commands, and the one place where errors become words."""

import functools
import importlib
import os
import sys
from contextlib import ExitStack
from difflib import get_close_matches
from pathlib import Path
from typing import TextIO

import click

from lodemap.cli.application import Application
from lodemap.cli.call import Session
from lodemap.cli.home import home_folder
from lodemap.cli.keeping.rotation import back_up_if_due
from lodemap.cli.terminal import Terminal
from lodemap.domain.errors import InvalidInput, LodemapError

# Each command is the attribute `<name>_command` of a module in `commands/`, imported when it is used.
COMMANDS = {
    "answer": "serve",
    "audit": "audit",
    "benchmark": "benchmark",
    "brief": "hook",
    "cleanse": "signals",
    "concept": "concepts",
    "context": "context",
    "correction": "concepts",
    "doctor": "doctor",
    "document": "documents",
    "embeddings": "documents",
    "explore": "explore",
    "export": "documents",
    "forget": "forget",
    "gate": "hook",
    "history": "tasks",
    "hook": "hook",
    "impact": "impact",
    "init": "scan",
    "intake": "hook",
    "integration": "integration",
    "log": "log",
    "mcp": "mcp",
    "project": "projects",
    "query": "query",
    "recall": "documents",
    "replay": "replay",
    "resident": "resident",
    "review": "concepts",
    "scan": "scan",
    "secrete": "signals",
    "serve": "serve",
    "signal": "signals",
    "sniff": "signals",
    "status": "status",
    "task": "tasks",
    "token": "tokens",
    "watch": "watch",
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(COMMANDS)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if (
            args[0] not in COMMANDS
            and not ctx.resilient_parsing
            and (near := get_close_matches(args[0], COMMANDS, 1))
        ):
            ctx.fail(f"No such command {args[0]!r}. Did you mean {near[0]!r}?")
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """Whole first sentences, which click would cut to one line."""
        listed = [(name, self.get_command(ctx, name)) for name in self.list_commands(ctx)]
        with formatter.section("Commands"):
            formatter.write_dl(
                [(name, c.get_short_help_str(200)) for name, c in listed if c and not c.hidden]
            )

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = importlib.import_module(f"lodemap.cli.commands.{COMMANDS[cmd_name]}")
        command: click.Command = getattr(module, f"{cmd_name}_command")
        return command


@click.group(
    cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@click.version_option(package_name="lodemap", message="lodemap %(version)s")
def program() -> None:
    """A local-first map and memory for coding agents.

    \b
    In any repository, with no set-up:
      lodemap context "sessions expire too early"
    """


def run(arguments: list[str], session: Session) -> int:
    """Run one command, and return its exit status: 0 for success, 1 for a failure, 2 for misuse."""
    terminal = session.terminal
    try:
        status = program.main(arguments, "lodemap", standalone_mode=False, obj=session)
    except click.ClickException as error:
        error.show(terminal.stderr)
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
