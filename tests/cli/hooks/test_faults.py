"""Real hook processes in bad conditions, and in numbers."""

import json
import os
import random
import resource
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress
from pathlib import Path

import pytest

from lodemap.cli.calls.client import INTAKE, send
from lodemap.cli.resident.client import nudge
from lodemap.domain.tasks import TaskActed
from lodemap.ingest.log import EventLog
from tests.commands import PROGRAM, lodemap, lodemap_process
from tests.hooks import Agent, hook_process
from tests.residents import resident_pid, until
from tests.shop import SHOP

EXPIRY = "sessions expire too early"
ROOT = Path(__file__).parents[3]
WRITER = """
import sys
from pathlib import Path
from tests.hooks import Agent
agent = Agent(Path.cwd(), sys.argv[1])
for number in range(int(sys.argv[2])):
    agent.tool("Edit", f"{sys.argv[1]}/{number}.py")
"""


@pytest.fixture
def shop(repository):
    return repository(SHOP)


@pytest.fixture
def prompt(shop):
    return Agent(shop.root).event("UserPromptSubmit", prompt=EXPIRY)


def trouble(shop):
    checks = lodemap(shop.root, "doctor", "--json").json["checks"]
    return " ".join(check["message"] for check in checks if check["state"] != "ok")


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "it is empty"),
        (b'{"session_id": ', "Expecting value"),
        (b"[1]", "not a JSON object"),
        (b"{}", "no event or no session"),
        (b"\x00\xff\x80" * 9, "Expecting value"),
        (b"[" * 100_000, "recursion"),
        (None, "larger than 32 MB"),
    ],
    ids=["empty", "cut", "list", "bare", "binary", "deep", "50 MB"],
)
def test_bad_input_exits_0_and_the_doctor_says_so(shop, prompt, data, cause):
    done = hook_process("claude", prompt | {"prompt": "x" * 50_000_000} if data is None else data)

    assert (done.returncode, done.stdout) == (0, b"")
    assert cause in trouble(shop).partition("a claude hook could not read its input")[2]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_input_as_powershell_pipes_it_reads_the_same(shop, prompt, encoding):
    text = json.dumps(prompt | {"hook_event_name": "PostToolUse", "tool_name": "Edit"}, indent=1)
    text = text[:-1] + ', "tool_input": {"file_path": "订单.py"}}\r\n'

    hook_process("claude", text.encode(encoding))

    assert lodemap(shop.root, "task", "list", "--json").json["tasks"][0]["files"] == ["订单.py"]


def test_input_that_never_ends_is_given_up_on(shop, monkeypatch):
    monkeypatch.setenv("LODEMAP_HOOK_SECONDS", "0.2")

    with subprocess.Popen([*PROGRAM, "hook", "codex"], stdin=subprocess.PIPE) as hook:
        assert hook.wait(30) == 0
    assert "a codex hook ran out of time" in trouble(shop)


def test_a_disk_that_takes_no_more_bytes_is_reported_and_leaves_no_half_record(shop, prompt, home):
    def no_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))

    done = hook_process("claude", prompt, preexec_fn=no_room)

    assert (done.returncode, done.stdout) == (0, b"")
    assert {file.suffix for file in (home / "spool").iterdir()} == {".trouble"}
    assert "could not write to the spool" in trouble(shop)


def test_a_locked_log_costs_the_deadline_and_no_event(shop, prompt, home, resident, monkeypatch):
    lodemap_process(shop.root, "init")
    monkeypatch.setenv("LODEMAP_HOOK_SECONDS", "1")

    with closing(sqlite3.connect(home / "log.db")) as other:
        other.execute("BEGIN EXCLUSIVE")
        assert hook_process("claude", prompt, timeout=20).returncode == 0

    assert "ran out of time" in lodemap_process(shop.root, "doctor").stdout
    assert EXPIRY in lodemap_process(shop.root, "history").stdout


def test_a_damaged_log_costs_no_event(shop, prompt, home, monkeypatch):
    monkeypatch.setenv("LODEMAP_HOOK_SECONDS", "60")
    home.mkdir()
    (home / "log.db").write_bytes(b"not a database" * 999)

    done = hook_process("claude", prompt)
    doctor = lodemap_process(shop.root, "doctor")
    (home / "log.db").unlink()

    assert (done.returncode, done.stdout, doctor.status) == (0, b"", 1)
    assert "log.db" in doctor.stdout
    assert EXPIRY in lodemap(shop.root, "history").stdout


def test_a_damaged_record_is_set_aside_and_the_rest_taken_in(shop, home):
    Agent(shop.root).tool("Edit", "README.md")
    (home / "spool/0.record").write_bytes(b"\0" * 40)

    assert "1 of the spool's records are unreadable" in trouble(shop)
    assert lodemap(shop.root, "task", "list", "--json").json["tasks"][0]["files"] == ["README.md"]


