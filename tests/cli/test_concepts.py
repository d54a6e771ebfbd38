import json
import random
import sys

import pytest
from msgspec.structs import replace

from lodemap.cli.app.application import Application
from lodemap.cli.app.concepts.browsing import list_concepts
from lodemap.cli.app.request import Request
from lodemap.ingest.log import EventLog
from lodemap.ingest.payloads import Payload
from lodemap.projections.concepts.folders import by_folders
from lodemap.projections.concepts.grouping import group
from lodemap.projections.concepts.projection import Concepts
from tests.commands import lodemap
from tests.endpoints import ScriptedEndpoint, says
from tests.shop import SHOP

ACCOUNTS = """--- src/shop/accounts/tiers.py
def upgrade(customer):
    customer.tier += 1
--- src/shop/accounts/points.py
def earn(customer, amount):
    customer.points += amount
"""
REPLY = {"concepts": [{"name": "Payments", "files": ["src/shop/money.py", "made/up.py"], "summary": "Cash."}]}


@pytest.fixture
def shop(repository):
    return repository(SHOP + ACCOUNTS)


def ask(shop, *arguments):
    return lodemap(shop.root, *arguments, "--json").json


def listed(shop):
    return {each["name"]: each["files"] for each in ask(shop, "concept", "list")["concepts"]}


def edges(shop, name):
    return {(e["kind"], e["target"]): e for e in ask(shop, "concept", "show", name)["concepts"][0]["edges"]}


def grouped(paths):
    return group(paths, by_folders(paths))


def correct(shop, *arguments):
    return ask(shop, "correction", "add", *arguments)["corrections"][0]["id"]


def test_folders_and_layers_make_concepts_and_a_new_file_moves_no_other():
    paths = {
        "web/__init__.py",
        "web/db/query.py",
        "web/db/migrations/ops/fields.py",
        "web/db/backends/sqlite/base.py",
        "web/contrib/admin/sites.py",
        "web/contrib/admin/migrations/0001.py",
        "app/models/order.rb",
        "app/controllers/orders_controller.rb",
    }
    before = grouped(paths)

    assert list(before["migrations"].files) == ["web/db/migrations/ops/fields.py"]
    assert (len(before["admin"].files), len(before["order"].files), "db-backends" in before) == (2, 2, True)
    for path in paths:
        after = grouped(paths | {path.rpartition("/")[0] + "/added.py"})
        assert all(each.files.keys() <= after[key].files.keys() for key, each in before.items())


def test_a_concept_has_each_kind_of_edge_with_confidence_and_evidence(shop):
    found = edges(shop, "refunds")

    assert {
        ("implemented_by", "src/shop/refunds.py"),
        ("tested_by", "tests/test_refunds.py"),
        ("documented_by", "docs/refunds.md"),
        ("depends_on", "orders"),
    } <= found.keys()
    assert all(0 < edge["confidence"] < 1 and edge["evidence"] for edge in found.values())


def test_each_correction_takes_effect_and_can_be_undone(shop):
    before, uses = listed(shop), edges(shop, "orders")
    made = [
        correct(shop, "create", "billing", "src/shop/money.py"),
        correct(shop, "merge", "refunds", "billing"),
        correct(shop, "rename", "accounts", "members"),
        correct(shop, "map", "members", "src/shop/sessions.py"),
        correct(shop, "unmap", "members", "src/shop/accounts/points.py"),
        correct(shop, "relate", "orders", "members", "rewards"),
        correct(shop, "unrelate", "orders", "billing"),
    ]

    after = listed(shop)
    assert after["billing"] == ["src/shop/money.py", "src/shop/refunds.py"] and "refunds" not in after
    assert after["members"] == ["src/shop/accounts/tiers.py", "src/shop/sessions.py"]
    assert [key for key, e in edges(shop, "orders").items() if e["to_concept"]] == [("rewards", "accounts")]
    lodemap(shop.root, "correction", "remove", *made)
    assert (listed(shop), edges(shop, "orders")) == (before, uses)


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["rename", "ordrs", "x"], "Did you mean orders"),
        (["rename", "orders", "Refunds"], "already means"),
        (["alias", "orders", "!!"], "needs a letter"),
        (["merge", "orders", "orders"], "Both names"),
        (["map", "orders", "nope.py"], "no file"),
        (["map", "orders"], "takes CONCEPT PATH"),
    ],
)
def test_a_bad_correction_says_why_and_records_nothing(shop, arguments, said):
    assert said in lodemap(shop.root, "correction", "add", *arguments).stderr
    assert ask(shop, "correction", "list")["corrections"] == []


def test_decisions_survive_renames_a_full_scan_and_replay(shop):
    correct(shop, "rename", "accounts", "members")
    correct(shop, "map", "members", "src/shop/sessions.py")
    shop.git("mv", "src/shop/accounts", "src/shop/people")
    shop.git("mv", "src/shop/sessions.py", "src/shop/logins.py")
    expected = ["src/shop/logins.py", "src/shop/people/points.py", "src/shop/people/tiers.py"]

    assert listed(shop)["members"] == expected
    shop.commit("Rename")
    shop.commit("Rewrite", "--- src/shop/logins.py\nx = 1\n")
    lodemap(shop.root, "scan", "--full")
    lodemap(shop.root, "replay", "--reset")
    assert listed(shop)["members"] == expected


