"""Puts each case's repository in the state before its fix, and mines new cases."""

import hashlib
from collections.abc import Iterator, Sequence
from itertools import groupby, islice
from pathlib import Path
from typing import Annotated, TypeVar

from msgspec import Struct

from lodemap.cli.app.application import Application
from lodemap.cli.app.operation import Arg, Filter, Limit, operation
from lodemap.cli.app.request import Request
from lodemap.domain.caller_cases import CallerCase
from lodemap.domain.cases import Case
from lodemap.domain.errors import InvalidInput, NotFound
from lodemap.domain.progress import Silent
from lodemap.domain.projects import Checkout
from lodemap.ingest.cases.mining import mine_cases
from lodemap.ingest.cases.reading import commit_time, find_repository
from lodemap.ingest.git import Git
from lodemap.projections.runner import Runner

AnyCase = TypeVar("AnyCase", Case, CallerCase)


def stage(
    bench: Application, cases: Sequence[AnyCase], gits: dict[str | None, Git]
) -> Iterator[tuple[AnyCase, Runner, Checkout]]:
    """Each case with the projections of its commit, oldest first so that each step changes few files.

    `bench` is a home of its own: years of old commits do not belong in the user's log.
    """
    commits = {(case.repo, case.commit) for case in cases}
    times = {(repo, commit): commit_time(gits[repo], commit or "HEAD") for repo, commit in commits}
    for repo in dict.fromkeys(case.repo for case in cases):
        git = gits[repo]
        key = hashlib.sha256(bytes(git.shared)).hexdigest()[:16]
        checkout = Checkout(id=key, project=key, name=repo or "", root=git.folder)
        ordered = sorted((c for c in cases if c.repo == repo), key=lambda c: times[c.repo, c.commit])
        for commit, of_commit in groupby(ordered, lambda case: case.commit):
            bench.scanner.scan_commit(checkout, git.folder, commit or "HEAD")
            yield from ((case, bench.runner(key, Silent()), checkout) for case in of_commit)
        bench.unload(key)


def repositories(request: Request, cases: Sequence[AnyCase], folder: Path | None) -> dict[str | None, Git]:
    named = dict.fromkeys(case.repo for case in cases)
    return {repo: find_repository(repo, folder) if repo else own_git(request) for repo in named}


class MinedCases(Struct):
    cases: list[Case]


@operation(command="benchmark mine", internal=True)
def mine_benchmark(
    request: Request,
    limit: Annotated[Limit, Arg("The most cases.")] = 100,
    revision: Annotated[Filter, Arg("The newest commit to use.", "REF", flag="--from")] = "HEAD",
    repo: Annotated[
        Filter | None, Arg("Name the repository in each case, for use with --repos.", "OWNER/NAME")
    ] = None,
    bodies: Annotated[bool, Arg("Use whole commit messages as tasks, not only their subjects.")] = False,
) -> MinedCases:
    """Print cases made from the project's recent commits, as JSON Lines.

    Examples:
      lodemap benchmark mine --limit 50 > cases.jsonl
    """
    git = own_git(request)
    head = git.commit(revision)
    if not head:
        raise NotFound(f"There is no commit {revision}.", "Name a branch, a tag or a commit.")
    cases = list(islice(mine_cases(git, head, repo, bodies=bodies), limit))
    if not cases:
        raise NotFound(
            "No commit makes a case: one needs a subject of four words and a change to a few existing files.",
            "If this is a shallow clone, run `git fetch --unshallow`.",
        )
    return MinedCases(cases)


def own_git(request: Request) -> Git:
    git = Git.at(request.folder / (request.project or ".")) or Git.of(request.checkout().root)
    if git is None:
        raise InvalidInput("This project has no Git history.", "Run this in a clone, or pass --project.")
    return git
