import os
import shutil
import subprocess
import sys
import sysconfig

import pytest

from lodemap.cli.terminal.groups import examples
from lodemap.cli.terminal.program import program
from tests.terminals import on_terminal

SHELLS = {"bash": ["--norc", "-i"], "zsh": ["-f", "-i"], "fish": ["--no-config", "-i"]}
TYPED = {
    "lodemap cont": "context",
    "lodemap log ver": "verify",
    "lodemap --json task li": "list",
    "lodemap impact --dep": "--depth",
    "lodemap integration install cur": "cursor",
    "lodemap task list --status fai": "failed",
    "lodemap impact src/ord": "src/orders.py",
}


@pytest.mark.parametrize("shell", SHELLS)
def test_the_documented_line_makes_tab_complete(shell, repository, home):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    shop = repository("--- src/orders.py\n", git=False)
    [line] = [each for each in examples(program.get_command(None, "completion")) if shell in each]
    path = sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]

    with on_terminal([shell, *SHELLS[shell]], shop.root, PATH=path, EDITOR="", VISUAL="") as screen:
        screen.type(f"{line}; printf '<%s>' ready\n")
        screen.wait_for("<ready>")
        for typed, completed in TYPED.items():
            # Ctrl-A goes to the line's start, so that the line is printed and not run.
            screen.type(f"{typed}\t\x01printf '<%s>' \n")
            screen.wait_for(f"<{completed}>", 20)

    assert not home.exists()


def test_tab_loads_no_command_and_offers_no_hidden_one():
    asked = {"_LODEMAP_COMPLETE": "bash_complete", "COMP_WORDS": "lodemap in", "COMP_CWORD": "1"}

    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "lodemap.cli"],
        env=os.environ | asked,
        capture_output=True,
        text=True,
    )

    assert done.stdout.split() == ["plain,init", "plain,integration"]
    assert "lodemap.cli.terminal.commands" not in done.stderr
