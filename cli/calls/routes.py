"""Makes an operation's routes: their paths, and the arguments that go in the path, the query and the body."""

from collections.abc import Iterator, Mapping
from functools import cache
from typing import Annotated, Any, Literal, get_args, get_origin

from msgspec import Meta, Struct
from msgspec.structs import replace

from lodemap.cli.app.operation import (
    REQUIRED,
    Arg,
    Name,
    Names,
    Operation,
    Parameter,
    ShortName,
    Text,
    arguments_struct,
    checked_arguments,
)
from lodemap.cli.calls.registry import all_operations

PREFIX = "/api/v1"
PROJECT = "/projects/{project}"

_Project = Annotated[Name, Meta(description="Its name or id.")]
_Checkout = Annotated[Name, Meta(description="A checkout's id, if not the oldest on the server.")]
_Moment = Annotated[Name, Meta(description="Answer as of a position in the log, a time, or `3d` ago.")]
_QueryText = Annotated[str, Meta(max_length=5000)]
"""A text in an address."""
_QueryNames = Annotated[tuple[ShortName, ...], Meta(max_length=200)]
"""A list in an address."""


class Route(Struct, frozen=True):
    name: str
    method: str
    path: str
    operation: Operation
    arguments: type[Struct]
    """Those of the operation, and `project`, `checkout` and `as_of` where they apply."""

    def place_of(self, argument: str) -> Literal["path", "query", "body"]:
        if f"{{{argument}}}" in self.path:
            return "path"
        return "query" if self.method in ("GET", "DELETE") or argument in ("checkout", "as_of") else "body"

    def checked(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """By the operation's own names."""
        # An address holds only text, from which numbers and truth values must be read.
        found = checked_arguments(given, self.arguments, strict=self.method not in ("GET", "DELETE"))
        for each in self.operation.parameters:
            if isinstance(each.arg.http, str):
                value = found.pop(each.arg.http)
                found[each.name] = (value,) if get_origin(each.plain_type) is tuple else value
        return found


def routes_of(operation: Operation) -> Iterator[Route]:
    methods, path, name, *_ = [*operation.route.split(), operation.name]
    for number, method in enumerate(methods.split(",")):
        parameters = [_over_http(each, method) for each in operation.parameters if each.arg.http]
        if operation.over == "project":
            parameters.insert(0, Parameter("project", _Project, REQUIRED, Arg()))
            parameters.append(Parameter("checkout", _Checkout | None, None, Arg()))
        parameters += [Parameter("as_of", _Moment | None, None, Arg())] * operation.takes_as_of
        own = f"{name}_by_{method.lower()}" if number else name
        yield Route(
            own,
            method,
            PREFIX + PROJECT * (operation.over == "project") + path,
            operation,
            arguments_struct(own, parameters),
        )


@cache
def all_routes() -> dict[str, Route]:
    return {
        route.name: route for each in all_operations().values() if each.route for route in routes_of(each)
    }


def _over_http(parameter: Parameter, method: str) -> Parameter:
    if isinstance(parameter.arg.http, str):
        return replace(parameter, name=parameter.arg.http, type=Name)  # It stands in the path.
    if get_args(parameter.type)[:2] == get_args(Names) and method in ("GET", "DELETE"):
        return replace(parameter, type=_QueryNames)
    is_text = get_args(parameter.type)[:2] == get_args(Text)
    return replace(parameter, type=_QueryText) if is_text and method == "GET" else parameter
