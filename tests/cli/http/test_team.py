"""Two servers, each with its own home and projections, on one PostgreSQL log."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.commands import lodemap
from tests.postgres import Cluster
from tests.servers import Server, ok, patiently
from tests.shop import SHOP


@pytest.fixture(scope="module")
def team(cluster, tmp_path_factory):
    url, folder = cluster.new_database(), tmp_path_factory.mktemp("team")
    with (
        Server(folder / "a", folder, database=url) as first,
        Server(folder / "b", folder, database=url) as second,
    ):
        assert first.token is second.token is None
        first.token = second.token = first.new_token("operations", "--role=admin", "--all-projects")
        yield first, second


def test_a_project_with_no_folder_and_no_scan_keeps_signals_documents_decisions_and_tasks(team):
    ok(team[0].client().post("/projects", json={"name": "billing"}))
    token = team[1].new_token("agent-7", "--role=writer", "--project=billing")
    here, there = (server.client(token, "billing") for server in team)

    for target in ("src/tax.py:12", "src/tax.py#symbol:vat", "docs/"):
        ok(here.post("/signals", json={"target": target, "message": "By law", "type": "DANGER"}))
    ok(
        here.post(
            "/documents", json={"name": "notes/vat.md", "text": "\ufeff# VAT\r\nIt is rounded by line.\r\n"}
        )
    )
    ok(here.post("/corrections", json={"action": "create", "concept": "Taxes"}))
    task = ok(here.post("/tasks", json={"text": "raise the rate"}))["id"]
    ok(there.post(f"/tasks/{task}/steps", json={"action": "modified", "paths": ["src/tax.py"]}))

    signals = ok(there.get("/signals"))["signals"]
    assert [(s["path"], s["line"], s["symbol"], s["stale"], s["author"]) for s in signals] == [
        ("docs", None, None, False, "agent-7"),
        ("src/tax.py", None, "vat", False, "agent-7"),
        ("src/tax.py", 12, None, False, "agent-7"),
    ]
    assert len(ok(there.get("/signals", params={"target": "src/tax.py"}))["signals"]) == 2
    assert len(ok(there.get("/signals", params={"target": "src", "recursive": True}))["signals"]) == 2
    assert (
        ok(there.get("/recall", params={"question": "how is VAT rounded"}))["results"][0]["text"]
        == "It is rounded by line."
    )
    assert [each["concept"] for each in ok(there.get("/corrections"))["corrections"]] == ["Taxes"]
    assert ok(here.get(f"/tasks/{task}"))["files"] == ["src/tax.py"]
    assert ok(there.get("/context", params={"task": "VAT"}))["files"] == []
    assert {event["actor"] for event in ok(there.get("/events"))["events"]} == {"operations", "agent-7"}


def test_a_scan_from_any_home_serves_context_on_every_server(team, repository, monkeypatch):
    monkeypatch.setenv("LODEMAP_DATABASE_URL", team[0].environment["LODEMAP_DATABASE_URL"])
    shop = repository(SHOP)
    expected = lodemap(shop.root, "context", "sessions expire too early", "--json").json

    for server in team:
        client = server.client(project="shop")
        assert ok(client.get("/context", params={"task": "sessions expire too early"})) == expected
        assert "3600" in ok(client.get("/file", params={"path": "src/shop/sessions.py"}))["text"]
        assert "no folder" in client.get("/impact", params={"diff": True}).text
    ok(client.post("/signals", json={"target": "has_expired", "message": "In seconds", "type": "INSIGHT"}))
    assert [each["line"] for each in lodemap(shop.root, "sniff", "--json").json["signals"]] == [6]


def test_a_token_revoked_on_one_server_stops_on_the_other_at_once(team):
    made = ok(team[0].client().post("/tokens", json={"actor": "leaver", "grants": {"*": "reader"}}))
    leaver = team[1].client(made["secret"])
    ok(leaver.get("/projects"))

    ok(team[0].client().delete("/tokens/leaver"))
    assert leaver.get("/projects").status_code == 401


def test_writes_through_both_at_once_are_all_kept_and_an_erasure_reaches_both(team):
    ok(team[0].client().post("/projects", json={"name": "busy"}))
    assert team[1].client().post("/projects", json={"name": "busy"}).status_code == 409
    clients = [server.client(project="busy") for server in team]

    def write(n):
        ok(
            patiently(
                clients[n % 2].post, "/signals", json={"target": f"{n}.py", "message": str(n), "type": "TODO"}
            )
        )

    with ThreadPoolExecutor(12) as threads:
        list(threads.map(write, range(120)))
    first, second = (ok(client.get("/signals"))["signals"] for client in clients)
    assert first == second and sorted(int(each["message"]) for each in first) == list(range(120))

    document = ok(clients[0].post("/documents", json={"name": "leak.md", "text": "A private matter."}))["id"]
    assert ok(clients[0].get("/recall", params={"question": "private matter"}))["results"]
    ok(clients[1].delete(f"/documents/{document}"))
    assert ok(clients[0].get("/recall", params={"question": "private matter"}))["results"] == []
    assert ok(team[0].client().get("/log/verify"))["ok"]


def test_a_server_says_when_its_database_is_away_and_goes_on_when_it_is_back(cluster, home, tmp_path):
    with Cluster() as own, Server(home, tmp_path, database=own.new_database()) as server:
        client = server.client(server.new_token("operations", "--role=admin", "--all-projects"))
        ok(client.post("/projects", json={"name": "billing"}))
        own.stop()
        away = client.get("/projects/billing/signals")
        own.start()

        assert (away.status_code, "cannot be used" in away.text) == (503, True)
        ok(client.get("/projects/billing/signals"))

        server.environment["LODEMAP_DATABASE_URL"] = own.new_database()
        assert server.lodemap("project", "list", "--json").json["projects"] == []
        ok(client.get("/projects/billing/signals"))


def test_what_one_home_forgets_leaves_every_server(team, repository, monkeypatch):
    monkeypatch.setenv("LODEMAP_DATABASE_URL", team[0].environment["LODEMAP_DATABASE_URL"])
    clinic = repository(f"{SHOP}--- notes.py\ndef zanzibarquux():\n    pass\n", "clinic")
    lodemap(clinic.root, "scan")
    client = team[1].client(project="clinic")

    def copies():
        return [
            file
            for file in team[1].home.rglob("*")
            if file.is_file() and b"zanzibarquux" in file.read_bytes()
        ]

    assert ok(client.get("/query", params={"text": "zanzibarquux"}))["results"] and copies()
    (clinic.root / "notes.py").unlink()
    assert lodemap(clinic.root, "forget", "--path", "notes.py", "--yes").status == 0

    assert ok(client.get("/query", params={"text": "zanzibarquux"}))["results"] == copies() == []
