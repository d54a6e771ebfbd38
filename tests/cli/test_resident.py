import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import pytest

from lodemap.cli.resident import client
from lodemap.cli.resident.upgrade_check import UpgradeCheck
from lodemap.cli.resident.wire import ENDPOINT
from lodemap.ingest import watching
from tests.commands import PROGRAM, lodemap_process
from tests.hooks import Agent
from tests.residents import end_resident, is_running, resident_pid, until
from tests.shop import SHOP

pytestmark = [
    pytest.mark.usefixtures("resident"),
    pytest.mark.skipif(sys.platform != "linux", reason="reads /proc"),
]


@pytest.fixture
def shop(repository):
    return repository(SHOP)


def best(folder, task="sessions expire"):
    outcome = lodemap_process(folder, "context", "-", "--json", stdin=task)
    return outcome.json["files"][0]["path"]


def test_commands_behave_in_the_resident_as_they_do_alone(shop, monkeypatch):
    def outcomes():
        commands = [
            ["context", "退款 refund"],
            ["impact", "absent.py"],
            ["context", "--limit", "x"],
            ["scan", "-h"],
        ]
        return [lodemap_process(shop.root / "src", *command) for command in commands]

    lodemap_process(shop.root, "init")
    through_resident = outcomes()
    monkeypatch.setenv("LODEMAP_RESIDENT", "0")

    assert [outcome.status for outcome in through_resident] == [0, 1, 2, 0]
    assert outcomes() == through_resident


def test_a_client_imports_nothing_heavy(shop):
    command = [sys.executable, "-X", "importtime", "-m", "lodemap.cli", "context", "refund"]
    done = subprocess.run(command, cwd=shop.root, capture_output=True, text=True)

    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "src/shop/refunds.py" in done.stdout
    assert "lodemap.cli.resident.client" in imported
    assert not imported & {"click", "msgspec", "numpy", "sqlalchemy"}


def test_simultaneous_first_commands_share_one_resident(shop, home):
    command = [*PROGRAM, "impact", "src/shop/money.py"]
    clients = [subprocess.Popen(command, cwd=shop.root, stdout=subprocess.PIPE, text=True) for _ in range(4)]
    rival = subprocess.Popen(
        [sys.executable, "-m", "lodemap.cli.resident.server", until(home.exists) and home]
    )

    printed = {process.communicate()[0] for process in clients}

    assert [process.returncode for process in clients] == [0] * 4
    assert len(printed) == 1 and "src/shop/orders.py" in printed.pop()
    until(lambda: residents(home) == [resident_pid(home)])
    rival.kill()
    rival.wait()


def residents(home):
    found = subprocess.run(["pgrep", "-f", f"resident.server {home}$"], capture_output=True, text=True)
    return [int(pid) for pid in found.stdout.split()]


def test_a_killed_resident_is_replaced_despite_its_stale_socket(shop, home):
    best(shop.root)
    first = resident_pid(home)
    children = subprocess.run(["pgrep", "-P", str(first)], capture_output=True, text=True).stdout.split()
    end_resident(home)

    assert (home / "resident.sock").exists()
    assert best(shop.root) == "src/shop/sessions.py"
    assert resident_pid(home) not in (None, first)
    assert children
    until(lambda: not any(map(is_running, children)))


def test_a_crash_in_the_middle_of_a_command_is_reported_and_the_resident_restarted(shop, home):
    best(shop.root)
    first = resident_pid(home)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    waiting = subprocess.Popen([*PROGRAM, "context", "-"], cwd=shop.root, text=True, **pipes)
    until(lambda: "pipe" in Path(f"/proc/{waiting.pid}/wchan").read_text())

    os.kill(first, signal.SIGSEGV)
    until(lambda: not is_running(first))
    printed, errors = waiting.communicate("refund")

    assert (waiting.returncode, printed) == (1, "")
    assert "ended in the middle" in errors
    assert "Segmentation fault" in (home / "resident.log").read_text()
    assert until(lambda: resident_pid(home)) != first


