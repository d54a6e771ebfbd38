"""What a command is called with, and the flags that every command shares."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import click
from msgspec import Struct

from lodemap.cli.application import Application
from lodemap.cli.request import Request
from lodemap.cli.terminal import Terminal
from lodemap.domain.errors import InvalidInput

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
    by_agent: bool = False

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
            by_agent=self.by_agent,
        )

    def show(self, answer: T, words: Callable[[T], str]) -> None:
        """Print an operation's answer: as JSON if that was asked for, otherwise in `words`."""
        if self.as_json:
            self.terminal.say_json(answer)
        elif text := words(answer):
            self.terminal.say(text)

    def confirm(self, warning: str, question: str) -> bool:
        """Ask the person at the terminal. A script must pass --yes instead."""
        if not self.terminal.stdin.isatty():
            raise InvalidInput(warning, "Pass --yes to go ahead.")
        self.terminal.notice(f"{warning} {question} [y/N]")
        return self.terminal.stdin.readline().strip().lower() in ("y", "yes")

    def first(self, found: Sequence[T], limit: int | None) -> list[T]:
        """As many as --limit allows, with a notice of the rest."""
        if limit and len(found) > limit:
            self.terminal.notice(f"Showing {limit:,} of {len(found):,}; raise --limit for more.")
        return list(found[:limit])


yes_option = click.option("--yes", "-y", is_flag=True, help="Do not ask first.")
limit_option = click.option("--limit", type=click.IntRange(1), help="The most to list. By default, all.")
place_argument = click.argument("place", required=False, metavar="[PATH|NAME]")
"""Stands for --project, in a command that takes no other argument."""
as_of_option = click.option(
    "--as-of",
    metavar="TIME|POSITION",
    help="Answer from the state at that moment: a date, 3d, or an event's number.",
)


def with_call(command: Callable[..., int | None]) -> Callable[..., None]:
    """Add the shared flags and pass a `Call` first. A command returns 1 to fail after printing its answer."""

    @click.option("--project", metavar="PATH|NAME", help="The project, if not the one around this folder.")
    @click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
    @click.option("--by-agent", is_flag=True, hidden=True)
    @click.pass_context
    @functools.wraps(command)
    def run(context: click.Context, /, project: str | None, as_json: bool, **options: Any) -> None:
        if (place := options.pop("place", None)) and project:
            raise click.UsageError("Name the project once: as an argument, or with --project.", context)
        call = Call(
            context.obj, place or project, as_json, options.pop("as_of", None), options.pop("by_agent")
        )
        if status := command(call, **options):
            context.exit(status)

    return run
