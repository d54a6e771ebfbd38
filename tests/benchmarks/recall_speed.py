"""Warm `recall` over 10,000 and 100,000 chunks. The question is embedded for real; the chunks are synthetic.

python -m tests.benchmarks.recall_speed MODEL_FOLDER
"""

import statistics
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from lodemap.cli.app.application import Application
from lodemap.cli.app.documents import embeddings
from lodemap.cli.app.documents.indexing import lacking
from lodemap.cli.app.documents.recall import recall
from lodemap.cli.app.documents.saving import add_document
from lodemap.cli.app.request import Request
from lodemap.ingest.models.embedding import MODELS, installed
from lodemap.projections.vectors.projection import Vectors

_PER_DOCUMENT = 1000


def main(scratch, model_folder):
    random = np.random.default_rng(1)
    words = np.array(["".join(random.choice(list("bcdfgklmnprtvzaiou"), 6)) for _ in range(30_000)])
    chances = 1 / np.arange(20, len(words) + 20)
    chances /= chances.sum()
    (root := scratch / "project").mkdir()
    request = Request(Application(scratch / "home"), root)
    embeddings.install_embeddings(request, None, model_folder)
    model = installed(request.app.home / MODELS)

    def fill(runner, checkout):
        keys = [passage.key for passage in lacking(runner, checkout, model.id)]
        vectors = random.standard_normal((len(keys), model.width), np.float32)
        runner.get(Vectors).store(model.id, keys, vectors / np.linalg.norm(vectors, axis=1, keepdims=True))

    made = 0
    for size in (10_000, 100_000):
        for made in range(made, size, _PER_DOCUMENT):  # noqa: B020
            rows = random.choice(words, (_PER_DOCUMENT, 70), p=chances).tolist()
            (root / f"{made}.md").write_text("\n\n".join(map(" ".join, rows)))
            add_document(request, f"{made}.md")
            (root / f"{made}.md").unlink()
        made = size
        request.ask(fill)
        times = []
        for _ in range(41):
            question, start = " ".join(random.choice(words, 8, p=chances)), time.perf_counter()
            assert recall(request, question).results
            times.append(time.perf_counter() - start)
        passages = embeddings.embeddings_status(request).embedded
        median = 1000 * statistics.median(times[1:])
        print(f"{passages:,} chunks: median {median:.1f} ms; first {times[0]:.1f} s")
    request.app.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder).resolve(), str(Path(sys.argv[1]).resolve()))
