"""What hooks leave alone: excluded paths, and folders that are no project."""

import os
import time
from pathlib import Path

import pytest

from lodemap.cli.mcp.server import build_server
from lodemap.ingest.project_markers import looks_like_project
from tests.cli.hooks.test_hooks import tasks
from tests.cli.log.test_backfill import claude_rows, listed, write
from tests.cli.test_mcp import talk
from tests.commands import lodemap
from tests.hooks import Agent

PAYROLL = """
--- pay/bonus.py
from private.salary import yearly_salary
def yearly_bonus(person):
    return yearly_salary(person) / 10
--- private/salary.py
def yearly_salary(person):
    return 1
--- private/test_bonus.py
from pay.bonus import yearly_bonus
def test_yearly_bonus():
    assert yearly_bonus(1)
--- private_notes/plan.py
plan = 1
"""
ASKED = "yearly_bonus is wrong for the yearly salary"


@pytest.fixture
def payroll(repository):
    return repository(PAYROLL)


def exclude(home, path):
    home.mkdir(exist_ok=True)
    (home / "config.toml").write_text(f"hooks.exclude = ['{path}']")


def test_an_agent_is_told_nothing_of_an_excluded_folder(payroll, home):
    Agent(payroll.root).do(ASKED, "private/salary.py")
    assert (
        lodemap(
            payroll.root, "secrete", "private/test_bonus.py", "the boss earns most", "--type=DANGER"
        ).status
        == 0
    )
    before = Agent(payroll.root, "two").do(ASKED)
    exclude(home, payroll.root / "pay/../private")
    agent = Agent(payroll.root, "three")

    told = agent.send("SessionStart", source="startup") + agent.prompt(ASKED)

    assert all(each in before for each in ("private/salary.py", "boss", "Similar earlier tasks"))
    assert "pay/bonus.py" in told
    assert not any(each in told for each in ("private/", "private,", "boss", "tasks:"))


def test_nothing_that_is_done_in_an_excluded_folder_is_recorded(payroll, home):
    exclude(home, payroll.root / "private")
    (payroll.root / "short").symlink_to("private")
    (payroll.root / "link.py").symlink_to("private/salary.py")
    agent = Agent(payroll.root)
    agent.prompt(ASKED)
    for path in ("private/salary.py", "pay/../private/salary.py", "short/salary.py", "link.py"):
        agent.tool("Read", path)
        agent.tool("Edit", path)
    agent.send("PostToolUse", tool_name="Grep", tool_input={"pattern": "boss", "path": "private"})
    for command in (
        "cd pay && cat ../private/salary.py",
        "python short/salary.py",
        "x --in=private/salary.py",
    ):
        agent.shell(command)
    Agent(payroll.root / "private").shell("ls")
    agent.shell("cp private/salary.py private_notes/plan.py")
    time.sleep(0.03)
    payroll.write("--- private/made.py\nx = 1\n--- pay/made.py\ny = 1\n")
    agent.shell("make")
    agent.stop("Raised the boss in private/salary.py.")

    [task] = tasks(payroll)
    assert task["summary"] == ""
    assert [(step["action"], step["paths"], step["detail"]) for step in task["steps"]] == [
        ("modified", ["private_notes/plan.py"], ""),
        ("ran", [], "make"),
        ("modified", ["pay/made.py"], ""),
    ]


def test_the_gate_does_not_quote_a_signal_of_an_excluded_file(payroll, home):
    lodemap(payroll.root, "secrete", "private/salary.py", "the boss earns most", "--type=DANGER")

    def reply(session):
        agent = Agent(payroll.root, session)
        given = {"file_path": str(payroll.root / "private/salary.py"), "content": ""}
        agent.send("PreToolUse", tool_name="Write", tool_input=given)
        return str(agent.reply)

    assert "boss" in reply("one")
    exclude(home, payroll.root / "private")
    assert "boss" not in reply("two")


def test_backfill_leaves_out_an_excluded_file(payroll, home):
    exclude(home, payroll.root / "src/shop/money.py")
    write(".claude/projects/shop/one.jsonl", claude_rows(payroll.root))

    lodemap(payroll.root, "log", "backfill")

    assert listed(payroll)[0] == ("round prices down", "completed", [], None)


@pytest.fixture
def papers(tmp_path):
    folder = tmp_path / "papers"
    folder.mkdir()
    for name in ("taxes.txt", "diary.md", "rename.py"):
        (folder / name).write_text("yearly salary")
    return folder


def projects(folder):
    return [each["name"] for each in lodemap(folder, "project", "list", "--json").json["projects"]]


def test_a_folder_of_papers_is_mapped_only_once_it_is_added(papers):
    write(".claude/projects/papers/one.jsonl", claude_rows(papers))

    async def conversation(client):
        result = await client.call_tool("context", {"task": ASKED})
        assert result.is_error
        assert "lodemap project add" in result.content[0].text

    assert "lodemap project add" in Agent(papers).send("SessionStart", source="startup")
    assert Agent(papers).do(ASKED, "diary.md") == Agent(papers, "two").do(ASKED) == ""
    assert lodemap(papers, "log", "backfill", "--json").json["skipped"] == 3
    talk(build_server(str(papers)), conversation)
    assert projects(papers) == []

    lodemap(papers, "project", "add")
    assert "taxes.txt" in Agent(papers, "three").prompt("the yearly salary in taxes.txt")


@pytest.mark.parametrize(
    ("folder", "names", "expected"),
    [
        ("tool", "Cargo.toml notes.txt", True),
        ("tool", "src README.md data", True),
        ("tool", "a.py b.py README.md notes.txt", True),
        ("letters", "a.py b.docx c.pdf", False),
        ("letters", "", False),
        ("Downloads", "requirements.txt", False),
    ],
)
def test_what_looks_like_a_project(folder, names, expected):
    place = Path(os.path.realpath(Path.home())) / folder
    place.mkdir(parents=True)
    for name in names.split():
        (place / name).touch()

    assert looks_like_project(place) is expected
