import re
from pathlib import Path

import pytest

from tests.commands import lodemap
from tests.shop import SHOP


@pytest.fixture
def root(repository):
    return repository(SHOP).root


def export(root):
    return lodemap(root, "export", "obsidian", "--destination", "../vault", "--json").json


def concepts(root):
    return {each["id"]: each for each in lodemap(root, "concept", "list", "--json").json["concepts"]}


def edit(note, old, new):
    assert old in note.read_text("utf-8")
    note.write_text(note.read_text("utf-8").replace(old, new, 1), "utf-8")


def test_every_kind_gets_a_note_whose_links_resolve_and_a_second_export_writes_nothing(root):
    (vault := root.parent / "vault").mkdir()
    (vault / "Mine.md").write_text("mine")
    task = lodemap(root, "task", "start", "fix [[it]] <b>now</b>").stdout.strip()
    lodemap(root, "task", "event", task, "modified", "src/shop/money.py")
    lodemap(root, "secrete", "src/shop/money.py", "Rounds half to even", "--type", "DANGER")
    lodemap(root, "document", "add", "docs/refunds.md")

    folder = Path(export(root)["folder"])

    assert {each.name for each in folder.glob("[A-Z]*")} == {
        "Concepts",
        "Documents",
        "Files",
        "Signals",
        "Tasks",
    }
    links = [link for note in folder.rglob("*.md") for link in re.findall(r"\[\[([^|\]]*)", note.read_text())]
    assert len(links) > 10 and all((vault / link).is_file() for link in links)
    assert (export(root)["written"], sorted(each.name for each in vault.iterdir())) == (
        0,
        ["Lodemap", "Mine.md"],
    )


def test_a_name_an_alias_and_a_decision_come_back_as_corrections(root):
    folder = Path(export(root)["folder"], "Concepts")
    edit(folder / "orders.md", "name: orders\naliases: []", "name: Purchases\naliases:\n  - 订单")
    edit(folder / "money.md", "decision: pending", "decision: rejected")
    (folder / "sessions.md").rename(folder / "Logins.md")

    assert export(root)["corrections"] == 3

    found = concepts(root)
    assert (found["orders"]["name"], found["orders"]["aliases"]) == ("Purchases", ["订单"])
    assert (found["sessions"]["name"], "money" in found) == ("Logins", False)
    assert sorted(note.stem for note in folder.iterdir()) == ["Logins", "orders", "refunds", "shop"]
    assert export(root)["corrections"] == 0
    edit(folder / "orders.md", "- 订单\n", "")
    export(root)
    assert concepts(root)["orders"]["aliases"] == []


def test_a_users_text_outlives_changes_and_the_concept_itself(root):
    note = Path(export(root)["folder"], "Concepts/money.md")
    edit(note, "decision: pending\n", "decision: pending\nowner: me # really\n")
    edit(note, "# money\n", "# money\nInside the block.\n")
    note.write_text(note.read_text() + "Below the block.\n")
    own = ("owner: me # really", "Inside the block.", "Below the block.")

    lodemap(root, "correction", "add", "rename", "money", "cash")
    export(root)
    assert all(note.read_text().count(text) == 1 for text in (*own, "# cash", "name: cash"))
    lodemap(root, "correction", "add", "merge", "cash", "orders")
    export(root)
    assert all(text in note.read_text() for text in own) and "# cash" not in note.read_text()


def test_an_edit_that_cannot_be_taken_in_is_reported_and_kept(root):
    note = Path(export(root)["folder"], "Concepts/money.md")
    edit(note, "name: money", "name: orders")

    assert "already means" in export(root)["problems"][0]
    assert "name: orders" in note.read_text() and concepts(root)["money"]["name"] == "money"


def test_a_note_that_is_a_link_is_not_written_through(root):
    note, other = Path(export(root)["folder"], "Concepts/money.md"), root.parent / "other.md"
    other.write_text("mine")
    note.unlink()
    note.symlink_to(other)

    assert (len(export(root)["problems"]), other.read_text()) == (1, "mine")
