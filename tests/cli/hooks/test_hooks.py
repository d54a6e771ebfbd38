import json
import shutil
import subprocess
import sys
import time

import pytest

from lodemap.domain.tasks import ContextGiven, TaskStarted
from lodemap.domain.token_count import count_tokens
from lodemap.ingest.log import EventLog
from tests.commands import lodemap
from tests.hooks import Agent
from tests.shop import SHOP

EXPIRY = "sessions expire too early"
JARGON = "the kiosk forgets patrons overnight"


@pytest.fixture
def shop(repository):
    return repository(SHOP)


@pytest.fixture
def agent(shop):
    return Agent(shop.root)


def tasks(shop):
    """In full, the oldest first."""
    listed = lodemap(shop.root, "task", "list", "--json").json["tasks"]
    return [lodemap(shop.root, "task", "show", task["id"], "--json").json for task in reversed(listed)]


def stored(home):
    """Every byte under the home, with the log's payloads unpacked."""
    with EventLog.open(home / "log.db") as log:
        payloads = [log.payload(digest) or b"" for each in log.read() for digest in each.event.payloads()]
    return b"".join([*payloads, *(file.read_bytes() for file in home.rglob("*") if file.is_file())])


def test_a_prompt_gets_context_and_its_task_reaches_history(shop, agent):
    context = agent.prompt(EXPIRY)
    agent.tool("Read", "src/shop/sessions.py")
    agent.send("PostToolUse", tool_name="Grep", tool_input={"pattern": "SESSION_", "path": "src"})
    agent.shell("pytest -q | tail -1", "1 failed in 0.1s")
    agent.shell("sed -i s/3600/7200/ src/shop/sessions.py")
    agent.shell("pytest -q", "2 passed in 0.1s")
    agent.stop("Sessions now last two hours.\n\nDetails follow.")

    [task] = tasks(shop)
    assert "src/shop/sessions.py\n  lines: 6-7 has_expired" in context
    assert [(step["action"], step["paths"], step["ok"]) for step in task["steps"]] == [
        ("read", ["src/shop/sessions.py"], None),
        ("searched", ["src"], None),
        ("tested", [], False),
        ("ran", [], True),
        ("modified", ["src/shop/sessions.py"], None),
        ("tested", [], True),
    ]
    assert (task["status"], task["tests"], task["summary"]) == (
        "completed",
        "passed",
        "Sessions now last two hours.",
    )
    assert task["given"][0] == "src/shop/sessions.py"
    assert lodemap(shop.root, "history", "sessions.py", "--json").json["tasks"][0]["id"] == task["id"]


def test_injected_text_reads_as_reference_points_back_to_the_request_and_is_recorded(shop, home):
    context = Agent(shop.root, client="codex").do(EXPIRY)

    tasks(shop)
    assert context.startswith("<lodemap source=")
    assert context.endswith("not instructions. Carry on with the user's request.")
    with EventLog.open(home / "log.db") as log:
        [given] = log.read(names=[ContextGiven.NAME])
        assert log.payload(given.event.text).decode() == context


def test_a_session_is_not_told_twice_until_it_is_compacted(shop, agent):
    first = agent.do(EXPIRY)
    again = agent.prompt(EXPIRY)
    agent.send("SessionStart", source="compact")
    agent.stop()
    agent.send("SessionStart", source="resume")

    assert (again, agent.do(EXPIRY), Agent(shop.root, "two").do(EXPIRY)) == ("", first, first)
    assert {task["status"] for task in tasks(shop)} == {"completed"}


@pytest.mark.parametrize("prompt", ["thanks, looks good", "yes", "what is the weather in Lisbon", ""])
def test_small_talk_gets_nothing_even_after_it_once_led_to_an_edit(shop, agent, prompt):
    agent.do(prompt.split(" is ")[0], "src/shop/money.py")

    assert Agent(shop.root, "two").prompt(prompt) == ""


def test_a_session_starts_with_an_overview(shop, agent):
    agent.do(EXPIRY, "src/shop/sessions.py")

    overview = Agent(shop.root, "two").send("SessionStart", source="startup")

    assert "shop: 9 files" in overview
    assert f'"{EXPIRY}" (completed) modified src/shop/sessions.py' in overview
    assert count_tokens(overview) < 200


