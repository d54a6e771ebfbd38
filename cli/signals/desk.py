"""One turn at a checkout's signals: finding them, and recording changes to them."""

from collections.abc import Iterable
from datetime import UTC, datetime

import msgspec

from lodemap.cli.arguments import SHORTEST_ID
from lodemap.cli.signals.ignoring import ignored_by
from lodemap.domain.anchors import Anchor, Place
from lodemap.domain.errors import InvalidInput, NotFound
from lodemap.domain.projects import Checkout
from lodemap.domain.signals import Change, Note
from lodemap.ingest.log import EventLog
from lodemap.ingest.payloads import Payload
from lodemap.projections.runner import Runner
from lodemap.projections.signals.anchoring import anchor_at
from lodemap.projections.signals.located import LocatedSignal, Signal
from lodemap.projections.signals.projection import Signals


class SignalView:
    """Use it within one `Runner.answer`."""

    def __init__(self, runner: Runner, checkout: Checkout) -> None:
        self.runner = runner
        self.checkout = checkout
        self.now = runner.moment or datetime.now(UTC)
        self.signals = runner.get(Signals)
        self.located = self.signals.located(checkout.id)
        self.is_ignored = ignored_by(self.located)

    def accepted(self) -> list[LocatedSignal]:
        """Those that are accepted, and not ignored."""
        if "accepted" not in self.located.derived:
            by_path = self.located.by_path.items()
            self.located.derived["accepted"] = [
                p for path, items in by_path if not self.is_ignored(path) for p in items
            ]
        found: list[LocatedSignal] = self.located.derived["accepted"]
        return found

    def counting(self, paths: Iterable[str]) -> list[Signal]:
        """What an agent should know of these files."""
        items = self.located.over(path for path in paths if not self.is_ignored(path))
        return [signal for item in items if (signal := item.at(self.now)).counts]

    def starting(self, name: str) -> list[LocatedSignal]:
        items = self.located.by_id.items() if len(name) >= SHORTEST_ID else ()
        return [item for key, item in items if key.startswith(name)]

    def named(self, name: str) -> LocatedSignal:
        found = self.starting(name)
        if len(found) > 1:
            raise InvalidInput(
                f"{len(found)} signals have an id that starts with {name}.", "Give more of it."
            )
        if not found:
            raise NotFound(f"This project has no signal {name}.", "`lodemap sniff` shows each with its id.")
        return found[0]


class SignalService(SignalView):
    """Changes are gathered, and then recorded all or none."""

    def __init__(self, log: EventLog, runner: Runner, checkout: Checkout) -> None:
        super().__init__(runner, checkout)
        self.changes: list[Change] = []
        self._log = log
        self._payloads: list[Payload] = []

    def store(self, content: Note | Anchor) -> str:
        self._payloads.append(Payload.salted(msgspec.json.encode(content)))
        return self._payloads[-1].digest

    def anchor(self, place: Place) -> str:
        if self.located.is_unmapped:
            return self.store(Anchor(place.path, symbol=place.symbol, start=place.start, end=place.end))
        return self.store(anchor_at(self.located.checkout_files, place))

    def record(self, actor: str) -> list[str]:
        """Returns the ids of the signals that changed."""
        changes, self.changes = self.changes, []
        if changes:
            self._log.record(self.checkout.project, changes, self._payloads, actor)
        return [change.signal for change in changes]
