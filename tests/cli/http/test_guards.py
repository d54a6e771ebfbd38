import json
import os
from contextlib import closing
from http.client import HTTPConnection

import pytest

from lodemap.domain.arguments import LARGEST_BODY
from tests.servers import Server, ok
from tests.shop import SHOP

SECRET = "the vault opens with 4f9c1e"


@pytest.fixture(scope="module")
def outside(served):
    """A file beside the project, with links to it from inside, and an ignored file inside."""
    file = served.shop.root.parent / "outside.md"
    file.write_text(f"# Private\n{SECRET}\n")
    served.shop.write(f"--- .gitignore\nignored.md\n--- ignored.md\n{SECRET}\n")
    os.symlink(file, served.shop.root / "link.md")
    os.symlink(file.parent, served.shop.root / "up")
    return file


@pytest.mark.parametrize("path", ["/", "/health", "/api/v1/projects", "/mcp", "/nothing"])
def test_a_foreign_host_or_origin_is_refused_and_every_response_has_the_policy(served, path):
    client, port = served.client(), served.url.rpartition(":")[2]

    def get(**headers):
        response = client.get(served.url + path, headers=headers)
        policy = response.headers["content-security-policy"]
        assert policy.startswith("default-src 'none'; script-src 'self';") and "unsafe" not in policy
        assert response.headers["x-content-type-options"] == "nosniff"
        assert "access-control-allow-origin" not in response.headers
        return response.status_code

    assert 403 not in (get(), get(origin=served.url), get(host=f"localhost:{port}"))
    assert {get(host=f"site.invalid:{port}"), get(host="localhost.site.invalid"), get(host="[")} == {403}
    assert {get(origin="http://site.invalid"), get(origin="null"), get(origin="http://127.0.0.1:1")} == {403}


def test_the_page_needs_no_token_and_only_its_own_files_are_served(served):
    client = served.client("")

    assert client.get(served.url).headers["content-type"].startswith("text/html")
    assert {
        client.get(f"{served.url}/{path}").status_code
        for path in ("site.py", "%2e%2e/site.py", "..%2fsite.py")
    } == {404}
    assert client.get("/projects", params={"token": served.token}).status_code == 401


def test_a_large_body_is_refused_whether_or_not_it_says_its_size(served):
    shop, piece = served.client(project="shop"), b" " * 2**20

    for content in (piece * 9, (piece for _ in range(9))):
        response = shop.post("/context", content=content)
        assert (response.status_code, f"{LARGEST_BODY:,}" in response.text) == (413, True)
    assert shop.get("/context", params={"task": "x" * 5001}).status_code == 400
    assert "2,000,000" in shop.post("/documents", json={"name": "big.md", "text": "é" * 1_000_001}).text


def test_a_long_query_is_refused(served):
    with closing(HTTPConnection(served.url.removeprefix("http://"))) as connection:
        connection.request("GET", f"/api/v1/projects/shop/context?task={'x' * 100_000}")
        response = connection.getresponse()
        assert (response.status, b"POST" in response.read()) == (414, True)


