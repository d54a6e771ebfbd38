"""Adds, edits, confirms, reviews and removes a checkout's signals."""

import uuid
from datetime import datetime

import msgspec

from lodemap.domain.anchors import Anchor, Place
from lodemap.domain.errors import InvalidInput, NotFound
from lodemap.domain.ignore import SIGNAL_IGNORE
from lodemap.domain.located_signals import LocatedSignal, Signal, SignalLookup
from lodemap.domain.redaction import redact_and_trim
from lodemap.domain.signals import (
    LONGEST_DECAY,
    LONGEST_MESSAGE,
    Change,
    Note,
    SignalCleansed,
    SignalConfirmed,
    SignalEdited,
    SignalReviewed,
    SignalSecreted,
    Verdict,
)
from lodemap.ingest.log import EventLog
from lodemap.ingest.payloads import Payload


class SignalService:
    """Changes are gathered, and then recorded all or none."""

    def __init__(self, log: EventLog, signals: SignalLookup) -> None:
        self.signals = signals
        self.changes: list[Change] = []
        self._log = log
        self._payloads: list[Payload] = []

    def add(self, place: Place, kind: str, note: Note, strength: float, decay: float, task: str) -> None:
        """Saying the same of the same code again renews the signal that is there."""
        for item in self.signals.by_path.get(place.path, ()):
            if (item.signal.type, item.signal.message, item.anchored_place) == (kind, note.message, place):
                return self.edit(item, None, None, place, strength, decay)
        fields = kind, self.store(note), self._checked_anchor(place), strength, decay, task
        return self.changes.append(SignalSecreted(uuid.uuid4().hex[:12], self.signals.now, *fields))

    def edit(
        self,
        item: LocatedSignal,
        kind: str | None,
        message: str | None,
        place: Place | None,
        strength: float | None,
        decay: float | None,
        editor: str = "",
    ) -> None:
        old = item.stored.note
        note = message and self.store(
            Note(message, old.author, old.editor if message == old.message else editor)
        )
        anchor = self._checked_anchor(place) if place else None
        self.changes.append(SignalEdited(*self._next(item.signal), kind, note, anchor, strength, decay))

    def confirm(self, item: LocatedSignal) -> None:
        if (signal := item.signal).orphaned:
            raise NotFound(
                f"The code of signal {signal.id}, last at {signal.where}, is gone.",
                f"Move it with `lodemap signal edit {signal.id} --target TARGET`, or cleanse it.",
            )
        self.changes.append(SignalConfirmed(*self._next(signal), self.anchor(item.anchored_place)))

    def review(self, signal: Signal, verdict: Verdict) -> None:
        self.changes.append(SignalReviewed(*self._next(signal), verdict))

    def remove(self, signal: Signal) -> None:
        self.changes.append(SignalCleansed(*self._next(signal)))

    def store(self, content: Note | Anchor) -> str:
        self._payloads.append(Payload.salted(msgspec.json.encode(content)))
        return self._payloads[-1].digest

    def anchor(self, place: Place) -> str:
        return self.store(self.signals.anchor(place))

    def record(self, actor: str) -> list[str]:
        """Returns the ids of the signals that changed."""
        changes, self.changes = self.changes, []
        if changes:
            self._log.record(self.signals.checkout.project, changes, self._payloads, actor)
        return [change.signal for change in changes]

    def _next(self, signal: Signal) -> tuple[str, datetime]:
        return signal.id, self.signals.states[signal.id].next_time(self.signals.now)

    def _checked_anchor(self, place: Place) -> str:
        if self.signals.is_ignored(place.path):
            raise InvalidInput(
                f"{SIGNAL_IGNORE} keeps signals off {place.path}.", "Take its pattern out of that file."
            )
        return self.anchor(place)


def checked_message(message: str) -> str:
    if not message.strip() or len(message) > LONGEST_MESSAGE:
        raise InvalidInput(
            f"A message needs from 1 to {LONGEST_MESSAGE:,} characters.", "Say briefly what others must know."
        )
    return redact_and_trim(message.strip(), LONGEST_MESSAGE)


def check_strength_and_decay(strength: float, decay: float) -> None:
    if not 0 <= strength <= 1:
        raise InvalidInput(f"A strength cannot be {strength:g}.", "Give a number from 0 to 1.")
    if not (decay == 0 or 1e-6 <= decay <= LONGEST_DECAY):
        raise InvalidInput(
            f"A decay cannot be {decay:g} days.", f"Give up to {LONGEST_DECAY:,}, or 0 for never."
        )
