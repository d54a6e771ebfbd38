import os
import shutil

import pytest

from lodemap.cli.app import scrub
from lodemap.cli.app.scrub import PENDING
from lodemap.ingest.hooks.spool import Spool
from tests.clock import later
from tests.commands import lodemap, lodemap_process
from tests.homes import holding, lived_in, ok
from tests.hooks import Agent
from tests.shop import SHOP

WORDS = {"task": "wombatprompt", "signal": "axolotlsignal", "document": "narwhalnote", "path": "quetzalfile"}


@pytest.fixture
def shop(repository, home):
    """Each word has also reached an agent, the vault, a backup, a past state and the resident's log."""
    shop = lived_in(repository)
    later = Agent(shop.root, "two")
    later.send("SessionStart", source="startup")
    assert "axolotlsignal" in later.prompt("issue a refund for an order")
    later.stop()
    ok(shop.root, "explore", "where is private/plan.py's launch_quetzalfile defined?")
    ok(shop.root, "replay")
    ok(shop.root, "export", "obsidian")
    ok(shop.root, "context", "refund", "--as-of", "now")
    shutil.copytree(*(next(home.glob("projections/*/past")).with_name(name) for name in ("past", "aside")))
    (home / "config.toml").write_text("[log]\nbackup_files = true\n")
    ok(shop.root, "log", "backup")
    for name in ("resident.log", "spool/1.record.rejected", "spool/claudeone.held"):
        (home / name).write_text(" ".join(WORDS.values()))
    return shop


def subject(shop, kind):
    if kind == "task":
        return next(t["id"] for t in ok(shop.root, "history")["tasks"] if "wombat" in t["title"])
    if kind == "signal":
        return ok(shop.root, "sniff")["signals"][0]["id"]
    return "note.md" if kind == "document" else "private"


def in_log(home):
    return {kind for kind, word in WORDS.items() if "log.db" in holding(home, word)}


@pytest.mark.parametrize("kind", WORDS)
def test_what_is_forgotten_is_in_no_file_and_the_rest_stays(shop, home, kind):
    named = subject(shop, kind)
    assert {"log.db", "backups"} <= {file.split("/")[0] for file in holding(home, WORDS[kind])}

    answer = ok(shop.root, "forget", f"--{kind}", named, "--yes")

    assert answer["erased"]
    assert holding(home, WORDS[kind]) == []
    assert ok(shop.root, "log", "verify")["ok"]
    assert "memory.forgotten" in lodemap(shop.root, "log", "show", "--json").stdout
    ok(shop.root, "replay", "--verify", "--strict")
    ok(shop.root, "export", "obsidian")
    assert holding(home, WORDS[kind]) == []
    assert in_log(home) == WORDS.keys() - {kind}


def test_a_forgotten_task_leaves_the_history_and_its_session_goes_on_in_a_new_one(repository, home):
    shop = repository(SHOP)
    agent = Agent(shop.root)
    agent.prompt("refund wombatprompt")
    agent.shell("echo wombatprompt")
    task = ok(shop.root, "history")["tasks"][0]["id"]

    ok(shop.root, "forget", "--task", task[:6], "--yes")
    agent.tool("Edit", "src/shop/money.py")

    assert holding(home, "wombatprompt") == []
    (listed,) = ok(shop.root, "task", "list")["tasks"]
    assert (listed["id"] != task, listed["files"]) == (True, ["src/shop/money.py"])


def test_a_signal_that_was_proposed_from_a_task_goes_with_it(repository, home):
    shop = repository(SHOP)
    agent, file = Agent(shop.root), shop.root / "src/shop/money.py"
    before = file.read_text()
    agent.prompt("round like wombatprompt")
    file.write_text("broken")
    agent.tool("Edit", "src/shop/money.py")
    agent.shell("pytest", "1 failed", ok=False)
    file.write_text(before)
    os.utime(file, (file.stat().st_mtime + 1,) * 2)
    agent.stop()

    answer = ok(shop.root, "forget", "--task", ok(shop.root, "history")["tasks"][0]["id"], "--yes")

    assert len(answer["signals"]) == 1
    assert holding(home, "wombatprompt") == []


