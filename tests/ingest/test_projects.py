import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from lodemap.domain.errors import InvalidInput, NotFound
from lodemap.ingest.log import EventLog
from lodemap.ingest.projects import Projects

SHOP = "--- src/cart.py\nx = 1\n"


@pytest.fixture
def log(home):
    with EventLog.open(home / "log.db") as opened:
        yield opened


@pytest.fixture
def projects(log):
    return Projects(log)


def test_any_path_in_a_repository_finds_the_one_checkout(projects, log, repository):
    shop = repository(SHOP)
    checkout = projects.locate(shop.root / "src")
    head = log.head()

    assert (checkout.name, checkout.root) == ("shop", shop.root)
    assert Projects(log).locate(shop.root / "src/cart.py") == checkout
    assert projects.find("shop") == projects.find("..", shop.root / "src") == checkout
    assert log.head() == head


def test_clones_and_worktrees_are_checkouts_of_one_project(projects, repository, tmp_path):
    shop = repository(SHOP)
    shop.commit("Second")
    shop.git("clone", "-q", ".", tmp_path / "clone")
    shop.git("clone", "-q", "--depth=1", shop.root.as_uri(), tmp_path / "shallow")
    shop.git("worktree", "add", "-q", "inner")
    shop.git("worktree", "add", "-q", "--detach", tmp_path / "pages")
    shop.git("-C", tmp_path / "pages", "checkout", "-q", "--orphan", "site")
    shop.git("-C", tmp_path / "pages", "commit", "-q", "-m", "Another history")
    roots = [shop.root / "inner", tmp_path / "shallow", tmp_path / "pages", shop.root, tmp_path / "clone"]

    checkouts = [projects.locate(root) for root in roots]

    assert [checkout.root for checkout in checkouts] == roots
    assert [(project.name, len(project.checkouts)) for project in projects.list()] == [("shop", 5)]
    assert projects.find("shop", tmp_path / "clone/src") == checkouts[-1]


def test_a_shallow_clone_is_known_by_its_remote_without_the_password(projects, log, repository, tmp_path):
    shop = repository(SHOP)
    shop.commit("Second")
    shop.git("clone", "-q", "--depth=1", shop.root.as_uri(), tmp_path / "ci")
    shop.git("remote", "add", "origin", "git@example.invalid:Team/shop.git")
    shop.git(
        "-C", tmp_path / "ci", "remote", "set-url", "origin", "https://me:hunter2@example.invalid/team/shop"
    )

    assert projects.locate(tmp_path / "ci").project == projects.locate(shop.root).project
    assert "hunter2" not in repr(list(log.read()))


@pytest.mark.parametrize("git", [True, False])
def test_a_moved_folder_keeps_its_project(projects, repository, tmp_path, git):
    before = projects.locate(repository(SHOP, git=git).root)
    after = projects.locate(before.root.rename(tmp_path / "store"))
    assert after.project == before.project
    assert projects.list()[0].checkouts == (after,)


def test_a_folder_stays_its_project_through_git_init_and_its_first_commit(projects, repository, tmp_path):
    shop = repository(SHOP, git=False)
    checkout = projects.locate(shop.root)
    assert projects.locate(shop.root / "src") == checkout
    shop.git("init", "-q")
    assert projects.locate(shop.root) == checkout
    shop.commit("First")
    assert projects.locate(shop.root) == checkout
    shop.git("clone", "-q", ".", tmp_path / "clone")
    assert projects.locate(tmp_path / "clone").project == checkout.project


def test_another_repository_at_the_same_path_is_another_project(projects, repository):
    old = projects.locate(repository(SHOP).root)
    shutil.rmtree(old.root)
    new = projects.locate(repository("--- other.go\npackage other\n").root)
    assert new.project != old.project
    assert new.name == "shop-2"


def test_a_history_that_was_merged_in_does_not_join_two_projects(projects, repository):
    library, shop = repository("--- lib.py\n", "library"), repository(SHOP)
    shop.git("pull", "-q", "--no-rebase", "--no-edit", "--allow-unrelated-histories", library.root)
    assert projects.locate(library.root).project != projects.locate(shop.root).project


def test_a_removed_project_comes_back_with_its_id(projects, repository):
    checkout = projects.locate(repository(SHOP, git=False).root)
    with pytest.raises(NotFound):
        projects.remove("src", checkout.root)
    projects.remove("shop")
    assert projects.list() == []
    assert projects.locate(checkout.root).project == checkout.project


def test_a_vanished_worktree_is_dropped_and_its_project_stays(projects, repository):
    shop = repository(SHOP)
    shop.git("worktree", "add", "-q", "inner")
    main, inner = projects.locate(shop.root), projects.locate(shop.root / "inner")
    shop.git("worktree", "remove", "inner")

    projects.on_removed = (removed := []).append
    projects.drop_vanished()

    assert removed == [inner]
    assert projects.list()[0].checkouts == (main,)


def test_the_home_folder_and_the_top_of_the_disk_are_not_registered_unasked(
    projects, repository, monkeypatch
):
    dotfiles = repository("--- notes/a.txt\n", "user")
    monkeypatch.setenv("HOME", str(dotfiles.root))
    monkeypatch.setenv("USERPROFILE", str(dotfiles.root))
    for folder in (dotfiles.root, dotfiles.root.parent, dotfiles.root.parents[-1]):
        with pytest.raises(InvalidInput):
            projects.locate(folder)
    assert projects.locate(dotfiles.root / "notes").root == dotfiles.root / "notes"
    assert projects.locate(dotfiles.root, deliberate=True).name == "user"


def test_first_uses_at_once_register_one_checkout(log, repository):
    root = repository(SHOP, git=False).root
    with ThreadPoolExecutor(8) as threads:
        assert len(set(threads.map(lambda _: Projects(log).locate(root), range(8)))) == 1
