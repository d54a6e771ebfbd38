"""A quick, seeded share of the benchmarks on kills, full disks, changed logs and long logs."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from lodemap.ingest.log import chain
from tests.benchmarks import long_log, tampering
from tests.commands import lodemap

CRASHES = [sys.executable, "-m", "tests.benchmarks.crashes"]


def figures(*command):
    done = subprocess.run(command, cwd=Path(__file__).parent.parent, capture_output=True, encoding="utf-8")
    assert done.stdout, done.stderr
    return json.loads(done.stdout)


@pytest.mark.skipif(sys.platform != "linux", reason="It reads /proc.")
def test_a_busy_resident_stays_within_its_descriptors_and_holds_every_marked_write():
    found = figures(sys.executable, "-m", "tests.benchmarks.soak", "--projects", "16", "--worktrees", "16")

    assert (found["faults"], found["writes_let_through"], found["residents"]) == ([], 0, 1)
    assert found["writes_held"] == 32 and found["quarters"][-1]["descriptors"] < 256


@pytest.mark.skipif(sys.platform != "linux", reason="It forks.")
def test_no_acknowledged_event_is_lost_or_doubled_by_a_kill():
    found = figures(*CRASHES, "--kills", "20")

    assert (found["faults"], found["refused"]) == ([], 0)
    assert found["acknowledged"] > 0


def test_no_acknowledged_event_is_lost_or_doubled_on_a_full_disk():
    if not shutil.which("unshare") or subprocess.run(["unshare", "-Urm", "true"]).returncode:
        pytest.skip("A small disk needs a private mount.")

    found = figures("unshare", "-Urm", *CRASHES, "--full-disks", "10")

    assert found["faults"] == []
    assert min(found["acknowledged"], found["refused"]) > 0


def test_verify_catches_each_single_change(tmp_path):
    found = tampering.measure(tmp_path, 120, seed=0)

    assert (found["made"].keys(), found["missed"]) == (tampering.CHANGES.keys(), {})


@pytest.mark.skipif(sys.platform == "win32", reason="It reads the peak memory of a child.")
def test_a_longer_log_verifies_in_the_same_memory_and_start_up_reads_none_of_its_tasks(tmp_path, monkeypatch):
    short, long = long_log.measure(tmp_path, [1000, 30_000])
    read, decode = [], chain.decode_row
    monkeypatch.setattr(chain, "decode_row", lambda row: read.append(row.topic) or decode(row))

    assert lodemap(tmp_path, "project", "list").status == 0

    assert long["events"] == 30_000
    assert long["verify"]["peak_mb"] < short["verify"]["peak_mb"] + 15
    assert {topic.partition(".")[0] for topic in read} == {"project", "checkout"}
