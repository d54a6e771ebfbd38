import json
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lodemap.ingest.hooks.quick_json import dumps, loads
from lodemap.ingest.hooks.tools import verdict, without_contents
from lodemap.ingest.shell.effects import effects_of


@pytest.mark.parametrize(
    ("command", "action", "read", "modified"),
    [
        ("sed -n 1,80p a.py | head", "ran", ["a.py"], []),
        ("cd src && cat 'b c.py'", "ran", ["src/b c.py"], []),
        ("sed -i.bak 's/a/b/' a.py", "ran", [], ["a.py"]),
        ("make 2>&1 >> a.py", "ran", [], ["a.py"]),
        ("bash -lc 'cat a.py; tee src/d.py'", "ran", ["a.py"], ["src/d.py"]),
        ("cat > src/d.py <<'EOF'\nrm a.py\nEOF\ncat a.py", "ran", ["a.py"], ["src/d.py"]),
        ("git mv d.py src", "ran", [], ["src/d.py"]),
        ("rg -n expire a.py | head -5", "searched", [], []),
        ("cat a.py; echo 'never closed", "ran", ["a.py"], []),
        ("pip install pytest", "ran", [], []),
        ("grep -r pytest .", "searched", [], []),
        *[
            (command, "tested", [], [])
            for command in (
                "CI=1 timeout 60 .venv/bin/python -m pytest -q",
                "uv run pytest",
                "cd src\nnpm run test:unit",
                "cargo test --all",
                "./gradlew clean :app:test",
                "python tests/runtests.py basic",
                "python manage.py test",
            )
        ],
    ],
)
def test_a_command_is_read_for_what_it_does(tmp_path, command, action, read, modified):
    (tmp_path / "src").mkdir()
    for name in ("a.py", "src/b c.py", "src/d.py"):
        (tmp_path / name).touch()

    def existing(paths):
        return [
            os.path.relpath(path, tmp_path).replace(os.sep, "/") for path in paths if os.path.isfile(path)
        ]

    effects = effects_of(without_contents(command), str(tmp_path))

    assert (effects.action, existing(effects.read), existing(effects.modified)) == (action, read, modified)


@pytest.mark.parametrize(
    ("output", "passed"),
    [
        ("==== 3 passed, 1 skipped in 0.1s ====", True),
        ("\x1b[31m1 failed\x1b[0m, 2 passed in 0.1s", False),
        ("2 passed, 1 error in 0.1s", False),
        ("Ran 4 tests in 0.1s\n\nOK", True),
        ("Ran 4 tests in 0.1s\n\nFAILED (errors=1)", False),
        ("test result: ok. 5 passed; 0 failed; 2 ignored", True),
        ("ok  \tshop/a\t0.1s\nFAIL\tshop/b\t0.1s", False),
        ("Tests run: 5, Failures: 0, Errors: 0, Skipped: 1", True),
        ("Tests run: 5, Failures: 2, Errors: 0", False),
        ("# pass 3\n# fail 1", False),
        ("7 examples, 0 failures", True),
        ("collecting ...", None),
    ],
)
def test_a_test_runners_last_lines_tell_whether_it_passed(output, passed):
    assert verdict(output) is passed


@given(st.text(alphabet="ab '\"\\<>|&;()\n-#\0~/", max_size=40))
def test_no_command_is_beyond_reading(command):
    assert effects_of(without_contents(command), "/nowhere").action == "ran"


@given(st.recursive(st.none() | st.booleans() | st.integers() | st.text(), st.lists, max_leaves=8))
def test_quick_json_agrees_with_the_standard_library(value):
    assert loads(json.dumps({"a": value})) == json.loads(dumps({"a": value})) == {"a": value}
