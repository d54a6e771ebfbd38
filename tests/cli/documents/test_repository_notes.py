"""A repository's own decision records are recalled without being saved."""

import pytest

from lodemap.domain.design_notes import LARGEST_NOTE, is_design_note
from lodemap.domain.files import FileEntry
from lodemap.domain.roles import role_of
from tests.commands import lodemap
from tests.homes import holding, ok
from tests.shop import SHOP

RECORD = "docs/adr/0007-queues.md"
TEXT = "# Queues\n\nWe turned down zanzibar, because it drops messages.\n"
QUESTION = "why not zanzibar?"


@pytest.fixture
def shop(repository):
    return repository(f"{SHOP}--- {RECORD}\n{TEXT}--- docs/install.md\nInstall zanzibar.\n")


def citations(shop, *more):
    return [each["citation"] for each in ok(shop.root, "recall", QUESTION, *more)["results"]]


@pytest.mark.parametrize(
    ("path", "is_note"),
    [
        *((path, True) for path in ("ARCHITECTURE.md", "docs/design.rst", "rfcs/0001-x.md", "ADR-3.md")),
        *((path, True) for path in ("doc/architecture/decisions/1.adoc", "文档/数据库设计.md")),
        *(
            (path, False)
            for path in ("README.md", "docs/designer.md", "src/design/theme.py", "docs/quadrant.md")
        ),
        *((path, False) for path in ("docs/adr/0000-template.md", "vendor/x/DESIGN.md", "tests/adr/1.md")),
    ],
)
def test_a_note_is_known_by_its_path(path, is_note):
    assert is_design_note(FileEntry(path, "", 1, role_of(path), text="digest")) == is_note


def test_a_record_is_recalled_and_shown_as_it_stands(shop):
    (group,) = ok(shop.root, "recall", QUESTION)["context_groups"]
    assert (group["citations"], group["document"]["origin"]) == ([f"{RECORD}:3-3"], "repository")
    assert ok(shop.root, "document", "show", group["document"]["id"])["text"] == TEXT
    assert ok(shop.root, "document", "list")["documents"] == []
    assert ok(shop.root, "document", "list", "--notes")["documents"] == [group["document"]]
    assert "file of the repository" in lodemap(shop.root, "document", "delete", RECORD, "--yes").stderr
    position = ok(shop.root, "log", "verify")["events"]

    (shop.root / RECORD).write_text(f"\n\n{TEXT}")
    assert citations(shop) == [f"{RECORD}:5-5"]
    (shop.root / RECORD).unlink()
    assert citations(shop) == []
    assert citations(shop, "--as-of", position) == [f"{RECORD}:3-3"]


def test_a_saved_document_ranks_above_an_equal_note_and_a_saved_note_counts_once(shop):
    shop.write(f"--- zz.md\n{TEXT}--- weak.md\n# Menu\n{'Soup and bread. ' * 40}Zanzibar spice.\n")
    ok(shop.root, "document", "add", "zz.md")
    ok(shop.root, "document", "add", "weak.md")
    assert citations(shop) == ["zz.md:3-3", f"{RECORD}:3-3", "weak.md:2-2"]

    ok(shop.root, "document", "add", RECORD)

    groups = ok(shop.root, "recall", QUESTION)["context_groups"]
    assert [each["document"]["origin"] for each in groups] == ["saved"] * 3


def test_a_note_shows_no_secret_and_is_forgotten_with_its_file(shop, home):
    secret = "ghp_" + "a1B2" * 9
    (shop.root / RECORD).write_text(f"{TEXT}The key for wombatqueue is {secret}.\n")
    shown = lodemap(shop.root, "recall", QUESTION).stdout
    assert "wombatqueue" in shown and "in the repository" in shown and secret not in shown
    (shop.root / RECORD).unlink()

    ok(shop.root, "forget", "--path", RECORD, "--yes")

    assert citations(shop) == [] and not holding(home, "wombatqueue")


def test_recall_says_when_a_note_is_too_large(shop):
    (shop.root / "DESIGN.md").write_text("Some words.\n" * (LARGEST_NOTE // 10))

    assert "left out for their size: 1." in ok(shop.root, "recall", QUESTION)["note"]
