"""`lodemap audit` and `lodemap log show`."""

import time
from typing import Any

import click
import msgspec

from lodemap.cli.call import Call, with_call
from lodemap.cli.capture import capture
from lodemap.cli.operations.audit import AuditAnswer, LogAnswer, audit, show_log
from lodemap.cli.operations.sections import some_files
from lodemap.cli.resident.client import Died
from lodemap.projections.log.describe import EventEntry

_POLL_SECONDS = 0.5
_LONGEST_GIST = 100
_MOST = 100_000


@click.command("audit")
@click.argument("name", metavar="TARGET|TASK")
@click.option(
    "--limit", type=click.IntRange(1, _MOST), default=200, show_default=True, help="The most events."
)
@with_call
def audit_command(call: Call, name: str, limit: int) -> None:
    """Tell who read, changed, marked or decided what, and what context the agent had been given.

    It also takes the id of a signal, a document or a decision.

    \b
    Examples:
      lodemap audit src/cart.py
      lodemap audit 3f9a1c
    """
    call.show(audit(call.request, name, limit), _story)


@click.command("show")
@click.option(
    "--type", "types", multiple=True, metavar="NAME", help="Such as task.acted, or task for all of those."
)
@click.option("--task", default="", metavar="ID", help="Only this task's.")
@click.option("--actor", default="", metavar="NAME", help="Only this agent's or person's.")
@click.option("--target", default="", metavar="TARGET", help="Only those about this file or folder.")
@click.option("--since", default="", metavar="TIME|POSITION", help="From this moment on.")
@click.option("--until", default="", metavar="TIME|POSITION", help="Up to this moment.")
@click.option(
    "--after", type=click.IntRange(0, 2**62), default=0, metavar="POSITION", help="Only later events."
)
@click.option(
    "--limit", type=click.IntRange(1, _MOST), default=50, show_default=True, help="The latest so many."
)
@click.option("-f", "--follow", is_flag=True, help="Go on printing new events; with --json, one to a line.")
@with_call
def show_command(call: Call, follow: bool, **filters: Any) -> int:
    """List the project's events.

    \b
    Examples:
      lodemap log show --type signal --since 7d
      lodemap log show --actor claude --target src/ --follow
    """
    if follow:
        return _follow(call, filters)
    answer = show_log(call.request, **filters)
    if answer.more and not call.as_json:
        call.terminal.notice(f"Earlier events match too: add --until {answer.events[0].position - 1}.")
    call.show(answer, lambda _: "\n".join(map(_line, answer.events)) or "No event matches.")
    return 0


def _follow(call: Call, filters: dict[str, Any]) -> int:
    """Asks again and again as any client would, so that it never holds the home."""
    arguments = ["log", "show", "--json", *(f"--type={name}" for name in filters.pop("types"))]
    filters["project"] = call.project
    while True:
        flags = [f"--{name}={value}" for name, value in filters.items() if value]
        try:
            status, output, errors = capture(arguments + flags, str(call.terminal.folder))
        except Died:
            time.sleep(_POLL_SECONDS)
            continue
        if status:
            call.terminal.notice(errors.rstrip())
            return status
        answer = msgspec.json.decode(output, type=LogAnswer)
        for entry in answer.events:
            call.terminal.say(msgspec.json.encode(entry).decode() if call.as_json else _line(entry))
        filters.update(after=max(answer.head.position, filters["after"]), limit=_MOST)
        time.sleep(_POLL_SECONDS)


def _line(entry: EventEntry) -> str:
    gist = " ".join(entry.words[: 4 * _LONGEST_GIST].split())
    gist = gist if len(gist) <= _LONGEST_GIST else gist[: _LONGEST_GIST - 1] + "…"
    return f"{entry.position:>6}  {_when(entry)}  {entry.type:<18} {_deed(entry)}" + f": {gist}" * bool(gist)


def _story(answer: AuditAnswer) -> str:
    lines = ["Earlier events are left out; raise --limit."] * answer.more
    for entry in answer.events:
        during = f" [task {entry.task[:12]}]" if entry.task and answer.kind != "task" else ""
        lines.append(f"{entry.position:>6}  {_when(entry)}  {_deed(entry)}{during}")
        lines += [f"        | {line}" for line in entry.words.splitlines()]
    return "\n".join([f"The story of {'task ' * (answer.kind == 'task')}{answer.subject}:", *lines])


def _when(entry: EventEntry) -> str:
    return f"{entry.time.astimezone():%Y-%m-%d %H:%M:%S}"


def _deed(entry: EventEntry) -> str:
    """On one line, so that no name can pass for another event."""
    about = " on " if entry.subject or entry.type == "context.given" else " "
    paths = about + some_files(entry.paths, entry.more_paths) if entry.paths else ""
    return " ".join(f"{entry.actor} {entry.did}{paths}".split())
