"""Builds click's commands from operations. A module of `commands/` adds only what is the terminal's own.

An operation with no wording prints its answer as JSON.
"""

import inspect
from collections.abc import Callable
from functools import partial
from typing import Any

import click
from msgspec import Struct
from msgspec.structs import replace

from lodemap.cli.app.operation import OPERATIONS, Arg, Function, Limit, Operation, Parameter, parameters_of
from lodemap.cli.terminal.call import Call
from lodemap.cli.terminal.flags import TextCommand, click_parameter, value_of

_PROJECT = Parameter(
    "project", str | None, None, Arg("The project, if not the one around this folder.", "PATH|NAME")
)
_JSON = Parameter("as_json", bool, False, Arg("Print the result as JSON.", flag="--json"))
_AS_OF = Parameter(
    "as_of",
    str | None,
    None,
    Arg("Answer from the state at that moment: a date, 3d, or an event's number.", "TIME|POSITION"),
)
_ALL_PROJECTS = Parameter(
    "all_projects", bool, False, Arg("Search every project, and follow the links between their concepts.")
)
_PLACE = Parameter("place", str | None, None, Arg(metavar="[PATH|NAME]", positional=True))
_LIMIT = Parameter("limit", Limit | None, None, Arg("The most to list. By default, all."))


def _has_failed(answer: object) -> bool:
    return not getattr(answer, "ok", True) or bool(getattr(answer, "problems", ()))


class Wording(Struct, frozen=True):
    words: Callable[..., str]
    """Takes the answer. A parameter `call` gets the `Call`, and any other becomes a flag."""
    lists: str = ""
    """The field of the answer that --limit cuts."""
    place: bool = False
    """The project may be given as an argument."""
    failed: Callable[[Any], object] = _has_failed


WORDINGS: dict[str, Wording] = {}
HANDLERS: dict[str, Callable[..., int | None]] = {}
"""Both by operation."""
WRITTEN: dict[str, Callable[..., int | None]] = {}
"""By command, those that no operation stands behind."""


def wording(*operations: Callable[..., Any], **options: Any) -> Callable[[Function], Function]:
    """Declares how these operations' answers are worded. The options are those of `Wording`."""

    def declare(words: Function) -> Function:
        WORDINGS.update(dict.fromkeys((each.__name__ for each in operations), Wording(words, **options)))
        return words

    return declare


def handler(operation: Callable[..., Any]) -> Callable[[Function], Function]:
    """For a command that does more than one call. It takes a `Call`, the arguments, and its own flags."""
    return partial(_register, HANDLERS, operation.__name__)


def command(name: str) -> Callable[[Function], Function]:
    """For a command without an operation. It takes a `Call` and its flags, and its docstring is its help."""
    return partial(_register, WRITTEN, name)


def declared_commands() -> dict[str, Operation | Callable[..., int | None]]:
    """By full name, as far as their modules have been imported."""
    return {**{each.command: each for each in list(OPERATIONS.values()) if each.command}, **WRITTEN}


def run_and_show(call: Call, operation: Callable[..., Any], arguments: dict[str, Any], **flags: Any) -> int:
    """Returns the exit status."""
    answer = call.run(operation, **arguments)
    shown = WORDINGS.get(operation.__name__)
    if shown is None:
        call.terminal.say_json(answer)
        return int(_has_failed(answer))
    if (
        shown.lists
        and (limit := flags.pop("limit", None))
        and len(found := getattr(answer, shown.lists)) > limit
    ):
        call.terminal.notice(f"Showing {limit:,} of {len(found):,}; raise --limit for more.")
        setattr(answer, shown.lists, found[:limit])
    if "call" in inspect.signature(shown.words).parameters:
        flags["call"] = call
    call.show(answer, lambda _: shown.words(answer, **flags))
    return int(bool(shown.failed(answer)))


def build_command(name: str, declared: Operation | Callable[..., int | None]) -> click.Command:
    if not isinstance(declared, Operation):
        return _command(
            name, declared, parameters_of(declared), lambda call, values: declared(call, **values)
        )
    own = [each for each in declared.parameters if each.arg.flag]
    shown, handle = WORDINGS.get(declared.name), HANDLERS.get(declared.name)
    extra = parameters_of(handle, 2) if handle else parameters_of(shown.words) if shown else []
    extra = [each for each in extra if each.name != "call"]
    extra += [_LIMIT] * bool(shown and shown.lists) + [_PLACE] * bool(shown and shown.place)
    extra += [_ALL_PROJECTS] * bool(declared.everywhere) + [_AS_OF] * declared.takes_as_of

    def run(call: Call, values: dict[str, Any]) -> int | None:
        arguments = {each.name: values.pop(each.name) for each in own}
        if handle:
            return handle(call, arguments, **values)
        if declared.everywhere and values.pop("all_projects"):
            taken = {each.name for each in OPERATIONS[declared.everywhere.__name__].parameters}
            for key in arguments.keys() - taken:
                if arguments.pop(key):
                    raise click.UsageError(f"Give --{key} or --all-projects, not both.")
            return run_and_show(call, declared.everywhere, arguments, **values)
        return run_and_show(call, declared.function, arguments, **values)

    return _command(name, declared.function, own + extra, run)


def _command(
    name: str,
    documented: Callable[..., Any],
    parameters: list[Parameter],
    run: Callable[[Call, dict[str, Any]], int | None],
) -> click.Command:
    parameters = [*parameters, _PROJECT, _JSON]

    @click.pass_context
    def callback(context: click.Context, /, **given: Any) -> None:
        call: Call = context.obj
        values = {each.name: value_of(each, given[each.name], call.terminal.stdin) for each in parameters}
        project, place = values.pop("project"), values.pop("place", None)
        if project and place:
            raise click.UsageError("Name the project once: as an argument, or with --project.", context)
        request = replace(call.request, project=place or project, as_of=values.pop("as_of", None))
        if status := run(Call(call.terminal, request, values.pop("as_json")), values):
            context.exit(status)

    words = (inspect.getdoc(documented) or "").replace("Examples:", "\b\nExamples:")
    kind = TextCommand if any(each.arg.words for each in parameters) else click.Command
    return kind(
        name.split()[-1], callback=callback, params=list(map(click_parameter, parameters)), help=words
    )


def _register(table: dict[str, Callable[..., int | None]], key: str, function: Function) -> Function:
    table[key] = function
    return function
