"""Reads a file of cases, and finds the repositories that they name."""

import json
import re
from pathlib import Path
from typing import TypeVar

import msgspec

from lodemap.domain.caller_cases import CallerCase
from lodemap.domain.cases import Case
from lodemap.domain.errors import InvalidInput, NotFound
from lodemap.ingest.git import Git
from lodemap.ingest.text import decode

LARGEST_FILE = 200_000_000
_FORM = 'Each line needs at least {"task": "...", "expected_files": ["path"]}.'
_CALLER_FORM = 'Each line needs at least {"target": "path:line", "callers": ["path"]}.'
_BETWEEN = re.compile(r"[\s,\[\]\ufeff\x1a]*")


T = TypeVar("T")


def read_cases(file: Path) -> list[Case]:
    return [
        msgspec.structs.replace(
            case,
            id=case.id or f"line-{line}",
            repo=(case.repo or "").strip() or None,
            commit=(case.commit or "").strip() or None,
            expected_files=[_plain(path) for path in case.expected_files],
            expected_lines={_plain(path): lines for path, lines in case.expected_lines.items()},
        )
        for line, case in _read(file, Case, _FORM)
    ]


def read_caller_cases(file: Path) -> list[CallerCase]:
    return [case for _, case in _read(file, CallerCase, _CALLER_FORM)]


def _read(file: Path, kind: type[T], form: str) -> list[tuple[int, T]]:
    """JSON Lines, or the same objects indented or in an array, each with its line."""
    try:
        if file.stat().st_size > LARGEST_FILE:
            raise InvalidInput(f"{file} is over the limit of {LARGEST_FILE:,} bytes.", "Split it.")
        text = decode(file.read_bytes())
    except OSError as error:
        hint = "`lodemap benchmark mine` makes cases." if kind is Case else form
        raise NotFound(f"Cannot read {file}: {error.strerror}.", hint) from error
    decoder, cases = json.JSONDecoder(), []
    line, counted, end = 1, 0, 0
    while (gap := _BETWEEN.match(text, end)) and (start := gap.end()) < len(text):
        line, counted = line + text.count("\n", counted, start), start
        try:
            fields, end = decoder.raw_decode(text, start)
            cases.append((line, msgspec.convert(fields, kind, strict=False)))
        except msgspec.ValidationError as error:
            raise InvalidInput(f"{file}, line {line}: {error}.", form) from error
        except (ValueError, RecursionError) as error:
            raise InvalidInput(f"{file}, line {line} is not JSON: {error}.", form) from error
    if not cases:
        raise InvalidInput(f"{file} holds no cases.", form)
    return cases


def _plain(path: str) -> str:
    return path.strip().replace("\\", "/").removeprefix("./")


def find_repository(repo: str, folder: Path | None) -> Git:
    """A clone or bare repository for `owner/name`, under any of the names that people give one."""
    if folder is None:
        raise InvalidInput(f"A case is about {repo}.", "Pass --repos with the folder that holds its clone.")
    name = repo.rpartition("/")[2]
    names = [
        repo,
        *(repo.replace("/", mark) for mark in ("+", "__", "_", "-")),
        name,
        name.rpartition("__")[2],
    ]
    for place in (folder / f"{each}{ending}" for each in names for ending in ("", ".git")):
        inside = sorted(place.iterdir()) if place.is_dir() else []
        found = [git for each in (place, *inside) if (git := Git.of(each) or Git.at(each))]
        if found and (len(found) == 1 or Git.of(place)):
            return found[0]
    raise NotFound(f"{folder} holds no clone of {repo}.", f"Clone it to {folder / name}.")


def commit_time(git: Git, commit: str) -> int:
    resolved = git.commit(commit)
    if not resolved:
        raise NotFound(
            f"{git.folder} has no commit {commit}.", "Fetch it; a shallow clone needs --unshallow."
        )
    return int(git.run("rev-list", "--timestamp", "--max-count=1", resolved).split()[0])
