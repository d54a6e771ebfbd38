"""The resident's side of a call: who asks, whether they may, and the operation's answer."""

import json
import os
import traceback
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import msgspec
from msgspec.structs import replace

from lodemap.cli.app.all_projects import readable
from lodemap.cli.app.application import home_on_demand
from lodemap.cli.app.operation import Operation
from lodemap.cli.app.readers import Read
from lodemap.cli.app.request import Request, served_checkout
from lodemap.cli.app.scrub import follow_erasures
from lodemap.cli.calls.messages import Invocation, Reply, failure, failure_of
from lodemap.cli.calls.registry import operation_named
from lodemap.cli.calls.routes import all_routes
from lodemap.cli.calls.tools import resolve_tool, trimmed
from lodemap.cli.resident.wire import LOG
from lodemap.domain.errors import Forbidden, InvalidInput, LodemapError, LogUnavailable
from lodemap.domain.progress import Notices, Silent
from lodemap.domain.tokens import EVERY_PROJECT, OWNER
from lodemap.ingest.tasks.records import HookRecord

_WORDING = "lodemap.cli.terminal.tool_words:tool_words"
"""By name, like the commands in the manifest, since only an agent's call needs it."""
_FOR_READERS = {"context", "impact", "overview", "query", "routes"}
"""Costly operations that need nothing but `Request.ask`."""


def answer(message: str, local: Request) -> str:
    """`local` is the request of the process that sent the message."""
    notices, invocation = Notices(), msgspec.convert(json.loads(message), Invocation)
    try:
        found = _run(invocation, replace(local, reporter=notices))
        # A hook's folder may hold bytes that are not UTF-8, which only `json` can escape.
        body = (
            json.dumps(msgspec.to_builtins(found)).encode()
            if isinstance(found, HookRecord)
            else msgspec.json.encode(found)
        )
        reply = Reply(200, msgspec.Raw(body), notices.heard)
    except LodemapError as error:
        reply = failure_of(error)
    except Exception as error:
        traceback.print_exc()
        cause = "" if invocation.remote else f": {error!r}"
        reply = failure(
            500, f"Lodemap failed unexpectedly{cause}.", f"The details are in {LOG}, in its home."
        )
    return msgspec.json.encode(reply).decode()


def answer_alone(message: str, folder: str) -> str:
    with home_on_demand(Silent()) as application:
        return answer(message, Request(application, Path(folder), environment=os.environ))


def _run(invocation: Invocation, request: Request) -> object:
    request = replace(request, project=invocation.project, as_of=invocation.as_of)
    if not invocation.remote:
        return _resolve(invocation, request)
    try:
        app = request.app
    except LodemapError as error:
        raise LogUnavailable(error.message, error.hint) from error
    with app.log.cached():
        return _resolve(invocation, _remote_request(request, invocation.digest))


def _resolve(invocation: Invocation, request: Request) -> object:
    if invocation.way == "route":
        route = all_routes()[invocation.name]
        request = _authorised(request, route.operation, str(invocation.arguments.get("project", "")))
        arguments = route.checked(invocation.arguments)
        arguments.pop("project", None)
        request = _served(
            replace(request, as_of=arguments.pop("as_of", None)), arguments.pop("checkout", None)
        )
        return _call(route.operation, request, arguments)
    if invocation.way == "tool":
        operation, arguments, most = resolve_tool(
            invocation.name, invocation.arguments, remote=invocation.remote
        )
        request = replace(
            request, by_agent=True, project=invocation.arguments.get("project") or request.project
        )
        if invocation.remote:
            named = request.project or (_only_project(request) if operation.over == "project" else "")
            request = _served(_authorised(request, operation, named), None)
        found = _call(operation, request, operation.checked(arguments))
        if invocation.worded and operation.tool and operation.tool.worded:
            return {"text": resolve_name(_WORDING)(operation, found, request, most)}
        return trimmed(msgspec.json.decode(msgspec.json.encode(found)), most)
    operation = operation_named(invocation.name)
    return operation.function(request, **operation.checked(invocation.arguments))


def _call(operation: Operation, request: Request, arguments: dict[str, Any]) -> object:
    here = partial(operation.function, request, **arguments)
    checkout = request.served
    # The home's own user has no token, and is one person.
    if not (checkout and request.has_token and operation.name in _FOR_READERS) or request.as_of:
        return here()
    app = request.app
    if not app.resident or ((first_map := app.first_maps.get(checkout.id)) and first_map.is_alive()):
        return here()

    def take_in() -> None:
        request.take_in()
        app.scan(checkout, request.reporter)

    read = Read(operation.name, arguments, checkout)
    return app.readers.answer(read, request.reporter, take_in, here)


def _remote_request(local: Request, digest: str | None) -> Request:
    app = local.app
    caller = OWNER if digest is None else app.tokens.caller(digest, datetime.now(UTC))
    follow_erasures(app, Silent())
    return Request(app, app.home, local.project, local.reporter, caller.actor, caller=caller)


def _authorised(request: Request, operation: Operation, project: str) -> Request:
    caller = request.caller
    assert caller
    project = request.app.projects.called(project, caller.may).id if operation.over == "project" else ""
    places = caller.grants if operation.over == "some" else [project or EVERY_PROJECT]
    if not any(caller.may(place, operation.role) for place in places):
        where = {"project": "this project", "some": "a project", "all": "all projects"}[operation.over]
        raise Forbidden(
            f"This needs the role {operation.role} in {where}, which {caller.actor} lacks.",
            "An admin gives it with `lodemap token create`.",
        )
    return replace(request, project=project or None)


def _served(request: Request, checkout: str | None) -> Request:
    """With the one checkout that answers all of the request."""
    if request.project is None:
        return request
    project, runner = (
        request.app.projects.called(request.project),
        request.app.runner(request.project, request.reporter),
    )
    served = served_checkout(request.app.projects, project, runner, checkout)
    return replace(request, served=served, folder=served.root)


def _only_project(request: Request) -> str:
    names = [project.name for project in readable(request)]
    if len(names) != 1:
        raise InvalidInput(
            f"Name a project. You may read: {', '.join(names[:50]) or 'none'}.",
            "Pass `project`, or connect to /mcp?project=NAME.",
        )
    return names[0]
