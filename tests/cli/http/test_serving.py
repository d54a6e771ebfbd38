import os
import signal

import pytest

from lodemap.cli.calls.routes import all_routes
from lodemap.cli.calls.tools import listed_tools
from tests.residents import is_running, resident_pid, until
from tests.servers import Server, ok
from tests.shop import SHOP

EXPIRY = "sessions expire too early"


@pytest.fixture
def shop(served):
    return served.client(project="shop")


def test_the_address_signs_in_and_a_command_gives_the_same_answer_meanwhile(served, shop):
    assert served.address == f"{served.url}/#token={served.token}&project=shop"
    assert served.url.startswith("http://127.0.0.1:")

    asked = ok(shop.get("/context", params={"task": EXPIRY, "limit": 3}))
    assert asked["files"][0]["path"] == "src/shop/sessions.py"
    assert asked == ok(shop.post("/context", json={"task": EXPIRY, "limit": 3}))
    assert asked == served.lodemap("context", EXPIRY, "--limit=3", "--json").json


def test_reads_are_fresh_and_can_go_back_in_time(served, shop):
    path = {"path": "src/shop/tax.py"}
    served.shop.write("--- src/shop/tax.py\ndef vat():\n    return 19\n")
    then = {"as_of": ok(shop.get("/status"))["chain"]["position"]}
    served.shop.write("--- src/shop/tax.py\ndef vat():\n    return 21.5\n")
    ok(shop.post("/signals", json={"target": "vat", "message": "By law", "type": "DANGER"}))

    now, before = ok(shop.get("/file", params=path)), ok(shop.get("/file", params=path | then))

    assert ("21.5" in now["text"], now["file"]["activity"]["signals"]) == (True, {"DANGER": 1})
    assert [each["target"] for each in now["symbols"]] == ["src/shop/tax.py#symbol:vat"]
    assert ("19" in before["text"], before["signals"]) == (True, [])
    assert ok(shop.get("/status", params=then))["chain"]["position"] == then["as_of"]
    assert "tax.py" in ok(shop.get("/impact", params={"diff": True}))["targets"][0]


def test_every_read_answers_as_of_a_moment_as_it_did_then(served, shop):
    task = ok(shop.post("/tasks", json={"text": "round refunds down"}))["id"]
    document = ok(shop.post("/documents", json={"name": "docs/refunds.md"}))["id"]
    concept = ok(shop.get("/concepts"))["concepts"][0]["id"]
    words = dict.fromkeys(("task", "text", "question"), "refund") | {"name": "docs/refunds.md"}
    words |= dict.fromkeys(("path", "target"), "src/shop/refunds.py") | {
        "query": "MATCH (f:File) RETURN count(*)"
    }
    reader = served.client(served.new_token("past"))

    def answers(**moment):
        found = {}
        for route in (r for r in all_routes().values() if r.operation.takes_as_of):
            given = {
                k: v
                for k, v in words.items()
                if k in route.arguments.__struct_fields__ and route.place_of(k) != "path"
            }
            given = {} if route.name in ("list_events", "history") else given
            url = served.url + route.path.format(
                project="shop", task=task, document=document, concept=concept
            )
            sent = {"params": given | moment} if route.method == "GET" else {"params": moment, "json": given}
            found[route.name] = ok(reader.request(route.method, url, **sent))
        del found["status"]["projections"], found["list_events"]["head"]
        return found

    then = answers()
    served.shop.commit("Credit twice", "--- src/shop/credit.py\nfrom shop.refunds import issue_refund\n")
    ok(shop.post(f"/tasks/{task}/close", json={"summary": "refund rounded"}))
    ok(shop.post("/documents", json={"name": "docs/refunds.md", "text": "No refund.", "replace": True}))
    ok(shop.post("/signals", json={"target": "src/shop/refunds.py", "message": "Careful", "type": "DANGER"}))
    ok(shop.post("/corrections", json={"action": "alias", "concept": concept, "values": ["till"]}))

    assert answers(as_of=then["status"]["chain"]["position"]) == then != answers()


