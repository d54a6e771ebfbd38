import os
import shutil

import pytest

from tests.commands import lodemap
from tests.repositories import Repository

START = """
    --- a/one.py
    def one():
        return 1
    def uno():
        return 1
    --- a/use.py
    from b.two import two
    --- b/two.py
    def two():
        return 2
    --- b/three.py
    def three():
        return 3
"""
ONE, TWO, THREE = "a/one.py#symbol:one", "b/two.py#symbol:two", "b/three.py#symbol:three"


def edit(repository, path, old, new):
    file = repository.root / path
    file.write_text(file.read_text().replace(old, new, 1))


def diff(repository, *revisions):
    return lodemap(repository.root, "impact", "--diff", *revisions, "--json").json


@pytest.fixture
def forked(repository):
    """`main` changed `three` after `work` left it and changed `two`."""
    made = repository(START)
    made.git("branch", "work")
    edit(made, "b/three.py", "3", "33")
    made.commit("Three")
    made.git("checkout", "-q", "work")
    edit(made, "b/two.py", "2", "22")
    made.commit("Two")
    return made


def clone(origin, folder, *options):
    origin.git("config", "uploadpack.allowFilter", "true")
    origin.git("clone", "-q", *options, origin.root.as_uri(), folder)
    return Repository(folder, git=False)


def test_each_spelling_of_a_range_means_what_it_does_to_git(forked):
    edit(forked, "a/one.py", "1", "11")
    expected = {
        "main": [ONE, THREE, TWO],
        "main...HEAD": [TWO],
        "main...": [TWO],
        "...main": [THREE],
        "main..work": [THREE, TWO],
        "main work": [THREE, TWO],
        "main^!": [THREE],
        "HEAD^-": [TWO],
    }

    for spelled, targets in expected.items():
        assert diff(forked, *spelled.split())["targets"] == targets, spelled
        names = forked.git("diff", "--name-only", *spelled.split()).split()
        assert names == [target.partition("#")[0] for target in targets]
    assert "another version of b/three.py" in diff(forked, "...main")["gaps"][0]["text"]


@pytest.mark.parametrize(
    "spelled", ["nowhere...HEAD", "main..nowhere", "@{upstream}", "HEAD^{tree}", "^main", "a..b..c"]
)
def test_a_bad_range_is_not_blamed_on_the_repository(forked, spelled):
    outcome = lodemap(forked.root, "impact", "--diff", spelled)

    assert outcome.status and "commit" in outcome.stderr and "fsck" not in outcome.stderr


def test_a_shallow_clone_is_told_to_fetch_its_history(forked, tmp_path):
    shallow = clone(forked, tmp_path / "shallow", "--depth=1", "--no-single-branch")

    assert "--unshallow" in lodemap(shallow.root, "changes", "origin/main").stderr


@pytest.mark.parametrize("index", ["--sparse-index", "--no-sparse-index"])
def test_what_a_sparse_checkout_leaves_out_is_not_deleted(forked, index):
    forked.git("sparse-checkout", "set", index, "a")
    assert not (forked.root / "b").exists()

    assert diff(forked)["targets"] == []
    assert diff(forked, "HEAD~1")["targets"] == [TWO]
    assert "is sparse" in lodemap(forked.root, "changes", "main").stdout
    (forked.root / "a/use.py").unlink()
    assert diff(forked)["targets"] == ["a/use.py"]


def test_a_blobless_clone_names_the_changed_files_and_fetches_nothing(forked, tmp_path):
    partial = clone(forked, tmp_path / "partial", "--filter=blob:none")
    packs = sorted((partial.root / ".git/objects/pack").iterdir())

    answer = diff(partial, "origin/main...HEAD")

    assert answer["targets"] == diff(partial, "HEAD~1")["targets"] == ["b/two.py"]
    assert [each["path"] for each in answer["dependents"]] == ["a/use.py"]
    assert sorted((partial.root / ".git/objects/pack").iterdir()) == packs
    partial.git(*answer["gaps"][0]["text"].split("`")[1].split()[1:])
    assert diff(partial, "origin/main...HEAD")["targets"] == [TWO]


@pytest.mark.skipif(not shutil.which("git-lfs"), reason="needs Git LFS")
def test_a_file_in_lfs_differs_only_if_its_content_does(forked):
    forked.git("lfs", "install", "--local")
    forked.git("lfs", "track", "*.bin", "big.py")
    contents = {"small.bin": b"\0\1" * 50, "large.bin": b"\0\1" * 2_000_000}
    for name, content in contents.items():
        (forked.root / name).write_bytes(content)
    forked.commit("Add", "--- big.py\ndef a():\n    return 1\ndef b():\n    return 2\n")
    assert forked.git("show", "HEAD:big.py").startswith("version ")

    assert diff(forked)["targets"] == []
    for name in (*contents, "big.py"):
        os.utime(forked.root / name, (1, 1))
    assert diff(forked)["targets"] == []
    edit(forked, "big.py", "2", "3")
    for name, content in contents.items():
        (forked.root / name).write_bytes(content[::-1])
    assert diff(forked)["targets"] == ["big.py#symbol:b", "large.bin", "small.bin"]
    forked.commit("Edit")
    assert diff(forked, "HEAD^!")["targets"] == ["big.py#symbol:b", "large.bin", "small.bin"]


def test_case_is_no_difference_where_git_ignores_it(forked):
    forked.commit("Ignore", "--- .gitignore\n*.LOG\n")
    (forked.root / "a/one.py").rename(forked.root / "a/One.py")
    forked.write("--- run.log\nstarted\n")
    assert diff(forked)["targets"] == ["a/One.py", "a/one.py", "run.log"]

    forked.git("config", "core.ignorecase", "true")

    assert forked.git("ls-files", "--others", "--exclude-standard") == ""
    assert diff(forked)["targets"] == []
    edit(forked, "a/One.py", "1", "11")
    assert diff(forked)["targets"] == ["a/One.py#symbol:one"]
