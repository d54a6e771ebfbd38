import json
import shutil

import pytest

from lodemap.domain.mcp_settings import without_values
from tests.commands import lodemap
from tests.homes import holding, ok
from tests.hooks import Agent

TOKEN = "ghp_" + "a1B2c3D4e5F6g7H8i9J0" * 2
SHOP = f'''
--- deploy.py
PEM = """-----BEGIN PRIVATE KEY-----
{TOKEN[4:]}
-----END PRIVATE KEY-----"""
DEPLOY_TOKEN = "{TOKEN}"
def deploy(token=DEPLOY_TOKEN):
    return push(token=token)
--- notes.md
# Deploy with {TOKEN}
Run deploy.py.
'''


@pytest.fixture
def unredacted(repository, home, monkeypatch):
    """A home whose prompts, commands, signals, documents and commits were stored with a token in them."""
    with monkeypatch.context() as patch:
        for rule in ("_formatted", "_named", "_random"):
            patch.setattr(f"lodemap.domain.redaction.{rule}", lambda *_: [])
        shop = repository(SHOP)
        shop.commit(f"Deploy with {TOKEN}", "--- deploy.sh\necho deploy\n")
        agent = Agent(shop.root)
        agent.prompt(f"deploy with {TOKEN}")
        agent.shell(f"python deploy.py {TOKEN}")
        agent.tool("Edit", "deploy.py")
        agent.stop()
        ok(shop.root, "secrete", "deploy.py", f"deploy needs {TOKEN}", "--type", "DANGER")
        ok(shop.root, "document", "add", "notes.md")
    shutil.rmtree(home / "projections")
    return shop


def test_no_answer_shows_a_secret_that_the_log_holds(unredacted, home):
    root = unredacted.root
    assert "log.db" in holding(home, f"deploy needs {TOKEN}".lower())
    task = ok(root, "history")["tasks"][0]["id"]
    asked = [
        ["query", "DEPLOY_TOKEN"],
        ["query", "notes.md#section:"],
        ["context", "deploy with the token"],
        ["context", "deploy with the token", "--as-of", "now"],
        ["explore", "where is DEPLOY_TOKEN defined?"],
        ["recall", "deploy"],
        ["document", "show", "notes.md"],
        ["log", "show"],
        ["audit", "deploy.py"],
        ["history"],
        ["task", "show", task],
        ["sniff"],
        ["impact", "deploy.py"],
        ["query", "--cypher", "MATCH (n) RETURN n"],
    ]
    for arguments in asked:
        done = lodemap(root, *arguments, "--json")
        assert done.status == 0, (arguments, done.stderr, done.stdout)
        assert TOKEN[4:20] not in done.stdout, arguments
    assert TOKEN[4:20] not in Agent(root, "two").prompt("deploy with the token in deploy.py")
    ok(root, "export", "obsidian")
    assert holding(home / "vault", TOKEN[4:20].lower()) == []
    found = ok(root, "query", "deploy")["results"][0]
    assert (found["start"], found["text"]) == (5, "def deploy(token=DEPLOY_TOKEN):")


def test_files_of_credentials_and_the_values_in_mcp_settings_are_not_stored(repository, home):
    server = {"command": "shopserver", "env": {"ANY": "envword"}, "headers": {"X": "headerword"}}
    shop = repository(
        f"--- .mcp.json\n{json.dumps({'mcpServers': {'shop': server}}, indent=1)}\n"
        '--- .kube/config\nuser: kubeword\n--- .docker/config.json\n{"a": "dockerword"}\n'
    )
    ok(shop.root, "scan")

    assert [holding(home, f"{kind}word") for kind in ("env", "header", "kube", "docker")] == [[]] * 4
    assert ok(shop.root, "query", "shopserver")["results"][0]["path"] == ".mcp.json"


@pytest.mark.parametrize(
    "text",
    [
        '{"env": {"A": "hid}den", // hidden\n "B": "hidden"}, "kept": "shown"}',
        '{"servers": {"a": {"kept": "shown", "headers": {"A": "hidden',
        '[mcp_servers.a]\nenv = { A = "hidden" }\nkept = "shown"\nenv.B = "hidden"',
        "[mcp_servers.a.http_headers]\nA = 'hidden'\n\n[other]\nkept = \"shown\"",
        "mcpServers:\n  - name: a\n    env:\n      A: hidden\n      B: 'hidden'\n    kept: shown\n",
    ],
)
def test_every_format_of_mcp_settings_loses_its_values_alone(text):
    shown = without_values(text)

    assert ("den" in shown, "shown" in shown, shown.count("\n")) == (False, True, text.count("\n"))
    assert without_values(shown) == shown
