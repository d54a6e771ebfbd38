"""Recall@5 of `recall` on real documentation, beside text alone and vectors alone.

python -m tests.benchmarks.recall_accuracy QUESTIONS FOLDER    (with a model installed in LODEMAP_HOME)

QUESTIONS names a file in recall_questions/, whose first line says which folder of which repository to give.
"""

import re
import sys
from contextlib import closing
from pathlib import Path

from lodemap.cli.app.application import Application
from lodemap.cli.app.documents.embeddings import embeddings_status
from lodemap.cli.app.documents.operations import list_documents
from lodemap.cli.app.documents.recall import recall
from lodemap.cli.app.documents.saving import add_document
from lodemap.cli.app.request import Request
from lodemap.cli.home import home_folder


def main(request, questions, folder):
    lines = (Path(__file__).parent / f"recall_questions/{questions}.tsv").read_text("utf-8").splitlines()
    cases = [line.split("\t") for line in lines if not line.startswith("#")]
    root, saved = request.checkout().root, {each.name for each in list_documents(request).documents}
    names = {
        page.relative_to(folder).with_suffix("").as_posix(): page.relative_to(root).as_posix()
        for page in sorted([*folder.rglob("*.rst"), *folder.rglob("*.md")])
    }
    for name in sorted(set(names.values()) - saved):
        add_document(request, str(root / name))
    print(f"{len(names)} pages;", embeddings_status(request, wait=True))
    for mode in ("text", "vectors", "blend"):
        hits = {"English": [], "Chinese": []}
        for pages, pattern, question in cases:
            wanted = tuple(f"{names[page]}:" for page in pages.split())
            found = [r for r in recall(request, question, mode=mode).results if r.citation.startswith(wanted)]
            texts = (" ".join(f"{r.heading} {r.text}".split()) for r in found)
            answers = any(re.search(pattern, text, re.IGNORECASE) for text in texts)
            hits["English" if question.isascii() else "Chinese"].append((bool(found), answers))
        for language, found in hits.items():
            pages, chunks = map(sum, zip(*found, strict=True))
            print(f"{mode:<8} {language}: page {pages}, chunk {chunks} of {len(found)}")


if __name__ == "__main__":
    with closing(Application(Path(home_folder()))) as app:
        main(Request(app, folder := Path(sys.argv[2]).resolve()), sys.argv[1], folder)
