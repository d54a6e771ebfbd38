"""The whole loop in the real programs. `.ci/run` installs them; elsewhere, `.ci/clients/install`."""

import json
import os
import shlex
import sysconfig
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.agents import (
    ScriptedModel,
    claude_plugin,
    client_program,
    configure_codex,
    run_claude,
    run_codex,
    run_copilot,
    run_gemini,
    run_opencode,
    run_qwen,
    trust_codex_hooks,
)
from tests.commands import PROGRAM, lodemap_process
from tests.shop import SHOP

pytestmark = pytest.mark.skipif(not client_program("claude"), reason="run `.ci/clients/install`")

PROMPT = "sessions expire too early"
TESTS = "sh runtests.sh"
ROOT = Path(__file__).parents[2]
ALWAYS_LOADED = {"context", "impact", "changes", "repo_explore"}
UNNUMBERED = ("gemini", "qwen", "copilot")


@pytest.fixture
def shop(repository, resident, monkeypatch):
    monkeypatch.setenv("LODEMAP_HOOK_SECONDS", "9")
    shop = repository(SHOP + "--- runtests.sh\necho 1 failed; exit 1\n")
    lodemap_process(shop.root, "init")
    return shop


def check_fenced(model, tool, words):
    """What reached the model is our text, and none of the structured result."""
    last = json.dumps(model.requests[-1])
    assert words in last.rpartition(f"the {tool} tool")[2].partition("</lodemap>")[0]
    assert f"the {tool} tool" in last and r"\"tasks\":" not in last


def check_loop(shop, model, client, monkeypatch):
    first = json.dumps(model.requests[0])
    assert "lines: 6-7 has_expired" in first
    assert "Lodemap knows shop" in first
    assert "Find where to start in a repository" in first or "lodemap/SKILL.md" in first
    check_fenced(model, "history", "Start shop")
    assert "7200" in (shop.root / "src/shop/sessions.py").read_text()

    def remembered():
        task, _ = lodemap_process(shop.root, "history", "has_expired", "--json").json["tasks"]
        return [task[field] for field in ("id", "title", "status", "actor", "files", "tests", "summary")]

    hooked = remembered()
    assert hooked[1:] == [PROMPT, "completed", client, ["src/shop/sessions.py"], "failed", "Two hours now."]
    assert lodemap_process(shop.root, "log", "backfill", "--json").json["tasks"] == 0
    with monkeypatch.context() as afresh:
        afresh.setenv("LODEMAP_HOME", str(shop.root.with_name("another home")))
        afresh.setenv("LODEMAP_RESIDENT", "0")
        assert lodemap_process(shop.root, "log", "backfill").status == 0
        # Without an id for the prompt, a hook and a transcript name its task differently.
        assert remembered()[client in UNNUMBERED :] == hooked[client in UNNUMBERED :]


def test_claude_code_gets_context_and_tools_and_its_task_is_remembered(shop, monkeypatch):
    file = str(shop.root / "src/shop/sessions.py")
    assert lodemap_process(shop.root, "integration", "install", "claude").status == 0

    with ScriptedModel(
        ("Read", {"file_path": file}),
        ("Edit", {"file_path": file, "old_string": "3600", "new_string": "7200"}),
        ("Bash", {"command": TESTS}),
        ("mcp__lodemap__history", {"query": "README.md"}),
        "Two hours now.",
    ) as model:
        run_claude(Path.home(), shop.root, model, PROMPT)

    check_loop(shop, model, "claude", monkeypatch)


def test_codex_gets_context_and_tools_and_its_task_is_remembered(shop, monkeypatch):
    patch = "*** Update File: src/shop/sessions.py\n@@\n-SESSION_SECONDS = 3600\n+SESSION_SECONDS = 7200"

    with ScriptedModel(
        ("apply_patch", f"*** Begin Patch\n{patch}\n*** End Patch\n"),
        ("exec_command", {"cmd": TESTS}),
        ("mcp__lodemap.history", {"query": "README.md"}),
        "Two hours now.",
    ) as model:
        configure_codex(Path.home(), model)
        assert lodemap_process(shop.root, "integration", "install", "codex").status == 0
        assert "until you trust them" in lodemap_process(shop.root, "doctor").stdout
        listed = trust_codex_hooks(Path.home(), shop.root)
        assert listed["warnings"] == listed["errors"] == []
        assert "until you trust them" not in lodemap_process(shop.root, "doctor").stdout
        run_codex(Path.home(), shop.root, PROMPT)

    check_loop(shop, model, "codex", monkeypatch)


