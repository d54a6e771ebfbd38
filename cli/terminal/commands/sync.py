"""`lodemap sync`."""

from typing import Annotated, Any

from lodemap.cli.app.operation import Arg
from lodemap.cli.app.sync import disconnect, sync
from lodemap.cli.terminal.call import Call
from lodemap.cli.terminal.declare import handler, run_and_show, wording
from lodemap.domain.errors import InvalidInput
from lodemap.ingest.sync.client import SyncAnswer

_SHOWN = 10

wording(disconnect)(lambda left: f"Disconnected from {left.url}." if left.url else "It had no server.")


@handler(sync)
def _sync(
    call: Call,
    arguments: dict[str, Any],
    token_stdin: Annotated[bool, Arg("Read the token from standard input, and store it.")] = False,
    leave: Annotated[
        bool, Arg("Drop the stored server and token, and send nothing.", flag="--disconnect")
    ] = False,
) -> int:
    if leave:
        return run_and_show(call, disconnect, {})
    token = call.terminal.stdin.readline(2000).strip() if token_stdin else ""
    if token_stdin and not token:
        raise InvalidInput(
            "Standard input holds no token.", "Pipe it in, as `lodemap token create` printed it."
        )
    return run_and_show(call, sync, arguments | {"token": token})


@wording(sync)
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
