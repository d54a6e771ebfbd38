import re
import sys
from pathlib import Path

import pytest

from lodemap.cli.integrations.install import HookServer, point_hooks
from lodemap.ingest.installation import removal_command
from tests.commands import PROGRAM, lodemap_process
from tests.manual import ROOT
from tests.residents import is_running, resident_pid, until
from tests.shop import SHOP
from tests.terminals import on_terminal

OWN_SETTINGS = '{\n  "theme": "dark"\n}\n'


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def shop(repository):
    """A mapped project, with Lodemap in every agent."""
    for folder in (".claude", ".dsh"):
        (Path.home() / folder).mkdir()
    (Path.home() / ".claude/settings.json").write_text(OWN_SETTINGS)
    shop = repository(SHOP)
    assert lodemap_process(shop.root, "integration", "install", "all").status == 0
    assert lodemap_process(shop.root, "secrete", "to_cents", "Rounds", "--type", "TODO").status == 0
    return shop


def test_it_takes_back_the_agents_parts_stops_the_resident_and_keeps_the_memory(resident, shop, home):
    pid = resident_pid(home)
    (Path.home() / ".zshrc").write_text('eval "$(lodemap completion zsh)"\n')

    done = lodemap_process(shop.root, "uninstall", "--yes")

    assert done.status == 0 and "Stopped the resident" in done.stdout
    assert ".zshrc" in done.stdout and done.stdout.endswith("pip uninstall lodemap\n")
    until(lambda: not is_running(pid))
    left = files_in(Path.home())
    assert [path.name for path, text in left.items() if b"lodemap" in text.lower()] == [".zshrc"]
    assert left[Path.home() / ".claude/settings.json"].decode() == OWN_SETTINGS
    assert "Rounds" in lodemap_process(shop.root, "sniff").stdout


def test_the_server_that_hooks_used_is_dropped_with_its_token(shop, home):
    point_hooks(home, HookServer("http://127.0.0.1:1", token="lodemap_123"))

    lodemap_process(shop.root, "uninstall", "--yes")

    assert [path for path, text in files_in(home).items() if b"lodemap_123" in text] == []


def test_nothing_changes_without_consent(shop, home):
    before = files_in(Path.home())

    planned = lodemap_process(shop.root, "uninstall", "--delete-home", "--dry-run")
    unasked = lodemap_process(shop.root, "uninstall", "--delete-home")
    with on_terminal([*PROGRAM, "uninstall", "--delete-home"], shop.root) as screen:
        screen.wait_for("cannot be undone. Go ahead? [y/N]")
        screen.type("\n")
        screen.wait_for("Nothing was changed.")

    assert "Would remove DeepSeek Harness's plugin" in planned.stdout and "Would delete" in planned.stdout
    assert unasked.status == 2 and "--yes" in unasked.stderr
    assert files_in(Path.home()) == before and (home / "log.db").exists()


def test_the_home_goes_when_asked(resident, shop, home):
    pid = resident_pid(home)

    with on_terminal([*PROGRAM, "uninstall", "--delete-home"], shop.root) as screen:
        screen.wait_for("[y/N]")
        screen.type("y\n")
        screen.wait_for("Remove the package")

    until(lambda: not is_running(pid))
    assert not home.exists()


def test_what_may_be_the_users_own_stays_in_the_home(shop, home):
    lodemap_process(shop.root, "export", "obsidian")
    (home / "thesis.txt").write_text("mine")

    done = lodemap_process(shop.root, "uninstall", "--delete-home", "-y", "--json")

    assert done.json["kept"] == sorted(each.name for each in home.iterdir()) == ["thesis.txt", "vault"]


def test_all_that_the_manual_lists_in_the_home_is_deleted_but_the_vault(tmp_path, home):
    table = (ROOT / "docs/architecture.md").read_text("utf-8").partition("## The home folder")[2]
    cells = re.findall(r"^\| (`.+?) \|", table.partition("\n## ")[0], re.MULTILINE)
    for name in re.findall(r"`([^`]+)`", " ".join(cells)):
        file = home / (f"{name}file" if name.endswith("/") else name)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch()

    done = lodemap_process(tmp_path, "uninstall", "--delete-home", "--yes", "--json")

    assert done.json["kept"] == ["vault"] and "log.db" in done.json["deleted"]


def test_the_users_home_folder_is_never_emptied(tmp_path, monkeypatch):
    monkeypatch.setenv("LODEMAP_HOME", str(Path.home()))
    (Path.home() / "backups").mkdir()

    done = lodemap_process(tmp_path, "uninstall", "--delete-home", "--yes")

    assert done.status == 2 and (Path.home() / "backups").exists()


def test_with_nothing_installed_it_leaves_nothing_behind(tmp_path, home):
    done = lodemap_process(tmp_path, "uninstall", "--yes")

    assert done.status == 0 and not home.exists() and not any(Path.home().iterdir())


@pytest.mark.parametrize(("mark", "tool"), [("pipx_metadata.json", "pipx"), ("uv-receipt.toml", "uv tool")])
def test_the_package_is_removed_by_the_tool_that_installed_it(mark, tool, tmp_path, monkeypatch):
    (tmp_path / mark).touch()
    monkeypatch.setattr(sys, "prefix", str(tmp_path))

    assert removal_command() == f"{tool} uninstall lodemap"
