import json
from pathlib import Path

import pytest
from filelock import FileLock

from tests.commands import lodemap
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
    if agent.client == "cursor":
        # It refuses a tool unless it is told to go on, and then applies its own approvals.
        return None if agent.reply == {"permission": "allow"} else agent.reply["permission"]
    return agent.reply.get("hookSpecificOutput", {}).get("permissionDecision")


@pytest.mark.parametrize("client", ["claude", "codex", "cursor"])
def test_a_write_is_held_once_in_a_session_and_never_approved(shop, client):
    agent = Agent(shop.root, client=client)

    assert attempt(agent) == "deny"
    assert "Mind the depot" in json.dumps(agent.reply)
    assert attempt(agent) is None and (client == "cursor" or agent.reply == {})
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


def test_a_danger_counts_from_the_moment_it_is_left(shop):
    run(shop, "cleanse", ORDERS)
    agent = Agent(shop.root)
    assert attempt(agent) is None

    secrete(shop, CANCEL)

    assert attempt(agent) == "deny"


def test_every_write_that_was_sent_with_a_held_one_is_held_too(shop):
    agent, other = Agent(shop.root), {"old_string": "self.shipped", "new_string": "self.sent"}
    third = {"old_string": "a parcel", "new_string": "the parcel"}

    assert [attempt(agent), attempt(agent, "Edit", other)] == ["deny", "deny"]
    assert [attempt(agent), attempt(agent, "Edit", other), attempt(agent, "Edit", third)] == [None] * 3


def test_a_prompt_shows_that_a_hold_was_read_and_compaction_that_it_is_forgotten(shop):
    agent, other = Agent(shop.root), {"old_string": "self.shipped", "new_string": "self.sent"}
    attempt(agent)

    agent.prompt("go ahead")
    assert attempt(agent, "Edit", other) is None
    agent.send("SessionStart", source="compact")
    assert attempt(agent, "Edit", other) == "deny"


BASH_WRITES = [
    f"sed -Ei 's/a/b/' {ORDERS}",
    f'F={ORDERS}; echo x >> "$F"',
    f"cat <<'EOF' > /tmp/x | tee {ORDERS}\nx\nEOF",
    f"(cd docs && ls); : >| {ORDERS}",
    "for f in src/shop/{money,orders}.py; do perl -pi -e 's/a/b/' $f; done",
    "grep -rl cancelled src | xargs sed -i s/a/b/",
    "sed -i s/a/b/ $(git ls-files '*.py')",
    "find src -name '*.py' -exec sed -i s/a/b/ {} +",
    "find . -name 'ord*' -delete",
    f"sudo dd if=/dev/zero of={ORDERS}",
    f"curl -sSo {ORDERS} http://localhost/x",
    "git -C src checkout HEAD~1 -- shop/orders.py",
    f"git apply <<'EOF'\n--- a/{ORDERS}\n+++ b/{ORDERS}\nEOF",
    "patch -p1 < fix.diff",
    f"python3 - <<'EOF'\nfrom pathlib import Path\np = Path('{ORDERS}')\np.write_text('')\nEOF",
    f"node -e \"fs.writeFileSync('{ORDERS}', '')\"",
    "bash -c 'cd src; rm shop/orders.py'",
    "cp -t src/shop /elsewhere/orders.py",
    "mv src lib",
    "rm -rf .",
    f"uv run ruff format {ORDERS}",
    f"echo $(truncate -s0 {ORDERS})",
    f'pwsh -Command "Set-Content {ORDERS} x"',
    f"Set-Content -Path {ORDERS} -Value x",
]
BASH_READS = [
    f"grep -n '>' {ORDERS}",
    f'grep ">>" {ORDERS} 2>&1',
    f"echo 'rm {ORDERS}' # > {ORDERS}",
    f"[[ a > {ORDERS} ]]",
    f"cat > notes.txt <<'EOF'\nrm {ORDERS}\nEOF",
    f"cp {ORDERS} /tmp/orders.py",
    f"git commit -m 'mv {ORDERS} away'",
    f"git restore --staged {ORDERS}",
    f"black --check {ORDERS}",
    f"python -c \"print(open('{ORDERS}').read())\"",
    "find . -name '*.pyc' -delete",
    "rm *.py",
    'rm -rf "$SCRATCH"',
    "(cd src/shop); rm orders.py",
]
POWERSHELL_WRITES = [
    r"Set-Content -Value x -Path src\shop\orders.py",
    r"$p = 'src\shop\orders.py'; (Get-Content $p) -replace 'a','b' | set-content $p",
    r"'x' | Out-File .\src\shop\orders.py -Append",
    r"'x' > src\shop\orders.py",
    r"cd src\shop; del money.py,orders.py",
    r"Copy-Item x.py -Destination src\shop\orders.py -Force",
    r"Rename-Item src\shop\orders.py old.py",
    r'[System.IO.File]::WriteAllText("$PWD\src\shop\orders.py", "")',
    "Get-ChildItem src -Recurse -Filter *.py | Remove-Item",
    f"git checkout -- {ORDERS}",
]
POWERSHELL_READS = [
    r"Select-String '>' src\shop\orders.py",
    r"Copy-Item src\shop\orders.py copy.py",
    r"Set-Content notes.txt -Value src\shop\orders.py",
    r"Remove-Item src\shop\orders.py -WhatIf",
]


