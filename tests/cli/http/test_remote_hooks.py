"""An agent in a sandbox, whose hooks use a server."""

import json
import os
import socket
import stat
import subprocess
import sys
import time
from pathlib import Path

import pytest

from lodemap.cli.app.application import Application
from lodemap.cli.app.hooks.sandbox import answer_hook
from lodemap.cli.app.request import Request
from lodemap.ingest.hooks import remote
from lodemap.ingest.tasks.sandbox_intake import SandboxWrite
from tests.commands import lodemap
from tests.hooks import Agent, hook_process
from tests.servers import Server, ok
from tests.shop import SHOP

SESSIONS = "src/shop/sessions.py"
SECRET = "ghp_" + "a1B2" * 9


def timeline(box):
    events = ok(box.api.get("/events", params={"actor": box.actor, "type": "task", "limit": 1000}))["events"]
    return [(each["did"], *each["paths"]) for each in events]


def waiting(home):
    return list(home.glob("outbox/*/spool/*.record"))


def edit(agent, root, old, new):
    given = {"file_path": str(root / SESSIONS), "old_string": old, "new_string": new}
    agent.send("PreToolUse", tool_name="Edit", tool_input=given)
    return agent.reply.get("hookSpecificOutput", {}).get("permissionDecision")


def test_a_prompt_gets_context_and_the_tools_become_the_timeline_of_the_tokens_actor(sandbox, home):
    agent = Agent(sandbox.root / "src", real=True)

    assert "Lodemap knows shop" in agent.send("SessionStart", source="startup")
    assert SESSIONS in agent.prompt("sessions expire too early")
    agent.tool("Read", "shop/sessions.py")
    agent.tool("Read", "../../outside.txt")
    agent.shell("sed -i s/3600/7200/ shop/sessions.py")
    agent.shell("pytest -q", "1 failed", ok=False)
    agent.stop()

    assert timeline(sandbox) == [
        ("started a task",),
        ("read", SESSIONS),
        ("ran (passed)",),
        ("modified", SESSIONS),
        ("tested (failed)",),
        ("closed the task as completed",),
    ]
    assert not waiting(home) and not (home / "log.db").exists()


def test_the_gate_holds_a_write_once_and_nothing_secret_is_sent(sandbox, monkeypatch):
    made = ok(
        sandbox.api.post("/signals", json={"target": "has_expired", "message": "By law", "type": "DANGER"})
    )
    lines = (sandbox.root / SESSIONS).read_text().splitlines()
    guarded = next(line for line in lines if "def has_expired" in line)
    sent, post = [], remote.HookServerClient._post
    monkeypatch.setattr(
        remote.HookServerClient, "_post", lambda *given: sent.append(given[1]) or post(*given)
    )
    agent = Agent(sandbox.root)
    agent.prompt(f"use {SECRET} to log in")

    assert edit(agent, sandbox.root, "3600", "7200") is None
    assert edit(agent, sandbox.root, guarded, f"{guarded}  # {SECRET}") == "deny"
    assert "By law" in agent.reply["hookSpecificOutput"]["permissionDecisionReason"]
    assert edit(agent, sandbox.root, guarded, f"{guarded}  # {SECRET}") is None
    for number, (tool, given) in enumerate(
        [("Write", {"file_path": SESSIONS, "content": "whole file"}), ("Bash", {"command": "rm -r src/shop"})]
    ):
        (other := Agent(sandbox.root, f"other-{number}")).send("PreToolUse", tool_name=tool, tool_input=given)
        assert other.reply["hookSpecificOutput"]["permissionDecision"] == "deny"
    assert "to log in" in str(sent) and SECRET not in str(sent) and "whole file" not in str(sent)
    ok(sandbox.api.delete(f"/signals/{made['signals'][0]['id']}"))


def test_records_wait_while_the_server_is_away_and_arrive_once(repository, home, tmp_path, monkeypatch):
    box, served = repository(SHOP, "shop"), repository(SHOP, "served/shop")
    with Server(tmp_path / "server", served.root) as first:
        ok(first.client(project="shop").post("/scan"))
        token = first.new_token("sandbox", "--role=writer")
    installed = lodemap(
        box.root, "integration", "install", "claude", "--url", first.url, "--token-stdin", stdin=token
    )
    assert installed.status == 0 and token not in (Path.home() / ".claude/settings.json").read_text()
    assert stat.S_IMODE((home / "hook-server.json").stat().st_mode) == 0o600
    monkeypatch.setenv("LODEMAP_HOOK_SECONDS", "30")
    agent = Agent(box.root)

    away = hook_process("claude", agent.event("UserPromptSubmit", prompt="round down"))
    for _ in range(remote.MOST_RECORDS + 5):
        agent.tool("Read", SESSIONS)

    assert (away.returncode, away.stdout) == (0, b"") and edit(agent, box.root, "3600", "1") is None
    assert "could not use its server" in lodemap(box.root, "doctor").stdout
    copies = {file: file.read_bytes() for file in waiting(home)}
    with Server(tmp_path / "server", served.root, "--port", first.url.rpartition(":")[2]) as again:
        box.api, box.actor = again.client(project="shop"), "sandbox"
        agent.stop()
        for file, content in copies.items():
            file.write_bytes(content)
        (file.parent / "0-bad.record").write_text('{"kind": "dream"}')
        agent.send("SessionEnd")

        reads = [("read", SESSIONS)] * (remote.MOST_RECORDS + 5)
        assert timeline(box) == [("started a task",), *reads, ("closed the task as completed",)]
    assert not waiting(home)
    lodemap(box.root, "integration", "install", "claude", "--url", "")
    assert not (home / "hook-server.json").exists()


