"""Makes cases from a repository's history: a commit's message is the task, and its change the answer."""

import re
from collections.abc import Iterator

from lodemap.domain.cases import Case, LineRanges
from lodemap.domain.commits import Commit
from lodemap.domain.files import Role
from lodemap.domain.roles import role_of
from lodemap.ingest.git import Git
from lodemap.ingest.scan.history import new_commits
from lodemap.ingest.text import decode

MOST_FILES = 3
_MOST_HUNKS = 15
_CHORE = re.compile(
    r"\b(?:revert|merge|bump|release|typos?|lint(?:er|ing)?|spelling|whitespace|formatting|wip|nits?|review|"
    r"changelog|clippy|cs|phpstan|rubocop|clean ?up)\b"
    r"|^(?:chore|style|ci|build)\b|版本号|格式化代码|^更新 ?\S+\.\w+$",
    re.IGNORECASE,
)
# "fix(parser):" and "[parser]" name the place, which someone asking for the change would not know.
_LABEL = re.compile(r"^\W{0,20}?(?:[\w/., -]{1,40}(?:\([^)]*\))?!?[:：]\s*|\[[^\]]*\]\s*)+", re.ASCII)
_REFERENCE = re.compile(r"\(?(?:(?:fix(?:e[sd])?|close[sd]?|refs?) )?#\d+\)?(?: --)?", re.IGNORECASE)
_TRAILER = re.compile(r"^[\w-]+-by:.*$", re.MULTILINE | re.IGNORECASE)
_HUNK = re.compile(r"@@ -(\d+)(?:,(\d+))? ")
_WORD = re.compile(r"[A-Za-z]{2,}|[\u4e00-\u9fff]{1,2}")
_SAYS = {
    Role.TEST: re.compile(r"\btests?\b|测试", re.IGNORECASE),
    Role.DOCUMENT: re.compile(r"\b(?:docs?|documentation|document|readme)\b|文档", re.IGNORECASE),
}


def mine_cases(git: Git, head: str, repo: str | None = None, *, bodies: bool = False) -> Iterator[Case]:
    """Cases from the recent commits that lead to `head`, newest first."""
    seen = set()
    for commit in reversed(new_commits(git, head, {})):
        if len(commit.parents) != 1 or commit.renames or _CHORE.search(commit.subject):
            continue
        task = " ".join(_REFERENCE.sub("", _LABEL.sub("", commit.subject)).split())
        role, paths = _answer(commit)
        if len(_WORD.findall(task)) < 4 or task in seen or not 0 < len(paths) <= MOST_FILES:
            continue
        if role in _SAYS and not _SAYS[role].search(task):
            task = f"{'tests' if role is Role.TEST else 'docs'}: {task}"
        lines = _changed_lines(git, commit, paths)
        if lines.keys() == set(paths) and sum(map(len, lines.values())) <= _MOST_HUNKS:
            seen.add(task)
            yield Case(
                id=commit.id[:10],
                repo=repo,
                commit=commit.parents[0],
                task=f"{task}\n{_body(git, commit)}".strip() if bodies else task,
                expected_files=paths,
                expected_lines=lines,
            )


def _answer(commit: Commit) -> tuple[Role, list[str]]:
    """The source that it changed; failing that, the tests or documents that its subject says it is about."""
    for role in (Role.SOURCE, *(role for role, says in _SAYS.items() if says.search(commit.subject))):
        if paths := [path for path in commit.files if role_of(path) is role]:
            return role, paths
    return Role.SOURCE, []


def _changed_lines(git: Git, commit: Commit, paths: list[str]) -> dict[str, list[LineRanges]]:
    """In the old numbering. A new file has none, and an insertion counts as the line before it."""
    lines: dict[str, list[LineRanges]] = {}
    for path in paths:
        patch = git.run("diff-tree", "-p", "-U0", "--diff-filter=M", commit.id, "--", f":(literal){path}")
        for line in patch.decode(errors="replace").split("\n"):
            if hunk := _HUNK.match(line):
                first = max(int(hunk[1]), 1)
                lines.setdefault(path, []).append((first, first + max(int(hunk[2] or 1), 1) - 1))
    return lines


def _body(git: Git, commit: Commit) -> str:
    message = git.run("rev-list", "--max-count=1", "--encoding=UTF-8", "--format=%b", commit.id)
    return _TRAILER.sub("", decode(message).partition("\n")[2])
