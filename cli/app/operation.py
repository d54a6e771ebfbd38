"""Declares an operation once. Its command, route, MCP tool and Python method follow from the declaration.

    @operation(command="impact", route="GET /impact", role="reader", tool=Tool("impact", "…", "target depth"))
    def impact(request: Request, target: Annotated[Name, Arg(positional=True)], depth: Limit = 3) -> Answer:

The docstring is the help: a summary, any further paragraphs, and `Examples:`.
"""

import inspect
import re
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from types import UnionType
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin, get_type_hints

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import asdict

from lodemap.domain.arguments import LONGEST_TASK
from lodemap.domain.errors import InvalidInput
from lodemap.domain.tokens import Right

Function = TypeVar("Function", bound=Callable[..., Any])
RoleScope = Literal["project", "some", "all"]
REQUIRED: Any = inspect.Parameter.empty
UNBOUNDED = 10**9

_NO_NUL = r"^[^\x00]*$"
Name = Annotated[str, Meta(min_length=1, max_length=5000, pattern=_NO_NUL)]
"""An id, a name, a path or a target."""
ShortName = Annotated[str, Meta(min_length=1, max_length=1000, pattern=_NO_NUL)]
"""The same, where many must fit in an address."""
Filter = Annotated[str, Meta(max_length=5000, pattern=_NO_NUL)]
"""A name, or empty for all."""
Names = Annotated[tuple[Name, ...], Meta(max_length=10_000)]
Text = Annotated[str, Meta(max_length=LONGEST_TASK)]
Limit = Annotated[int, Meta(ge=1, le=UNBOUNDED)]
Position = Annotated[int, Meta(ge=0, le=2**62)]


class Arg(Struct, frozen=True):
    """Annotates a parameter with its help, and with any released spelling that differs from its name."""

    help: str = ""
    metavar: str = ""
    positional: bool = False
    words: bool = False
    """It takes all remaining words as one text. With `-` in its metavar, that reads standard input."""
    flag: str | bool = True
    """Its flags, such as `--yes -y` or `--ok/--failed`. False keeps it off the command line."""
    http: str | bool = True
    """Its name in a route. False keeps it from callers over HTTP."""
    terminal_default: Any = REQUIRED


Ids = Annotated[
    tuple[Name, ...], Meta(min_length=1, max_length=10_000), Arg(metavar="ID...", positional=True)
]
DryRun = Annotated[bool, Arg("Only say what would be done.", http=False)]


class Tool(Struct, frozen=True):
    """Offers an operation over MCP. Every word here costs every agent tokens."""

    name: str
    """Operations that share a tool each add their action, as in `signal edit`."""
    description: str
    arguments: str = ""
    """The parameters that it offers. `id=signal` gives one another name."""
    remote_arguments: str = ""
    """Further ones over HTTP."""
    most: int = 25
    """Longer lists in its answer are cut, and `omitted` says by how much."""
    always_loaded: bool = False
    """Clients that keep tools behind a search are asked to show this one from the start."""
    worded: bool = False
    """An agent gets the words of the command, which take far fewer tokens than the answer's JSON."""
    defaults: dict[str, object] = {}
    """Where an agent is better served by other defaults than the operation's."""


class Parameter(Struct, frozen=True):
    name: str
    type: Any
    default: Any
    arg: Arg

    @property
    def plain_type(self) -> Any:
        """Without its limits, and without `| None`."""
        return plain_type(self.type)


class Operation(Struct, kw_only=True, dict=True):
    function: Callable[..., Any]
    command: str = ""
    route: str = ""
    """Methods and path, as in `GET,POST /context`; then its released id, if not the function's name."""
    tool: Tool | None = None
    role: Right = "admin"
    over: RoleScope = "project"
    """Where the role is needed: in the request's project, in some project, or in all of them."""
    reads: bool = False
    """It changes nothing. A GET route implies it."""
    only_now: bool = False
    """It reads the work tree, so it has no answer as of an earlier moment."""
    repeatable: bool = False
    """It may be run again after a crash, though it writes."""
    everywhere: Callable[..., Any] | None = None
    """The operation that answers instead under `all_projects`."""
    internal: bool = False
    """Only Lodemap's own programs call it, so it has no Python method."""

    @property
    def name(self) -> str:
        return self.function.__name__

    @property
    def summary(self) -> str:
        return " ".join((inspect.getdoc(self.function) or "").partition("\n\n")[0].split())

    @property
    def takes_as_of(self) -> bool:
        return self.reads and self.over == "project" and bool(self.route) and not self.only_now

    @cached_property
    def parameters(self) -> list[Parameter]:
        return parameters_of(self.function)

    @cached_property
    def answer(self) -> Any:
        return get_type_hints(self.function)["return"]

    @cached_property
    def _arguments(self) -> type[Struct]:
        return arguments_struct(self.name, self.parameters)

    def checked(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """Arguments of the declared types and within their limits. One value will do for a tuple."""
        tuples = {each.name for each in self.parameters if get_origin(each.plain_type) is tuple}
        given = {
            key: [value] if key in tuples and isinstance(value, str) else value
            for key, value in given.items()
        }
        return checked_arguments(given, self._arguments)


OPERATIONS: dict[str, Operation] = {}
"""By name. Importing a module adds its own; `cli/calls/registry.py` imports them."""


def operation(**declaration: Any) -> Callable[[Function], Function]:
    """Takes the fields of `Operation`. The function stays as it is, and takes a `Request` first."""

    def declare(function: Function) -> Function:
        declared = Operation(function=function, **declaration)
        declared.reads |= declared.route.startswith("GET")
        declared.repeatable |= declared.reads
        if OPERATIONS.setdefault(declared.name, declared) is not declared:
            raise TypeError(f"two operations are called {declared.name}")
        return function

    return declare


def parameters_of(function: Callable[..., Any], skipped: int = 1) -> list[Parameter]:
    hints, found = get_type_hints(function, include_extras=True), []
    for name, each in list(inspect.signature(function).parameters.items())[skipped:]:
        args = [arg for arg in getattr(hints[name], "__metadata__", ()) if isinstance(arg, Arg)]
        found.append(Parameter(name, hints[name], each.default, args[-1] if args else Arg()))
    return found


def plain_type(hint: Any) -> Any:
    while get_origin(hint) in (Annotated, Union, UnionType):
        hint = get_args(hint)[0]
    return hint


def arguments_struct(name: str, parameters: Iterable[Parameter]) -> type[Struct]:
    fields: list[Any] = [
        (p.name, p.type) if p.default is REQUIRED else (p.name, p.type, p.default) for p in parameters
    ]
    return msgspec.defstruct(name, fields, kw_only=True, forbid_unknown_fields=True)


def checked_arguments(given: Mapping[str, Any], kind: type[Struct], *, strict: bool = True) -> dict[str, Any]:
    try:
        return asdict(msgspec.convert(given, kind, strict=strict))
    except msgspec.ValidationError as error:
        reason = str(error).replace("$.", "")[:300]
        if long := re.fullmatch(r"Expected `(\w+)` of length <= (\d+) - at `(.*)`", reason):
            unit = "characters" if long[1] == "str" else "items"
            raise InvalidInput(
                f"The {long[3]} is longer than the limit of {int(long[2]):,} {unit}.", "Shorten it."
            ) from None
        takes = ", ".join(name for name in kind.__struct_fields__ if name != "project")
        raise InvalidInput(f"The request is invalid: {reason}.", f"It takes {takes or 'nothing'}.") from None