def mark_danger(shop):
    marking = ["secrete", "src/shop/sessions.py:3", "Kiosks count on one hour", "--type", "DANGER"]
    assert lodemap_process(shop.root, *marking).status == 0


def check_held(shop, model):
    """The script writes, copies the file, and writes again."""
    assert "Kiosks count on one hour" not in json.dumps(model.requests[0])
    assert "Kiosks count on one hour" in json.dumps(model.requests[1])
    assert "3600" in (shop.root / "between.txt").read_text()
    assert "7200" in (shop.root / "src/shop/sessions.py").read_text()


def test_claude_code_reads_a_danger_before_the_file_changes(shop, home):
    file = str(shop.root / "src/shop/sessions.py")
    read, edit = (
        ("Read", {"file_path": file}),
        {"file_path": file, "old_string": "3600", "new_string": "7200"},
    )
    mark_danger(shop)
    assert lodemap_process(shop.root, "integration", "install", "claude").status == 0

    with ScriptedModel(
        read, ("Edit", edit), ("Bash", {"command": f"cp {file} between.txt"}), ("Edit", edit)
    ) as model:
        run_claude(Path.home(), shop.root, model, "hello")
    del model.requests[0]
    check_held(shop, model)

    # With nobody there to agree, a write that the user is asked about is not made, though Edit is allowed.
    (home / "config.toml").write_text('[signals]\ngate = "ask"\n')
    back = ("Edit", edit | {"old_string": "7200", "new_string": "60"})
    with ScriptedModel(read, back, back) as model:
        run_claude(Path.home(), shop.root, model, "hello")
    assert "7200" in Path(file).read_text()


def test_codex_reads_a_danger_before_the_file_changes(shop):
    patch = "*** Update File: src/shop/sessions.py\n@@\n-SESSION_SECONDS = 3600\n+SESSION_SECONDS = 7200"
    write = ("apply_patch", f"*** Begin Patch\n{patch}\n*** End Patch\n")
    mark_danger(shop)

    with ScriptedModel(
        write, ("exec_command", {"cmd": "cp src/shop/sessions.py between.txt"}), write
    ) as model:
        configure_codex(Path.home(), model)
        assert lodemap_process(shop.root, "integration", "install", "codex").status == 0
        trust_codex_hooks(Path.home(), shop.root)
        run_codex(Path.home(), shop.root, "hello")

    check_held(shop, model)


SAME = {"old_string": "3600", "new_string": "7200"}
# By client: how it is run, its path argument, and its tools that read, edit, run a command and call ours.
OTHERS = {
    "gemini": (
        partial(run_gemini, allowed="run_shell_command,replace"),
        "file_path",
        ("read_file", ("replace", SAME | {"instruction": "x"}), "run_shell_command", "mcp_lodemap_history"),
    ),
    "qwen": (
        partial(run_qwen, allowed="run_shell_command,edit"),
        "file_path",
        ("read_file", ("edit", SAME), "run_shell_command", "mcp__lodemap__history"),
    ),
    "opencode": (
        run_opencode,
        "filePath",
        ("read", ("edit", {"oldString": "3600", "newString": "7200"}), "bash", "lodemap_history"),
    ),
    "copilot": (
        partial(run_copilot, allowed="shell,write"),
        "path",
        ("view", ("edit", {"old_str": "3600", "new_str": "7200"}), "bash", "lodemap-history"),
    ),
}


@pytest.mark.parametrize("client", OTHERS)
def test_the_other_agents_get_context_and_tools_are_held_at_a_danger_and_remembered(
    shop, client, monkeypatch
):
    run, path, (read, (edit, change), shell, history) = OTHERS[client]
    file = {path: str(shop.root / "src/shop/sessions.py")}
    mark_danger(shop)
    assert lodemap_process(shop.root, "integration", "install", client, "--approve").status == 0

    with ScriptedModel(
        (read, file),
        (edit, file | change),
        (shell, {"command": "grep SECONDS src/shop/sessions.py | tr 036 abc", "description": "Look"}),
        (edit, file | change),
        (shell, {"command": TESTS, "description": "Test"}),
        (history, {"query": "README.md"}),
        "Two hours now.",
    ) as model:
        run(Path.home(), shop.root, model, PROMPT)

    before, after = (json.dumps(model.requests[number]).count("Kiosks count on") for number in (1, 2))
    assert after > before and "SESSION_SECONDS = bcaa" in json.dumps(model.requests[3])
    assert "lodemap_context" in json.dumps(model.requests[0]["tools"]).replace("__", "_").replace("-", "_")
    check_loop(shop, model, client, monkeypatch)


