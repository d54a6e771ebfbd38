"""The lines and rows here have the shapes that AgentNavi 0.2 and DocNexus write."""

import json
import sqlite3
from contextlib import closing

import pytest

from tests.commands import lodemap
from tests.shop import SHOP

ORDERS = "src/shop/orders.py"
SESSION = {"agent": "claude", "external_session_id": "s1"}
TASKS = [
    ("session_upsert", SESSION),
    ("task_created", {**SESSION, "task_id": "t1", "title": "修复", "prompt": "修复订单总价"}),
    ("task_event", {**SESSION, "task_id": None, "event_type": "read", "paths": ["src/shop/money.py"]}),
    ("task_event", {**SESSION, "task_id": None, "event_type": "modify", "paths": [ORDERS, "../outside.py"]}),
    ("task_event", {**SESSION, "task_id": None, "event_type": "test_failed", "data": {"command": "pytest"}}),
    ("task_closed", {"task_id": "t1", "status": "failed", "summary": "Still off by a cent."}),
    ("task_event", {**SESSION, "task_id": None, "event_type": "modify", "paths": ["src/shop/refunds.py"]}),
    ("task_created", {**SESSION, "task_id": "t2", "title": "Left open", "prompt": ""}),
    ("session_end", {**SESSION, "active_task_id": "t2"}),
]


def upsert(key, action, subject, other="", **value):
    fields = {"action": action, "subject_key": subject, "object_key": other, "value": value}
    return "correction_upsert", {"correction_id": key, "relation": "", "note": "", **fields}


def lines(root, entries, name="shop"):
    return [
        json.dumps(
            {
                "schema_version": 1,
                "event_id": f"log_{kind}{number}",
                "event_type": kind,
                "created_at": f"2025-05-01T10:00:{number:02}+00:00",
                "project": {"id": name, "name": name, "root": str(root), "kind": "software"},
                "payload": payload,
            },
            ensure_ascii=False,
        )
        for number, (kind, payload) in enumerate(entries)
    ]


@pytest.fixture
def shop(repository):
    return repository(SHOP)


def bring(shop, place, *flags):
    return lodemap(shop.root, "log", "backfill", "--from", place, "--json", *flags).json


def story(shop):
    events = lodemap(shop.root, "log", "show", "--type", "task", "--json").json["events"]
    return [(each["did"], each["paths"], each["words"]) for each in events]