def test_the_root_is_resolved_on_each_call(shop):
    shop.git("worktree", "add", "-q", "inner")
    (shop.root / "inner/src/shop/sessions.py").rename(shop.root / "inner/src/shop/logins.py")

    found = [best(folder) for folder in (shop.root, shop.root / "inner", shop.root)]

    assert found == ["src/shop/sessions.py", "src/shop/logins.py", "src/shop/sessions.py"]


def test_a_client_of_another_installation_replaces_the_resident(shop, home, monkeypatch, tmp_path):
    best(shop.root)
    first = resident_pid(home)
    shutil.copytree(Path(client.__file__).parents[1], tmp_path / "upgraded/lodemap/cli")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "upgraded"))

    assert best(shop.root) == "src/shop/sessions.py"
    second = resident_pid(home)
    os.utime(tmp_path / "upgraded/lodemap/cli/terminal/console.py")
    assert best(shop.root) == "src/shop/sessions.py"

    assert len({first, second, resident_pid(home)}) == 3
    until(lambda: not is_running(first) and not is_running(second))


def test_a_replaced_log_outdates_the_resident(tmp_path):
    (tmp_path / "log.db").touch()
    footprint = UpgradeCheck(tmp_path)
    assert not footprint.changed()

    (tmp_path / "restored").touch()
    (tmp_path / "restored").replace(tmp_path / "log.db")

    assert footprint.changed()


def test_an_idle_resident_unloads_projects_and_then_exits(shop, home, monkeypatch):
    monkeypatch.setenv("LODEMAP_IDLE_SECONDS", "3")
    best(shop.root)
    pid = resident_pid(home)

    until(lambda: (client.tell(str(home), "describe") or {}).get("projects") == [] or time.sleep(0.6))
    until(lambda: not is_running(pid))

    assert not (home / ENDPOINT).exists()


def test_only_the_owner_can_reach_it_even_on_a_port(shop, tmp_path, monkeypatch):
    home = tmp_path / ("too-long-for-a-socket-" * 6)
    monkeypatch.setenv("LODEMAP_HOME", str(home))
    try:
        assert best(shop.root) == "src/shop/sessions.py"
        with socket.create_connection(
            ("127.0.0.1", int((home / ENDPOINT).read_text().split()[0]))
        ) as stranger:
            stranger.sendall(b"0" * 32)
            assert stranger.recv(100) == b""
        assert [path.stat().st_mode & 0o777 for path in (home, home / ENDPOINT)] == [0o700, 0o600]
    finally:
        end_resident(home)


@pytest.mark.parametrize("name", ["home", "too-long-for-a-socket-" * 6])
def test_a_copied_home_never_reaches_the_resident_of_the_original(shop, tmp_path, monkeypatch, name):
    original, copy = tmp_path / name, tmp_path / "copy"
    monkeypatch.setenv("LODEMAP_HOME", str(original))
    try:
        lodemap_process(shop.root, "secrete", "README.md", "Keep me", "--type", "TODO")
        lodemap_process(shop.root, "export", "obsidian")
        notes = sorted((original / "vault").rglob("*.md"))
        subprocess.run(["cp", "-a", original, copy], check=True)

        monkeypatch.setenv("LODEMAP_HOME", str(copy))
        assert lodemap_process(shop.root, "forget", "--all", "--yes").status == 0

        monkeypatch.setenv("LODEMAP_HOME", str(original))
        assert "Keep me" in lodemap_process(shop.root, "sniff").stdout
        assert notes and sorted((original / "vault").rglob("*.md")) == notes
        assert not list((copy / "vault").rglob("*.md"))
    finally:
        end_resident(original)
        end_resident(copy)


def test_a_moved_home_gets_a_new_resident_and_the_old_one_leaves_its_place_alone(shop, home, monkeypatch):
    best(shop.root)
    first, moved = resident_pid(home), home.rename(home.with_name("moved"))
    monkeypatch.setenv("LODEMAP_HOME", str(moved))
    try:
        outcome = lodemap_process(shop.root, "context", "sessions expire")

        assert (outcome.status, outcome.stderr) == (0, "")
        assert not is_running(first) and not home.exists()
    finally:
        end_resident(moved)


