import fnmatch
import re
import subprocess
import tomllib
from pathlib import Path

ROOT = Path(__file__).parent.parent
SETTINGS = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["setuptools"]


def test_the_wheel_holds_every_source_file():
    folders = SETTINGS["package-dir"].values()
    tracked = subprocess.check_output(["git", "ls-files", *folders], cwd=ROOT, text=True).splitlines()

    def folder_of(package):
        return SETTINGS["package-dir"].get(package) or package.removeprefix("lodemap.").replace(".", "/")

    patterns = [
        f"{folder_of(package)}/{pattern}"
        for package in SETTINGS["packages"]
        for pattern in ["*.py", *SETTINGS["package-data"]["*"], *SETTINGS["package-data"].get(package, [])]
    ]

    def shipped(path):
        return any(
            fnmatch.fnmatch(path, pattern) and ("**" in pattern or path.count("/") == pattern.count("/"))
            for pattern in patterns
        )

    assert len(tracked) > 50
    assert [path for path in tracked if not shipped(path)] == []


def test_ci_runs_the_readmes_test_command():
    [command] = re.findall(r"^.*/pytest.*$", (ROOT / "README.md").read_text("utf-8"), re.MULTILINE)

    assert command in (ROOT / ".ci/run").read_text("utf-8")
