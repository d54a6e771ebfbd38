"""`lodemap token`."""

from typing import Annotated, Any

import click

from lodemap.cli.app.operation import Arg, Names
from lodemap.cli.app.tokens import NewToken, TokensAnswer, TokenShown, create_token, list_tokens, revoke_token
from lodemap.cli.terminal.call import Call
from lodemap.cli.terminal.declare import handler, run_and_show, wording
from lodemap.domain.errors import InvalidInput
from lodemap.domain.tokens import EVERY_PROJECT, RIGHTS, Right


@handler(create_token)
def _create(
    call: Call,
    arguments: dict[str, Any],
    role: Annotated[Right | None, Arg("In this project.  [default: reader]")] = None,
    all_projects: Annotated[bool, Arg("Give that role in every project, later ones too.")] = False,
    grant: Annotated[Names, Arg("A role in a project. Repeatable.", "NAME=ROLE")] = (),
) -> int:
    if all_projects and call.request.project:
        raise click.UsageError("Give --project or --all-projects, not both.")
    grants = dict(map(_grant, grant))
    if all_projects:
        grants[EVERY_PROJECT] = role or "reader"
    elif role or call.request.project or not grants:
        grants[call.request.checkout().project] = role or "reader"
    return run_and_show(call, create_token, arguments | {"grants": grants})


@wording(create_token)
def _created(made: NewToken, call: Call) -> str:
    call.terminal.notice(f"{_line(made.token)}\nKeep the token now: only its hash is stored.")
    return made.secret


@wording(revoke_token)
@wording(list_tokens, lists="tokens")
def _lines(answer: TokensAnswer) -> str:
    return "\n".join(map(_line, answer.tokens)) or "No tokens. `lodemap token create ACTOR` makes one."


def _grant(text: str) -> tuple[str, Right]:
    project, _, named = text.rpartition("=")
    for role in RIGHTS:
        if project and role == named:
            return project, role
    raise InvalidInput(f"{text} is not a grant.", f"Write NAME=ROLE, with one of {', '.join(RIGHTS)}.")


def _line(token: TokenShown) -> str:
    roles = ", ".join(f"{g.role} of {'all' if g.project == EVERY_PROJECT else g.name}" for g in token.grants)
    until = f" until {token.expires:%Y-%m-%d}" if token.expires and token.state == "active" else ""
    return f"{token.id}  {token.actor}  {roles}  ({token.state}{until})"
