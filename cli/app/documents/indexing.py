"""Gives passages their vectors: in the background in the resident, and otherwise at once."""

import threading
from collections.abc import Callable

from lodemap.cli.app.application import Application
from lodemap.cli.app.request import Request
from lodemap.domain.errors import LodemapError
from lodemap.domain.progress import Reporter, Silent
from lodemap.domain.projects import Checkout
from lodemap.ingest.models.embedding import MODELS, embed, installed
from lodemap.projections.documents.chunk_index import ChunkIndex, TextChunk
from lodemap.projections.documents.english import in_english
from lodemap.projections.documents.repository_notes import searched_documents
from lodemap.projections.runner import Runner
from lodemap.projections.vectors.memory_index import memory_index
from lodemap.projections.vectors.projection import Vectors

_BATCH = 16


def chunk_indexes(runner: Runner, checkout: Checkout) -> tuple[ChunkIndex, ChunkIndex]:
    return searched_documents(runner, checkout.id).chunk_index, memory_index(runner, checkout.id)


def lacking(runner: Runner, checkout: Checkout, model: str) -> list[TextChunk]:
    vectors = runner.get(Vectors)
    return [
        passage
        for chunk_index in chunk_indexes(runner, checkout)
        for passage in vectors.matrix(model, chunk_index).missing
    ]


def catch_up(request: Request, checkout: Checkout, *, wait: bool = False) -> None:
    """The resident does a first batch now, so that a short document can be recalled straight away."""
    app = request.app
    if wait or not app.resident:
        _fill(app, checkout, request.reporter, request.cancelled)
        return
    chore = app.chores.get(checkout.project)
    if not (chore and chore.is_alive()) and _fill(app, checkout, request.reporter, bool, _BATCH):
        chore = threading.Thread(
            target=_fill, args=(app, checkout, Silent(), app.closing.is_set), daemon=True
        )
        chore.start()
        app.chores[checkout.project] = chore


def try_catching_up(request: Request, checkout: Checkout) -> None:
    try:
        catch_up(request, checkout)
    except LodemapError as error:
        request.reporter.notice(f"{error.message} {error.hint}")


def _fill(
    app: Application,
    checkout: Checkout,
    reporter: Reporter,
    stop: Callable[[], bool],
    most: int | None = None,
) -> bool:
    """Whether more is left. The model runs outside the runner's turn, so that queries go on."""
    if (model := installed(app.home / MODELS)) is None:
        return False
    runner = app.runner(checkout.project, reporter)
    missing = runner.answer(lambda _: lacking(runner, checkout, model.id), first_use=True)
    for at in range(0, len(missing[:most]), _BATCH):
        if stop() or installed(app.home / MODELS) != model:
            break
        batch = missing[at : at + _BATCH]
        vectors = embed(app.home / MODELS, model, [passage.prose for passage in batch], in_english)

        def store(runner: Runner, batch: list[TextChunk] = batch) -> None:
            # Words that were erased meanwhile must not come back as vectors.
            live = {each.key for each in memory_index(runner, checkout.id).passages}
            documents = searched_documents(runner, checkout.id).documents
            for owner in {passage.owner for passage in batch} & documents.keys():
                live.update(passage.key for passage in documents[owner].passages)
            kept = [number for number, passage in enumerate(batch) if passage.key in live]
            runner.get(Vectors).store(model.id, [batch[n].key for n in kept], vectors[kept])  # noqa: B023

        app.runner(checkout.project, reporter).answer(store)
        if len(missing) > _BATCH:
            reporter.progress("Embedding", at + len(batch), len(missing[:most]))
    return most is not None and len(missing) > most
