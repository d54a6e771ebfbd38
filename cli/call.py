"""What a command is called with, and the flags that every command shares."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar

import click
from msgspec import Struct

from lodemap.cli.application import Application, Request
from lodemap.cli.terminal import Terminal

T = TypeVar("T")


class Session(Struct, frozen=True):
    """One run of the program. The application is opened only if the command needs it."""

    terminal: Terminal
    application: Callable[[], Application]
    cancelled: Callable[[], bool] = bool


class Call(Struct, frozen=True):
    session: Session
    project: str | None
    as_json: bool
    as_of: str | None = None

    @property
    def terminal(self) -> Terminal:
        return self.session.terminal

    @property
    def request(self) -> Request:
        app, terminal = self.session.application(), self.terminal
        return Request(
            app,
            terminal.folder,
            self.project,
            terminal,
            environment=terminal.environment,
            cancelled=self.session.cancelled,
            as_of=self.as_of,
        )

    def show(self, answer: T, words: Callable[[T], str]) -> None:
        """Print an operation's answer: as JSON if that was asked for, otherwise in `words`."""
        if self.as_json:
            self.terminal.say_json(answer)
        elif text := words(answer):
            self.terminal.say(text)


as_of_option = click.option(
    "--as-of",
    metavar="TIME|POSITION",
    help="Answer from the state at that moment: a date, 3d, or an event's number.",
)


def with_call(command: Callable[..., int | None]) -> Callable[..., None]:
    """Add the shared flags and pass a `Call` first. A command returns 1 to fail after printing its answer."""

    @click.option("--project", metavar="PATH|NAME", help="The project, if not the one around this folder.")
    @click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
    @click.pass_context
    @functools.wraps(command)
    def run(context: click.Context, /, project: str | None, as_json: bool, **options: Any) -> None:
        call = Call(context.obj, project, as_json, options.pop("as_of", None))
        if status := command(call, **options):
            context.exit(status)

    return run
