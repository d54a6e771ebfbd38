"""Tokens."""

from typing import Annotated

from msgspec import Meta, Struct

from lodemap.cli.http.route import Name, route
from lodemap.cli.operations import tokens
from lodemap.cli.request import Request
from lodemap.domain.tokens import EVERY_PROJECT, Right


class Identity(Struct):
    actor: str
    roles: dict[str, Right]
    """By project id, and under `*` if it holds in all."""


@route("GET", "/me", "reader", over="some")
def identity(request: Request) -> Identity:
    """The caller's name and roles."""
    assert request.caller
    places = (EVERY_PROJECT, *(project.id for project in request.app.projects.list()))
    return Identity(request.actor, {place: role for place in places if (role := request.caller.role(place))})


@route("GET", "/tokens", "admin", over="some")
def list_tokens(request: Request) -> tokens.TokensAnswer:
    """The tokens that reach only projects of which the caller is an admin."""
    return tokens.list_tokens(request)


@route("POST", "/tokens", "admin", over="some")
def create_token(
    request: Request,
    actor: Name,
    grants: Annotated[dict[str, Right], Meta(max_length=200)],
    days: float | None = None,
) -> tokens.NewToken:
    """Make such a token. `grants` has a role for each project's name, or for `*`."""
    return tokens.create_token(request, actor, grants, days)


@route("DELETE", "/tokens/{token}", "admin", over="some")
def revoke_token(request: Request, token: Name) -> tokens.TokensAnswer:
    """Revoke one by its id, or all of an actor's."""
    return tokens.revoke_token(request, token)