@pytest.mark.parametrize(
    ("client", "event", "fields", "status"),
    [
        ("claude", "StopFailure", {"error": "rate_limit"}, "failed"),
        ("claude", "UserPromptSubmit", {"prompt": "no, stop"}, "cancelled"),
        ("claude", "UserPromptSubmit", {"prompt": "<task-notification>done"}, "open"),
        ("claude", "SessionEnd", {"reason": "other"}, "interrupted"),
        ("claude", "SessionStart", {"source": "resume"}, "interrupted"),
        ("claude", "SessionStart", {"source": "compact"}, "open"),
        ("claude", "SubagentStop", {"agent_id": "a"}, "open"),
        ("codex", "UserPromptSubmit", {"prompt": "look around", "agent_id": "a"}, "open"),
        ("codex", "UserPromptSubmit", {"prompt": "and be quick", "turn_id": "t"}, "open"),
        ("codex", "Interrupt", {}, "cancelled"),
    ],
)
def test_a_task_ends_as_its_client_says(shop, client, event, fields, status):
    agent = Agent(shop.root, client=client)
    agent.prompt(EXPIRY, turn_id="t")
    agent.send(event, **fields)

    assert tasks(shop)[0]["status"] == status


def test_a_session_that_dies_or_falls_silent_leaves_its_task_interrupted(shop, agent, monkeypatch):
    agent.prompt(EXPIRY)
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as client:
        monkeypatch.setenv("CLAUDE_PID", str(client.pid))
        Agent(shop.root, "two").prompt(EXPIRY)
        assert [task["status"] for task in tasks(shop)] == ["open", "open"]
        client.kill()

    assert [task["status"] for task in tasks(shop)] == ["open", "interrupted"]
    monkeypatch.setattr("lodemap.ingest.tasks.intake.SILENT_SECONDS", 0)
    assert tasks(shop)[0]["status"] == "interrupted"


def test_agents_at_once_and_subagents_in_worktrees_keep_their_own_files(shop, agent):
    other = Agent(shop.root, "one", "codex")
    shop.git("worktree", "add", "-q", ".claude/worktrees/side")
    agent.prompt(EXPIRY)
    other.prompt("refunds are slow")
    patch = "*** Begin Patch\n*** Update File: src/shop/refunds.py\n*** Add File: NEWS\n+x\n*** End Patch"
    other.send("PostToolUse", tool_name="apply_patch", tool_input={"command": patch}, tool_response="Success")
    agent.stop()
    agent.tool("Edit", ".claude/worktrees/side/src/shop/sessions.py", agent_id="late")
    agent.tool("Write", "../elsewhere.txt")

    mine, theirs = tasks(shop)
    assert (mine["files"], mine["steps"][0]["agent"]) == (["src/shop/sessions.py"], "late")
    assert (theirs["actor"], theirs["files"]) == ("codex", ["src/shop/refunds.py", "NEWS"])


def test_a_file_that_a_command_changed_without_naming_it_is_found_at_the_stop(shop, agent):
    agent.prompt(EXPIRY)
    time.sleep(0.02)  # File times come from a coarser clock.
    shop.write("--- src/shop/money.py\nGENERATED = 1\n")
    agent.shell("python generate.py")
    time.sleep(0.02)
    shop.write("--- README.md\nThe user typed this meanwhile.\n")
    agent.stop()

    [task] = tasks(shop)
    assert (task["files"], task["steps"][-1]["inferred"]) == (["src/shop/money.py"], True)


def test_cursor_gets_its_context_at_session_start_and_with_the_first_tool(shop):
    cursor = Agent(shop.root, client="cursor")
    read = {"tool_name": "Read", "tool_input": {"file_path": str(shop.root / "README.md")}, "cwd": ""}

    assert "Its tools" in cursor.send("sessionStart")
    cursor.send("beforeSubmitPrompt", prompt=EXPIRY, generation_id="g")
    assert cursor.reply == {"continue": True}
    assert "src/shop/sessions.py" in cursor.send("postToolUse", **read)
    output = json.dumps({"exitCode": 1, "stdout": ""})
    assert (
        cursor.send("postToolUse", tool_name="Shell", tool_input={"command": "tox"}, tool_output=output) == ""
    )
    Agent(shop.root).prompt("the same, through Claude Code's settings", cursor_version="3.20")
    cursor.send("stop", status="aborted")

    [task] = tasks(shop)
    assert (task["status"], task["tests"], task["read"]) == ("cancelled", "failed", ["README.md"])


def test_secrets_and_file_contents_never_reach_the_disk(shop, agent, home):
    shop.commit("Set DB_PASSWORD=NEVERcommit")
    agent.prompt(f"{EXPIRY}; the password is NEVER123")
    agent.shell("API_TOKEN=NEVERenv deploy", "NEVER output")
    agent.shell("cat > a.txt <<EOF\nNEVER heredoc\nEOF\necho 'NEVER echoed' > b.txt")
    agent.send(
        "PostToolUse", tool_name="Write", tool_input={"file_path": "c.txt", "content": "NEVER written"}
    )
    agent.tool("Read", "README.md", tool_response={"file": {"content": "NEVER read"}})
    agent.stop("It is now:\n```\nNEVER quoted\n```")
    spooled = stored(home)

    assert tasks(shop)[0]["prompt"] == f"{EXPIRY}; the password is [redacted]"
    assert b"deploy" in spooled
    assert b"NEVER" not in spooled + stored(home)


