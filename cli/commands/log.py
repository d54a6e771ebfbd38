"""`lodemap log`."""

import click

from lodemap.cli.call import Call, with_call
from lodemap.cli.commands.audit import show_command
from lodemap.cli.commands.family import Family
from lodemap.cli.commands.forget import gc_command
from lodemap.cli.commands.log_keeping import backup_command, export_command, import_command, recover_command
from lodemap.cli.operations.backfill import BackfillAnswer, backfill
from lodemap.cli.operations.log import verify_log
from lodemap.ingest.log import Verification


@click.group("log", cls=Family)
def log_command() -> None:
    """Work on the event log, from which everything else is built."""


for command in (show_command, export_command, import_command, backup_command, recover_command, gc_command):
    log_command.add_command(command)


@log_command.command("verify")
@click.option(
    "--head", metavar="POSITION:HASH", help="A head printed earlier, to catch a tail that was cut off."
)
@with_call
def verify_command(call: Call, head: str | None) -> int:
    """Check that no event was changed, lost or reordered, and that no payload is damaged.

    \b
    Examples:
      lodemap log verify
    """
    verification = verify_log(call.request, head)
    call.show(verification, _words)
    return 0 if verification.ok else 1


@log_command.command("backfill")
@click.option(
    "--from",
    "sources",
    multiple=True,
    metavar="PATH",
    help="A transcript or a folder of them, AgentNavi's home or journal, or a DocNexus project.",
)
@with_call
def backfill_command(call: Call, sources: tuple[str, ...]) -> int:
    """Take in the spool, and the tasks in Claude Code's and Codex's transcripts. A second run adds nothing.

    It covers every project that they name, unless --project chooses one. With --from, it also
    brings along the tasks and corrections that AgentNavi stored, and the documents that DocNexus manages.

    \b
    Examples:
      lodemap log backfill
      lodemap log backfill --from ~/.agentnavi
    """
    answer = backfill(call.request, sources)
    call.show(answer, _backfill_words)
    return 0 if answer.ok else 1


def _backfill_words(answer: BackfillAnswer) -> str:
    lines = [
        f"Transcripts: {answer.transcripts:,}. New tasks: {answer.tasks:,}. New events: {answer.events:,}."
    ]
    if answer.corrections or answer.documents:
        lines.append(f"New corrections: {answer.corrections:,}. New documents: {answer.documents:,}.")
    if answer.skipped:
        lines.append(
            f"Tasks skipped as unfinished, or in a folder that is gone or left out: {answer.skipped:,}."
        )
    return "\n".join(lines + answer.problems)


def _words(found: Verification) -> str:
    if found.ok:
        erased = f", {found.erased:,} erased" if found.erased else ""
        head = f"\nHead: {found.head.position}:{found.head.hash}" if found.events else ""
        return f"The log is intact: {found.events:,} events, {found.payloads:,} payloads{erased}.{head}"
    advice = "`lodemap log recover` salvages what it can, from the log and its backups."
    if all(problem.payload for problem in found.problems):
        advice = "`lodemap scan --full` restores the payloads of files that are still on disk."
    return "\n".join(["The log is damaged:", *(f"  {each.message}" for each in found.problems), advice])
