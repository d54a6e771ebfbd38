"""Decides whether the gate holds a write under DANGER signals, and writes the agent's message."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct

from lodemap.domain.fence import fenced
from lodemap.domain.located_signals import Signal, key_of, signal_line
from lodemap.ingest.settings import SettingsInvalid, read_settings
from lodemap.ingest.signals.reminders import Reminder
from lodemap.ingest.tasks.records import HookRecord

_MOST_TOLD = 8
_LONGEST_TOLD = 800
_OPENINGS = {
    "hold": "Lodemap held this write, so nothing has changed: the code is marked DANGER. Read why below. "
    "If the change is still right, make the same call again and it will go through; "
    "if in doubt, ask the user.",
    "ask": "Lodemap: this changes code that is marked DANGER.",
    "warn": "Lodemap: this write changes code that is marked DANGER. Check it against the reason below.",
    "block": "Lodemap blocked this write: the code is marked DANGER, and the user allows no write there. "
    "Tell the user; do not work around it or remove the signal.",
}
_HELD_BY_RULE = (
    "Lodemap held this call, so nothing has happened: it meets a standing rule of the user's. "
    "If it keeps to the rule, or the user has now asked for it, make the same call again and it will go "
    "through."
)


class PendingToolCall(Struct):
    """A tool call that has yet to run."""

    session: str
    folder: str
    tool: str
    input: dict[str, Any]
    agent: str = ""


class GateDecision(Struct):
    decision: Literal["deny", "ask", "warn"]
    given: HookRecord
    once: bool = False
    """A refusal that ends when the agent has read it."""


def gate_mode(home: Path, attempt: PendingToolCall) -> str:
    try:
        mode = read_settings(home).signals.gate
    except SettingsInvalid:
        return "hold"  # A typo must not open the gate.
    # No other client puts a hook's question to the user.
    return "hold" if mode == "ask" and not attempt.session.startswith("claude:") else mode


def ruling_on(
    attempt: PendingToolCall,
    mode: str,
    dangers: Sequence[Signal],
    reminders: Sequence[Reminder],
    known: Collection[str] = (),
) -> GateDecision | None:
    """`known` has the keys of the signals that the agent has read."""
    # A subagent has not read what its parent has.
    met = {f"held:{key_of(signal)}:{attempt.agent}": signal for signal in dangers}
    met = {key: signal for key, signal in met.items() if mode == "block" or key not in known}
    notes = {key: each for each in reminders if (key := f"held:{each.key}:{attempt.agent}") not in known}
    notes = dict(list(notes.items())[:_MOST_TOLD])
    if not met:
        return _reminding(attempt, mode, notes) if notes else None
    lines = [signal_line(signal, _LONGEST_TOLD) for signal in list(met.values())[:_MOST_TOLD]]
    if len(met) > _MOST_TOLD:
        lines.append(f"and {len(met) - _MOST_TOLD} more, which `sniff` shows")
    lines += [each.line for each in notes.values()]
    text = f"{_OPENINGS[mode]}\n" + fenced("\n".join(lines), "signals left on this code")
    given = HookRecord(
        kind="given", session=attempt.session, folder=attempt.folder, text=text, keys=[*met, *notes]
    )
    return GateDecision(
        "ask" if mode == "ask" else "warn" if mode == "warn" else "deny", given, mode == "hold"
    )


def _reminding(attempt: PendingToolCall, mode: str, notes: dict[str, Reminder]) -> GateDecision:
    """A rule never blocks for good: its scope is only a reading of its words."""
    holds = mode != "warn" and any(each.holds for each in notes.values())
    text = fenced("\n".join(each.line for each in notes.values()), "standing rules and generated files")
    text = f"{_HELD_BY_RULE}\n{text}" if holds else text
    given = HookRecord(kind="given", session=attempt.session, folder=attempt.folder, text=text, keys=[*notes])
    return GateDecision("deny" if holds else "warn", given, holds)
