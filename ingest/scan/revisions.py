"""Reads Git's spellings of a range, and finds the commit at which a branch began."""

import re

from msgspec import Struct

from lodemap.domain.errors import NotFound
from lodemap.ingest.git import Git

_MAIN_BRANCHES = ("main", "master", "trunk", "develop")
_OWN_CHANGE = re.compile(r"(.+)\^(?:!|-([0-9]{0,3}))")


class Range(Struct, frozen=True):
    base: str
    """A commit, or "" for a repository that has none or a commit that has no parent."""
    end: str = ""
    """A commit, or "" for the work tree."""


def range_of(git: Git, spelled: str, *, from_merge_base: bool = False) -> Range:
    """`A`, `A..B`, `A...B`, `B^!` or `B^-`, as `git diff` reads them. An end that is left out is HEAD."""
    if own := _OWN_CHANGE.fullmatch(spelled):
        end = _commit(git, own[1])
        is_root = not own[2] and end not in git.shallow_edge() and not git.commit(f"{end}^")
        return Range("" if is_root else _commit(git, f"{own[1]}^{own[2] or 1}"), end)
    if spelled == "HEAD" and not git.commit("HEAD"):
        return Range("")
    start, dots, rest = spelled.partition("..." if "..." in spelled else "..")
    start, finish = start or "HEAD", rest or "HEAD"
    base, end = _commit(git, start), _commit(git, finish)
    if (dots == "..." or (from_merge_base and not dots)) and not (base := _merge_base(git, base, end)):
        raise NotFound(
            f"{start} and {finish} have no commit in common in this clone.",
            "It is shallow: run `git fetch --unshallow`."
            if git.shallow_edge()
            else f"To compare them as they are, write {start}..{finish}.",
        )
    return Range(base, end if dots else "")


def main_branch(git: Git) -> str:
    """The main branch that HEAD left most lately, here or on a remote. HEAD itself if there is none."""
    head, branch = git.head()
    remotes = [key.split(".", 1)[1].removesuffix(".url") for key in git.settings(r"^remote\..*\.url$")]
    known = git.run("rev-parse", "--symbolic", "--branches", "--remotes").decode(errors="replace").split()
    names = [*_MAIN_BRANCHES, *(f"{each}/{name}" for each in remotes for name in (*_MAIN_BRANCHES, "HEAD"))]
    if branch in _MAIN_BRANCHES:
        names = [f"{each}/{branch}" for each in remotes]
    ahead = {
        name: int(git.run("rev-list", "--count", head, f"^{name}", "--"))
        for name in names
        if head and name in known and name != branch
    }
    return min(ahead, key=ahead.__getitem__, default="HEAD")


def _merge_base(git: Git, first: str, second: str) -> str:
    return git.run("merge-base", first, second).decode().strip()


def _commit(git: Git, name: str) -> str:
    if name.startswith(("^", "-")) or ".." in name:
        raise NotFound(f"{name} is no commit or range.", "Write it as main, main..HEAD or main...HEAD.")
    if commit := git.commit(name):
        return commit
    hint = "Name a branch, tag, commit or range, such as `main`, `HEAD~3` or `main...HEAD`."
    if git.commit(f"origin/{name}"):
        hint = f"Did you mean origin/{name}?"
    elif git.shallow_edge():
        hint = "The clone is shallow: fetch that branch, with `git fetch --unshallow origin BRANCH:BRANCH`."
    raise NotFound(f"{name} is not a commit of this repository.", hint)
