"""Making, listing and revoking tokens. A project's admin deals only in tokens that reach no further."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from typing import Annotated, Literal

from msgspec import Meta, Struct

from lodemap.cli.app.operation import Arg, Name, operation
from lodemap.cli.app.request import Request
from lodemap.domain.errors import Forbidden, InvalidInput, NotFound
from lodemap.domain.tokens import EVERY_PROJECT, OWNER, Identity, Right
from lodemap.ingest.tokens import Token

LONGEST_DAYS = 3650
_HOLDER = re.compile(r"\w[\w.@+ -]{0,63}")
_OUR_OWN = ("agent", "lodemap", "provider", "user")


class Grant(Struct):
    project: str
    """Its id, or `*`."""
    name: str
    role: Right


class TokenShown(Struct):
    id: str
    actor: str
    grants: list[Grant]
    state: Literal["active", "revoked", "expired"]
    created: datetime
    expires: datetime | None


class NewToken(Struct):
    token: TokenShown
    secret: str
    """Shown this once."""


class TokensAnswer(Struct):
    tokens: list[TokenShown]


@operation(route="GET /me", role="reader", over="some", internal=True)
def identity(request: Request) -> Identity:
    """Give the caller's name and roles."""
    places, caller = (
        (EVERY_PROJECT, *(each.id for each in request.app.projects.list())),
        request.caller or OWNER,
    )
    return Identity(request.actor, {place: role for place in places if (role := caller.role(place))})


@operation(command="token create", route="POST /tokens", role="admin", over="some")
def create_token(
    request: Request,
    actor: Annotated[Name, Arg(positional=True)],
    grants: Annotated[dict[str, Right], Meta(max_length=10_000), Arg(flag=False)],
    days: Annotated[float | None, Arg("Let it expire after this long.")] = None,
) -> NewToken:
    """Make a token and give it, this once. Events written with it name ACTOR.

    Over HTTP and in Python, `grants` has a role for each project's name, or for `*`.

    Examples:
      lodemap token create ci --role reader --project shop
      lodemap token create release-bot --grant shop=writer --grant billing=reader --days 30
      lodemap token create operations --role admin --all-projects
    """
    if not _HOLDER.fullmatch(holder := actor.strip()) or holder.lower() in _OUR_OWN:
        raise InvalidInput(
            f"An actor cannot be called {holder[:70]!r}.",
            f"Use up to 64 letters, digits, spaces and . @ + - _, other than {', '.join(_OUR_OWN)}.",
        )
    if days is not None and not 0 < days <= LONGEST_DAYS:
        raise InvalidInput(f"A token cannot last {days:g} days.", f"Give up to {LONGEST_DAYS:,}.")
    if not grants:
        raise InvalidInput("A token needs a role in some project.", "Give at least one grant.")
    caller = request.caller or OWNER
    by_id = {
        name if name == EVERY_PROJECT else request.app.projects.called(name, caller.may).id: role
        for name, role in grants.items()
    }
    if not _governs(request, by_id):
        raise Forbidden("You are not an admin of all that this token would reach.", "Grant fewer projects.")
    ends = [datetime.now(UTC) + timedelta(days=days)] if days else []
    # Nobody outlives their own token by making another.
    ends += (
        t.made.expires for t in request.app.tokens.all() if t.made.token == caller.token and t.made.expires
    )
    token, secret = request.app.tokens.create(holder, by_id, min(ends, default=None), request.actor)
    return NewToken(_shown(request, token), secret)


@operation(command="token list", route="GET /tokens", role="admin", over="some")
def list_tokens(request: Request) -> TokensAnswer:
    """List the tokens that reach only projects of which the caller is an admin, with their roles and states.

    Examples:
      lodemap token list
    """
    return TokensAnswer([_shown(request, token) for token in _governed(request)])


@operation(command="token revoke", route="DELETE /tokens/{token}", role="admin", over="some")
def revoke_token(
    request: Request, name: Annotated[Name, Arg(metavar="ID|ACTOR", positional=True, http="token")]
) -> TokensAnswer:
    """Stop a token, or all of an actor's, at once and on every server.

    Examples:
      lodemap token revoke release-bot
    """
    found = [token for token in _governed(request) if name in (token.made.token, token.made.holder)]
    if not found:
        raise NotFound(f"No token has the id or actor {name[:70]}.", "`lodemap token list` shows them.")
    for token in found:
        request.app.tokens.revoke(token, request.actor)
    return TokensAnswer([_shown(request, token) for token in found])


def _governs(request: Request, grants: Mapping[str, Right]) -> bool:
    return all((request.caller or OWNER).may(project, "admin") for project in grants)


def _governed(request: Request) -> list[Token]:
    return [token for token in request.app.tokens.all() if _governs(request, token.made.grants)]


def _shown(request: Request, token: Token) -> TokenShown:
    made, names = token.made, {project.id: project.name for project in request.app.projects.list()}
    expired = made.expires and made.expires <= datetime.now(UTC)
    return TokenShown(
        made.token,
        made.holder,
        [Grant(project, names.get(project, project), role) for project, role in made.grants.items()],
        "revoked" if token.revoked else "expired" if expired else "active",
        token.created,
        made.expires,
    )