def test_the_map_opens_into_files_with_their_links_and_activity(shop):
    whole = ok(shop.get("/map"))
    concept = whole["concepts"][0]
    assert len(ok(shop.get("/files", params={"concept": concept["id"]}))["files"]) == concept["files"] > 0
    assert concept["activity"]["changes"] > 0

    source = ok(shop.get("/files", params={"under": "src/shop"}))
    assert ("src/shop/orders.py", "src/shop/money.py") in {
        (e["source"], e["target"]) for e in source["edges"]
    }
    page = ok(shop.get("/files", params={"offset": 1, "limit": 2}))
    assert (len(page["files"]), page["total"]) == (2, whole["files"])


def test_a_verdict_can_be_undone(shop):
    item = ok(shop.get("/review"))["items"][0]

    (made,) = ok(shop.post("/review/reject", json={"ids": [item["id"]]}))["corrections"]
    assert item not in ok(shop.get("/review"))["items"]
    ok(shop.delete(f"/corrections/{made['id']}"))
    assert item in ok(shop.get("/review"))["items"]


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_the_official_mcp_client_gets_the_same_tools(served, mode):
    async def conversation(client):
        assert [tool.name for tool in (await client.list_tools()).tools] == [
            tool["name"] for tool in listed_tools(remote=False)
        ]
        result = await client.call_tool("context", {"task": EXPIRY})
        assert result.structured_content["files"][0]["path"] == "src/shop/sessions.py"
        assert "wrong type" in (await client.call_tool("context", {"task": 1})).content[0].text
        incomplete = await client.call_tool("signal", {"action": "confirm"})
        assert "The argument id is missing" in incomplete.content[0].text

    async def unsure(client):
        assert "You may read: payroll, shop" in (await client.call_tool("status", {})).content[0].text

    served.talk(conversation, query="?project=shop", mode=mode)
    served.talk(conversation, served.new_token("of one project", "--role=writer"), mode=mode)
    served.talk(unsure, mode=mode)


def test_it_outlives_its_resident(served, shop):
    os.kill(pid := resident_pid(served.home), signal.SIGKILL)
    until(lambda: not is_running(pid))

    assert ok(shop.get("/status"))["project"] == "shop"


def test_a_taken_port_and_an_unknown_project_are_explained(served):
    taken = served.lodemap("serve", "--port", served.url.rpartition(":")[2])
    unknown = served.lodemap("serve", "--port=0", "--project=shpo")

    assert (taken.status, "already in use" in taken.stderr, "--port" in taken.stderr) == (1, True, True)
    assert (unknown.status, "no project called or kept at 'shpo'" in unknown.stderr) == (1, True)


def test_it_works_without_a_resident_and_ends_quietly(home, repository):
    with Server(home, repository(SHOP).root, resident=False) as server:
        assert ok(server.client(project="shop").get("/status"))["files"] == 9
        assert (server.lodemap("status").status, resident_pid(home)) == (0, None)

        server.process.send_signal(signal.SIGINT)
        assert (server.process.wait(30), "Traceback" in server.errors()) == (0, False)


def test_a_checkout_is_chosen_by_its_id_and_only_within_the_project(served, shop):
    served.shop.git("worktree", "add", "-q", "-b", "trial", worktree := served.shop.root.parent / "trial")
    assert served.lodemap("scan", folder=worktree).status == 0
    payroll, (_, trial) = (each["checkouts"] for each in ok(served.client().get("/projects"))["projects"])

    assert ok(shop.get("/status"))["branch"] == "main"
    assert ok(shop.get("/status", params={"checkout": trial["id"]}))["branch"] == "trial"
    assert shop.get("/status", params={"checkout": payroll[0]["id"]}).status_code == 404
