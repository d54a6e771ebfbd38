"""One contract for every client. `test_real_clients.py` holds the samples here to what the programs send."""

import json
import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from lodemap.cli.integrations import clients
from lodemap.cli.integrations.clients import AGENTS, EDITORS, client_named
from lodemap.cli.integrations.hook_settings import windows_command_line
from lodemap.cli.integrations.json_text import JsonText
from lodemap.cli.integrations.parts import Setup
from tests.commands import lodemap
from tests.hooks import Agent
from tests.shop import SHOP

FILE = "src/shop/sessions.py"
HUNK = "@@\n-SESSION_SECONDS = 3600\n+SESSION_SECONDS = 1"
PATCH = f"*** Begin Patch\n*** Update File: {FILE}\n{HUNK}\n*** End Patch"
CHANGE = {"old_string": "3600", "new_string": "1"}
USUAL = ("UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop")
TEST = {"command": "pytest"}
# By agent: its events, the ways in which it changes line 3, and its report of tests that failed.
SAMPLES = {
    "claude": (
        USUAL,
        [("Edit", {"file_path": FILE} | CHANGE)],
        ("Bash", {"tool_response": {"stdout": "1 failed"}}),
    ),
    "codex": (USUAL, [("apply_patch", {"command": PATCH})], ("Bash", {"tool_response": "1 failed"})),
    "cursor": (
        ("beforeSubmitPrompt", "preToolUse", "postToolUse", "stop"),
        [
            ("StrReplace", {"path": FILE} | CHANGE),
            ("Write", {"path": FILE, "contents": "1"}),
            *(("ApplyPatch", given) for given in (PATCH, {"patch": PATCH}, json.dumps({"input": PATCH}))),
        ],
        ("Shell", {"tool_output": '{"exitCode": 1}'}),
    ),
    "dsh": (USUAL, [("Edit", {"file_path": FILE} | CHANGE)], ("Bash", {"tool_response": {"exitCode": 1}})),
    "gemini": (
        ("BeforeAgent", "BeforeTool", "AfterTool", "AfterAgent"),
        [("replace", {"file_path": FILE} | CHANGE), ("write_file", {"file_path": FILE, "content": "1"})],
        ("run_shell_command", {"tool_response": {"llmContent": "Output: \nExit Code: 1\nProcess Group"}}),
    ),
    "qwen": (
        USUAL,
        [("edit", {"file_path": FILE} | CHANGE), ("run_shell_command", {"command": f"rm {FILE}"})],
        ("run_shell_command", {"tool_response": {"llmContent": "Output:\n1 failed"}}),
    ),
    "opencode": (
        USUAL,
        [
            ("edit", {"filePath": FILE, "oldString": "3600", "newString": "1"}),
            ("apply_patch", {"patchText": PATCH}),
        ],
        ("bash", {"tool_response": {"stdout": "", "exitCode": 1}}),
    ),
    "copilot": (
        USUAL,
        [("Edit", {"path": FILE, "old_str": "3600", "new_str": "1"}), ("Edit", PATCH)],
        ("Bash", {"tool_result": {"text_result_for_llm": "<shellId: 0 completed with exit code 1>"}}),
    ),
}


def integration(*words):
    outcome = lodemap(Path.home(), "integration", *words, "--json")
    return {(part["client"], part["part"]): part for part in outcome.json["parts"]}


def test_every_module_is_a_client_and_every_agent_has_samples():
    modules = {file.stem for file in Path(clients.__file__).parent.glob("[a-z]*.py")}

    assert modules == {client_named(name).name.replace("-", "_") for name in AGENTS + EDITORS}
    assert set(SAMPLES) == set(AGENTS)


@pytest.mark.parametrize("name", AGENTS + EDITORS)
def test_a_client_is_found_installed_tried_and_left_as_it_was(name, home, monkeypatch):
    monkeypatch.setenv("PATH", str(home))
    assert "No coding agent or editor was found" in lodemap(Path.home(), "integration", "install").stderr
    own = {
        ".json": '{\r\n\t// 我的\r\n\t"version": 1\r\n}\r\n'.encode(),
        ".toml": b'# Mine.\nmodel = "x"\n',
    }
    parts = client_named(name).parts(Setup(os.environ, home))
    theirs = {
        part.file: own.get(part.file.suffix)
        for part in parts
        if "lodemap" not in str(part.file.relative_to(Path.home()))
    }
    for file, content in theirs.items():
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content or b"[]\n")
    before = {file: file.read_bytes() for file in theirs}
    client_named(name).folder(Setup(os.environ, home)).mkdir(exist_ok=True)

    installed = integration("install", "--approve")

    assert {(client, part["state"]) for (client, _), part in installed.items()} == {(name, "installed")}
    assert not any(part["changed"] for part in integration("install", name).values())
    if server := installed.get((name, "mcp")):
        text = Path(server["file"]).read_text("utf-8")
        settings = tomllib.loads(text) if server["file"].endswith(".toml") else JsonText(text).get([], dict)
        [entry] = [
            each["lodemap"] for each in settings.values() if isinstance(each, dict) and "lodemap" in each
        ]
        words = [entry["command"], *entry["args"]] if "args" in entry else entry["command"]
        assert os.path.isfile(words[0]) and words[-2:] == ["mcp", "--text"]
        assert (entry.get("env") or entry["environment"])["LODEMAP_HOME"] == str(home)
    checks = {each["name"]: each for each in lodemap(Path.home(), "doctor", "--json").json["checks"]}
    assert checks["agents"]["state"] != "failed", checks["agents"]
    assert ("trial event reached" in checks["agents"]["message"]) == ((name, "hooks") in installed)

    integration("uninstall", name)

    assert {file: file.read_bytes() for file in theirs if file.suffix != ".yml"} == {
        file: content for file, content in before.items() if file.suffix != ".yml"
    }
    assert not [part.file for part in parts if part.file not in theirs and part.file.exists()]