@pytest.mark.parametrize(("encoding", "end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_agentnavis_tasks_come_in_once(shop, tmp_path, encoding, end):
    file = tmp_path / "events.jsonl"
    file.write_bytes((end.join(lines(shop.root, TASKS)) + end * 2).encode(encoding))

    first, second = bring(shop, file), bring(shop, file)

    assert (first["tasks"], first["problems"], second["events"]) == (2, [], 0)
    tasks = {each["title"]: each for each in lodemap(shop.root, "history", "--json").json["tasks"]}
    assert (tasks["修复订单总价"]["status"], tasks["Left open"]["status"]) == ("failed", "interrupted")
    assert [paths for _, paths, _ in story(shop) if paths] == [["src/shop/money.py"], [ORDERS]]
    assert "Still off by a cent." in [words for *_, words in story(shop)]


def test_bad_lines_are_named_and_the_rest_comes_in(shop, tmp_path):
    good = lines(shop.root, TASKS)
    newer = good[0].replace('"schema_version": 1', '"schema_version": 2')
    orphan = lines(shop.root, [("task_closed", {"task_id": "nobody", "status": "completed"})])
    file = tmp_path / "renamed.jsonl"
    file.write_bytes("\n".join([newer, "[1]", *good, *orphan, good[1][:40]]).encode() + b'\n{"a": "\xff"}')

    answer = bring(shop, file)

    assert (answer["ok"], answer["tasks"]) == (False, 2)
    assert [each.split(": ")[1] for each in answer["problems"]] == [f"line {n}" for n in (1, 2, 12, 13, 14)]


def test_a_project_that_has_moved_is_named_with_project(shop, tmp_path):
    file = tmp_path / "events.jsonl"
    file.write_text("\n".join(lines("C:\\work\\old", TASKS, "old")))

    assert "--project" in bring(shop, file)["problems"][0]
    assert bring(shop, file, "--project", shop.root)["tasks"] == 2


def test_corrections_in_force_become_decisions_and_later_removals_follow(shop, tmp_path):
    made = [
        upsert("c1", "map_file", "billing", ORDERS),
        upsert("c2", "create_concept", "billing", label="账单"),
        upsert("c3", "add_alias", "billing", alias="invoices"),
        upsert("c4", "rename_concept", "refunds", label="Wrong"),
        upsert("c4", "rename_concept", "refunds", label="Paybacks"),
        upsert("c5", "add_edge", "billing", "refunds"),
        upsert("c6", "rename_concept", "billing"),
    ]
    file = tmp_path / "navi" / "semantic-overlays.jsonl"
    file.parent.mkdir()
    file.write_text("\n".join(lines(shop.root, made)))

    def concept(name):
        return lodemap(shop.root, "concept", "show", name, "--json").json["concepts"][0]

    assert "line 7" in bring(shop, file.parent)["problems"][0]
    assert bring(shop, file.parent)["events"] == 0
    assert (concept("invoices")["name"], concept("billing")["files"]) == ("账单", [ORDERS])
    assert concept("Paybacks")["files"] == ["src/shop/refunds.py"]
    assert "stated by a person" in lodemap(shop.root, "concept", "show", "billing").stdout
    assert lodemap(shop.root, "concept", "show", "Wrong").status == 1

    file.write_text("\n".join(lines(shop.root, [*made, ("correction_remove", {"correction_id": "c3"})])))

    assert bring(shop, file)["events"] == 1
    assert concept("billing")["aliases"] == []


def manage(shop, rows):
    store = shop.root / ".docnexus"
    (store / "documents/doc_1").mkdir(parents=True, exist_ok=True)
    (store / "documents/doc_1/source.md").write_text("what was said")
    relationship = {
        "from": "Order",
        "to": "Ledger",
        "type": "depends_on",
        "description": "posts",
        "weight": 1,
    }
    entities = [{"name": "Order", "type": "concept", "description": "a sale"}]
    metadata = {"title": "Refunds", "summary": "How", "tags": ["money"], "extra": 1, "entities": entities}
    (store / "documents/doc_1/metadata.json").write_text(
        json.dumps({**metadata, "relationships": [relationship]})
    )
    (store / "index.sqlite").unlink(missing_ok=True)
    with closing(sqlite3.connect(store / "index.sqlite")) as index, index:
        index.execute("CREATE TABLE documents (file_path, updated_at, sidecar_path)")
        index.executemany("INSERT INTO documents VALUES (?, ?, '.docnexus/documents/doc_1')", rows)
    return store


def test_docnexus_documents_come_in_once_and_a_deletion_here_holds(shop):
    saved = "2025-05-01T10:00:00.123Z"
    store = manage(shop, [("gone.md", saved), ("docs/refunds.md", saved), ("../x.md", saved), ("a.md", None)])

    answer = bring(shop, shop.root)

    assert answer["documents"] == 1
    assert [each.split(": ")[1] for each in answer["problems"]] == [f"document {n}" for n in (1, 3, 4)]
    shown = lodemap(shop.root, "document", "show", "Refunds", "--json").json
    assert (shown["source"], [each["name"] for each in shown["entities"]]) == (
        "what was said",
        ["Order", "Ledger"],
    )
    assert bring(shop, store)["events"] == 0
    manage(shop, [("docs/refunds.md", "2025-06-01T10:00:00Z")])
    assert bring(shop, store / "index.sqlite")["documents"] == 1
    lodemap(shop.root, "document", "delete", "Refunds", "--force")
    assert bring(shop, store)["documents"] == 0


def test_an_index_of_another_kind_is_refused_with_a_way_on(shop):
    (manage(shop, []) / "index.sqlite").write_text("not a database, though long enough to be read as one" * 9)

    assert "lodemap document add" in bring(shop, shop.root)["problems"][0]