@pytest.mark.parametrize(
    "tool, writes, reads",
    [("Bash", BASH_WRITES, BASH_READS), ("PowerShell", POWERSHELL_WRITES, POWERSHELL_READS)],
)
def test_a_command_is_held_if_and_only_if_it_writes_there(shop, tool, writes, reads):
    (shop.root / "fix.diff").write_text(f"--- a/{ORDERS}\n+++ b/{ORDERS}\n")

    held = [c for c in writes + reads if attempt(Agent(shop.root, str(hash(c))), tool, {"command": c})]

    assert held == writes


def test_a_write_in_a_submodule_meets_the_signals_of_both_repositories(shop, repository):
    library = repository("--- tax.py\nRATE = 1\n--- other.py\nX = 1\n", "library")
    shop.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library.root, "lib")
    secrete(shop, "lib/tax.py", "From the parent")
    lodemap(shop.root / "lib", "secrete", "other.py", "From within", "--type", "DANGER")

    for folder in (shop.root, shop.root / "lib"):
        for name in ("tax.py", "other.py"):
            agent, given = (
                Agent(folder, f"{folder.name} {name}"),
                {"file_path": str(shop.root / "lib" / name)},
            )
            assert attempt(agent, "Write", given | {"content": ""}) == "deny"


def test_marked_code_is_followed_where_no_scan_has_looked(shop):
    shop.git("worktree", "add", "-q", "../second")
    second = shop.root.parent / "second"
    (shop.root / ORDERS).rename(shop.root / "src/shop/sales.py")

    assert attempt(Agent(second)) == "deny"
    assert attempt(Agent(shop.root, "two"), "Edit", RISKY | {"file_path": "src/shop/sales.py"}) == "deny"


def test_the_gate_waits_for_nothing_and_a_typo_does_not_open_it(shop, home):
    (home / "config.toml").write_text("[signals]\ngate = hold\n[hooks]\nbudgt = 1\n")

    with FileLock(home / "owner.lock"):
        assert attempt(Agent(shop.root, real=True)) == "deny"


def test_a_write_from_outside_the_project_is_held_too(shop):
    agent, given = Agent(Path.home()), RISKY | {"file_path": str(shop.root / ORDERS)}

    assert [attempt(agent, "Edit", given), attempt(agent, "Edit", given)] == ["deny", None]


def test_a_gate_that_cannot_decide_tells_the_agent(shop, home):
    (home / "log.db").write_bytes(b"damaged" * 1000)
    event = Agent(shop.root).event("PreToolUse", tool_name="Write", tool_input={"file_path": ORDERS})

    done = hook_process("claude", event)

    said = json.loads(done.stdout)["hookSpecificOutput"]
    assert done.returncode == 0 and "permissionDecision" not in said
    assert "could not check this write" in said["additionalContext"]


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