@pytest.mark.parametrize("name", AGENTS)
def test_an_agent_gets_context_is_held_or_warned_at_a_danger_and_is_remembered(name, repository, home):
    shop = repository(SHOP)
    (prompt, before, after, stop), writes, (shell, failure) = SAMPLES[name]
    lodemap(shop.root, "secrete", "SESSION_SECONDS", "Kiosks count on it", "--type", "DANGER")

    def said(agent, event, **fields):
        agent.send(event, **fields)
        return json.dumps(agent.reply)

    for number, (tool, given) in enumerate(writes):
        agent, call = Agent(shop.root, f"held{number}", name), {"tool_name": tool, "tool_input": given}
        first, second = said(agent, before, **call), said(agent, before, **call)
        assert '"deny"' in first and "Kiosks count on it" in first
        assert second == ('{"permission": "allow"}' if name == "cursor" else "{}")

    (home / "config.toml").write_text('[signals]\ngate = "warn"\n')
    call = {"tool_name": writes[0][0], "tool_input": writes[0][1]}
    warned = Agent(shop.root, "warned", name)
    assert "Kiosks count on it" in said(warned, before, **call) + said(warned, after, **call)

    agent = Agent(shop.root, "whole", name)
    assert "has_expired" in said(agent, prompt, prompt="sessions expire too early") + said(
        agent, after, **call
    )
    agent.send(after, tool_name=shell, tool_input=TEST, **failure)
    agent.send(stop)
    tasks = lodemap(shop.root, "history", "sessions expire too early", "--json").json["tasks"]
    [task] = [each for each in tasks if each["title"] == "sessions expire too early"]
    assert [task[key] for key in ("actor", "status", "files", "tests")] == [
        name,
        "completed",
        [FILE],
        "failed",
    ]


def test_an_approval_is_given_only_on_request_and_only_for_tools_that_read():
    settings = Path.home() / ".claude/settings.json"
    assert ("claude", "approval") not in integration("install", "claude")
    assert "permissions" not in settings.read_text()

    integration("install", "claude", "--approve")

    allowed = json.loads(settings.read_text())["permissions"]["allow"]
    assert "mcp__lodemap__context" in allowed
    assert not {f"mcp__lodemap__{tool}" for tool in ("secrete", "cleanse", "signal", "document_add")} & {
        *allowed
    }


def test_the_plug_ins_hook_stands_back_for_an_installed_one(repository, monkeypatch):
    shop = repository(SHOP)
    monkeypatch.setenv("CLAUDE_PLUGIN_ROOT", "plugin")
    assert Agent(shop.root).prompt("sessions expire too early")

    integration("install", "claude")

    assert Agent(shop.root, "two").prompt("sessions expire too early") == ""


@pytest.mark.parametrize(
    "shell", [["bash", "-c"], ["pwsh", "-NoProfile", "-Command"], ["powershell", "-Command"]]
)
def test_a_windows_hook_line_means_the_same_to_each_shell(shell, tmp_path):
    """`test_windows.py` runs an installed one in cmd.exe."""
    is_native = shutil.which(shell[0]) and (os.name == "nt") == (shell[0] == "powershell")
    if not is_native or not subprocess.run([*shell, "echo 1"], input=b"", capture_output=True).stdout:
        pytest.skip(f"{shell[0]} is missing, or is Wine's stub")
    folder = tmp_path / "O'Brien & 王 (home)" / "a $b"
    folder.mkdir(parents=True)
    program = Path(sys.executable)
    if os.name == "posix":
        (program := folder / "python").symlink_to(sys.executable)
    (folder / "echo.py").write_text("import sys; print(ascii(sys.argv[1:]))")

    line = windows_command_line([program.as_posix(), (folder / "echo.py").as_posix(), folder.as_posix()])

    assert subprocess.check_output([*shell, line], text=True).strip() == ascii([folder.as_posix()])


def test_backfill_names_a_damaged_history_and_takes_the_rest(repository):
    shop, user = repository(SHOP), Path.home()
    when = {"timestamp": "2025-01-01T00:00:00Z"}
    messages = [
        when | {"id": "1", "type": "user", "content": "raise the limit"},
        when | {"id": "2", "type": "gemini", "content": "Raised."},
    ]
    # As older versions of Gemini CLI kept a session; the oldest did not name its folder.
    for name in ("known", "unknown"):
        (chats := user / ".gemini/tmp" / name / "chats").mkdir(parents=True)
        session = {"sessionId": name, "projectHash": "0", "messages": messages}
        (chats / "session-1.json").write_text(json.dumps(session, indent=2))
    (user / ".gemini/tmp/known/.project_root").write_text(str(shop.root), "utf-8")
    (database := user / ".local/share/opencode/opencode.db").parent.mkdir(parents=True)
    database.write_bytes(b"SQLite format 3\0" + bytes(500))

    answer = lodemap(shop.root, "log", "backfill", "--json").json

    assert (answer["tasks"], answer["skipped"]) == (1, 1)
    assert ["cannot be read as OpenCode's database" in each for each in answer["problems"]] == [True]
