import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from lodemap.domain.errors import LodemapError
from lodemap.domain.facts import decode_symbols
from lodemap.ingest.reading import LINK, MAX_TEXT_BYTES, SECRET, TOO_LARGE
from lodemap.ingest.scan import work_tree
from lodemap.ingest.scan.workers import Workers
from tests.scanning import TROUBLED_WORKER, WriteSide, is_running, wait_until

linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's file names and processes")
CODE = "# 总价\ndef total():\n    return 1\n"


def test_other_encodings_and_line_ends_give_the_same_text_and_facts(side, repository):
    root = repository().root
    for encoding in ("utf-8", "utf-8-sig", "utf-16", "gbk"):
        (root / f"{encoding}.py").write_bytes(CODE.replace("\n", "\r\n").encode(encoding))
    files = side.files(root).values()

    assert [side.text(entry) for entry in files] == [CODE] * 4
    assert {(s.name, s.start, s.end) for e in files for s in decode_symbols(side.log.payload(e.facts))} == {
        ("total", 2, 3)
    }


def test_each_kind_of_file_is_known_as_such(side, repository):
    shop = repository(f"""
--- broken.py
def (:
--- app.min.js
a=1
--- vendor/lib.py
v = 1
--- deploy_token
-----BEGIN OPENSSH PRIVATE KEY-----
--- big.sql
{"x" * MAX_TEXT_BYTES}
""")
    (shop.root / "logo.png").write_bytes(b"\x89PNG\0\0")
    files = side.files(shop.root)

    assert {path: (e.role, bool(e.text), bool(e.problem)) for path, e in files.items()} == {
        "broken.py": ("source", True, True),
        "app.min.js": ("minified", False, False),
        "vendor/lib.py": ("vendored", True, False),
        "deploy_token": ("config", False, True),
        "big.sql": ("source", False, True),
        "logo.png": ("binary", False, False),
    }
    assert files["big.sql"].problem == TOO_LARGE
    assert side.scan(shop.root).events == 0


@linux
def test_secrets_links_and_pipes_are_never_opened(side, repository, monkeypatch):
    outside = repository("--- private.txt\nprivate\n--- a.py\nprivate\n", "outside", git=False).root
    shop = repository("--- .env\nKEY=1\n--- tls/server.key\nkey\n--- secrets.py\nx = 1\n--- tracked/a.py\n")
    (shop.root / "tracked/a.py").unlink()
    (shop.root / "tracked").rmdir()
    (shop.root / "tracked").symlink_to(outside)
    (shop.root / "file.txt").symlink_to(outside / "private.txt")
    (shop.root / "loop").symlink_to(shop.root)
    os.mkfifo(shop.root / "pipe")
    opened, real_open = [], os.open
    monkeypatch.setattr(
        os, "open", lambda path, *a, **k: opened.append(Path(path)) or real_open(path, *a, **k)
    )

    problems = {path: entry.problem for path, entry in side.files(shop.root).items()}

    assert [path.name for path in opened if path.is_relative_to(shop.root)] == ["secrets.py"]
    assert problems == {
        **dict.fromkeys([".env", "tls/server.key"], SECRET),
        **dict.fromkeys(["tracked", "file.txt", "loop"], LINK),
        "pipe": "not a regular file",
        "secrets.py": "",
    }


@linux
def test_odd_names_are_kept_in_files_history_and_the_cache(side, home, workers, repository):
    shop = repository(name="caf\udce9 shop", git=False)
    names = ["caf\udce9.py", "caf\\xe9.py", "new\nline.py", '"quoted" *.py', "-rf", "商品 表.py", " "]
    for name in names:
        (shop.root / name).write_text("x = 1\n")
    shop.git("init", "-q")
    shop.commit("Add")

    files = side.files(shop.root)

    assert sorted(files) == sorted(["caf\\xe9.py", "caf\\x5cxe9.py", *names[2:]])
    assert {side.text(entry) for entry in files.values()} == {"x = 1\n"}
    assert sorted(side.commits()["Add"].files) == sorted(files)
    with closing(WriteSide(home, workers)) as later:
        assert later.scan(shop.root).events == 0


def test_a_file_that_vanishes_mid_scan_costs_only_itself(side, repository, monkeypatch):
    shop = repository("--- a.py\n--- b.py\n--- c.py\n")
    read = work_tree.WorkTree.read

    def vanish_first(tree, paths):
        (shop.root / "b.py").unlink()
        return read(tree, paths)

    with monkeypatch.context() as patch:
        patch.setattr(work_tree.WorkTree, "read", vanish_first)
        assert sorted(side.files(shop.root)) == ["a.py", "c.py"]
    shop.write("--- b.py\n")
    assert len(side.files(shop.root)) == 3