def test_claude_code_loads_the_main_tools_runs_approved_ones_and_answers_for_its_worktree(shop):
    assert lodemap_process(shop.root, "integration", "install", "claude", "--approve").status == 0
    marking = ("mcp__lodemap__secrete", {"target": "README.md", "message": "Unasked", "type": "TODO"})
    status = ("mcp__lodemap__status", {})
    isolated = {"description": "Look", "prompt": "Look", "isolation": "worktree", "run_in_background": False}

    with ScriptedModel(
        marking, ("Agent", isolated), status, "Seen.", ("EnterWorktree", {"name": "side"}), status
    ) as model:
        run_claude(Path.home(), shop.root, model, "hello", allowed="Agent,EnterWorktree")

    loaded = [tool["name"] for tool in model.requests[0]["tools"] if not tool.get("defer_loading")]
    assert {name.removeprefix("mcp__lodemap__") for name in loaded if "lodemap" in name} == ALWAYS_LOADED
    assert lodemap_process(shop.root, "sniff", "--json").json["signals"] == []
    check_fenced(SimpleNamespace(requests=model.requests[:4]), "status", ".claude/worktrees/agent-")
    check_fenced(model, "status", ".claude/worktrees/side")


def test_claude_code_with_only_an_earlier_releases_server_entry_gets_text_for_its_worktree(shop):
    server = {"command": PROGRAM[0], "args": [*PROGRAM[1:], "mcp"]}
    (Path.home() / ".claude.json").write_text(json.dumps({"mcpServers": {"lodemap": server}}))

    with ScriptedModel(("EnterWorktree", {"name": "side"}), ("mcp__lodemap__status", {})) as model:
        run_claude(Path.home(), shop.root, model, "hello")

    check_fenced(model, "status", ".claude/worktrees/side")


def test_the_plug_in_installs_from_a_clone_and_does_the_same(shop, monkeypatch):
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
    for words in (["validate", ROOT], ["marketplace", "add", ROOT], ["install", "lodemap@lodemap"]):
        claude_plugin(Path.home(), *words)
    file = str(shop.root / "src/shop/sessions.py")

    with ScriptedModel(
        ("Read", {"file_path": file}),
        ("Edit", {"file_path": file} | SAME),
        ("Bash", {"command": TESTS}),
        ("mcp__plugin_lodemap_lodemap__history", {"query": "README.md"}),
        "Two hours now.",
    ) as model:
        run_claude(Path.home(), shop.root, model, PROMPT, allowed="Edit,Bash,mcp__plugin_lodemap_lodemap")

    check_loop(shop, model, "claude", monkeypatch)


def test_codex_passes_our_variables_on_and_its_sandbox_is_explained(shop, monkeypatch):
    # The entry then names no home, so only the variable can lead the server to this test's.
    with monkeypatch.context() as usual, ScriptedModel() as model:
        usual.delenv("LODEMAP_HOME")
        usual.setenv("LODEMAP_RESIDENT", "0")
        configure_codex(Path.home(), model)
        assert lodemap_process(shop.root, "integration", "install", "codex").status == 0
        mark = model.url
    mark_danger(shop)

    with ScriptedModel(
        ("exec_command", {"cmd": shlex.join([*PROGRAM, "sniff"]), "yield_time_ms": 30_000}),
        ("mcp__lodemap.sniff", {}),
    ) as model:
        settings = Path.home() / ".codex/config.toml"
        settings.write_text(settings.read_text().replace(mark, model.url))
        run_codex(Path.home(), shop.root, "hello", "read-only")

    assert "call the MCP tool instead" in json.dumps(model.requests[1])
    check_fenced(model, "sniff", "Kiosks count on one hour")
