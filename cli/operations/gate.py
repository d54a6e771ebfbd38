"""Whether a write that an agent is about to make meets a DANGER signal, and what is then to be done."""

import os
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct

from lodemap.cli.application import Application
from lodemap.cli.gate import folders_of
from lodemap.cli.operations.tasks import tasks_of
from lodemap.cli.request import Request
from lodemap.cli.settings import read_settings
from lodemap.cli.signals.desk import Desk, View
from lodemap.cli.signals.marks import take_marks
from lodemap.cli.signals.telling import key_of, signal_line
from lodemap.domain.fence import fenced
from lodemap.domain.paths import storable
from lodemap.domain.projects import Checkout
from lodemap.domain.signals import DANGER
from lodemap.ingest.hooks.unguarded import note_unguarded
from lodemap.ingest.signals.writes import Write, planned_writes
from lodemap.ingest.tasks.records import Record
from lodemap.projections.runner import Runner
from lodemap.projections.signals.board import Signal

_MOST_TOLD = 8
_LONGEST_TOLD = 800
_OPENINGS = {
    "hold": "Lodemap held this write, so nothing has changed: the code is marked DANGER. Read why below. "
    "If the change is still right, make it again and it will go through; if in doubt, ask the user.",
    "ask": "Lodemap: this changes code that is marked DANGER.",
    "warn": "Lodemap: this write changes code that is marked DANGER. Check it against the reason below.",
    "block": "Lodemap blocked this write: the code is marked DANGER, and the user allows no write there. "
    "Tell the user; do not work around it or remove the signal.",
}


class Attempt(Struct):
    """A tool call that has yet to run."""

    session: str
    folder: str
    tool: str
    input: dict[str, Any]
    paths: list[str] = []
    agent: str = ""


class Ruling(Struct):
    decision: Literal["deny", "ask", "warn"]
    given: Record


def gate(request: Request, attempt: Attempt, *, behind: bool = False) -> Ruling | None:
    """None leaves the call to the client's own permissions."""
    app = request.app
    if (mode := gate_mode(app, attempt)) == "off":
        return None
    request.take_in(settling=False)
    folders = {
        folder: _checkout_at(app, folder, attempt) for folder in folders_of(attempt.folder, attempt.paths)
    }
    writes: dict[Checkout, list[Write]] = {checkout: [] for checkout in folders.values() if checkout}
    for write in planned_writes(attempt.tool, attempt.input, attempt.folder):
        write.path = os.path.realpath(write.path)
        if checkout := _checkout_at(app, write.path, attempt):
            writes.setdefault(checkout, []).append(write)
    for checkout, planned in writes.items():
        if not behind:
            app.scan(checkout, request.reporter)
        inside = [folder for folder, each in folders.items() if each == checkout]
        if ruling := ruling_on(
            request, checkout, attempt, mode, _dangers(request, checkout, planned, inside)
        ):
            return ruling
    return None


def gate_mode(app: Application, attempt: Attempt) -> str:
    mode = read_settings(app.home).signals.gate
    # No other client puts a hook's question to the user.
    return "hold" if mode == "ask" and not attempt.session.startswith("claude:") else mode


def ruling_on(
    request: Request, checkout: Checkout, attempt: Attempt, mode: str, dangers: Sequence[Signal]
) -> Ruling | None:
    met = {_key(each, attempt): each for each in dangers}
    if met and mode != "block":
        known = tasks_of(request, checkout, lambda tasks: tasks.given(attempt.session))
        met = {key: signal for key, signal in met.items() if key not in known}
    return _ruling(mode, met, attempt.session, checkout) if met else None


def _ruling(mode: str, met: dict[str, Signal], session: str, checkout: Checkout) -> Ruling:
    lines = [signal_line(signal, _LONGEST_TOLD) for signal in list(met.values())[:_MOST_TOLD]]
    if len(met) > _MOST_TOLD:
        lines.append(f"and {len(met) - _MOST_TOLD} more, which `sniff` shows")
    text = f"{_OPENINGS[mode]}\n" + fenced("\n".join(lines), "signals left on this code")
    given = Record(kind="given", session=session, folder=str(checkout.root), text=text, keys=list(met))
    return Ruling("ask" if mode == "ask" else "warn" if mode == "warn" else "deny", given)


def _key(signal: Signal, attempt: Attempt) -> str:
    """A subagent has not read what its parent has."""
    return f"held:{key_of(signal)}:{attempt.agent}"


def _checkout_at(app: Application, path: str, attempt: Attempt) -> Checkout | None:
    """A folder outside any repository becomes a project only if the agent works in it."""
    place = Path(os.path.realpath(path.replace("\0", "")))
    top = next((each for each in (place, *place.parents) if os.path.lexists(each / ".git")), None)
    checkout = app.hooked_checkout(str(top or attempt.folder))
    return checkout if checkout and place.is_relative_to(checkout.root) else None


def _dangers(
    request: Request, checkout: Checkout, writes: Sequence[Write], folders: Sequence[str]
) -> list[Signal]:
    app = request.app
    paths = [storable(Path(write.path).relative_to(checkout.root).as_posix()) for write in writes]

    def read_marks(runner: Runner) -> None:
        desk = Desk(app.log, runner, checkout)
        take_marks(desk, paths)
        desk.record(app.home, "lodemap")

    def query(runner: Runner) -> list[Signal]:
        view = View(runner, checkout)
        states = (kept.state for kept in view.signals.kept().values())
        if not any(state.type == DANGER and state.status == "accepted" for state in states):
            # While the runner is held, no signal can be added between the look and the note.
            for folder in folders:
                note_unguarded(str(app.home), folder)
            return []
        return [signal for each in zip(paths, writes, strict=True) for signal in in_the_way(view, *each)]

    runner = app.runner(checkout.project, request.reporter)
    runner.answer(read_marks, first_use=True)
    return runner.answer(query, first_use=True)


def in_the_way(view: View, path: str, write: Write) -> Iterator[Signal]:
    terrain, paths, spans = view.board.terrain, [path], None
    if path in terrain.files:
        spans = write.spans(terrain.lines(path)) if path in view.board.by_path else None
    elif any(sign in path for sign in "*?["):
        matched = [each for each in terrain.files if fnmatchcase(each, path)]
        paths = matched or paths
    else:
        paths += terrain.below(f"{path}/")
    for signal in view.counting(paths):
        if signal.type == DANGER and (spans is None or any(signal.touches(*span) for span in spans)):
            yield signal
