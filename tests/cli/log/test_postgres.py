"""Forgetting, collecting and importing, where the log is in PostgreSQL."""

import os

from lodemap.ingest.log import Payload
from lodemap.ingest.log.opening import open_log
from tests.commands import lodemap
from tests.homes import holding, lived_in, ok
from tests.postgres import execute
from tests.shop import SHOP

WORDS = {"wombatprompt", "axolotlsignal", "narwhalnote", "quetzalfile"}


def words_in_log(home):
    with open_log(home) as log:
        held = [each.content() for each in log.store.payloads("", 10_000) if isinstance(each, Payload)]
    return {word for word in WORDS if any(word.encode() in content for content in held)}


def test_what_is_forgotten_leaves_the_database_and_the_home(database, repository, home):
    shop = lived_in(repository)
    task = ok(shop.root, "history")["tasks"][0]["id"]
    assert words_in_log(home) == WORDS

    ok(shop.root, "forget", "--task", task, "--path", "private", "--document", "note.md", "--yes")

    assert words_in_log(home) == {"axolotlsignal"}
    assert [word for word in WORDS - {"axolotlsignal"} if holding(home, word)] == []
    assert ok(shop.root, "log", "verify")["ok"] and ok(shop.root, "replay", "--verify", "--strict")["ok"]


def test_a_home_with_no_checkout_can_forget_a_path_and_then_the_project(
    database, repository, home, tmp_path, monkeypatch
):
    lived_in(repository)
    monkeypatch.setenv("LODEMAP_HOME", str(tmp_path / "other"))

    ok(tmp_path, "forget", "--project", "shop", "--path", "private", "--yes")
    assert words_in_log(home) == WORDS - {"quetzalfile"}
    ok(tmp_path, "forget", "--project", "shop", "--all", "--yes")

    assert words_in_log(home) == set()
    assert ok(tmp_path, "project", "list")["projects"] == []


def test_gc_returns_the_space_of_replaced_versions(database, repository):
    def size():
        return execute(database, "SELECT pg_total_relation_size('lodemap.payloads')")[0][0]

    shop = repository(SHOP + f"--- old.py\n# {os.urandom(200_000).hex(' ', 8)}\n")
    ok(shop.root, "scan")
    shop.write("--- old.py\nNEWER = 1\n")
    ok(shop.root, "scan")
    before = size()

    assert ok(shop.root, "log", "gc", "--keep", "0")["erased"]

    assert size() < before - 150_000
    assert ok(shop.root, "log", "verify")["ok"]
    assert ok(shop.root, "context", "parcel left the depot")["files"][0]["path"] == "src/shop/orders.py"


def test_a_local_log_moves_in_whole_and_its_later_erasures_follow(cluster, repository, tmp_path, monkeypatch):
    shop = lived_in(repository)
    early = lodemap(tmp_path, "log", "export").stdout
    ok(shop.root, "forget", "--path", "private", "--yes")
    late = lodemap(tmp_path, "log", "export").stdout
    monkeypatch.setenv("LODEMAP_HOME", str(server := tmp_path / "server-home"))
    monkeypatch.setenv("LODEMAP_DATABASE_URL", cluster.new_database())

    ok(tmp_path, "log", "import", "-", stdin=early)
    assert words_in_log(server) == WORDS
    ok(tmp_path, "log", "import", "-", stdin=late)

    assert ok(tmp_path, "log", "import", "-", stdin=early)["events"] == 0
    assert words_in_log(server) == WORDS - {"quetzalfile"}
    assert lodemap(tmp_path, "log", "export").stdout == late
    assert "wombatprompt" in ok(tmp_path, "history", "--project", "shop")["tasks"][0]["title"]
