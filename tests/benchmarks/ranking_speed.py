"""Times the ranking of 500-word issues in a warm process, beside one pass of `rg`.

python -m tests.benchmarks.ranking_speed REPOSITORY CASES.jsonl
"""

import subprocess
import sys
import tempfile
from contextlib import closing
from functools import partial
from pathlib import Path
from statistics import median
from time import perf_counter

from lodemap.cli.app.application import Application
from lodemap.cli.app.context import context
from lodemap.cli.app.request import Request
from lodemap.ingest.cases.reading import read_cases
from lodemap.projections.context.answer import answer_task


def milliseconds(work, *arguments, **options):
    started = perf_counter()
    work(*arguments, **options)
    return 1000 * (perf_counter() - started)


def main(root, cases):
    about = [case.task for case in read_cases(cases) if root.name in (case.repo or "")]
    tasks = sorted(about, key=lambda task: abs(len(task.split()) - 500))[:9]
    with tempfile.TemporaryDirectory() as home, closing(Application(Path(home))) as app:
        request = Request(app, root)
        context(request, min(about, key=len))
        checkout = request.checkout()
        runner = app.runner(checkout.project, request.reporter)
        print(f"{len(tasks)} issues of about {median(len(task.split()) for task in tasks):.0f} words")
        for name in ("at first", "again"):
            ours, theirs = [], []
            for task in tasks:
                ours.append(milliseconds(runner.answer, partial(answer_task, checkout=checkout, task=task)))
                theirs.append(
                    milliseconds(subprocess.run, ["rg", "-cF", "absent", root], capture_output=True)
                )
            print(f"{name}: {median(ours):.0f} ms; rg: {median(theirs):.0f} ms")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]))
