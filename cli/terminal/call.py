"""One run of a command: its terminal, its request, and the shared flags' values."""

from collections.abc import Callable
from typing import Annotated, Any, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from lodemap.cli.app.application import Application
from lodemap.cli.app.operation import OPERATIONS, Arg
from lodemap.cli.app.request import Request
from lodemap.cli.calls.invoke import invoke
from lodemap.cli.calls.messages import Invocation
from lodemap.cli.terminal.console import Terminal
from lodemap.domain.errors import InvalidInput

T = TypeVar("T")

Yes = Annotated[bool, Arg("Do not ask first.", flag="--yes -y")]


class Call(Struct, frozen=True):
    terminal: Terminal
    request: Request
    as_json: bool = False

    def run(self, function: Callable[..., T], **arguments: Any) -> T:
        """Call an operation, with its arguments checked."""
        request = replace(self.request, in_words=not self.as_json)
        return function(request, **OPERATIONS[function.__name__].checked(arguments))

    def run_apart(self, function: Callable[..., T], **arguments: Any) -> T:
        """The same, for a command that lasts: it holds the home no longer than the call does."""
        operation = OPERATIONS[function.__name__]
        invocation = Invocation(operation.name, arguments, project=self.request.project)
        answer: T = invoke(invocation, str(self.terminal.folder), repeatable=operation.repeatable).answer(
            operation.answer
        )
        return answer

    def show(self, answer: T, words: Callable[[T], str]) -> None:
        """Print an answer: as JSON if that was asked for, otherwise in `words`."""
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


def local_request(
    terminal: Terminal, application: Callable[[], Application], cancelled: Callable[[], bool] = bool
) -> Request:
    return Request(
        application,
        terminal.folder,
        None,
        terminal,
        environment=terminal.environment,
        cancelled=cancelled,
        ask_secret=terminal.secret,
    )