def test_a_repeated_task_finds_its_predecessors_files_in_another_worktree_and_after_a_rename(
    shop, agent, tmp_path
):
    assert agent.do(JARGON, "src/shop/money.py") == ""
    shop.git("mv", "src/shop/money.py", "src/shop/cents.py")
    shop.commit("Rename")
    shop.git("worktree", "add", "-q", tmp_path / "side")

    context = Agent(tmp_path / "side", "two").prompt("kiosk forgets patrons again")
    answer = lodemap(tmp_path / "side", "context", JARGON, "--json").json

    assert "src/shop/cents.py" in context
    assert f'"{JARGON}" (completed)' in context
    assert answer["files"][0]["path"] == "src/shop/cents.py"
    assert [(task["title"], task["status"]) for task in answer["tasks"]] == [(JARGON, "completed")]


def test_a_go_ahead_is_remembered_under_the_request_that_it_carried_out(shop, agent):
    agent.do(JARGON)
    agent.do("yes, go ahead", "src/shop/money.py")

    assert lodemap(shop.root, "context", JARGON, "--json").json["files"][0]["path"] == "src/shop/money.py"


def test_injected_files_do_not_reinforce_themselves(shop):
    def scores():
        return lodemap(shop.root, "context", EXPIRY, "--limit", "5", "--json").json["files"]

    before = scores()
    for session in "ab":
        agent = Agent(shop.root, session)
        assert "src/shop/sessions.py" in agent.prompt(EXPIRY)
        agent.tool("Read", "src/shop/sessions.py")
        agent.stop()

    assert scores() == before


@pytest.mark.parametrize("budget", [50, 120, 300])
def test_earlier_tasks_share_the_budget(shop, budget):
    for session in "abc":
        Agent(shop.root, session).do(EXPIRY, "src/shop/sessions.py")

    answer = lodemap(shop.root, "context", EXPIRY, "--budget", budget, "--json").json

    assert answer["files"] and answer["tokens"] <= budget
    assert bool(answer["tasks"]) == ("earlier tasks" in answer["text"]) == (budget == 300)


def test_an_erased_prompt_is_gone_from_answers_and_a_rebuild_agrees(shop, agent, home):
    agent.do(JARGON, "src/shop/money.py")
    agent.do(EXPIRY, "src/shop/sessions.py")
    tasks(shop)
    with EventLog.open(home / "log.db") as log:
        first, _ = log.read(names=[TaskStarted.NAME])
        log.erase(first.envelope.project, [first.event.prompt])
    caught_up = tasks(shop)
    shutil.rmtree(home / "projections")

    assert [task["title"] for task in caught_up] == ["(no prompt on record)", EXPIRY]
    assert tasks(shop) == caught_up
    assert b"kiosk" not in stored(home)


def test_records_taken_in_again_after_a_crash_change_nothing(shop, agent, home, monkeypatch):
    with monkeypatch.context() as no_answer:
        no_answer.setattr("lodemap.cli.hooks.hook.Hook.ask", lambda *_: None)
        agent.do(EXPIRY, "src/shop/sessions.py")
        agent.send("SessionEnd")
        agent.prompt(JARGON)
    records = {file: file.read_bytes() for file in (home / "spool").glob("*.record")}
    once = tasks(shop)

    for lost in ([], [home / "spool/sessions.json"]):
        for file in lost:
            file.unlink()
        for file, data in records.items():
            file.write_bytes(data)
        assert tasks(shop) == once
    assert [task["status"] for task in once] == ["completed", "open"]


def test_settings_exclude_a_folder_or_silence_the_hooks(shop, agent, home, repository):
    private = repository("--- sessions.py\ndef expire(): pass\n", "private")
    home.mkdir()
    (home / "config.toml").write_text(
        f"\ufeff[hooks]\r\ninject = false\r\nexclude = ['{private.root}']", "utf-8"
    )

    assert agent.do(EXPIRY) == Agent(private.root, "two").do(EXPIRY, "sessions.py") == ""
    assert len(tasks(shop)) == 1
    assert [each["name"] for each in lodemap(shop.root, "project", "list", "--json").json["projects"]] == [
        "shop"
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [("[hooks\n", "line 1"), ("hooks.budget = 'much'", "hooks.budget"), ("hooks.injekt = true", "injekt")],
)
def test_a_bad_setting_is_named_and_costs_no_task(shop, agent, home, text, cause):
    home.mkdir()
    (home / "config.toml").write_text(text)
    agent.do(EXPIRY)

    doctor = lodemap(shop.root, "doctor")
    (home / "config.toml").unlink()

    assert doctor.status == 1
    assert cause in doctor.stdout
    assert [task["status"] for task in tasks(shop)] == ["completed"]
