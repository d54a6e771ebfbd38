import random
import shutil
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

from tests.commands import PROGRAM, lodemap, lodemap_process
from tests.scanning import tamper

SHOP = "--- cart.py\ndef total(): pass\n--- tests/test_cart.py\n--- broken.py\ndef (:\n--- .env\nKEY=1\n"


def test_init_maps_the_project_and_status_tells_what_was_skipped(repository):
    shop = repository(SHOP)
    assert "shop: 4 files (4 added, 1 new commit)" in lodemap(shop.root, "init").stdout

    status = lodemap(shop.root, "status", "--json").json

    assert (status["files"], status["branch"], status["commits"]) == (4, "main", 1)
    assert (status["roles"], status["languages"]) == ({"source": 2, "test": 1, "config": 1}, {"python": 3})
    assert [(each["path"], each["searchable"]) for each in status["skipped"]] == [
        (".env", False),
        ("broken.py", True),
    ]
    assert {(each["built"], each["lag"]) for each in status["projections"]} == {(True, 0)}

    shop.write("--- new.txt\n")
    words = lodemap(shop.root, "status").stdout
    assert ".env: a key or a file of secrets" in words
    assert "tables current" in words and "text 1 behind" in words


def test_projects_are_added_listed_and_removed_from_anywhere(repository, tmp_path, home):
    shop = repository(SHOP)
    project = lodemap(tmp_path, "project", "add", "shop/tests", "--json").json["project"]
    assert lodemap(tmp_path, "project", "list").stdout == f"shop  {shop.root}\n"
    assert lodemap(home, "status", "--project", "shop", "--json").json["files"] == 4

    assert lodemap(tmp_path, "project", "remove", "shop").status == 0

    assert lodemap(tmp_path, "project", "list", "--json").json == {"projects": []}
    assert not (home / "projections" / project["id"]).exists()
    assert lodemap(shop.root, "project", "remove").status == 2
    unknown = lodemap(home, "scan", "--project", "shop")
    assert (unknown.status, "project list" in unknown.stderr) == (1, True)
    assert lodemap(shop.root, "scan", "--json").json["parsed"] == 0
    assert lodemap(shop.root, "status", "--json").json["files"] == 4


def test_verify_and_doctor_name_the_first_damage(repository, home):
    shop = repository(SHOP)
    lodemap(shop.root, "scan")
    assert lodemap(shop.root, "log", "verify", "--json").json["problems"] == []
    assert lodemap(shop.root, "doctor", "--json").json["ok"]

    tamper(home / "log.db", "DELETE FROM events WHERE originator_version IN (2, 4)")

    for command in (["log", "verify"], ["doctor"]):
        outcome = lodemap(shop.root, *command)
        assert (outcome.status, "Event 2 is missing" in outcome.stdout) == (1, True)


def test_doctor_works_when_the_log_cannot_be_opened(tmp_path, home):
    home.mkdir()
    (home / "log.db").write_text("not a database " * 100)
    outcome = lodemap_process(tmp_path, "doctor", "--json")
    (failed,) = [check for check in outcome.json["checks"] if check["state"] == "failed"]
    assert (outcome.status, "log.db is damaged" in failed["message"]) == (1, True)


def test_doctor_warns_of_a_project_without_a_folder(repository, tmp_path):
    lodemap(tmp_path, "project", "add", repository().root)
    shutil.rmtree(tmp_path / "shop")
    outcome = lodemap(tmp_path, "doctor")
    assert (outcome.status, "No folder is left of shop" in outcome.stdout) == (0, True)


def test_names_are_the_same_in_any_locale(repository, monkeypatch):
    shop = repository("--- 商品.py\nx = 1\n", "商店")
    with monkeypatch.context() as patch:
        for name, value in {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}.items():
            patch.setenv(name, value)
        assert lodemap_process(shop.root, "scan", "--json").json["added"] == 1
    again = lodemap(shop.root, "scan", "--json").json
    assert (again["project"], again["events"]) == ("商店", 0)


def test_two_first_commands_at_once_both_succeed(repository):
    shop = repository(SHOP)
    with ThreadPoolExecutor(2) as threads:
        outcomes = list(threads.map(lambda _: lodemap_process(shop.root, "scan", "--json"), range(2)))
    assert sorted((each.status, each.json["added"]) for each in outcomes) == [(0, 0), (0, 4)]


def test_scans_killed_at_random_moments_lose_nothing(repository):
    shop = repository("".join(f"--- {n}.py\ndef f{n}(): pass\n" for n in range(300)))
    started = time.monotonic()
    lodemap_process(repository(SHOP, "yardstick").root, "scan")
    whole = time.monotonic() - started
    draw = random.Random(5)
    for number in range(4):
        shop.write(f"--- {number}.py\nedited = 1\n")
        with subprocess.Popen([*PROGRAM, "scan"], cwd=shop.root, stdout=subprocess.DEVNULL) as scan:
            time.sleep(whole * draw.uniform(0.5, 1.2))
            scan.kill()

    assert lodemap(shop.root, "scan", "--json").json["files"] == 300
    assert lodemap(shop.root, "scan", "--full", "--json").json["events"] == 0
    assert lodemap(shop.root, "log", "verify").status == 0
