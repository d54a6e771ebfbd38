"""The resident's side of a request: who asks, whether they may, and the route's answer."""

from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

import msgspec
from msgspec.structs import asdict, replace

from lodemap.cli.application import Application
from lodemap.cli.checkouts import served_checkout
from lodemap.cli.http.exchange import Asked, Reply, failure, failure_of
from lodemap.cli.http.route import Route
from lodemap.cli.http.routes import ROUTES
from lodemap.cli.keeping.others import follow_erasures
from lodemap.cli.request import Request
from lodemap.domain.errors import Forbidden, InvalidInput, LodemapError
from lodemap.domain.progress import Silent
from lodemap.domain.tokens import EVERY_PROJECT, OWNER, Caller


class _Notices(Silent):
    def __init__(self) -> None:
        self.heard: list[str] = []

    def notice(self, message: str) -> None:
        self.heard.append(message.encode(errors="replace").decode())


def answer(application: Callable[[], Application], asked: Asked) -> Reply:
    try:
        app = application()
    except LodemapError as error:
        return failure(503, error.message, error.hint)
    route, notices = ROUTES[asked.route], _Notices()
    try:
        caller = OWNER if asked.digest is None else app.tokens.caller(asked.digest, datetime.now(UTC))
        follow_erasures(app, Silent())
        request = Request(app, app.home, reporter=notices, actor=caller.actor, caller=caller)
        if route.over == "project":
            project = app.projects.called(str(asked.arguments.get("project", "")), caller.may)
            request = replace(request, project=project.id)
        _check_role(route, caller, request.project)
        arguments = _checked(route, asked.arguments)
        if route.over == "project":
            del arguments["project"]
            runner = app.runner(project.id, notices)
            served = served_checkout(app.projects, project, runner, arguments.pop("checkout"))
            request = replace(request, served=served, folder=served.root, as_of=arguments.pop("as_of", None))
        return Reply(
            200, msgspec.Raw(msgspec.json.encode(route.handler(request, **arguments))), notices.heard
        )
    except LodemapError as error:
        return failure_of(error)


def _check_role(route: Route, caller: Caller, project: str | None) -> None:
    places = caller.grants if route.over == "some" else [project or EVERY_PROJECT]
    if not any(caller.may(place, route.role) for place in places):
        where = {"project": "this project", "some": "a project", "all": "all projects"}[route.over]
        raise Forbidden(
            f"This needs the role {route.role} in {where}, which {caller.actor} lacks.",
            "An admin gives it with `lodemap token create`.",
        )


def _checked(route: Route, given: dict[str, Any]) -> dict[str, Any]:
    try:
        # An address holds only text, from which numbers and truth values must be read.
        return asdict(msgspec.convert(given, route.arguments, strict=route.method not in ("GET", "DELETE")))
    except msgspec.ValidationError as error:
        takes = ", ".join(
            name for name in route.arguments.__struct_fields__ if route.place_of(name) != "path"
        )
        reason = str(error).replace("$.", "")[:300]
        raise InvalidInput(f"The request is invalid: {reason}.", f"It takes {takes or 'nothing'}.") from None
