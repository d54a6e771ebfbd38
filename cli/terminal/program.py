"""The `lodemap` program: runs a command, and is the one place where errors become words."""

import os
import sys
from pathlib import Path
from typing import TextIO

import click

from lodemap.cli.app.application import home_on_demand
from lodemap.cli.terminal.call import Call, local_request
from lodemap.cli.terminal.console import Terminal
from lodemap.cli.terminal.contents import in_order
from lodemap.cli.terminal.groups import CommandGroup, examples
from lodemap.domain.errors import InvalidInput, LodemapError


@click.group(
    "lodemap",
    cls=CommandGroup,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(None, "-V", "--version", package_name="lodemap", message="lodemap %(version)s")
def program() -> None:
    pass


def run(arguments: list[str], call: Call) -> int:
    """Run one command, and return its exit status: 0 for success, 1 for a failure, 2 for misuse."""
    terminal = call.terminal
    try:
        status = program.main(in_order(arguments), "lodemap", standalone_mode=False, obj=call)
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
    with home_on_demand(terminal, backs_up=True) as application:
        status = run(arguments, Call(terminal, local_request(terminal, application)))
        terminal.stdout.flush()
        return status