def test_what_may_not_be_read_is_listed_and_read_once_it_may(side, repository):
    root = repository("--- a.py\n--- closed/b.py\n").root
    for name in ("a.py", "closed"):
        (root / name).chmod(0)
    if os.access(root / "a.py", os.R_OK):
        pytest.skip("permissions do not bind this user")
    assert [("cannot be read" in entry.problem) for entry in side.files(root).values()] == [True, True]
    for name in ("a.py", "closed"):
        (root / name).chmod(0o700)
    assert {path: e.problem for path, e in side.files(root).items()} == {"a.py": "", "closed/b.py": ""}


def test_a_parser_that_hangs_crashes_or_raises_costs_one_files_facts(home, repository):
    shop = repository("".join(f"--- {name}.py\n{CODE}" for name in ("a", "crash", "d", "hang", "raise", "z")))
    with closing(WriteSide(home, Workers(seconds=2, command=TROUBLED_WORKER))) as side:
        files = side.files(shop.root)
        assert {side.text(entry) for entry in files.values()} == {CODE}
        assert side.scan(shop.root).parsed == 0

    assert [path for path, entry in files.items() if entry.facts] == ["a.py", "d.py", "z.py"]
    assert files["hang.py"].problem == "its parser did not finish in 2 seconds"
    assert files["crash.py"].problem == "its parser crashed"
    assert "RecursionError" in files["raise.py"].problem


def test_a_worker_that_cannot_start_is_an_error_and_blames_no_file(home, repository):
    shop = repository("--- a.py\n")
    with closing(WriteSide(home, Workers(command=[sys.executable, "-c", "import absent"]))) as side:
        with pytest.raises(LodemapError, match="No module named 'absent'"):
            side.scan(shop.root)
        assert side.recorded(shop.root) == {}


def test_a_small_change_starts_one_worker_which_runs_none_of_the_project(home, repository, monkeypatch):
    shop = repository("--- msgspec.py\nraise SystemExit('the project ran')\n--- b.py\n")
    monkeypatch.chdir(shop.root)
    started, start = [], subprocess.Popen
    monkeypatch.setattr(subprocess, "Popen", lambda *a, **k: started.append(start(*a, **k)) or started[-1])
    with closing(WriteSide(home, Workers(count=8))) as side:
        side.scan(shop.root)
        shop.write("--- b.py\nx = 1\n")
        assert side.scan(shop.root).parsed == 1

    (worker,) = [process for process in started if process.args[0] == sys.executable]
    assert worker.returncode is not None


@linux
def test_a_killed_scan_takes_its_hung_worker_along_and_resumes(side, home, repository, tmp_path):
    shop = repository("".join(f"--- a/{n}.py\nx = {n}\n" for n in range(200)) + "--- hang.py\n")
    script = """
import pathlib, sys
from lodemap.ingest.scan import changes, workers
from tests.scanning import TROUBLED_WORKER, WriteSide
changes._DELTA_FILES = 50
WriteSide(sys.argv[1], workers.Workers(1, 600, TROUBLED_WORKER)).scan(pathlib.Path(sys.argv[2]))
"""
    pid_file = tmp_path / "pid"
    environment = os.environ | {"PID_FILE": str(pid_file), "PYTHONPATH": str(Path(__file__).parents[3])}
    with subprocess.Popen([sys.executable, "-P", "-c", script, home, shop.root], env=environment) as scan:
        try:
            wait_until(lambda: pid_file.exists() and pid_file.read_text())
            wait_until(lambda: len(side.recorded(shop.root)) == 150)
        finally:
            scan.kill()
    wait_until(lambda: not is_running(int(pid_file.read_text())), seconds=5)

    report = side.scan(shop.root)
    assert (report.files, report.parsed, report.commits) == (201, 51, 1)
    assert side.log.verify().ok


def test_scans_at_once_parse_each_file_once(side, home, workers, repository):
    shop = repository("".join(f"--- {n}.py\nx = {n}\n" for n in range(100)))
    with closing(WriteSide(home, workers)) as other, ThreadPoolExecutor(4) as threads:
        reports = list(threads.map(lambda each: each.scan(shop.root), [side, other] * 2))
    assert sorted((report.files, report.parsed) for report in reports) == [(100, 0)] * 3 + [(100, 100)]


def test_a_file_that_hangs_its_parser_delays_no_other_project(home, repository, tmp_path, monkeypatch):
    monkeypatch.setenv("PID_FILE", str(tmp_path / "pid"))
    slow, quick = repository(f"--- hang.py\n{CODE}", "slow"), repository(f"--- a.py\n{CODE}", "quick")
    with ThreadPoolExecutor(1) as beside, closing(WriteSide(home, Workers(1, 600, TROUBLED_WORKER))) as side:
        hanging = beside.submit(side.scan, slow.root)
        wait_until((tmp_path / "pid").exists)

        assert side.scan(quick.root).parsed == 1
        assert not hanging.done()
