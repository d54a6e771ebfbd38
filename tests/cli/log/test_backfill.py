import json
from pathlib import Path

import pytest

from tests.commands import lodemap
from tests.hooks import Agent
from tests.shop import SHOP


@pytest.fixture
def shop(repository):
    return repository(SHOP)


def write(path, rows, end="\n", start=""):
    file = Path.home() / path
    file.parent.mkdir(parents=True, exist_ok=True)
    timed = [{"timestamp": f"2025-03-01T10:{n:02}:00.000Z"} | row for n, row in enumerate(rows)]
    file.write_bytes((start + end.join(map(json.dumps, timed)) + end).encode())
    return file


def claude_rows(folder):
    def row(kind, content, **more):
        return {"type": kind, "sessionId": "one", "cwd": str(folder), "message": {"content": content}} | more

    edit = {"file_path": str(folder / "src/shop/money.py"), "new_string": "NEVER"}
    return [
        row("user", "<command-name>/model</command-name>", uuid="0"),
        row("user", "round prices down", uuid="1", promptId="first"),
        row("assistant", [{"type": "thinking", "thinking": "NEVER"}]),
        row("assistant", [{"type": "tool_use", "id": "a", "name": "Edit", "input": edit}]),
        row("user", [{"type": "tool_result", "tool_use_id": "a", "content": "NEVER"}]),
        row("assistant", [{"type": "text", "text": "Rounded."}]),
        row("user", "now the refunds \ud83d", uuid="2"),
        row("user", [{"type": "text", "text": "[Request interrupted by user]"}], uuid="3"),
        row("user", "and the orders", uuid="4"),
    ]


def listed(shop):
    tasks = lodemap(shop.root, "task", "list", "--json").json["tasks"]
    return [(task["title"], task["status"], task["files"], task["tests"]) for task in reversed(tasks)]


@pytest.mark.parametrize(("end", "start"), [("\n", ""), ("\r\n\r\n", "\ufeff")])
def test_transcripts_become_tasks_once(shop, end, start):
    write(".claude/projects/shop/one.jsonl", claude_rows(shop.root), end, start)
    write(".claude/projects/gone/two.jsonl", claude_rows(shop.root.with_name("gone")))

    first = lodemap(shop.root, "log", "backfill", "--json").json
    second = lodemap(shop.root, "log", "backfill", "--json").json

    assert (first["ok"], first["tasks"], first["skipped"], second["events"]) == (True, 3, 3, 0)
    assert listed(shop) == [
        ("round prices down", "completed", ["src/shop/money.py"], None),
        ("now the refunds ?", "cancelled", [], None),
        ("and the orders", "interrupted", [], None),
    ]


def test_an_older_codex_transcript_is_read_and_a_bad_line_is_named(shop):
    command = json.dumps({"command": ["bash", "-lc", "pytest"]})
    output = json.dumps({"output": "", "metadata": {"exit_code": 1}})
    rows = [
        ("session_meta", {"id": "one", "cwd": str(shop.root)}),
        ("event_msg", {"type": "user_message", "message": "run the tests"}),
        ("response_item", {"type": "function_call", "call_id": "a", "name": "shell", "arguments": command}),
        ("response_item", {"type": "function_call_output", "call_id": "a", "output": output}),
        ("event_msg", {"type": "agent_message", "message": "They fail."}),
    ]
    file = write(
        ".codex/sessions/2025/rollout.jsonl", [{"type": kind, "payload": body} for kind, body in rows]
    )
    file.write_text(file.read_text() + '{"cut": "sh')

    outcome = lodemap(shop.root, "log", "backfill")

    assert outcome.status == 1
    assert "rollout.jsonl: cannot read line 6" in outcome.stdout
    assert listed(shop) == [("run the tests", "completed", [], "failed")]


def test_a_task_that_hooks_recorded_is_not_doubled(shop):
    agent = Agent(shop.root)
    agent.prompt("round prices down", prompt_id="first")
    agent.send("StopFailure")
    file = write("saved.jsonl", claude_rows(shop.root)[:6])

    lodemap(shop.root, "log", "backfill", "--from", file)

    assert listed(shop) == [("round prices down", "failed", [], None)]


def test_a_slash_command_that_the_agent_answers_is_a_task_and_a_scheduled_prompt_is_not(shop):
    rows = claude_rows(shop.root)[:6]
    slash = "<command-name>/fix</command-name><command-args>12</command-args>"
    rows[1]["message"]["content"] = slash
    rows.insert(2, rows[0] | {"isMeta": True, "message": {"content": "Always fix the issue."}})
    rows += [rows[0] | {"message": {"content": "<scheduled-task>Never stop"}}, rows[-1]]
    write(".claude/projects/shop/one.jsonl", rows)

    lodemap(shop.root, "log", "backfill")

    assert listed(shop) == [("/fix 12", "completed", ["src/shop/money.py"], None)]
    assert lodemap(shop.root, "rule", "list", "--json").json["rules"] == []


def test_the_edits_and_commands_of_a_codex_script_are_read(shop):
    def call(script, output, *between):
        made = {"type": "custom_tool_call", "call_id": "a", "name": "exec", "input": script}
        done = {"type": "custom_tool_call_output", "call_id": "a", "output": output}
        return [("response_item", made), *(("event_msg", each) for each in between), ("response_item", done)]

    def patch(path):
        return (
            f"await tools.apply_patch({json.dumps(f'*** Begin Patch{chr(10)}*** Add File: {path}{chr(10)}')})"
        )

    change = {"type": "FileChange", "status": "completed", "changes": {"c.py": {"type": "add"}}}
    rows = [
        ("session_meta", {"id": "one", "cwd": str(shop.root)}),
        ("event_msg", {"type": "user_message", "message": "add files"}),
        *call(patch("a.py"), "Script completed"),
        *call(patch("refused.py"), "Script failed"),
        *call(
            "tools.apply_patch(p)", "", {"type": "patch_apply_end", "success": True, "changes": {"b.py": {}}}
        ),
        *call("tools.apply_patch(p)", "", {"type": "item_completed", "item": change}),
        *call('text(await tools.exec_command({cmd: "pytest -q"}))', "1 failed"),
        ("event_msg", {"type": "task_complete"}),
    ]
    write(".codex/sessions/2025/rollout.jsonl", [{"type": kind, "payload": body} for kind, body in rows])

    lodemap(shop.root, "log", "backfill")

    assert listed(shop) == [("add files", "completed", ["a.py", "b.py", "c.py"], "failed")]


def test_the_memory_benchmark_scores_transcripts_from_another_machine(shop):
    for number, (prompt, path) in enumerate(
        [("sessions expire too early", "orders.py"), *[("kiosk forgets patrons", "money.py")] * 2]
    ):
        rows = json.loads(json.dumps(claude_rows(Path("/elsewhere"))[1:6]).replace("money.py", path))
        rows[0]["message"]["content"] = prompt
        own = {"sessionId": str(number), "timestamp": f"2025-03-0{number + 1}T10:00:00Z"}
        file = write(f"saved/{number}.jsonl", [row | own for row in rows])

    answer = lodemap(shop.root, "benchmark", "memory", file.parent, "--compare", "--json").json

    figures = ("injected", "useless_injections", "edits_foretold")
    assert [answer["with_memory"][name] for name in figures] == [66.7, 50, 33.3]
    assert [answer["without_memory"][name] for name in figures] == [33.3, 100, 0]
    assert listed(shop) == []
    assert "No conversation of this project" in lodemap(shop.root, "benchmark", "memory").stderr
