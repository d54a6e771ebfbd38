"""In a sandbox whose hooks use a server, so do the tools of `lodemap mcp`."""

import json

import anyio
import pytest
from mcp import Client

from lodemap.cli.mcp.server import build_server
from tests.commands import lodemap_process
from tests.servers import ok

SECRET = "ghp_" + "a1B2" * 9
DRAFT = f"""--- .lodemap/drafts/vat/document.md
# VAT
It is rounded by line. {SECRET}
--- .lodemap/drafts/vat/source.md
The meeting.
--- .lodemap/drafts/vat/metadata.json
{{"tags": ["billing"]}}
"""


def call(folder, tool, text_only=False, **arguments):
    async def run():
        async with Client(build_server(str(folder), text_only=text_only)) as client:
            return await client.call_tool(tool, arguments)

    return anyio.run(run)


def test_what_the_tools_write_and_read_is_the_servers(sandbox, home):
    file, inner = sandbox.root / "src/shop/money.py", sandbox.root / "src/shop"
    sandbox.write(DRAFT)

    left = call(sandbox.root, "secrete", target=f"{file}:1", message="Rounds by law", type="DANGER")
    added = call(sandbox.root, "document_add", file=".lodemap/drafts/vat")

    assert not left.is_error and not added.is_error, (left, added)
    (signal,) = ok(sandbox.api.get("/signals", params={"target": "src/shop/money.py"}))["signals"]
    assert (signal["message"], signal["author"], signal["line"]) == ("Rounds by law", sandbox.actor, 1)
    document = ok(sandbox.api.get(f"/documents/{added.structured_content['id']}"))
    assert (document["tags"], document["source"].strip()) == (["billing"], "The meeting.")
    assert "rounded by line" in document["text"] and SECRET not in document["text"]
    assert call(inner, "sniff", target="money.py").structured_content["signals"][0]["id"] == signal["id"]
    worded = call(inner, "sniff", True, target="money.py", project=str(sandbox.root / "src/shop"))
    assert worded.structured_content is None and "Rounds by law" in worded.content[0].text
    assert "payroll" in call(sandbox.root, "status", project="payroll").content[0].text
    assert call(sandbox.root, "status", project="payroll").is_error
    assert not (home / "log.db").exists()


def test_the_sandboxs_own_changes_are_judged_in_the_sandbox(sandbox):
    sandbox.write("--- src/shop/money.py\ndef to_cents(amount, rounding):\n    return 0\n")

    assert "to_cents" in call(sandbox.root, "impact", True, diff=True).content[0].text
    assert "src/shop/money.py" in call(sandbox.root, "changes", True).content[0].text


def test_an_excluded_folder_is_answered_from_its_own_map(sandbox, home):
    home.mkdir(exist_ok=True)
    (home / "config.toml").write_text(f"[hooks]\nexclude = [{json.dumps(str(sandbox.root))}]\n")

    assert not call(sandbox.root, "secrete", target="README.md", message="Private", type="TODO").is_error

    assert "Private" not in sandbox.api.get("/signals").text


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [("TOKEN", "lodemap_0", "token"), ("TOKEN", "", "LODEMAP_TOKEN"), ("URL", "maps", "address")],
)
def test_a_wrong_setting_is_named_and_nothing_is_kept_locally(sandbox, home, monkeypatch, name, value, cause):
    monkeypatch.setenv(f"LODEMAP_{name}", value)

    result = call(sandbox.root, "secrete", target="README.md", message="Lost", type="TODO")

    assert result.is_error and cause in result.content[0].text and not (home / "log.db").exists()


def test_one_tool_can_be_called_without_speaking_mcp(sandbox):
    def called(tool, stdin):
        return lodemap_process(sandbox.root, "mcp", "--call", tool, stdin=stdin)

    assert "src/shop/sessions.py" in called("context", '{"task": "sessions expire too early"}').stdout
    assert "not a JSON object" in called("context", "[1]").stderr
    failed = called("impact", '{"target": "no_such_name"}')
    assert (failed.status, failed.stdout) == (1, "") and "no_such_name" in failed.stderr