def test_a_whole_project_is_forgotten_and_can_start_again(shop, repository, home):
    other = repository(
        "--- src/shop/money.py\ndef to_cents(amount):\n    return round(amount * 100)\n", "till"
    )
    ok(other.root, "scan")
    ok(shop.root, "correction", "add", "create", "Pangolinconcept", "src/shop/refunds.py")
    Agent(shop.root, "three").do("issue a refund for an order")

    answer = ok(other.root, "forget", "--project", "shop", "--all", "--yes")

    assert answer["shared"] == ["src/shop/money.py"]
    for word in (*WORDS.values(), "pangolinconcept", "left the depot", "start shop"):
        assert holding(home, word) == [], word
    assert [project["name"] for project in ok(other.root, "project", "list")["projects"]] == ["till"]
    assert ok(other.root, "query", "to_cents")["results"]
    assert ok(shop.root, "context", "parcel left the depot")["files"][0]["path"] == "src/shop/orders.py"
    assert ok(shop.root, "log", "verify")["ok"]


def test_age_takes_what_is_older_but_no_file_that_a_checkout_has(shop, home):
    (shop.root / "note.md").unlink()
    ok(shop.root, "scan")
    assert ok(shop.root, "forget", "--older-than", "1d", "--yes")["payloads"] == 0

    ok(shop.root, "forget", "--older-than", "now", "--yes")

    assert in_log(home) == {"path"}


def test_nothing_goes_without_consent(shop, home):
    head = ok(shop.root, "log", "verify")["head"]

    refused = lodemap(shop.root, "forget", "--path", "private")
    planned = ok(shop.root, "forget", "--path", "private", "--dry-run")

    assert (refused.status, "--yes" in refused.stderr) == (2, True)
    assert (planned["erased"], planned["on_disk"]) == (False, ["private/plan.py"])
    assert ok(shop.root, "log", "verify")["head"] == head
    assert in_log(home) == set(WORDS)


@pytest.mark.parametrize(
    "arguments",
    [[], ["--task", ""], ["--path", ""], ["--path", "."], ["--path", "nowhere"], ["--older-than", "90"]],
)
def test_a_vague_request_erases_nothing(repository, arguments):
    shop = repository(SHOP)

    done = lodemap(shop.root, "forget", *arguments, "--yes")

    assert (done.status > 0, "Hint:" in done.stderr) == (True, True)
    assert ok(shop.root, "log", "verify")["erased"] == 0


@pytest.mark.parametrize("step", ["_clear_litter", "_rewrite_vaults", "_renew_backups"])
def test_a_forget_that_was_cut_short_is_finished_by_the_next_command(shop, home, step):
    task = subject(shop, "task")

    def crash(*_):
        raise SystemExit

    with pytest.MonkeyPatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(scrub, step, crash)
        lodemap(shop.root, "forget", "--task", task, "--yes")
    assert holding(home, "wombatprompt")

    ok(shop.root, "project", "list")

    assert (holding(home, "wombatprompt"), (home / PENDING).exists()) == ([], False)


def test_the_text_is_gone_while_the_resident_still_runs(repository, home, resident):
    shop = repository(SHOP + "--- plan.py\ndef launch_quetzalfile(): ...\n")
    assert "plan.py" in lodemap_process(shop.root, "impact", "launch_quetzalfile").stdout

    assert lodemap_process(shop.root, "forget", "--path", "plan.py", "--yes").status == 0

    assert lodemap_process(shop.root, "query", "quetzalfile", "--json").json["results"] == []
    assert holding(home, "quetzalfile") == []


