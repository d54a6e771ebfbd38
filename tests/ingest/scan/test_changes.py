import os
import random
import shutil
import subprocess
from contextlib import closing

import pytest

from lodemap.domain.facts import decode_symbols
from lodemap.ingest import reading
from lodemap.ingest.scan import stamps, work_tree
from tests.scanning import WriteSide, settle, tamper

SHOP = """
--- shop/cart.py
def total():
    return 1
--- shop/tax.py
RATE = 20
--- NOTES
Prices include tax.
"""


@pytest.mark.parametrize("git", [True, False])
def test_a_first_scan_keeps_every_files_text_and_facts(side, repository, git):
    files = side.files(repository(SHOP, git=git).root)

    assert sorted(files) == ["NOTES", "shop/cart.py", "shop/tax.py"]
    assert side.text(files["NOTES"]) == "Prices include tax.\n"
    assert [symbol.name for symbol in decode_symbols(side.log.payload(files["shop/cart.py"].facts))] == [
        "total"
    ]
    assert side.log.verify().ok


def test_a_scan_without_changes_appends_nothing_opens_nothing_and_starts_nothing(
    side, repository, monkeypatch
):
    shop = repository(SHOP)
    shop.git("pack-refs", "--all")
    settle()
    side.scan(shop.root)
    side.scan(shop.root)  # The first use of inotify runs ldconfig.
    head = side.log.head()
    monkeypatch.delattr(subprocess, "Popen")
    monkeypatch.delattr(work_tree, "read_file")

    assert side.scan(shop.root).events == 0
    assert side.log.head() == head


def test_edits_deletions_renames_and_untracked_files_are_one_delta(side, repository):
    shop = repository(SHOP)
    settle()
    side.scan(shop.root)
    shop.write("--- shop/cart.py\nx = 2\n--- new/file.py\ny = 3\n")
    (shop.root / "NOTES").unlink()
    (shop.root / "shop/tax.py").rename(shop.root / "shop/vat.py")

    report = side.scan(shop.root)

    assert (report.added, report.modified, report.removed, report.renamed, report.files) == (1, 1, 1, 1, 3)
    delta = side.deltas(shop.root)[-1]
    assert [entry.path for entry in delta.changed] == ["new/file.py", "shop/cart.py", "shop/vat.py"]
    assert (delta.removed, delta.renamed) == (("NOTES", "shop/tax.py"), (("shop/tax.py", "shop/vat.py"),))


def test_an_edit_that_keeps_the_size_and_the_time_is_seen(side, repository):
    shop = repository(SHOP)
    settle()
    side.scan(shop.root)
    file = shop.root / "shop/tax.py"
    before = file.stat()
    file.write_text("RATE = 21\n")
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert side.text(side.files(shop.root)["shop/tax.py"]) == "RATE = 21\n"


def test_a_file_written_this_instant_is_not_trusted_to_stay(tmp_path):
    (tmp_path / "a").touch()
    written = (tmp_path / "a").stat().st_ctime_ns
    assert stamps.stamp(str(tmp_path / "a"), written + 1000) == stamps.UNSURE
    assert stamps.stamp(str(tmp_path / "a"), written + 3 * 10**9) != stamps.UNSURE


def test_a_branch_switched_back_to_and_a_second_worktree_are_not_parsed_again(side, repository):
    shop = repository(SHOP)
    main = side.files(shop.root)
    shop.git("switch", "-qc", "feature")
    shop.commit("Change tax", "--- shop/tax.py\nRATE = 5\n")
    report = side.scan(shop.root)
    assert (report.parsed, report.branch) == (1, "feature")

    shop.git("switch", "-q", "main")
    shop.git("worktree", "add", "-q", "trees/feature", "feature")

    assert (side.scan(shop.root).parsed, side.scan(shop.root / "trees/feature").parsed) == (0, 0)
    assert side.recorded(shop.root) == main
    assert side.text(side.recorded(shop.root / "trees/feature")["shop/tax.py"]) == "RATE = 5\n"


@pytest.mark.parametrize("harm", ["delete", "truncate", "flip"])
def test_losing_the_cache_costs_no_parsing_and_changes_nothing(side, home, workers, repository, harm):
    shop = repository(SHOP + "".join(f"--- n/{n}.txt\n{n}\n" for n in range(200)))
    settle()
    side.scan(shop.root)
    cached = [file for file in side.cache.iterdir() if file.suffix != ".lock"]
    assert len(cached) == 2
    for file in cached:
        content = file.read_bytes()
        file.write_bytes(content[:-50] if harm == "truncate" else content.replace(b"cart", b"kart"))
    if harm == "delete":
        shutil.rmtree(side.cache)

    with closing(WriteSide(home, workers)) as later:
        report = later.scan(shop.root)
    assert (report.files, report.parsed, report.events) == (203, 0, 0)


def test_a_cache_from_another_log_is_not_believed(side, tmp_path, workers, repository):
    shop = repository("".join(f"--- {n}.txt\n{n}\n" for n in range(200)))
    side.scan(shop.root)
    shutil.copytree(side.cache, tmp_path / "other/projections/scans")
    with closing(WriteSide(tmp_path / "other", workers)) as other:
        assert len(other.files(shop.root)) == 200
        assert other.log.verify().ok


def test_a_new_extractor_version_reads_its_files_again(side, home, repository, monkeypatch):
    shop = repository(SHOP)
    side.scan(shop.root)
    version = reading.extractor_version
    monkeypatch.setattr(reading, "extractor_version", lambda path: version(path) and "new")
    with closing(WriteSide(home)) as later:
        assert later.scan(shop.root).parsed == 2


def test_a_full_scan_parses_everything_and_mends_a_damaged_payload(side, repository):
    shop = repository(SHOP)
    notes = side.files(shop.root)["NOTES"]
    report = side.scan(shop.root, full=True)
    assert (report.parsed, report.events) == (3, 0)

    tamper(side.log.path, f"UPDATE payloads SET data = x'00' WHERE digest = '{notes.text}'")
    side.scan(shop.root, full=True)
    assert side.log.verify().ok


def test_a_version_whose_payload_was_erased_is_read_again(side, repository):
    shop = repository(SHOP)
    old = side.files(shop.root)["NOTES"]
    shop.write("--- NOTES\nOther.\n")
    side.scan(shop.root)
    side.log.erase(side.projects.locate(shop.root).project, [old.text])
    shop.git("checkout", "NOTES")
    assert side.text(side.files(shop.root)["NOTES"]) == "Prices include tax.\n"


def test_after_random_changes_the_log_matches_the_disk(side, repository):
    draw = random.Random(7)
    root = repository(git=False).root
    for _ in range(80):
        path = root.joinpath(*draw.choices("abc", k=draw.randint(1, 3)))
        other = root / draw.choice("abcd")
        try:
            if draw.random() < 0.6:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(draw.choice(["one", "two", "six"]))
            elif draw.random() < 0.5:
                path.rename(other)
            else:
                shutil.rmtree(other) if other.is_dir() else other.unlink()
        except OSError:
            continue
        if draw.random() < 0.3:
            settle()
        on_disk = {f.relative_to(root).as_posix(): f.read_text() for f in root.rglob("*") if f.is_file()}
        assert {path: side.text(entry) for path, entry in side.files(root).items()} == on_disk
