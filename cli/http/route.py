"""What a route is. A handler's signature gives its arguments, their checks and its OpenAPI entry."""

import inspect
import re
from collections.abc import Callable
from typing import Annotated, Any, Literal, TypeVar, get_type_hints

import msgspec
from msgspec import Meta, Struct

from lodemap.domain.tokens import Right

Handler = TypeVar("Handler", bound=Callable[..., Any])
Method = Literal["GET", "POST", "PATCH", "DELETE"]
Over = Literal["project", "some", "all"]

PREFIX = "/api/v1"
PROJECT = "/projects/{project}"

_NO_NUL = r"^[^\x00]*$"
Name = Annotated[str, Meta(min_length=1, max_length=1000, pattern=_NO_NUL)]
"""An id, a name, a path or a target."""
Filter = Annotated[str, Meta(max_length=1000, pattern=_NO_NUL)]
"""The same, or empty for all."""
Names = Annotated[tuple[Name, ...], Meta(max_length=200)]
Text = Annotated[str, Meta(max_length=1_000_000)]
"""In an address it may be only as long as `_Words`."""
_Words = Annotated[str, Meta(max_length=5000)]
Limit = Annotated[int, Meta(ge=1, le=1000)]
Position = Annotated[int, Meta(ge=0, le=2**53)]

_Project = Annotated[Name, Meta(description="Its name or id.")]
_Checkout = Annotated[Name, Meta(description="A checkout's id, if not the oldest on the server.")]
_Moment = Annotated[Name, Meta(description="Answer as of a position in the log, a time, or `3d` ago.")]


class Route(Struct, frozen=True):
    name: str
    method: Method
    path: str
    role: Right
    over: Over
    """Where the role is needed: in the path's project, in some project, or in all of them."""
    reads: bool
    """It changes nothing, so it may be run again after a crash."""
    handler: Callable[..., Any]
    arguments: type[Struct]
    """Those of the handler, and `project`, `checkout` and `as_of` where they apply."""
    answer: Any

    @property
    def summary(self) -> str:
        return " ".join((inspect.getdoc(self.handler) or "").split())

    def place_of(self, argument: str) -> Literal["path", "query", "body"]:
        if argument in re.findall(r"\{(\w+)\}", self.path):
            return "path"
        return "query" if self.method in ("GET", "DELETE") or argument in ("checkout", "as_of") else "body"


ROUTES: dict[str, Route] = {}
"""By name. Import it from `routes`, which fills it."""


def route(
    method: Method, path: str, role: Right, *, over: Over = "project", reads: bool = False, long: bool = False
) -> Callable[[Handler], Handler]:
    """Lists a handler, which takes a `Request` first. A `long` read is also offered by POST."""

    def listed(handler: Handler) -> Handler:
        hints = get_type_hints(handler, include_extras=True)
        fields: list[Any] = [
            (name, hints[name]) if each.default is each.empty else (name, hints[name], each.default)
            for name, each in list(inspect.signature(handler).parameters.items())[1:]
        ]
        reading = reads or method == "GET"
        if over == "project":
            fields = [("project", _Project), *fields, ("checkout", _Checkout | None, None)]
            fields += [("as_of", _Moment | None, None)] * reading
        forms: dict[str, Method] = {handler.__name__: method}
        if long:
            forms[f"{handler.__name__}_by_post"] = "POST"
        for name, verb in forms.items():
            own: list[Any] = [
                (key, _Words if kind == Text and verb == "GET" else kind, *rest)
                for key, kind, *rest in fields
            ]
            arguments = msgspec.defstruct(name, own, kw_only=True, forbid_unknown_fields=True)
            whole = PREFIX + PROJECT * (over == "project") + path
            assert name not in ROUTES, f"two routes are called {name}"
            ROUTES[name] = Route(name, verb, whole, role, over, reading, handler, arguments, hints["return"])
        return handler

    return listed
