"""The commands with which a project's CI builds, tests and lints it."""

import posixpath
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from lodemap.domain.project_files import ProjectFiles
from lodemap.projections.overview.manifests import Command, Purpose

if TYPE_CHECKING:
    from yaml import Node

_PIPELINE = re.compile(
    r"\.(?:github|gitea|forgejo)/workflows/[^/]+\.ya?ml|\.circleci/config\.yml|Jenkinsfile"
    r"|(?:\.gitlab-ci|\.travis|\.drone|\.woodpecker|azure-pipelines|bitbucket-pipelines)\.ya?ml"
)
_OTHER_WORK = re.compile(r"release|publish|deploy|codeql|docs|docker|label|stale|packages|bench|translat|fix")
_KEYS = frozenset(("run", "script", "command", "commands", "bash"))
_PURPOSES: dict[Purpose, re.Pattern[str]] = {
    "lint": re.compile(r"\b(?:lint|eslint|clippy|ruff|mypy|rubocop|standardrb|vet|flake8)\b"),
    "test": re.compile(
        r"\b(?:tests?|pytest|tox|nox|jest|vitest|rspec|phpunit|ctest|nextest|runtests|verify)\b"
    ),
    "build": re.compile(r"\b(?:build|compile|package)\b"),
}
_NOT_A_CHECK = re.compile(
    r"^(?:echo|cd|if|for|test|mkdir|cp|mv|rm|cat|curl|git|gh|sudo|export|ls|chmod|mysql|psql)\b|^[#\[]"
    r"|\b(?:install|add|upload|push|rustup)\b|\$[{(A-Za-z]|[<>]"
)
_LONGEST = 120
_DEEPEST = 12


def pipeline_commands(files: ProjectFiles) -> Iterator[Command]:
    """Pipelines that are named for tests come first. A command that needs CI's variables is left out."""
    paths = [path for path in files.paths if _PIPELINE.fullmatch(path) and not _OTHER_WORK.search(path)]
    for path in sorted(
        paths, key=lambda path: (not re.search(r"test|\bci\b|build|check", path), len(path), path)
    ):
        for script, folder, line in _scripts(path, files.read(path)):
            for command in map(str.strip, script.replace("\\\n", " ").splitlines()):
                command = " ".join(command.split())
                purpose = next((each for each, words in _PURPOSES.items() if words.search(command)), None)
                if purpose and len(command) <= _LONGEST and not _NOT_A_CHECK.search(f"{command} {folder}"):
                    yield Command(purpose, command, posixpath.normpath(folder).strip("."), path, line)


def _scripts(path: str, text: str) -> Iterator[tuple[str, str, int]]:
    import yaml

    if path == "Jenkinsfile":
        for number, line in enumerate(text.split("\n"), 1):
            yield from (
                (found, "", number) for found in re.findall(r"""\bsh[ (]['"]([^'"]{1,200})['"]""", line)
            )
        return
    try:
        document = yaml.compose(text, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError):
        return
    yield from _within(document, "", False, set(), 0)


def _within(
    node: "Node | None", folder: str, is_script: bool, seen: set[int], depth: int
) -> Iterator[tuple[str, str, int]]:
    if node is None or id(node) in seen or depth > _DEEPEST:  # An alias repeats a node, or holds itself.
        return
    seen.add(id(node))
    if isinstance(node.value, str):
        yield from [(node.value, folder, node.start_mark.line + 1)] * is_script
        return
    pairs = _pairs(node)
    own = pairs.get("working-directory") or _pairs(_pairs(pairs.get("defaults")).get("run")).get(
        "working-directory"
    )
    folder = own.value if own and isinstance(own.value, str) else folder
    children = (
        [(key in _KEYS, each) for key, each in pairs.items()]
        if pairs
        else [(is_script, each) for each in node.value]
    )
    for holds_script, child in children:
        yield from _within(child, folder, holds_script, seen, depth + 1)


def _pairs(node: "Node | None") -> dict[str, "Node"]:
    return {str(key.value): value for key, value in node.value} if node and node.id == "mapping" else {}  # type: ignore[attr-defined]
