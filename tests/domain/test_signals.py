from datetime import UTC, datetime, timedelta
from itertools import permutations

import pytest

from lodemap.domain.anchors import fingerprint_of
from lodemap.domain.signals import SignalCleansed, SignalConfirmed, SignalEdited, SignalSecreted, fold

START = datetime(2030, 1, 1, tzinfo=UTC)
LATER = START + timedelta(days=1)
CHANGES = [
    ("a", SignalSecreted("s", START, "TODO", "first", "here")),
    ("b", SignalEdited("s", LATER, note="second", strength=0.5)),
    ("c", SignalEdited("s", LATER, note="third")),
    ("d", SignalConfirmed("s", LATER, "there")),
]


def test_changes_add_up_to_one_signal_in_any_order():
    [state] = {fold(order) for order in permutations(CHANGES)}

    assert (state.note, state.strength, state.anchor, state.renewed) == ("third", 0.5, "there", LATER)
    assert state.next_time(START) > LATER


def test_no_later_change_brings_a_cleansed_signal_back():
    changes = [*CHANGES, ("e", SignalCleansed("s", START))]

    assert {fold(order).status for order in permutations(changes)} == {"cleansed"}


@pytest.mark.parametrize(
    "one, other, same",
    [
        ("const f = x => g('a')", 'const f = (x) =>\n  g(\n    "a",\n  );', True),
        ("return a + b", "return (\n  a +\n  b\n)", True),
        ("x = (a + b) * c", "x = a + b * c", False),
        ("x = (a + b)\n  * c", "x = a + b\n  * c", False),
        ("x = f()", "x = f", False),
    ],
)
def test_a_fingerprint_ignores_layout_but_not_meaning(one, other, same):
    assert (fingerprint_of(one, "javascript").digest == fingerprint_of(other, "javascript").digest) == same