@pytest.mark.parametrize(
    ("content", "query", "cause"),
    [
        (b"{", "", "not a JSON object"),
        (b"[]", "", "not a JSON object"),
        (b'{"task": "\xff"}', "", "not a JSON object"),
        (b'{"task": "\\ud800"}', "", "not a JSON object"),
        (b'{"task": ' + b"[" * 100_000, "", "not a JSON object"),
        (b'{"task": ' + b"[" * 500 + b"]" * 500 + b"}", "", "nested"),
        (b"", "", "missing required field `task`"),
        (b'{"task": "x", "limt": 1}', "", "unknown field `limt`"),
        (b'{"task": "x", "limit": 0}', "", "limit"),
        (b'{"task": "x", "project": "payroll"}', "", "wrong place"),
        (b'{"task": "x"}', "?project=payroll", "wrong place"),
        (b'{"task": "x"}', "?as_of=1&as_of=2", "more than once"),
        (b'{"task": "x"}', "?as_of=soon", "not a time"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_request_names_its_cause(served, content, query, cause):
    response = served.client(project="shop").post(f"/context{query}", content=content)

    assert response.status_code == 400
    assert cause in response.json()["error"]["message"] and response.json()["error"]["hint"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_body_reads_however_its_file_was_saved(served, encoding):
    content = '{\r\n  "task": "会话过期"\r\n}\r\n\r\n'.encode(encoding)

    assert ok(served.client(project="shop").post("/context", content=content))["files"][0]["path"].endswith(
        "sessions.py"
    )


def test_no_path_leads_outside_the_map(served, outside):
    shop = served.client(project="shop")
    paths = [
        str(outside),
        "../outside.md",
        "..\\outside.md",
        "link.md",
        "up/outside.md",
        "ignored.md",
        ".git/config",
    ]

    for path in paths:
        responses = [
            shop.get("/file", params={"path": path}),
            shop.post("/documents", json={"name": path}),
            shop.post("/document-check", json={"name": path}),
            shop.get("/impact", params={"target": path, "diff": True}),
            shop.post("/cypher", json={"query": f"LOAD FROM '{path}' (file_format='csv') RETURN *"}),
        ]
        assert all(SECRET not in each.text for each in responses)
        assert all(each.status_code in (400, 404) for each in responses[1:]), path
        assert not responses[0].json().get("text")
    assert ok(shop.get("/query", params={"text": "4f9c1e"}))["results"] == []
    assert ok(shop.get("/documents"))["documents"] == []


def test_an_answer_does_not_tell_whether_a_file_outside_exists(served, outside):
    shop = served.client(project="shop")

    for route in ("/signals", "/audit", "/impact"):
        for folder in ("up", "..", outside.parent):
            there, absent = (
                shop.get(route, params={"target": f"{folder}/{n}.md"}).text for n in ("outside", "outsidx")
            )
            assert there == absent.replace("outsidx", "outside")


def test_a_ref_is_no_option_and_a_project_is_no_path(served, outside, tmp_path):
    api, written = served.client(), tmp_path / "written"

    assert (
        api.get("/projects/shop/impact", params={"diff": True, "target": f"--output={written}"}).status_code
        == 404
    )
    assert not written.exists()

    async def conversation(client):
        for project in (str(served.shop.root), str(outside.parent), ".", "~"):
            assert (
                "no project called" in (await client.call_tool("scan", {"project": project})).content[0].text
            )

    served.talk(conversation)
    assert [each["name"] for each in ok(api.get("/projects"))["projects"]] == ["payroll", "shop"]


def test_stored_text_comes_back_as_json_unchanged(served):
    shop, markup = served.client(project="shop"), '<img src=x onerror="alert(1)"> 商店'
    response = shop.post("/signals", json={"target": "README.md", "message": markup, "type": "TODO"})

    assert response.headers["content-type"] == "application/json"
    assert ok(response)["signals"][0]["message"] == markup


def test_a_shared_server_prints_no_token_and_holds_each_token_to_its_rate(home, repository):
    with Server(home, repository(SHOP).root, "--rate", "2", "--allow-host", "maps.invalid") as server:
        assert server.token is None
        one, other = (server.client(server.new_token(name)) for name in ("one", "other"))
        assert (
            one.get("/me", headers={"host": "maps.invalid", "origin": "https://maps.invalid"}).status_code
            == 200
        )

        limited = next(r for r in (one.get("/me") for _ in range(200)) if r.status_code != 200)
        assert (limited.status_code, limited.headers["retry-after"]) == (429, "1")
        ok(other.get("/me"))

        guesses = {other.get("/me", headers={"Authorization": f"Bearer {n}"}).status_code for n in range(200)}
        assert guesses == {401, 429}
        ok(other.get("/me"))


def test_a_token_is_stored_only_as_a_hash(served):
    made = served.lodemap("token", "create", "ci", "--role", "writer", "--days", "2", "--json").json

    assert ok(served.client(made["secret"]).get("/me"))["actor"] == "ci"
    stored = b"".join(file.read_bytes() for file in served.home.iterdir() if file.is_file())
    assert made["token"]["id"].encode() in stored
    assert made["secret"].encode() not in stored and served.token.encode() not in stored
    assert made["secret"] not in json.dumps(served.lodemap("token", "list", "--json").json)
    assert "ci  writer of shop  (revoked)" in served.lodemap("token", "revoke", "ci").stdout
    assert "revoked" in served.client(made["secret"]).get("/me").text
