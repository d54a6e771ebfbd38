import json
import os
import subprocess
import sys

import anyio
import psutil
import pytest
from mcp import Client, StdioServerParameters, types

from lodemap.cli.calls.tools import listed_tools
from lodemap.cli.mcp.server import INSTRUCTIONS, build_server
from tests.commands import PROGRAM
from tests.residents import resident_pid, until
from tests.shop import SHOP

EXPIRY = {"task": "sessions expire too early"}


@pytest.fixture
def shop(repository):
    return repository(SHOP)


def talk(server, conversation, **options):
    async def run():
        async with Client(server, **options) as client:
            await conversation(client)

    anyio.run(run)


async def answer(client, tool, arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content
    return result.structured_content


def test_the_tool_list_is_short():
    listed = listed_tools(remote=False)

    # GPT-2's and SmolLM2's tokenisers take 4.2 and 3.6 characters of this list to a token. `count_tokens`
    # is for answers: it counts each mark of JSON's punctuation, which they merge.
    assert len(json.dumps(listed, separators=(",", ":")) + INSTRUCTIONS) / 3.5 < 1500
    assert 0 < sum("_meta" in tool for tool in listed) <= 4


def test_every_tool_answers_and_a_bad_call_is_explained(shop):
    shop.write("".join(f"--- src/shop/use{n}.py\nfrom shop.money import to_cents\n" for n in range(40)))

    async def conversation(client):
        tools = (await client.list_tools()).tools
        assert {"context", "sniff"} < {tool.name for tool in tools if tool.annotations}
        context = await client.call_tool("context", {"task": "--sessions expire", "budget": 200})
        assert context.structured_content["files"][0]["path"] == "src/shop/sessions.py"
        assert context.content[0].text.startswith("<lodemap source=")
        impact = await answer(client, "impact", {"target": "to_cents", "depth": 1})
        assert (len(impact["dependents"]), impact["omitted"]["dependents"]) == (25, 16)
        assert (await answer(client, "impact", {"diff": True}))["omitted"]["targets"] == 15
        assert (await answer(client, "history", {"query": "money.py"}))["tasks"][0]["title"] == "Start shop"
        assert (
            (await answer(client, "scan", {}))["files"] == (await answer(client, "status", {}))["files"] == 49
        )
        for tool, arguments, words in (
            ("context", {}, "task is missing"),
            ("context", EXPIRY | {"budget": "lots"}, "budget (integer)"),
            ("context", EXPIRY | {"limt": 3}, "no argument limt"),
            ("impact", {"target": "to_cent"}, "Did you mean to_cents?"),
            ("status", {"project": "nowhere"}, "no project called"),
        ):
            result = await client.call_tool(tool, arguments)
            assert result.is_error and words in result.content[0].text

    talk(build_server(str(shop.root)), conversation)


@pytest.mark.filterwarnings("ignore:.*deprecated")
@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_each_call_finds_its_own_root_even_for_a_worktree_within_the_checkout(shop, mode):
    side = shop.root / ".worktrees/side by side"
    shop.git("worktree", "add", "-q", "--detach", side)
    roots = []

    async def list_roots(_):
        return types.ListRootsResult(roots=[types.Root(uri=root.as_uri()) for root in roots])

    async def conversation(client):
        assert (await answer(client, "status", {}))["root"] == str(shop.root)
        roots.append(side)
        assert (await answer(client, "status", {}))["root"] == str(side)
        assert (await answer(client, "status", {"project": str(shop.root)}))["root"] == str(shop.root)

    talk(build_server(str(shop.root)), conversation, mode=mode, list_roots_callback=list_roots)


@pytest.mark.parametrize(("name", "flag"), [("codex-mcp-client", False), ("an unknown agent", True)])
def test_an_agent_gets_fenced_text_alone(shop, name, flag):
    async def conversation(client):
        marking = {"target": "to_cents", "message": "Rounds down", "type": "DANGER"}
        for tool, arguments, words in (
            ("context", EXPIRY, "lines: 6-7 has_expired"),
            ("secrete", marking, '"Rounds down"'),
            ("impact", {"target": "to_cents"}, "Dependents at depth 1"),
            ("sniff", {}, "Rounds down"),
            ("repo_explore", {"question": "where is to_cents?"}, "\nsrc/shop/money.py:"),
            ("history", {"query": "nothing like it"}, "\nNo"),
            ("resume", {}, "no work to resume"),
            ("changes", {}, "changed"),
        ):
            result = await client.call_tool(tool, arguments)
            assert result.structured_content is None and words in result.content[0].text
            assert result.content[0].text.startswith(f'<lodemap source="the {tool} tool">')

    server = build_server(str(shop.root), text_only=flag)
    talk(server, conversation, client_info=types.Implementation(name=name, version="1"))


def test_roots_may_be_bare_paths_as_cursor_sends_them(repository, tmp_path):
    shop = repository(SHOP, "my 商店 100%")
    roots = [{"uri": "vscode-remote://ssh/elsewhere"}, {"uri": str(shop.root)}]
    greeting = {"protocolVersion": "2025-06-18", "capabilities": {"roots": {}}}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}

    with subprocess.Popen([*PROGRAM, "mcp"], cwd=tmp_path, **pipes) as server:

        def send(answered=True, **message):
            server.stdin.write(json.dumps({"jsonrpc": "2.0"} | message).encode() + b"\n")
            server.stdin.flush()
            return answered and json.loads(server.stdout.readline())

        send(
            id=1,
            method="initialize",
            params=greeting | {"clientInfo": {"name": "cursor-vscode", "version": "1"}},
        )
        send(False, method="notifications/initialized")
        asked = send(id=2, method="tools/call", params={"name": "context", "arguments": EXPIRY})
        result = send(id=asked["id"], result={"roots": roots})["result"]
        server.communicate()

    assert "src/shop/sessions.py" in result["content"][0]["text"]


def test_the_connection_outlives_a_resident_that_dies_in_the_middle_of_a_call(shop, home, resident):
    server = StdioServerParameters(
        command=sys.executable, args=["-m", "lodemap.cli", "mcp"], cwd=shop.root, env=dict(os.environ)
    )

    def kill_during_its_first_scan():
        pid = until(lambda: resident_pid(home))
        until((home / "log.db").exists)
        psutil.Process(pid).kill()

    async def conversation(client):
        async with anyio.create_task_group() as group:
            group.start_soon(anyio.to_thread.run_sync, kill_during_its_first_scan)
            context = await answer(client, "context", EXPIRY)
        assert context["files"][0]["path"] == "src/shop/sessions.py"
        assert "was started again" in context["notices"][0]

    talk(server, conversation)
