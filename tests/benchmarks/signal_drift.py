"""Marks functions of a Python repository as it was, advances it by real commits, and finds the signals.

    python tests/benchmarks/signal_drift.py REPOSITORY

Python's own parser and `git diff` say where each function went.
"""

import argparse
import ast
import random
import subprocess
import sys
import tempfile
import warnings
from collections import Counter, defaultdict
from pathlib import Path

from lodemap.cli.app.application import Application
from lodemap.cli.app.request import Request
from lodemap.cli.app.signals.operations import secrete, sniff


def git(folder, *arguments):
    return subprocess.check_output(["git", *map(str, arguments)], cwd=folder, text=True).splitlines()


def functions(root):
    """{(path, qualified name): (first line, last line, syntax tree)}, for the names that are defined once."""
    found = defaultdict(list)

    def visit(node, path, prefix):
        for child in ast.iter_child_nodes(node):
            if isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef):
                first = min(each.lineno for each in [child, *child.decorator_list])
                found[path, prefix + child.name].append((first, child.end_lineno, ast.dump(child)))
            else:
                visit(child, path, f"{prefix}{child.name}." if isinstance(child, ast.ClassDef) else prefix)

    for path in git(root, "ls-files", "*.py"):
        try:
            with warnings.catch_warnings(action="ignore"):
                visit(ast.parse((root / path).read_bytes()), path, "")
        except (SyntaxError, ValueError, OSError):
            continue
    return found


def successors(key, before, after, renames):
    """The same name in the same or the renamed file, or else in the one file that newly has it."""
    path, name = key
    same = after.get((renames.get(path, path), name))
    if same:
        return [(renames.get(path, path), *each) for each in same]
    new = [each for each in after if each[1] == name and each not in before]
    return [(new[0][0], *each) for each in after[new[0]]] if len(new) == 1 else []


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path)
    parser.add_argument("--signals", type=int, default=200)
    parser.add_argument("--commits", type=int, default=500)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--changed", action="store_true", help="Mark only files that the commits change.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch, "clone")
        git(scratch, "clone", "-q", "--shared", "-n", options.repository.resolve(), root)
        last, *_, first = git(root, "rev-list", "--first-parent", f"-{options.commits + 1}", "HEAD")
        changes = [line.split("\t") for line in git(root, "diff", "--name-status", "-M", "-l0", first, last)]
        renames = {each[1]: each[2] for each in changes if each[0].startswith("R")}
        changed = {each[1] for each in changes}
        git(root, "checkout", "-q", "-f", first)
        before = functions(root)
        eligible = [
            k for k in sorted(before) if len(before[k]) == 1 and (k[0] in changed or not options.changed)
        ]
        app = Application(Path(scratch, "home"))
        request, marked = Request(app, root), {}
        for path, name in random.Random(options.seed).sample(eligible, options.signals):
            [signal] = secrete(request, f"{path}#symbol:{name}", "Marked", "INSIGHT").signals
            marked[signal.id] = path, name
        git(root, "checkout", "-q", last)
        after, signals = functions(root), sniff(request).signals
        app.close()
    counts = Counter(signals=len(signals))
    for signal in signals:
        key = marked[signal.id]
        heirs = successors(key, before, after, renames)
        on = [h for h in heirs if h[0] == signal.path and h[1] <= signal.end <= h[2] and not signal.orphaned]
        counts["survive"] += bool(heirs)
        counts["still on it"] += bool(on)
        counts["moved file"] += bool(on) and signal.path != key[0]
        counts["stale"] += signal.stale and not signal.orphaned
        counts["orphaned"] += signal.orphaned
        counts["elsewhere, stale"] += not on and signal.stale and not signal.orphaned
        counts["elsewhere, not stale"] += not on and not signal.stale
        counts["changed, not stale"] += bool(on) and not signal.stale and on[0][3] != before[key][0][2]
        if (not on and (heirs or not signal.orphaned)) or (
            on and not signal.stale and on[0][3] != before[key][0][2]
        ):
            print(
                "  ",
                key,
                "->",
                signal.where,
                signal.symbol,
                signal.stale,
                signal.orphaned,
                [h[:3] for h in heirs],
            )
    print(f"{first[:10]}..{last[:10]}:", ", ".join(f"{name} {count}" for name, count in counts.items()))
    return int(counts["still on it"] < 0.98 * counts["survive"] or counts["elsewhere, not stale"] > 0)


if __name__ == "__main__":
    sys.exit(main())
