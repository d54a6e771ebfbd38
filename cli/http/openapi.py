"""The OpenAPI document, made from the routes."""

from importlib.metadata import version
from typing import Any

import msgspec

from lodemap.cli.calls.messages import Failure
from lodemap.cli.calls.routes import Route, all_routes

STATUSES = {
    400: "The request is wrong.",
    401: "The token is missing, unknown, revoked or expired.",
    403: "The token's role is too low, or Host or Origin is foreign.",
    404: "There is no such thing, or it is a project that the token may not read.",
    409: "The present state does not allow it.",
    413: "The request is too large.",
    414: "The query is too long.",
    429: "The token is over its rate. See `Retry-After`.",
    503: "The database or the resident is away just now.",
}
_WHERE = {"project": "", "some": " of some project", "all": " of all projects"}


def needed_role(route: Route) -> str:
    return route.operation.role + _WHERE[route.operation.over]


def openapi() -> dict[str, Any]:
    routes = list(all_routes().values())
    (error, *used), schemas = msgspec.json.schema_components(
        [Failure, *(route.operation.answer for route in routes), *(route.arguments for route in routes)],
        ref_template="#/components/schemas/{name}",
        schema_hook=lambda _: {"type": "object"},
    )
    paths: dict[str, dict[str, Any]] = {}
    for route, answer in zip(routes, used, strict=False):
        responses = {str(status): {"$ref": f"#/components/responses/{status}"} for status in STATUSES}
        paths.setdefault(route.path, {})[route.method.lower()] = {
            "operationId": route.name,
            "tags": [route.operation.function.__module__.split(".")[3]],
            "summary": route.operation.summary,
            "description": f"Role: {needed_role(route)}.",
            **_arguments(route, schemas.pop(route.name)),
            "responses": {"200": {"description": "The answer.", **_json(answer)}, **responses},
        }
    return {
        "openapi": "3.1.0",
        "info": {"title": "Lodemap", "version": version("lodemap")},
        "security": [{"token": []}],
        "paths": paths,
        "components": {
            "schemas": schemas,
            "responses": {
                str(code): {"description": words, **_json(error)} for code, words in STATUSES.items()
            },
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


def _arguments(route: Route, schema: dict[str, Any]) -> dict[str, Any]:
    parameters, body, required = [], {}, schema["required"]
    for name, kind in schema["properties"].items():
        if (place := route.place_of(name)) == "body":
            body[name] = kind
        else:
            # An address cannot say null.
            plain = next(each for each in kind.get("anyOf", [kind]) if each.get("type") != "null")
            parameters.append({"name": name, "in": place, "required": name in required, "schema": plain})
    needed = [name for name in required if name in body]
    whole = {"type": "object", "properties": body, "required": needed, "additionalProperties": False}
    return {"parameters": parameters} | (
        {"requestBody": {"required": bool(needed), **_json(whole)}} if body else {}
    )


def _json(schema: dict[str, Any]) -> dict[str, Any]:
    return {"content": {"application/json": {"schema": schema}}}
