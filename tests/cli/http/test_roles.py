"""Every route and every tool, against every role. The tables are written out, not taken from the code."""

import uuid

import pytest

from lodemap.cli.calls.routes import all_routes
from lodemap.cli.calls.tools import listed_tools
from tests.reference import tools
from tests.servers import ok, patiently

MONEY = "src/shop/money.py"
NOTE = {"name": "notes/{new}.md", "text": "# Why\nBecause."}
GRANTS = {
    "stranger": {"payroll": "admin"},
    "reader": {"shop": "reader"},
    "writer": {"shop": "writer"},
    "admin": {"shop": "admin"},
    "reader of all": {"*": "reader"},
    "writer of all": {"*": "writer"},
    "admin of all": {"*": "admin"},
    "revoked": {"*": "admin"},
    "expired": {"*": "admin"},
}
UNKNOWN = ("no token", "made up", "revoked", "expired")
OPERATOR = {"admin of all", "owner"}
ADMIN = {"admin", *OPERATOR}
WRITER = {"writer", "writer of all", *ADMIN}
READER = {"reader", "reader of all", *WRITER}

ROUTE_TABLE = {
    "identity": ({"stranger", *READER}, {}),
    "list_projects": ({"stranger", *READER}, {}),
    "add_project": (OPERATOR, {"name": "{new}"}),
    "verify": (OPERATOR, {}),
    "measurements": ({"reader of all", "writer of all", *OPERATOR}, {}),
    "list_tokens": ({"stranger", *ADMIN}, {}),
    "create_token": (ADMIN, {"actor": "bot", "grants": {"shop": "reader"}}),
    "revoke_token": (ADMIN, {"token": "{token}"}),
    "status": (READER, {}),
    "scan": (READER, {}),
    "context": (READER, {"task": "refunds"}),
    "context_by_post": (READER, {"task": "refunds"}),
    "impact": (READER, {"target": MONEY}),
    "changes": (READER, {"base": "main"}),
    "overview": (READER, {}),
    "routes": (READER, {}),
    "flows": (READER, {}),
    "markdown": ({"stranger", *READER}, {"text": "# Why"}),
    "query": (READER, {"text": "to_cents"}),
    "run_cypher": (READER, {"query": "MATCH (f:File) RETURN count(*)"}),
    "explore": (READER, {"question": "Where is Order defined?"}),
    "concept_map": (READER, {}),
    "list_files": (READER, {}),
    "show_file": (READER, {"path": MONEY}),
    "list_concepts": (READER, {}),
    "show_concept": (READER, {"concept": "{concept}"}),
    "list_review": (READER, {}),
    "accept": (WRITER, {"ids": ["{item}"]}),
    "reject": (WRITER, {"ids": ["{item}"]}),
    "list_corrections": (READER, {}),
    "add_correction": (WRITER, {"action": "create", "concept": "{new}"}),
    "undo_correction": (WRITER, {"correction": "{correction}"}),
    "sniff": (READER, {}),
    "secrete": (WRITER, {"target": MONEY, "message": "{new}", "type": "TODO"}),
    "cleanse": (WRITER, {"target": "{signal}"}),
    "check_signals": (READER, {}),
    "proposed_signals": (READER, {}),
    "edit_signal": (WRITER, {"signal": "{signal}", "message": "{new}"}),
    "remove_signal": (WRITER, {"signal": "{signal}"}),
    "confirm_signal": (WRITER, {"signal": "{signal}"}),
    "review_signal": (WRITER, {"signal": "{signal}", "verdict": "rejected"}),
    "history": (READER, {}),
    "resume": (READER, {}),
    "list_threads": (READER, {}),
    "list_rules": (READER, {}),
    "add_rule": (WRITER, {"text": "{new}"}),
    "remove_rules": (WRITER, {"rule": "{rule}"}),
    "list_tasks": (READER, {}),
    "start_task": (WRITER, {"text": "round down"}),
    "show_task": (READER, {"task": "{task}"}),
    "add_step": (WRITER, {"task": "{task}", "action": "read", "paths": [MONEY]}),
    "close_task": (WRITER, {"task": "{task}"}),
    "recall": (READER, {"question": "why"}),
    "list_documents": (READER, {}),
    "add_document": (WRITER, NOTE),
    "validate_document": (READER, NOTE),
    "show_document": (READER, {"document": "{document}"}),
    "edit_document": (WRITER, {"document": "{document}", "version": "{version}", "text": "Anew."}),
    "embeddings_status": (READER, {}),
    "delete_document": (ADMIN, {"document": "{document}"}),
    "list_events": (READER, {}),
    "audit": (READER, {"target": MONEY}),
    "match_project": ({"stranger", *READER}, {"name": "shop"}),
    "context_everywhere": ({"stranger", *READER}, {"task": "refunds"}),
    "context_everywhere_by_post": ({"stranger", *READER}, {"task": "refunds"}),
    "recall_everywhere": ({"stranger", *READER}, {"question": "why"}),
    "hook": (WRITER, {"records": [{"kind": "prompt", "session": "{new}", "folder": "/w", "root": "/w"}]}),
    "pull": (READER, {}),
    "push": (WRITER, {"events": []}),
}
TOOL_TABLE = {
    "resume": (READER, {}),
    "context": (READER, {"task": "refunds", "budget": 200}),
    "impact": (READER, {"target": MONEY, "depth": 1}),
    "changes": (READER, {"base": "main"}),
    "history": (READER, {"query": MONEY}),
    "repo_explore": (READER, {"question": "Where is Order defined?"}),
    "secrete": (WRITER, {"target": MONEY, "message": "{new}", "type": "TODO", "strength": 1, "decay": 0.5}),
    "sniff": (READER, {"target": "src", "type": "TODO", "recursive": True}),
    "cleanse": (WRITER, {"target": "{signal}", "type": "TODO"}),
    "signal edit": (WRITER, {"id": "{signal}", "message": "{new}"}),
    "signal confirm": (WRITER, {"id": "{signal}"}),
    "signal check": (READER, {}),
    "recall": (READER, {"question": "why", "limit": 2, "hops": 0}),
    "document_add": (WRITER, {"file": "notes/{new}.md", "text": "Because.", "replace": True}),
    "document_validate": (READER, {"file": "docs/refunds.md"}),
    "document_get": (READER, {"id": "{document}"}),
    "document_list": (READER, {"tag": "money"}),
    "scan": (READER, {}),
    "status": (READER, {}),
}


