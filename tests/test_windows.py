"""What differs on Windows. Each test holds on every system, and `.ci/windows` runs them under Wine."""

import json
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from lodemap.cli.integrations.hook_settings import installed_command
from lodemap.ingest.atomic_write import write_private_file
from tests.commands import PROGRAM, lodemap
from tests.hooks import Agent
from tests.residents import is_running, resident_pid, until
from tests.shop import SHOP

SESSIONS = "src/shop/sessions.py"
on_windows = pytest.mark.skipif(os.name != "nt", reason="only Windows spells one path in several ways")


@pytest.fixture
def home(home, monkeypatch):
    monkeypatch.setenv("LODEMAP_HOME", str(home := home.with_name("王 O'Brien (home)")))
    return home


@pytest.fixture
def shop(repository):
    shop = repository(SHOP, "My 商店", git=False)
    for file in shop.root.rglob("*.py"):
        file.write_bytes(file.read_text("utf-8").replace("\n", "\r\n").encode())
    return shop


def answer(shop, *words):
    outcome = lodemap(shop.root, *words, "--json")
    assert outcome.status == 0, outcome.stderr
    return outcome.json


def test_an_installed_hook_and_the_commands_share_a_resident_whatever_the_code_page(shop, home, resident):
    answer(shop, "integration", "install", "claude")
    command = installed_command((Path.home() / ".claude/settings.json").read_text("utf-8"))
    legacy = os.environ | {"PYTHONIOENCODING": "cp1252", "LODEMAP_HOOK_SECONDS": "120"}

    def run(words, given=b""):
        options = {"shell": isinstance(words, str), "cwd": shop.root, "env": legacy, "timeout": 150}
        done = subprocess.run(words, input=given, capture_output=True, **options)
        assert done.returncode == 0, done.stderr
        return done.stdout.decode()

    def hook(name, **fields):
        # PowerShell begins what it pipes with a byte order mark.
        return run(
            command,
            json.dumps(Agent(shop.root).event(name, **fields), ensure_ascii=False).encode("utf-8-sig"),
        )

    run([*PROGRAM, "secrete", "SESSION_SECONDS", "自助机 count on it", "--type", "DANGER"])
    assert "has_expired" in hook("UserPromptSubmit", prompt="sessions expire too early 会话")
    edit = {"file_path": str(shop.root / SESSIONS), "old_string": "3600\r\n", "new_string": "1\r\n"}
    ruling = json.loads(hook("PreToolUse", tool_name="Edit", tool_input=edit))["hookSpecificOutput"]
    assert ruling["permissionDecision"] == "deny" and "自助机" in ruling["permissionDecisionReason"]
    # These replace files that the resident has open.
    run([*PROGRAM, "replay", "--reset"])
    assert "too early 会话" in run([*PROGRAM, "task", "list"])
    pid = resident_pid(home)
    run([*PROGRAM, "uninstall", "--delete-home", "--yes"])
    assert not home.exists()
    until(lambda: not is_running(pid))


def test_files_are_replaced_rebuilt_and_erased_while_their_stores_are_in_use(shop, home, tmp_path):
    (shop.root / "note.md").write_bytes("# Rounding\r\n\r\nWe round down, 向下取整.\r\n".encode("utf-8-sig"))
    document = answer(shop, "document", "add", "note.md")
    counting = ("query", "--cypher", "MATCH (f:File) RETURN count(f) AS files")
    before = answer(shop, *counting)["results"][0]["files"]
    (shop.root / "src/shop/money.py").rename(shop.root / "moving").rename(shop.root / "src/shop/Money.py")
    (shop.root / "README.md").unlink()

    assert answer(shop, *counting)["results"][0]["files"] == before - 1
    assert answer(shop, "impact", "to_cents")["targets"] == ["src/shop/Money.py#symbol:to_cents"]
    assert "向下取整" in answer(shop, "recall", "rounding")["results"][0]["text"]
    answer(shop, "export", "obsidian", "--destination", tmp_path / "vault")
    answer(shop, "log", "backup", tmp_path / "backup.db")
    answer(shop, "document", "delete", document["id"], "--force")
    for file in (home / "projections").rglob("*.db"):
        file.write_bytes(b"damaged" * 1000)
    assert answer(shop, "context", "sessions expire")["files"][0]["path"] == SESSIONS
    assert answer(shop, "recall", "rounding")["results"] == []
    assert answer(shop, "log", "verify")["ok"]


@on_windows
def test_a_path_may_have_either_slash_and_any_case_and_be_longer_than_260_characters(shop):
    deep = "/".join(["a_folder_with_a_long_name"] * 10) + "/deep.py"
    file = Path(f"\\\\?\\{shop.root / deep}")
    file.parent.mkdir(parents=True)
    file.write_text("from shop.sessions import has_expired\n")
    whole = str(shop.root / SESSIONS)
    spellings = [
        whole,
        whole.swapcase(),
        whole.replace("\\", "/"),
        f"\\\\?\\{whole}",
        "SRC\\shop\\Sessions.py",
    ]

    for spelling in spellings:
        found = answer(shop, "impact", spelling)
        assert found["targets"] == [SESSIONS] and deep in [each["path"] for each in found["dependents"]]
    assert answer(shop, "impact", f"{whole}:6")["targets"] == [f"{SESSIONS}#symbol:has_expired"]
    answer(shop, "secrete", ".\\src\\shop\\sessions.py:3", "Kiosks", "--type", "DANGER")
    # Git Bash, in which Claude Code runs commands, has a spelling of its own.
    in_bash = f"/{whole[0].lower()}{Path(whole[2:]).as_posix()}"
    writes = [("Write", {"file_path": each, "content": ""}) for each in spellings]
    writes += [
        ("Bash", {"command": f"rm '{in_bash}'"}),
        ("PowerShell", {"command": f"Remove-Item '{whole}'"}),
    ]
    for number, (tool, given) in enumerate(writes):
        agent = Agent(Path(str(shop.root).swapcase()), f"session{number}")
        agent.send("PreToolUse", tool_name=tool, tool_input=given)
        assert "Kiosks" in json.dumps(agent.reply), given
    agent.do("shorten sessions", "SRC/shop/Sessions.py")
    assert answer(shop, "history", SESSIONS)["tasks"][0]["files"] == [SESSIONS]
    assert len(answer(shop, "project", "list")["projects"]) == 1


def test_hooks_that_run_side_by_side_get_different_places_in_the_order(home):
    stamping = "import sys, time; from lodemap.ingest.hooks.spool import Spool; time.time_ns = lambda: 1\n"
    stamping += "print(*(Spool(sys.argv[1]).stamp()[1] for _ in range(40)))"

    def stamps(_):
        done = subprocess.run(
            [sys.executable, "-c", stamping, home], input=b"", capture_output=True, check=True
        )
        return done.stdout.split()

    with ThreadPoolExecutor(3) as pool:
        found = [stamp for each in pool.map(stamps, range(3)) for stamp in each]

    assert len(set(found)) == 120


def test_a_file_is_replaced_though_a_reader_has_it_open_for_a_moment(tmp_path):
    (file := tmp_path / "settings").write_bytes(b"old")

    with file.open("rb") as reader:
        threading.Timer(0.1, reader.close).start()
        write_private_file(file, b"new")

    assert file.read_bytes() == b"new"
