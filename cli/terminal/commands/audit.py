"""`lodemap audit` and `lodemap log show`."""

import time
from typing import Annotated, Any

import msgspec

from lodemap.cli.app.log.audit import AuditAnswer, LogAnswer, audit, list_events
from lodemap.cli.app.operation import Arg
from lodemap.cli.terminal.call import Call
from lodemap.cli.terminal.declare import handler, run_and_show, wording
from lodemap.domain.paths import some_files
from lodemap.projections.log.describe import EventEntry

_POLL_SECONDS = 0.5
_LONGEST_GIST = 100
_MOST = 100_000


@handler(list_events)
def _show(
    call: Call,
    arguments: dict[str, Any],
    follow: Annotated[
        bool, Arg("Go on printing new events; with --json, one to a line.", flag="-f --follow")
    ] = False,
) -> int:
    while follow:
        answer = call.run_apart(list_events, **arguments)
        for entry in answer.events:
            call.terminal.say(msgspec.json.encode(entry).decode() if call.as_json else _line(entry))
        arguments.update(after=max(answer.head.position, arguments["after"]), limit=_MOST)
        time.sleep(_POLL_SECONDS)
    return run_and_show(call, list_events, arguments)


@wording(list_events)
def _events(answer: LogAnswer, call: Call) -> str:
    if answer.more:
        call.terminal.notice(f"Earlier events match too: add --until {answer.events[0].position - 1}.")
    return "\n".join(map(_line, answer.events)) or "No event matches."


@wording(audit)
def _audited(answer: AuditAnswer) -> str:
    lines = ["Earlier events are left out; raise --limit."] * answer.more
    for entry in answer.events:
        during = f" [task {entry.task[:12]}]" if entry.task and answer.kind != "task" else ""
        lines.append(f"{entry.position:>6}  {_when(entry)}  {_action(entry)}{during}")
        lines += [f"        | {line}" for line in entry.words.splitlines()]
    return "\n".join([f"The story of {'task ' * (answer.kind == 'task')}{answer.subject}:", *lines])


def _line(entry: EventEntry) -> str:
    gist = " ".join(entry.words[: 4 * _LONGEST_GIST].split())
    gist = gist if len(gist) <= _LONGEST_GIST else gist[: _LONGEST_GIST - 1] + "…"
    return f"{entry.position:>6}  {_when(entry)}  {entry.type:<18} {_action(entry)}" + f": {gist}" * bool(
        gist
    )


def _when(entry: EventEntry) -> str:
    return f"{entry.time.astimezone():%Y-%m-%d %H:%M:%S}"


def _action(entry: EventEntry) -> str:
    """On one line, so that no name can pass for another event."""
    about = " on " if entry.subject or entry.type == "context.given" else " "
    paths = about + some_files(entry.paths, entry.more_paths) if entry.paths else ""
    return " ".join(f"{entry.actor} {entry.did}{paths}".split())