def test_hooks_are_served_while_a_retiring_resident_finishes_a_command(shop, home, monkeypatch):
    monkeypatch.setenv("LODEMAP_HOOK_SECONDS", "20")
    lodemap_process(shop.root, "secrete", "README.md", "Mind", "--type", "DANGER")
    first, agent = resident_pid(home), Agent(shop.root, real=True)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([*PROGRAM, "context", "-"], cwd=shop.root, text=True, **pipes) as slow:
        until(lambda: "pipe" in Path(f"/proc/{slow.pid}/wchan").read_text())
        client.tell(str(home), "stop")

        assert "src/shop/sessions.py" in agent.prompt("sessions expire too early")
        agent.send("PreToolUse", tool_name="Bash", tool_input={"command": "rm README.md"})
        assert "held this write" in str(agent.reply)
        assert "refunds.py" in slow.communicate("refund")[0]
    until(lambda: not is_running(first))


def test_the_gate_holds_a_write_while_the_resident_is_stuck(shop, home, monkeypatch):
    monkeypatch.setenv("LODEMAP_HOOK_SECONDS", "10")
    lodemap_process(shop.root, "secrete", "README.md", "Mind", "--type", "DANGER")
    pid, agent = resident_pid(home), Agent(shop.root, real=True)
    os.kill(pid, signal.SIGSTOP)
    try:
        agent.send("PreToolUse", tool_name="Bash", tool_input={"command": "rm README.md"})
    finally:
        os.kill(pid, signal.SIGCONT)

    assert "held this write" in str(agent.reply)


def test_an_idle_project_and_a_removed_worktree_are_unloaded_while_another_is_busy(
    shop, repository, home, monkeypatch
):
    monkeypatch.setenv("LODEMAP_IDLE_SECONDS", "6")
    other = repository("--- sessions.py\nEXPIRE = 1\n", "other")
    shop.git("worktree", "add", "-q", "../second")
    for folder in (other.root, shop.root.parent / "second") * 3:
        best(folder)
    shop.git("worktree", "remove", "../second")

    def is_tidy():
        best(shop.root)
        watching = sum(
            "inotify" in os.readlink(fd)
            for fd in Path(f"/proc/{resident_pid(home)}/fd").iterdir()
            if fd.exists()
        )
        return len(client.tell(str(home), "describe")["projects"]) == 1 and watching <= 1

    until(is_tidy)


def test_stop_ends_it_and_status_does_not_start_it(shop):
    best(shop.root)

    assert lodemap_process(shop.root, "resident", "stop", "--json").json == {"stopped": True}
    assert lodemap_process(shop.root, "resident", "status", "--json").json == {"running": False}


def test_watch_takes_in_new_folders_and_leaves_ignored_ones_unwatched(shop):
    shop.write("--- .gitignore\nbuild/\n" + "".join(f"--- build/{n}/a.txt\n" for n in range(50)))
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*PROGRAM, "watch", "--json"], cwd=shop.root, text=True, **pipes) as watch:
        try:
            assert watch.stderr.readline().startswith("Watching")
            shop.write("--- new/deep/a.py\nA = 1\n")
            assert json.loads(watch.stdout.readline())["added"] == 1
            shop.write("--- new/deep/a.py\nA = 22\n")
            assert json.loads(watch.stdout.readline())["modified"] == 1

            def watches():
                with suppress(OSError):
                    return sum(
                        f.read_text().count("inotify wd") for f in Path(f"/proc/{watch.pid}/fdinfo").iterdir()
                    )

            assert until(watches) < 12
        finally:
            watch.terminate()


def test_watch_polls_when_there_are_too_many_folders(shop, monkeypatch):
    monkeypatch.setattr(watching, "MOST_WATCHES", 2)
    monkeypatch.setattr(watching, "POLL_SECONDS", 0.01)
    notices = []
    woken = watching.changes(shop.root, (), threading.Event(), SimpleNamespace(notice=notices.append))

    assert [next(woken), next(woken)] == [None, None]
    assert "over 2 folders" in notices[0]
