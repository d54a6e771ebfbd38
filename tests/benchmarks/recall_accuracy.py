"""Recall@5 of `recall` on Flask's documentation, beside text alone and vectors alone.

python tests/benchmarks/recall_accuracy.py FLASK_CHECKOUT    (with a model installed in LODEMAP_HOME)
"""

import re
import sys
from pathlib import Path

from lodemap.cli.app.application import Application
from lodemap.cli.app.documents import embeddings
from lodemap.cli.app.documents import operations as documents
from lodemap.cli.app.documents.recall import recall
from lodemap.cli.app.request import Request
from lodemap.cli.home import home_folder


def main(root):
    lines = Path(__file__).with_name("recall_questions.tsv").read_text("utf-8").splitlines()
    cases = [line.split("\t") for line in lines if not line.startswith("#")]
    request = Request(Application(Path(home_folder())), root)
    saved = {each.name for each in documents.list_documents(request).documents}
    for page in sorted(root.glob("docs/**/*.rst")):
        if page.relative_to(root).as_posix() not in saved:
            documents.add(request, str(page))
    print(embeddings.status(request, wait=True))
    for mode in ("text", "vectors", "blend"):
        hits = {"English": [], "Chinese": [], "held out": []}
        for number, (pages, pattern, question) in enumerate(cases):
            names = tuple(f"docs/{page}.rst:" for page in pages.split())
            found = [r for r in recall(request, question, mode=mode).results if r.citation.startswith(names)]
            answers = any(re.search(pattern, f"{r.heading}\n{r.text}", re.IGNORECASE) for r in found)
            hits["English" if question.isascii() else "Chinese"].append((bool(found), answers))
            hits["held out"] += [(bool(found), answers)] * (number % 2)
        for language, found in hits.items():
            pages, chunks = map(sum, zip(*found, strict=True))
            print(f"{mode:<8} {language}: page {pages}, chunk {chunks} of {len(found)}")
    request.app.close()


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