class Props(dict):
    """Whatever a call names is made afresh for it."""

    def __init__(self, served):
        self.api, self.shop = served.owner, served.owner_in_shop

    def __missing__(self, kind):
        shop, new = self.shop, f"n{uuid.uuid4().hex[:8]}"
        match kind:
            case "signal":
                made = shop.post("/signals", json={"target": MONEY, "message": new, "type": "TODO"})
                return ok(made)["signals"][0]["id"]
            case "task":
                return ok(shop.post("/tasks", json={"text": new}))["id"]
            case "document":
                saved = ok(shop.post("/documents", json={"name": new, "text": new}))
                self["version"] = saved["version"]
                return saved["id"]
            case "token":
                return ok(self.api.post("/tokens", json={"actor": new, "grants": {"shop": "reader"}}))[
                    "token"
                ]["id"]
            case "concept":
                return ok(shop.get("/concepts"))["concepts"][0]["id"]
            case "correction":
                return ok(shop.post("/corrections", json={"action": "create", "concept": new}))[
                    "corrections"
                ][0]["id"]
            case "rule":
                return ok(shop.post("/rules", json={"text": new}))["rules"][-1]["id"]
            case "item":
                for each in ok(shop.get("/corrections"))["corrections"]:
                    ok(shop.delete(f"/corrections/{each['id']}"))
                return ok(shop.get("/review"))["items"][0]["id"]
        return new

    def filled(self, value):
        if isinstance(value, dict):
            return {key: self.filled(each) for key, each in value.items()}
        if isinstance(value, list):
            return list(map(self.filled, value))
        return value.format_map(self) if isinstance(value, str) else value


@pytest.fixture(scope="module")
def tokens(served):
    served.owner, served.owner_in_shop = served.client(), served.client(project="shop")
    made = {"no token": "", "made up": "lodemap_0", "owner": served.token}
    for who, grants in GRANTS.items():
        days = 1e-9 if who == "expired" else None
        made[who] = ok(served.owner.post("/tokens", json={"actor": who, "grants": grants, "days": days}))[
            "secret"
        ]
    ok(served.client(made["revoked"]).get("/me"))
    ok(served.owner.delete("/tokens/revoked"))
    return made