def test_a_silent_server_costs_one_deadline_and_loses_nothing(sandbox, home, monkeypatch):
    event = Agent(sandbox.root).event("UserPromptSubmit", prompt="round down")
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setenv("LODEMAP_URL", f"http://127.0.0.1:{silent.getsockname()[1]}")
        monkeypatch.setenv("LODEMAP_HOOK_SECONDS", "3")

        first, second = (hook_process("claude", event, timeout=30) for _ in range(2))

    assert (first.returncode, b"timed out" in first.stderr) == (0, True)
    assert (second.returncode, second.stderr, len(waiting(home))) == (0, b"", 2)


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [("URL", "maps", "must start with"), ("TOKEN", "lodemap_0", "401"), ("PROJECT", "payroll", "404")],
)
def test_a_wrong_setting_is_named_and_never_stops_the_agent(sandbox, home, monkeypatch, name, value, cause):
    monkeypatch.setenv(f"LODEMAP_{name}", value)

    done = hook_process("claude", Agent(sandbox.root).event("UserPromptSubmit", prompt="round down"))

    assert (done.returncode, done.stdout, len(waiting(home))) == (0, b"", 1)
    assert cause in done.stderr.decode()


def test_an_excluded_folder_sends_nothing(sandbox, home):
    home.mkdir()
    (home / "config.toml").write_text(f"[hooks]\nexclude = [{json.dumps(str(sandbox.root))}]\n", "utf-16")

    assert Agent(sandbox.root).do("sessions expire too early", SESSIONS) == ""
    assert timeline(sandbox) == waiting(home) == []


def test_it_needs_only_the_standard_library(sandbox):
    script = "import sys; from lodemap.cli.entry import main; sys.argv[1:] = ['hook', 'claude']; main()"

    done = subprocess.run(
        [sys.executable, "-S", "-c", script],
        input=json.dumps(Agent(sandbox.root).event("UserPromptSubmit", prompt="sessions expire too early")),
        cwd=Path(__file__).parents[3] / ".ci/typing",
        capture_output=True,
        text=True,
    )

    assert SESSIONS in done.stdout, done.stderr


def test_the_server_looks_up_no_path_that_a_hook_sends(repository, home, monkeypatch):
    shop, looked = repository(SHOP), []
    lodemap(shop.root, "secrete", SESSIONS, "By law", "--type", "DANGER")
    for name in ("stat", "lstat", "scandir", "readlink"):
        real = getattr(os, name)
        monkeypatch.setattr(os, name, lambda *a, real=real, **k: looked.append(str(a[:1])) or real(*a, **k))
    place = {"session": "claude:1", "folder": "/sandbox", "root": "/sandbox"}
    command = "cd src && mv shop/sessions.py shop/old && cat shop/money.py > /sandbox/../copy.txt"
    record = place | {"kind": "tool", "text": command, "paths": ["/sandbox/a.py"], "time": time.time()}
    app = Application(home)
    try:
        answer = answer_hook(
            Request(app, shop.root), [record], None, SandboxWrite(**place, command="rm src/*/s*")
        )
    finally:
        app.close()

    assert answer.ruling.decision == "deny" and looked
    assert [path for path in looked if "/sandbox" in path or "copy.txt" in path] == []
    assert lodemap(shop.root, "history", "--json").json["tasks"][0]["files"] == ["a.py", SESSIONS]


def test_an_excluded_path_is_neither_sent_nor_told(sandbox, home):
    home.mkdir(exist_ok=True)
    (home / "config.toml").write_text(f"hooks.exclude = ['{sandbox.root / SESSIONS}']")
    agent = Agent(sandbox.root)

    assert SESSIONS not in agent.prompt("sessions expire too early")
    agent.tool("Edit", SESSIONS)
    agent.shell("cd src && sed -i s/3600/7200/ shop/sessions.py")
    agent.tool("Edit", "src/shop/money.py")

    assert timeline(sandbox) == [("started a task",), ("modified", "src/shop/money.py")]


def test_a_rule_said_in_a_sandbox_holds_a_command_there(sandbox):
    agent = Agent(sandbox.root)
    agent.prompt("Never run `terraform destroy`.")

    agent.send("PreToolUse", tool_name="Bash", tool_input={"command": "terraform destroy -force"})

    [rule] = ok(sandbox.api.get("/rules"))["rules"]
    ok(sandbox.api.delete(f"/rules/{rule['id']}"))
    assert rule["text"] in agent.reply["hookSpecificOutput"]["permissionDecisionReason"]