def test_decisions_give_the_same_concepts_in_any_order_of_arrival(shop, home, tmp_path):
    correct(shop, "rename", "accounts", "members")
    lodemap(shop.root, "correction", "remove", correct(shop, "merge", "orders", "members"))
    correct(shop, "merge", "refunds", "members")
    correct(shop, "rename", "members", "people")
    expected = listed(shop)
    with EventLog.open(home / "log.db") as log:
        made = [each.envelope for each in log.read(names=[event.NAME for event in Concepts.EVENTS])]
        contents = {digest: log.payload(digest) for each in made for digest in each.event.payloads()}

    for seed in range(3):
        app = Application(tmp_path / f"home{seed}")
        request = Request(app, shop.root)
        for envelope in random.Random(seed).sample(made, len(made)):
            payloads = [Payload.of(contents[digest]) for digest in envelope.event.payloads()]
            event = replace(envelope.event, content=payloads[0].digest) if payloads else envelope.event
            app.log.record(request.checkout().project, [event], payloads)
            found = {each.name: each.files for each in list_concepts(request).concepts}
        app.close()
        assert found == expected


def test_an_alias_steers_context_impact_and_history(shop):
    assert not any("accounts" in file["path"] for file in ask(shop, "context", "会员")["files"])
    correct(shop, "alias", "accounts", "会员")
    correct(shop, "alias", "accounts", "zorblax")

    for task in ("会员有问题", "zorblax"):
        answer = ask(shop, "context", task)
        assert answer["files"][0]["path"].startswith("src/shop/accounts/")
        assert answer["concepts"][0]["name"] == "accounts"
    assert ask(shop, "impact", "会员")["targets"] == listed(shop)["accounts"]
    assert ask(shop, "history", "会员")["paths"] == listed(shop)["accounts"]
    assert ask(shop, "history", "Accounts")["paths"] == listed(shop)["accounts"]
    reached = ask(shop, "impact", "concept:orders")["concepts"]
    assert [each["name"] for each in reached] == ["orders", "refunds"]


def test_a_task_affects_the_concepts_of_its_files(shop):
    task = ask(shop, "task", "start", "double the points")["id"]
    lodemap(shop.root, "task", "event", task, "modified", "src/shop/accounts/points.py")

    assert ask(shop, "task", "show", task)["affects"] == ["accounts"]
    assert ask(shop, "concept", "show", "accounts")["concepts"][0]["tasks"] == [task]
    statement = "MATCH (:Task)-[:AFFECTS]->(c:Concept) RETURN c.name AS name"
    assert ask(shop, "query", "--cypher", statement)["results"] == [{"name": "accounts"}]


def test_a_rejected_concept_stays_away_until_that_is_undone(shop):
    items = {each["title"]: each["id"] for each in ask(shop, "review", "list", "--kind", "concept")["items"]}
    lodemap(shop.root, "review", "reject", items["money"])
    lodemap(shop.root, "review", "accept", items["orders"])

    assert "money" not in listed(shop)
    assert not {"money", "orders"} & {each["title"] for each in ask(shop, "review", "list")["items"]}
    lodemap(shop.root, "correction", "remove", ask(shop, "correction", "list")["corrections"][0]["id"])
    assert "money" in listed(shop)


def test_an_endpoints_proposal_waits_for_review_and_replay_never_calls_it(shop, home):
    listed(shop)
    endpoint = ScriptedEndpoint(says(f"```json\n{json.dumps(REPLY)}\n```"))
    (home / "config.toml").write_text(f'[concepts]\nbase_url = "{endpoint.url}"\nmodel = "m"')
    try:
        (item,) = ask(shop, "concept", "propose")["items"]
        assert "Payments" not in listed(shop)
        lodemap(shop.root, "review", "accept", item["id"])
        lodemap(shop.root, "replay", "--reset")
        assert (listed(shop)["Payments"], len(endpoint.requests)) == (["src/shop/money.py"], 1)
    finally:
        endpoint.close()


def test_a_command_is_given_the_groups_and_its_nonsense_changes_nothing(shop, home):
    def propose(script):
        (home / "config.toml").write_text(
            f"[concepts]\ncommand = {json.dumps([sys.executable, '-c', script])}"
        )
        return lodemap(shop.root, "concept", "propose", "--json")

    assert "No provider" in lodemap(shop.root, "concept", "propose").stderr
    echo = "import json, sys; print(json.dumps({'concepts': json.load(sys.stdin)['concepts'][:1]}))"
    assert [each["title"] for each in propose(echo).json["items"]] == ["accounts"]
    assert "gave no concepts" in propose("print('{]}')").stderr
    assert ask(shop, "review", "list", "--kind", "proposal")["total"] == 1
