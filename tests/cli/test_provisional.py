"""The first answers in a large project, which come before its map."""

import json
import threading

import pytest

from lodemap.cli.app.application import Application
from lodemap.cli.app.context import context
from lodemap.cli.app.first_map import FirstMap
from lodemap.cli.app.request import Request
from lodemap.cli.calls.dispatch import answer
from lodemap.ingest.extractors.rough_symbols import rough_symbols
from tests.commands import lodemap_process
from tests.hooks import Agent
from tests.shop import SHOP

REFUND = "issue_refund pays twice"
TOKEN = "ghp_" + "a1B2c3D4e5F6" * 3


@pytest.fixture
def large(repository, monkeypatch):
    monkeypatch.setattr("lodemap.cli.app.parallel_index.FEWEST_FILES", 1)
    return repository(SHOP)


@pytest.fixture
def unmapped(home, large, monkeypatch):
    """A request whose project stays unmapped until something waits for the map."""
    app, waited = Application(home, resident=True), threading.Event()
    map_fully, wait = app.map_fully, FirstMap.wait
    monkeypatch.setattr(app, "map_fully", lambda *given: waited.wait() and map_fully(*given))
    monkeypatch.setattr(FirstMap, "wait", lambda *given: waited.set() or wait(*given))
    yield Request(app, large.root)
    waited.set()
    app.close()


def call(request, name, **arguments):
    message = {"way": "tool", "name": name, "arguments": arguments}
    return json.loads(answer(json.dumps(message), request))["body"]


def test_the_first_answer_says_that_it_is_provisional_and_links_follow(unmapped):
    early = context(unmapped, REFUND, provisional=True)
    full = context(unmapped, REFUND)

    assert (early.provisional, full.provisional) == (True, False)
    assert early.text.startswith("Provisional") and "Provisional" not in full.text
    assert early.files[0].path == full.files[0].path == "src/shop/refunds.py"
    assert early.symbols[0].symbol == "issue_refund"
    assert (early.files[0].dependencies, bool(full.files[0].dependencies)) == ([], True)
    assert not context(unmapped, REFUND, provisional=True).provisional


def test_an_agent_gets_provisional_code_without_its_secrets(large, unmapped):
    large.write(
        f'--- src/shop/payouts.py\ndef send_payout(amount):\n    token = "{TOKEN}"\n    return amount\n'
    )

    told = json.dumps(call(unmapped, "context", task="send_payout fails", budget=2000))

    assert "Provisional" in told and "return amount" in told
    assert TOKEN not in told


def test_what_the_first_look_cannot_find_waits_for_the_map(large, unmapped):
    large.write("--- docs/shipping.md\n# Parcels\nA zeppelin carries every oversized parcel.\n")

    found = context(unmapped, "zeppelin oversized parcel", provisional=True)

    assert not found.provisional and "docs/shipping.md" in found.text


def test_a_small_project_is_answered_in_full_at_once(home, repository):
    app = Application(home, resident=True)
    try:
        assert not context(Request(app, repository(SHOP).root), REFUND, provisional=True).provisional
    finally:
        app.close()


@pytest.mark.parametrize("asker", ["hook", "person", "program"])
def test_a_resident_answers_people_and_hooks_early_and_programs_in_full(
    repository, resident, monkeypatch, asker
):
    monkeypatch.setenv("LODEMAP_HOOK_SECONDS", "60")
    bulk = "".join(f"--- data/{n}.csv\nn\n" for n in range(2000))
    if asker == "hook":  # Its deadline makes a smaller project count.
        bulk = "--- src/shop/rates.py\n" + "".join(f"RATE_{n} = {n}\n" for n in range(30_000))
    root = repository(SHOP + bulk).root
    if asker == "hook":
        told = Agent(root, real=True).prompt(REFUND)
        assert "still being mapped):\nsrc/shop/refunds.py" in told
    elif asker == "person":
        assert lodemap_process(root, "context", REFUND).stdout.startswith("Provisional")
        assert "uses: " in lodemap_process(root, "context", REFUND, "--wait").stdout
    else:
        assert lodemap_process(root, "context", REFUND, "--json").json["provisional"] is False


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "class Cart:\n    def add(self):\n        if x(1):\n            pass\ndef show(): pass\n",
            "Cart Cart.add show",
        ),
        ("func (c *Cart) Add(n int) {\n\tif ok(n) {\n\t}\n}\ntype Till struct {\n}\n", "Cart.Add Till"),
        ("public class Cart {\n  public List<Item> add(int n) {\n    go(n);\n  }\n}\n", "Cart Cart.add"),
        ("export const add = async (n) => {\n}\nexport default function show() {\n}\n", "add show"),
        ("impl Show for Cart {\n    pub(crate) fn add(&self) {\n    }\n}\n", "Cart Cart.add"),
        ("int Cart::add(int n)\n{\n  while (n) {\n  }\n}\n", "Cart.add"),
    ],
)
def test_rough_symbols_are_found_in_many_languages(text, expected):
    found = rough_symbols(text)

    assert [each.name for each in found] == expected.split()
    assert (found[0].start, found[-1].end) == (1, text.count("\n"))
