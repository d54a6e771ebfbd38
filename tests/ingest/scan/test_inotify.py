"""A long-lived scanner looks only where the kernel says that something changed, and misses nothing by it."""

import os
import random
import shutil
import sys
from pathlib import Path

import pytest

from lodemap.ingest.scan import inotify as notices
from lodemap.ingest.scan.listing import TreeWalk
from tests.repositories import Repository
from tests.scanning import settle

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="notices are Linux's")
FILES = "--- a/one.txt\n1\n--- a/b/two.txt\n2\n--- c/three.txt\n3\n"


@pytest.fixture
def root(repository, side):
    root = repository(FILES).root
    for _ in range(4):
        settle()
        side.scan(root)
    return root


def agrees(side, root):
    on_disk = {
        file.relative_to(root).as_posix(): file.read_text()
        for file in root.rglob("*.txt")
        if ".git" not in file.parts
    }
    return {path: side.text(entry) for path, entry in side.files(root).items()} == on_disk


def looked_at(side, root, monkeypatch):
    paths, lstat = [], os.lstat
    with monkeypatch.context() as patch:
        patch.setattr(os, "lstat", lambda path, **more: paths.append(str(path)) or lstat(path, **more))
        side.scan(root)
    return {Path(path).name for path in paths if path.endswith(".txt")}


def test_only_the_files_that_changed_are_looked_at(side, root, monkeypatch):
    if not notices._is_local(f"{root}/"):
        pytest.skip("the temporary folder is on a file system that gives no notices")
    assert looked_at(side, root, monkeypatch) == set()
    (root / "a/one.txt").write_text("changed")
    assert looked_at(side, root, monkeypatch) == {"one.txt"}


def test_past_its_share_of_watches_every_file_is_looked_at(side, root, monkeypatch):
    monkeypatch.setattr(notices, "_SHARE_OF_WATCHES", 0)
    (root / "new").mkdir()
    side.scan(root)

    assert looked_at(side, root, monkeypatch) == {"one.txt", "two.txt", "three.txt"}


def test_a_write_through_a_second_name_is_seen(side, root, tmp_path):
    (tmp_path / "outside").write_text("first")
    os.link(tmp_path / "outside", root / "a/linked.txt")
    for _ in range(3):
        settle()
        side.scan(root)

    (tmp_path / "outside").write_text("second")

    assert agrees(side, root)


def test_a_change_after_the_queue_has_overflowed_is_seen(side, root):
    for _ in range(min(50_000, int(Path("/proc/sys/fs/inotify/max_queued_events").read_text()))):
        os.utime(root / "a/one.txt")
        os.utime(root / "c/three.txt")
    (root / "a/b/two.txt").write_text("late")

    assert agrees(side, root)


@pytest.mark.parametrize("seed", range(5))
def test_random_changes_are_all_seen(side, root, tmp_path, seed):
    dice = random.Random(seed)

    def swap(folder):
        """The same names, in a folder that is not the one that was watched."""
        aside = tmp_path / f"aside{dice.random()}"
        folder.rename(aside)
        shutil.copytree(aside, folder)

    def nest(folder):
        (folder / "new").mkdir(exist_ok=True)
        (folder / "new/deep.txt").write_text(str(dice.random()))

    def save_by_renaming(file):
        file.with_suffix(".draft").write_text(str(dice.random()))
        file.with_suffix(".draft").replace(file)

    changes = [
        lambda file: file.write_text(str(dice.random())),
        lambda file: file.write_text(str(dice.random())),
        lambda file: shutil.copy(file, file.with_name(f"{dice.random()}.txt")),
        lambda file: file.rename(root / f"{dice.random()}.txt"),
        lambda file: file.name != "one.txt" and file.unlink(),
        lambda file: swap(file.parent),
        lambda file: nest(file.parent),
        save_by_renaming,
    ]
    for step in range(25):
        if files := sorted(root.rglob("*.txt")):
            dice.choice(changes)(dice.choice(files))
        settle()
        assert agrees(side, root), step


def test_files_and_folders_come_and_go_without_a_walk_of_the_tree(side, root, monkeypatch):
    (root / ".gitignore").write_text("*.log\n")
    settle()
    side.scan(root)
    monkeypatch.setattr(TreeWalk, "run", None)

    (root / "a/new.txt").write_text("4")
    (root / "a/ignored.log").write_text("5")
    (root / "d/e").mkdir(parents=True)
    (root / "d/e/deep.txt").write_text("6")
    shutil.rmtree(root / "a/b")
    (root / "a/b").write_text("once a folder")
    (root / "c/three.txt").unlink()

    assert side.files(root).keys() == {".gitignore", "a/one.txt", "a/new.txt", "a/b", "d/e/deep.txt"}


@pytest.mark.parametrize("name", [".gitignore", ".lodemapignore", "pyvenv.cfg"])
def test_a_new_file_that_hides_its_neighbours_does_so(side, root, name):
    (root / "d").mkdir()
    (root / "d/four.txt").write_text("4")
    assert "d/four.txt" in side.files(root)

    (root / "d" / name).write_text("*\n")

    assert "d/four.txt" not in side.files(root)


def test_a_rewritten_index_is_read_but_the_tree_is_walked_only_if_it_tracks_other_names(
    side, root, monkeypatch
):
    repository = Repository(root, "--- .gitignore\nhidden.txt\n--- hidden.txt\n4\n", git=False)
    for _ in range(2):
        settle()
        assert "hidden.txt" not in side.files(root)
    (root / "a/one.txt").write_text("staged")
    repository.git("add", "a/one.txt")
    with monkeypatch.context() as patch:
        patch.setattr(TreeWalk, "run", None)
        assert side.scan(root).modified == 1

    repository.git("add", "--force", "hidden.txt")

    assert "hidden.txt" in side.files(root)
