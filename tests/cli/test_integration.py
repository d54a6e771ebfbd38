import json
import os
import re
import tomllib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lodemap.cli.integrations.json_text import JsonText
from tests.commands import lodemap

OWN = {
    ".claude/settings.json": """{
    // My own, with a "quote" and a } brace.
    "model": "https://example.invalid/模型", /* stays */
    "hooks": {
        "Stop": [{"hooks": [{"type": "command", "command": "say lodemap hook done"}]}] // loud
    },
}
""",
    ".claude.json": '{\n  "mcpServers": {\n    "other": {"env": {"KEY": "PRIVATE"}}\n  },\n  "n": 1.50\n}',
    ".codex/config.toml": '# Mine.\nmodel = "x"  # fast\n\n[mcp_servers.other]\ncommand = "other"\n',
    ".cursor/hooks.json": '\ufeff{\r\n\t"version": 1,\r\n\t"hooks": {\r\n'
    '\t\t"stop": [\r\n\t\t\t{"command": "a"}\r\n\t\t]\r\n\t}\r\n}\r\n',
}


@pytest.fixture
def user():
    for path, text in OWN.items():
        (Path.home() / path).parent.mkdir(exist_ok=True)
        (Path.home() / path).write_bytes(text.encode())
    return Path.home()


def files(user):
    return {f.relative_to(user).as_posix(): f.read_bytes().decode() for f in user.rglob("*") if f.is_file()}


def states(user):
    return {part["state"] for part in lodemap(user, "integration", "show", "--json").json["parts"]}


def check(user, name):
    return next(each for each in lodemap(user, "doctor", "--json").json["checks"] if each["name"] == name)


def test_install_keeps_the_users_own_backs_up_and_is_idempotent_and_uninstall_undoes_it(user):
    assert states(user) == {"absent"}
    parts = lodemap(user, "integration", "install", "all", "--json").json["parts"]
    installed = files(user)
    again = lodemap(user, "integration", "install", "all", "--json").json["parts"]

    assert states(user) == {"installed"}
    assert files(user) == installed
    assert not any(part["changed"] or part["backup"] for part in again)
    assert {Path(part["backup"]).read_bytes().decode() for part in parts if part["backup"]} == set(
        OWN.values()
    )
    assert set(tomllib.loads(installed[".codex/config.toml"])["mcp_servers"]) == {"other", "lodemap"}
    assert len(JsonText(installed[".claude/settings.json"]).get(["hooks", "Stop"], list)) == 2

    lodemap(user, "integration", "uninstall", "all")

    assert states(user) == {"absent"}
    assert files(user) == OWN | {".codex/hooks.json": "{}\n", ".cursor/mcp.json": "{}\n"}


def test_a_dry_run_shows_the_change_and_writes_nothing(user):
    outcome = lodemap(user, "integration", "install", "all", "--dry-run")

    assert "hook cursor" in outcome.stdout
    assert files(user) == OWN


@pytest.mark.parametrize(
    ("path", "text", "cause"),
    [
        (".cursor/mcp.json", '{\n"a": }', "line 2"),
        (".cursor/hooks.json", '{"hooks": []}', "hooks is not an object"),
        (".codex/hooks.json", "[]", "not an object"),
        (".codex/config.toml", "[a\n", "line 1"),
        (".cursor/skills/lodemap/SKILL.md", "My own.", "did not write"),
    ],
)
def test_a_file_that_cannot_be_understood_stops_the_whole_install(user, path, text, cause):
    (user / path).parent.mkdir(parents=True, exist_ok=True)
    (user / path).write_bytes(text.encode())

    outcome = lodemap(user, "integration", "install", "all")

    assert outcome.status == 1
    assert str(user / path) in outcome.stderr and cause in outcome.stderr
    assert files(user) == OWN | {path: text}


@pytest.mark.skipif(os.name == "nt", reason="it needs links and modes")
def test_a_linked_file_stays_linked_and_a_clients_own_variable_moves_its_folder(user, tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path))
    (tmp_path / "dotfile").write_text("")
    (tmp_path / "dotfile").chmod(0o640)
    (tmp_path / "settings.json").symlink_to("dotfile")

    lodemap(user, "integration", "install", "claude")

    assert "UserPromptSubmit" in json.loads((tmp_path / "dotfile").read_text())["hooks"]
    assert (tmp_path / "dotfile").stat().st_mode & 0o777 == 0o640
    assert "lodemap" in json.loads((tmp_path / ".claude.json").read_text())["mcpServers"]
    assert files(user) == OWN


def test_the_doctor_tries_the_installed_hook_and_install_mends_a_stale_one(user):
    lodemap(user, "integration", "install", "claude")
    settings = user / ".claude/settings.json"
    good = settings.read_text()
    assert check(user, "agents")["message"] == "A trial event reached the log from Claude Code."

    settings.write_text(re.sub(r"/lodemap(\.exe)? hook", "/moved/lodemap hook", good))
    assert check(user, "agents")["state"] == "failed"

    lodemap(user, "integration", "install", "claude")
    assert settings.read_text() == good


@pytest.mark.parametrize(
    "text", ['mcp_servers = { other = { command = "o" } }\n', 'mcp_servers.other.command = "o"\n']
)
def test_codex_servers_may_be_written_in_any_of_tomls_ways(user, text):
    (user / ".codex/config.toml").write_text(f'{text}model = "x"\n')

    lodemap(user, "integration", "install", "codex")

    settings = tomllib.loads((user / ".codex/config.toml").read_text())
    assert (set(settings["mcp_servers"]), settings["model"]) == ({"other", "lodemap"}, "x")
    lodemap(user, "integration", "uninstall", "codex")
    assert tomllib.loads((user / ".codex/config.toml").read_text()) == tomllib.loads(f'{text}model = "x"')


_WORDS = st.text(alphabet='a,"/*}\\\n é', max_size=5)
_VALUES = st.recursive(_WORDS, lambda inner: st.lists(inner) | st.dictionaries(_WORDS, inner), max_leaves=6)


@given(st.dictionaries(_WORDS, _VALUES, max_size=4), _VALUES, st.sampled_from([None, 0, 4]))
def test_an_edit_of_json_text_changes_that_value_alone(original, value, indent):
    document = JsonText(json.dumps(original, indent=indent).replace("\n", " // a, }\n"))

    document.put(["new", "list", 0], value)
    assert document.get([], dict) == original | {"new": {"list": [value]}}
    document.remove(["new", "list", 0])
    for key in list(original):
        assert document.get([], dict) == original
        document.remove([key])
        del original[key]
