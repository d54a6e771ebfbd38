"""The signals that go with an answer about some files, and their words."""

from collections.abc import Iterable, Sequence

from lodemap.cli.operations.sections import Item, Section
from lodemap.cli.signals.desk import SignalView
from lodemap.domain.projects import Checkout
from lodemap.domain.signals import DANGER
from lodemap.projections.links.projection import Links
from lodemap.projections.runner import Runner
from lodemap.projections.signals.formatting import key_of, signal_line
from lodemap.projections.signals.located import Signal
from lodemap.projections.signals.projection import Signals

_FOLLOWED_FILES = 3
_LONGEST_TOLD = 240


def signals_of(runner: Runner, checkout: Checkout, paths: Iterable[str]) -> list[Signal]:
    """DANGER first, and otherwise in the order of the paths."""
    found = SignalView(runner, checkout).counting(paths) if runner.get(Signals).stored() else []
    return sorted(found, key=lambda signal: signal.type != DANGER)


def signal_section(runner: Runner, checkout: Checkout, paths: Sequence[str]) -> Section:
    """Of these files, and of what depends directly on the first few."""
    followed = paths[:_FOLLOWED_FILES] if runner.get(Signals).stored() else ()
    users = [edge.source for path in followed for edge in runner.get(Links).dependents(checkout.id, path)]
    items = [
        Item(f"signal:{key_of(signal)}", signal_line(signal, _LONGEST_TOLD), signal)
        for signal in signals_of(runner, checkout, [*paths, *users])[:40]
    ]
    return Section("signals", "Signals on these files, and on what depends on them:", 0.35, items)