def test_gc_drops_replaced_versions_and_as_of_says_so(repository, home):
    shop = repository(SHOP + f"--- old.py\nQUETZALFILE = 1\n# {os.urandom(200_000).hex(' ', 8)}\n")
    ok(shop.root, "context", "refund")
    then = ok(shop.root, "log", "verify")["head"]["position"]
    shop.write("--- old.py\nNEWER = 1\n")
    ok(shop.root, "context", "refund")
    size = (home / "log.db").stat().st_size
    assert ok(shop.root, "log", "gc")["payloads"] == 0

    assert ok(shop.root, "log", "gc", "--keep", "0")["erased"]

    assert (home / "log.db").stat().st_size < size - 150_000
    assert ok(shop.root, "log", "verify")["ok"]
    assert ok(shop.root, "context", "parcel left the depot")["files"][0]["path"] == "src/shop/orders.py"
    assert "reaches back further" in lodemap(shop.root, "context", "refund", "--as-of", then).stderr


def test_gc_keeps_a_replaced_version_for_the_days_that_are_set(repository, home):
    shop = repository("--- old.py\nOLDER = 1\n")
    ok(shop.root, "scan")
    shop.write("--- old.py\nNEWER = 22\n")
    ok(shop.root, "scan")
    (home / "config.toml").write_text("[log]\nkeep_days = 7\n")

    def goes(**time):
        with later(**time):
            return ok(shop.root, "log", "gc", "--dry-run")["payloads"] > 0

    assert [goes(), goes(days=6, hours=23), goes(days=7, hours=1)] == [False, False, True]


def test_a_version_that_gc_dropped_returns_when_its_branch_does(repository):
    shop = repository(SHOP + "--- old.py\nfrom shop.money import to_cents\ndef launch_quetzalfile(): ...\n")
    ok(shop.root, "scan")
    shop.write("--- old.py\nNEWER = 1\n")
    ok(shop.root, "scan")
    ok(shop.root, "log", "gc", "--keep", "0")
    ok(shop.root, "replay")

    shop.git("checkout", "old.py")

    assert ok(shop.root, "context", "quetzalfile")["files"][0]["path"] == "old.py"
    assert "old.py" in [each["path"] for each in ok(shop.root, "impact", "src/shop/money.py")["dependents"]]
    assert ok(shop.root, "replay", "--verify")["ok"]


def test_a_forgotten_file_stays_so_in_a_new_clone_until_a_full_scan(repository, tmp_path):
    shop = repository(SHOP + "--- old.py\nfrom shop.money import to_cents\ndef launch_quetzalfile(): ...\n")
    ok(shop.root, "forget", "--path", "old.py", "--yes")
    ok(shop.root, "replay")

    shop.git("clone", ".", tmp_path / "clone")

    assert ok(tmp_path / "clone", "context", "quetzalfile")["files"] == []
    ok(tmp_path / "clone", "scan", "--full")
    assert ok(tmp_path / "clone", "context", "quetzalfile")["files"][0]["path"] == "old.py"
    assert ok(shop.root, "replay", "--verify")["ok"]


@pytest.mark.parametrize("differs", ["", "# Another text, with the same facts.\n"])
def test_a_file_with_the_facts_of_a_forgotten_one_does_not_bring_that_back(repository, differs):
    code = "from shop.money import to_cents\ndef launch_quetzalfile(): return to_cents(1)\n"
    shop = repository(f"{SHOP}--- old.py\n{code}")
    ok(shop.root, "impact", "src/shop/money.py")
    ok(shop.root, "forget", "--path", "old.py", "--yes")
    ok(shop.root, "replay")

    shop.write(f"--- new.py\n{code}{differs}")

    dependents = {each["path"] for each in ok(shop.root, "impact", "src/shop/money.py")["dependents"]}
    assert dependents & {"old.py", "new.py"} == {"new.py"}
    assert [each["path"] for each in ok(shop.root, "context", "quetzalfile")["files"]] == ["new.py"]
    assert ok(shop.root, "replay", "--verify")["ok"]


