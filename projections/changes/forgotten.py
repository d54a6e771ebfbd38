"""Finds the files that a branch should probably have changed too: generated ones, and usual companions."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator

from lodemap.domain.companions import missing_companions
from lodemap.domain.diffs import FileDiff
from lodemap.domain.files import Role
from lodemap.domain.findings import Finding
from lodemap.domain.generated import GeneratedFiles, Origin
from lodemap.domain.paths import some_files
from lodemap.domain.runners import in_folder
from lodemap.projections.changes.branch import Branch
from lodemap.projections.tables import Tables

_DEPENDENCY_KEY = re.compile(
    r"(?i)dependenc|(?:^|\.)(?:require(?:-dev)?|(?:dev-)?packages|overrides)(?:\.|$)"
)
_DEPENDENCY_LINE = re.compile(r"\s*(?:(?:gem|pod) |\{:|\.package\(|(?:require )?\S+ v\d)|.*\.url = ")


def stale_generated(branch: Branch) -> Iterator[Finding]:
    """A generator writes only the outputs that differ, so it has run if any of them changed."""
    generated, changed = GeneratedFiles(branch.entries, branch.project.read), branch.diff.files
    outputs = defaultdict[tuple[tuple[str, ...], Origin], list[str]](list)
    for path in generated.candidates(lambda path: branch.entries[path].role is Role.GENERATED):
        if (origin := generated.origin(path)) and (sources := tuple(filter(changed.get, origin.sources))):
            outputs[sources, Origin("", (), origin.command, origin.folder, origin.is_lock)].append(path)
    for (sources, origin), every in outputs.items():
        if origin.is_lock and not any(_changes_dependencies(changed[path]) for path in sources):
            continue
        # Without a command, each language's output may come from a generator of its own.
        kinds = {path: "" if origin.command else path.rpartition(".")[2] for path in every}
        fresh = {kinds[path] for path in every if path in changed}
        if paths := [path for path in every if kinds[path] not in fresh]:
            run = f" Run: {in_folder(origin.folder, origin.command)}" if origin.command else ""
            text = f"Is generated from {some_files(sources)}, which changed without it.{run}"
            yield Finding("medium", "generated", paths[0], 0, text, places=paths[1:])


def _changes_dependencies(manifest: FileDiff) -> bool:
    if not (manifest.old and manifest.new and manifest.lines):
        return True
    return any(
        _DEPENDENCY_LINE.match(version.lines[line - 1])
        or any(s.start <= line <= s.end and _DEPENDENCY_KEY.search(s.name) for s in version.facts.symbols)
        for version, lines in ((manifest.old, manifest.lines.removed), (manifest.new, manifest.lines.added))
        for line in lines
    )


def unchanged_companions(branch: Branch, reported: Collection[str]) -> Iterator[Finding]:
    """The branch's own commits are no evidence."""
    history = branch.runner.get(Tables).history(branch.checkout.id)
    earlier = [commit for commit in history if commit.id not in branch.diff.commits]
    for each in missing_companions(earlier, branch.diff.files, branch.entries):
        if each.path not in reported:
            text = (
                f"Did not change, but did in {each.together} of the last {each.changes} commits to {each.of}."
            )
            yield Finding("medium", "companion", each.path, 0, text)
