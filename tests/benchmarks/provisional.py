"""Compares provisional answers with full ones, on cases that `lodemap benchmark mine` made.

    python -m tests.benchmarks.provisional REPOSITORY CASES.jsonl

Both see the tree and the history from before the oldest case.
"""

import json
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from lodemap.cli.app.application import Application
from lodemap.cli.app.context import context
from lodemap.cli.app.request import Request
from lodemap.domain.progress import Silent
from lodemap.ingest.scan.preview import Preview
from lodemap.projections.context.provisional import ProvisionalIndex
from tests.repositories import Repository


def main(source, cases_file):
    cases = [json.loads(line) for line in cases_file.read_text().splitlines()]
    with tempfile.TemporaryDirectory() as scratch, closing(Application(Path(scratch, "home"))) as app:
        root = Path(scratch, "clone")
        Repository(source, git=False).git("clone", "-q", "--shared", ".", root)
        clone = Repository(root, git=False)
        order = {commit: place for place, commit in enumerate(clone.git("rev-list", "HEAD").split())}
        clone.git("switch", "-q", "--detach", max((case["commit"] for case in cases), key=order.get))
        cases = [case for case in cases if all((root / path).exists() for path in case["expected_files"])]
        preview = Preview(root, ())
        history, files = preview.read_history(), preview.read_files(Silent())
        index = ProvisionalIndex(files, lambda digest: preview.payloads[digest].unpacked(), history.result)
        early = [(case, found) for case in cases if (found := index.answer(case["task"], 10, 1000, False))]
        full = [(case, context(Request(app, root), case["task"], 10)) for case, _ in early]
    print(f"{len(early)} of {len(cases)} cases get a provisional answer. On those, Acc@1/5/10:")
    for name, answers in (("provisional", early), ("full", full)):
        shares = (
            sum(
                {*case["expected_files"]} <= {file.path for file in found.files[:k]}
                for case, found in answers
            )
            for k in (1, 5, 10)
        )
        print(name, "/".join(f"{100 * share / len(answers):.0f}" for share in shares))


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]))
