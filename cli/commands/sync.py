"""`lodemap sync`."""

import click

from lodemap.cli.call import Call, with_call
from lodemap.cli.operations.sync import SyncAnswer, disconnect, sync
from lodemap.domain.errors import InvalidInput

_SHOWN = 10


@click.command("sync")
@click.argument("url", required=False)
@click.option("--to", metavar="NAME", help="The project on the server, if it is not recognised.")
@click.option(
    "--tasks/--no-tasks", default=None, help="Also exchange tasks, with their prompts and commands."
)
@click.option("--token-stdin", is_flag=True, help="Read the token from standard input, and store it.")
@click.option(
    "--disconnect", "leave", is_flag=True, help="Drop the stored server and token, and send nothing."
)
@with_call
def sync_command(
    call: Call, url: str | None, to: str | None, tasks: bool | None, token_stdin: bool, leave: bool
) -> int:
    """Exchange signals, decisions, documents and erasures with a team's server.

    URL is needed only the first time. The token comes from LODEMAP_TOKEN, or is asked for and stored.
    It exits 1 if the server cannot be reached or refuses a change; nothing is lost either way.

    \b
    Examples:
      lodemap sync https://maps.example.com
      lodemap sync --tasks
    """
    if leave:
        left = disconnect(call.request)
        call.show(left, lambda _: f"Disconnected from {left.url}." if left.url else "It had no server.")
        return 0
    token = call.terminal.stdin.readline(2000).strip() if token_stdin else ""
    if token_stdin and not token:
        raise InvalidInput(
            "Standard input holds no token.", "Pipe it in, as `lodemap token create` printed it."
        )

    def ask_token(address: str) -> str:
        return call.terminal.secret(f"Token for {address}: ")

    answer = sync(call.request, url, to=to, tasks=tasks, token=token, ask_token=ask_token)
    call.show(answer, _words)
    return int(not answer.ok)


def _words(answer: SyncAnswer) -> str:
    lines = [
        f"Synced {answer.project} with {answer.url} as {answer.actor}: "
        f"{answer.pulled:,} received, {answer.pushed:,} sent."
    ]
    if answer.role == "reader" and answer.unsent:
        lines.append(f"A reader's token cannot send. Changes that stay here: {answer.unsent:,}.")
    lines += answer.problems[:_SHOWN]
    if more := len(answer.problems[_SHOWN:]):
        lines.append(f"And {more:,} more; --json lists all.")
    if answer.unsent and answer.role != "reader":
        lines.append("Each sync offers them again.")
    return "\n".join(lines)