def test_no_field_however_odd_keeps_later_events_from_the_log(shop, monkeypatch):
    monkeypatch.chdir(shop.root)
    agent = Agent(shop.root)
    odd = ["", "\0", "\ud83d", "\udcff", "a/" * 3000, "x" * 5000, "~nobody", 7, None, [1], {"command": 1}]
    for value in odd:
        for field in ("cwd", "session_id", "agent_id", "prompt_id", "tool_input", "tool_response"):
            event = {"tool_name": "Edit", "tool_input": {"file_path": "a.py"}, field: value}
            Agent(shop.root, f"{field} {value!a}"[:99]).send("PostToolUse", **event)
        agent.send("PostToolUse", tool_name="Edit", tool_input={"file_path": value})
        agent.shell(f"cd {value}; cat {value} > {value}; rm {value}.py")
    agent.tool("Edit", "README.md")

    outcome = lodemap(shop.root, "history", "README.md", "--json")

    assert outcome.json["tasks"][0]["files"][-1] == "README.md"


def test_an_answer_without_a_scan_says_that_it_is_behind(shop):
    record = {"kind": "prompt", "session": "claude:one", "folder": str(shop.root), "text": EXPIRY}
    message = json.dumps({"name": "brief", "arguments": {"asked": record, "behind": True}})

    def brief():
        return json.loads(send(message, str(shop.root)))["body"]["text"]

    unmapped = brief()
    lodemap(shop.root, "init")

    assert "is mapping this project" in unmapped
    assert "behind the latest edits):\nsrc/shop/sessions.py" in brief()


def test_a_tool_hook_imports_nothing_heavy(shop):
    event = Agent(shop.root).event("PostToolUse", tool_name="Bash", tool_input={"command": "pytest -q"})
    # Without `site`, which an editable install loads with much else.
    script = "import sys; from lodemap.cli.entry import main; sys.argv[1:] = ['hook', 'claude']; main()"

    done = subprocess.run(
        [sys.executable, "-S", "-X", "importtime", "-c", script],
        input=json.dumps(event),
        cwd=ROOT / ".ci/typing",
        capture_output=True,
        text=True,
    )

    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "lodemap.ingest.hooks.spool" in imported and "lodemap hook:" not in done.stderr
    assert imported.isdisjoint({"re", "json", "typing", "enum", "functools", "collections", "pathlib"})


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_a_hundred_sessions_leave_one_resident_and_no_stray_process(shop, home, resident, monkeypatch):
    monkeypatch.setenv("LODEMAP_HOOK_SECONDS", "60")
    for number in range(100):
        agent = Agent(shop.root, str(number), real=True)
        agent.send("SessionStart", source="startup")
        agent.do(EXPIRY)

    def others():
        """This home's processes, save the resident and the parsers that it keeps."""
        found = []
        for process in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                if f"LODEMAP_HOME={home}\0".encode() in (process / "environ").read_bytes():
                    found.append(
                        (int(process.name), int((process / "stat").read_text().rpartition(")")[2].split()[1]))
                    )
        assert len(found) <= 2 + os.cpu_count()
        return [pair for pair in found if resident_pid(home) not in pair]

    assert resident_pid(home)
    until(lambda: not others())
    tasks = lodemap_process(shop.root, "task", "list", "--limit", "999", "--json").json["tasks"]
    assert [task["status"] for task in tasks] == ["completed"] * 100


def test_sixteen_writers_lose_and_double_nothing_while_the_resident_is_killed(shop, home, resident):
    lodemap_process(shop.root, "init")
    environment, chance, kills = os.environ | {"PYTHONPATH": str(ROOT)}, random.Random(1), 0
    writers = [
        subprocess.Popen([sys.executable, "-c", WRITER, f"w{n}", "500"], cwd=shop.root, env=environment)
        for n in range(16)
    ]

    with EventLog.open(home / "log.db") as log:
        seen = log.head()
        while any(writer.poll() is None for writer in writers) or any((home / "spool").glob("*.record")):
            time.sleep(chance.uniform(0, 0.1))
            nudge(str(home), INTAKE, str(shop.root))
            # Each resident is killed as soon as it is seen to append, which is before it has tidied up.
            if log.head().position > seen.position + 600 and (pid := resident_pid(home)):
                os.kill(pid, signal.SIGKILL)
                seen, kills = log.head(), kills + 1
        assert lodemap_process(shop.root, "log", "backfill").status == 0
        paths = [each.event.paths[0] for each in log.read(names=[TaskActed.NAME])]

    assert [writer.returncode for writer in writers] == [0] * 16
    assert kills >= 3
    assert sorted(paths) == sorted(f"w{n}/{number}.py" for n in range(16) for number in range(500))
    assert len(lodemap_process(shop.root, "task", "list", "--json").json["tasks"]) == 16
    assert lodemap_process(shop.root, "log", "verify").status == 0