PLAN = "".join(f"step {number} of the plan\n" for number in range(9))


@pytest.mark.parametrize("commits", [True, False])
@pytest.mark.parametrize("edit", ["", "one more step\n"])
def test_a_path_is_forgotten_with_its_versions_under_earlier_names(repository, home, commits, edit):
    shop = repository(f"--- a/one.txt\n{PLAN}firstword\n--- kept.txt\nkeptword\n")
    ok(shop.root, "scan")
    Agent(shop.root).shell("echo commandword >> a/one.txt")
    shop.write(f"--- a/one.txt\n{PLAN}secondword\n")
    for old, new, file in (("a/one.txt", "a/two.txt", "a/two.txt"), ("a", "b", "b/two.txt")):
        ok(shop.root, "scan")
        shop.git("mv", old, new)
        (shop.root / file).write_text((shop.root / file).read_text() + edit)
        if commits:
            shop.commit("Move")

    answer = ok(shop.root, "forget", "--path", "b", "--yes")

    assert answer["files"] == ["a/one.txt", "a/two.txt", "b/two.txt"]
    assert [holding(home, word) for word in ("firstword", "secondword", "commandword")] == [[], [], []]
    assert holding(home, "keptword")


def test_a_new_file_that_took_the_old_name_is_not_forgotten(repository, home):
    shop = repository("--- old.txt\nfirstword\n")
    ok(shop.root, "scan")
    shop.commit("Edit", "--- old.txt\nsecondword\n")
    ok(shop.root, "scan")
    shop.git("mv", "old.txt", "new.txt")
    shop.commit("Move")
    for word in ("otherword", "latestword"):
        shop.commit("Reuse the name", f"--- old.txt\n{word}\n")
        ok(shop.root, "scan")

    ok(shop.root, "forget", "--path", "new.txt", "--yes")

    words = ("firstword", "secondword", "otherword", "latestword")
    assert [word for word in words if holding(home, word)] == ["otherword", "latestword"]


@pytest.mark.parametrize(
    ("flags", "left"),
    [
        (["--path", "private"], {"promptword", "otherproject"}),
        (["--all"], {"otherproject"}),
        (["--older-than", "2100-01-01"], {"otherproject"}),
    ],
)
def test_what_waits_for_a_server_is_forgotten_too(repository, home, flags, left):
    shop = repository("--- private/plan.txt\nplan\n")
    ok(shop.root, "scan")
    outbox, common = Spool(str(home / "outbox/key")), {"session": "claude:one", "folder": str(shop.root)}
    outbox.add(common | {"kind": "prompt", "text": "promptword"})
    outbox.add(common | {"kind": "tool", "text": "echo commandword > private/plan.txt"})
    outbox.add(common | {"kind": "tool", "text": "patternword", "paths": [f"{shop.root}/private/plan.txt"]})
    outbox.add(common | {"kind": "tool", "text": "otherproject private", "folder": f"{shop.root}-two"})
    outbox.hold("one", "heldword")

    ok(shop.root, "forget", *flags, "--yes")

    words = ("promptword", "commandword", "patternword", "otherproject", "heldword")
    assert {word for word in words if holding(home, word)} == left


def test_a_forgotten_task_leaves_the_outbox_and_the_next_task_stays(repository, home):
    shop = repository(SHOP)
    Agent(shop.root).prompt("refund wombatprompt")
    (started,) = [each for each in ok(shop.root, "log", "show")["events"] if each["type"] == "task.started"]
    outbox = Spool(str(home / "outbox/key"))
    common = {"session": started["event"]["session"], "folder": str(shop.root)}
    outbox.add(common | {"kind": "tool", "text": "echo wombatprompt"})
    with later(minutes=5):
        outbox.add(common | {"kind": "prompt", "text": "nextword"})

    ok(shop.root, "forget", "--task", started["task"], "--yes")

    assert (holding(home, "wombatprompt"), len(holding(home, "nextword"))) == ([], 1)