def position(served):
    return ok(served.owner_in_shop.get("/status"))["chain"]["position"]


def test_the_tables_are_whole():
    # `test_documents.py` has the roles of the one route that downloads.
    assert {*ROUTE_TABLE, "install_embeddings"} == all_routes().keys()
    assert TOOL_TABLE.keys() == tools().keys()
    assert {name.split()[0] for name in TOOL_TABLE} == {tool["name"] for tool in listed_tools(remote=True)}


@pytest.mark.parametrize("name", ROUTE_TABLE)
def test_a_route_serves_its_roles_and_no_other(served, tokens, name):
    route, (allowed, template) = all_routes()[name], ROUTE_TABLE[name]
    for who, token in tokens.items():
        given = Props(served).filled(template) | (
            {"project": "shop"} if route.operation.over == "project" else {}
        )
        rest = {key: value for key, value in given.items() if route.place_of(key) != "path"}
        before = position(served)

        response = patiently(
            served.owner.request,
            route.method,
            served.url + route.path.format(**given),
            headers={"Authorization": f"Bearer {token}".strip()},
            **{"params" if route.method in ("GET", "DELETE") else "json": rest},
        )

        hidden = who == "stranger" and (route.operation.over == "project" or "token" in name)
        expected = 200 if who in allowed else 401 if who in UNKNOWN else 404 if hidden else 403
        assert response.status_code == expected, (who, response.text)
        if who not in allowed or who not in WRITER:
            assert position(served) == before, f"{who} wrote to the log"
        elif allowed != READER and position(served) > before and route.operation.over == "project":
            last = ok(served.owner_in_shop.get("/events", params={"limit": 1}))["events"][0]
            assert last["actor"] == ("user" if who == "owner" else who)


@pytest.mark.parametrize("who", ["stranger", *sorted(READER)])
def test_each_tool_serves_its_roles_and_no_other(served, tokens, who):
    async def conversation(client):
        for name, (allowed, template) in TOOL_TABLE.items():
            tool, _, action = name.partition(" ")
            given = (
                Props(served).filled(template) | {"project": "shop"} | ({"action": action} if action else {})
            )
            before = position(served)

            result = await client.call_tool(tool, given)

            assert result.is_error == (who not in allowed), (name, result.content)
            if result.is_error:
                assert ("no project called" if who == "stranger" else "role writer") in result.content[0].text
            if who not in WRITER:
                assert position(served) == before, f"{name} wrote to the log"
            elif allowed == WRITER and who != "owner":
                assert (
                    ok(served.owner_in_shop.get("/events", params={"limit": 1}))["events"][0]["actor"] == who
                )

    served.talk(conversation, tokens[who])


@pytest.mark.parametrize("who", UNKNOWN)
def test_mcp_needs_a_token_that_works(served, tokens, who):
    listing = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
    assert patiently(served.client(tokens[who]).post, f"{served.url}/mcp", json=listing).status_code == 401


def test_a_caller_sees_only_its_projects_and_governs_only_their_tokens(served, tokens):
    admin = served.client(tokens["admin"])

    assert [each["name"] for each in ok(admin.get("/projects"))["projects"]] == ["shop"]
    assert list(ok(admin.get("/me"))["roles"].values()) == ["admin"]
    assert admin.get("/projects/payroll/status").text == admin.get("/projects/nothing/status").text.replace(
        "nothing", "payroll"
    )
    assert {g["name"] for token in ok(admin.get("/tokens"))["tokens"] for g in token["grants"]} == {"shop"}
    assert admin.post("/tokens", json={"actor": "more", "grants": {"*": "reader"}}).status_code == 403
    assert admin.delete("/tokens/admin of all").status_code == 404


def test_a_token_cannot_make_one_that_outlives_it(served, tokens):
    short = ok(served.owner.post("/tokens", json={"actor": "short", "grants": {"shop": "admin"}, "days": 1}))
    made = ok(
        served.client(short["secret"]).post("/tokens", json={"actor": "long", "grants": {"shop": "admin"}})
    )

    assert made["token"]["expires"] == short["token"]["expires"]
