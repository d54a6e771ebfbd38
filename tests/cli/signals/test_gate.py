import json
from pathlib import Path

import pytest

from tests.hooks import Agent, hook_process
from tests.shop import SHOP
from tests.signals import CANCEL, ORDERS, change, messages, run, secrete, try_a_change

RISKY = {"old_string": "self.cancelled = True", "new_string": "self.cancelled = 1"}
PATCH = f"*** Begin Patch\n*** Update File: {ORDERS}\n@@\n{{}}\n*** End Patch"


@pytest.fixture
def shop(repository):
    shop = repository(SHOP)
    secrete(shop, CANCEL)
    return shop


def attempt(agent, tool="Edit", given=None, **fields):
    given = {"file_path": str(agent.folder / ORDERS)} | (given or RISKY)
    agent.send(
        "preToolUse" if agent.client == "cursor" else "PreToolUse", tool_name=tool, tool_input=given, **fields
    )
    return agent.reply.get("hookSpecificOutput", {}).get("permissionDecision") or agent.reply.get(
        "permission"
    )


@pytest.mark.parametrize("client", ["claude", "codex", "cursor"])
def test_a_write_is_held_once_in_a_session_and_never_approved(shop, client):
    agent = Agent(shop.root, client=client)

    assert attempt(agent) == "deny"
    assert "Mind the depot" in json.dumps(agent.reply)
    assert attempt(agent) is None and agent.reply == {}
    assert attempt(agent, agent_id="subagent") == "deny"
    assert attempt(Agent(shop.root, "two", client)) == "deny"


def test_only_a_write_to_the_marked_code_is_held(shop, home):
    secrete(shop, "docs", "Published as it is")
    secrete(shop, "src/shop/money.py", "Later", "TODO")
    change(shop, ORDERS, "class Order:", "\n\n\nclass Order:")
    text = (shop.root / ORDERS).read_text()
    held = [
        ("Write", {"content": text.replace("shipped", "unpublished_word")}),
        ("MultiEdit", {"edits": [RISKY]}),
        ("Edit", {"old_string": "= True\n", "new_string": "= True\n        self.log()\n"}),
        ("Write", {"file_path": "docs/new/page.md", "content": "New"}),
        ("apply_patch", {"command": PATCH.format("-        if self.shipped:\n+        if True:")}),
        ("Bash", {"command": "cd src && sed -i s/a/b/ shop/*.py"}),
        ("Bash", {"command": "rm -r src"}),
    ]
    passed = [
        ("Write", {"content": text.replace("sum(", "max(") + "\n\nLIMIT = 3\n"}),
        ("Edit", {"old_string": "self.lines = lines", "new_string": "self.lines = []"}),
        ("apply_patch", {"command": PATCH.format("+    # Note\n \n     def cancel(self):")}),
        ("Write", {"file_path": "src/shop/money.py", "content": ""}),
        ("Write", {"file_path": "../outside.txt", "content": ""}),
        ("Bash", {"command": f"sed -n 1,20p {ORDERS} > listing.txt"}),
        ("Read", {"limit": 1}),
    ]

    decisions = [attempt(Agent(shop.root, str(n)), *call) for n, call in enumerate(held + passed)]

    assert decisions == ["deny"] * len(held) + [None] * len(passed)
    assert not any(b"unpublished_word" in f.read_bytes() for f in home.rglob("*") if f.is_file())


@pytest.mark.parametrize(
    "mode, decisions", [("block", ["deny"] * 2), ("warn", [None] * 2), ("off", [None] * 2)]
)
def test_the_user_chooses_to_block_or_only_warn(shop, home, mode, decisions):
    (home / "config.toml").write_text(f'[signals]\ngate = "{mode}"\n')
    agent = Agent(shop.root)

    first, told = attempt(agent), "Mind the depot" in json.dumps(agent.reply)

    assert ([first, attempt(agent)], told) == (decisions, mode != "off")


def test_the_user_is_asked_until_they_agree(shop, home):
    (home / "config.toml").write_text('[signals]\ngate = "ask"\n')
    agent = Agent(shop.root)

    assert [attempt(agent, tool_use_id="declined"), attempt(agent, tool_use_id="agreed")] == ["ask", "ask"]
    agent.tool("Edit", ORDERS, tool_use_id="agreed")
    assert attempt(agent, tool_use_id="later") is None
    assert attempt(Agent(shop.root, client="codex")) == "deny"


def test_without_dangers_the_hook_asks_nobody_until_one_is_left(shop, monkeypatch):
    run(shop, "cleanse", ORDERS)
    agent = Agent(shop.root)
    assert attempt(agent) is None

    with monkeypatch.context() as without:
        without.delattr("lodemap.cli.hook.Hook.consult")
        assert attempt(agent) is None
    secrete(shop, CANCEL)
    assert attempt(agent) == "deny"


def test_a_write_from_outside_the_project_is_held_too(shop):
    agent, given = Agent(Path.home()), RISKY | {"file_path": str(shop.root / ORDERS)}

    assert [attempt(agent, "Edit", given), attempt(agent, "Edit", given)] == ["deny", None]


def test_the_gate_fails_open(shop, home):
    (home / "log.db").write_bytes(b"damaged" * 1000)
    event = Agent(shop.root).event("PreToolUse", tool_name="Write", tool_input={"file_path": ORDERS})

    done = hook_process("claude", event)

    assert (done.returncode, done.stdout) == (0, b"")


def test_an_edit_that_failed_the_tests_and_was_undone_is_proposed_as_a_danger(shop):
    [proposed] = try_a_change(shop)

    assert (proposed["path"], proposed["type"]) == ("src/shop/sessions.py", "DANGER")
    assert '"make sessions last longer" made `pytest -q` fail' in proposed["message"]
    assert messages(shop, "src/shop/sessions.py") == []
    run(shop, "signal", "reject", proposed["id"])
    Agent(shop.root).do("something else")
    assert run(shop, "signal", "proposals")["signals"] == []
    run(shop, "signal", "accept", proposed["id"])
    assert messages(shop, "src/shop/sessions.py") == [proposed["message"]]


@pytest.mark.parametrize("story", [{"before": False}, {"undo": False}, {"after": False}])
def test_nothing_is_proposed_if_the_edit_was_mended_or_not_to_blame(shop, story):
    assert try_a_change(shop, **story) == []


def test_a_proposed_signal_is_reviewed_with_everything_else(shop):
    [proposed] = try_a_change(shop)

    assert run(shop, "review", "list")["items"][0]["id"] == proposed["id"]
    run(shop, "review", "accept", proposed["id"])
    assert messages(shop, "src/shop/sessions.py") == [proposed["message"]]
