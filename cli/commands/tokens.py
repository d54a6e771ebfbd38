"""`lodemap token`."""

import click

from lodemap.cli.call import Call, limit_option, with_call
from lodemap.cli.commands.family import Family
from lodemap.cli.operations import tokens
from lodemap.domain.errors import InvalidInput
from lodemap.domain.tokens import EVERY_PROJECT, RIGHTS, Right


@click.group("token", cls=Family)
def token_command() -> None:
    """Give people and agents roles on a server. Run it with the server's LODEMAP_DATABASE_URL."""


@token_command.command("create")
@click.argument("actor")
@click.option("--role", type=click.Choice(RIGHTS), help="In this project.  [default: reader]")
@click.option("--all-projects", is_flag=True, help="Give that role in every project, later ones too.")
@click.option(
    "--grant", "granted", multiple=True, metavar="NAME=ROLE", help="A role in a project. Repeatable."
)
@click.option("--days", type=float, help="Let it expire after this long.")
@with_call
def create_command(
    call: Call,
    actor: str,
    role: Right | None,
    all_projects: bool,
    granted: tuple[str, ...],
    days: float | None,
) -> None:
    """Make a token and print it, this once. Events written with it name ACTOR.

    \b
    Examples:
      lodemap token create ci --role reader --project shop
      lodemap token create release-bot --grant shop=writer --grant billing=reader --days 30
      lodemap token create operations --role admin --all-projects
    """
    if all_projects and call.project:
        raise click.UsageError("Give --project or --all-projects, not both.")
    request, grants = call.request, dict(map(_grant, granted))
    if all_projects:
        grants[EVERY_PROJECT] = role or "reader"
    elif role or call.project or not grants:
        grants[request.checkout().project] = role or "reader"
    made = tokens.create_token(request, actor, grants, days)
    if not call.as_json:
        call.terminal.notice(f"{_line(made.token)}\nKeep the token now: only its hash is stored.")
    call.show(made, lambda _: made.secret)


@token_command.command("list")
@limit_option
@with_call
def list_command(call: Call, limit: int | None) -> None:
    """List the tokens of every project, with their roles and states.

    \b
    Examples:
      lodemap token list
    """
    answer = tokens.list_tokens(call.request)
    answer.tokens = call.first(answer.tokens, limit)
    call.show(answer, _lines)


@token_command.command("revoke")
@click.argument("name", metavar="ID|ACTOR")
@with_call
def revoke_command(call: Call, name: str) -> None:
    """Stop a token, or all of an actor's, at once and on every server.

    \b
    Examples:
      lodemap token revoke release-bot
    """
    call.show(tokens.revoke_token(call.request, name), _lines)


def _grant(text: str) -> tuple[str, Right]:
    project, _, named = text.rpartition("=")
    for role in RIGHTS:
        if project and role == named:
            return project, role
    raise InvalidInput(f"{text} is not a grant.", f"Write NAME=ROLE, with one of {', '.join(RIGHTS)}.")


def _line(token: tokens.TokenShown) -> str:
    roles = ", ".join(f"{g.role} of {'all' if g.project == EVERY_PROJECT else g.name}" for g in token.grants)
    until = f" until {token.expires:%Y-%m-%d}" if token.expires and token.state == "active" else ""
    return f"{token.id}  {token.actor}  {roles}  ({token.state}{until})"


def _lines(answer: tokens.TokensAnswer) -> str:
    return "\n".join(map(_line, answer.tokens)) or "No tokens. `lodemap token create ACTOR` makes one."
