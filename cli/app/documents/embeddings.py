"""Installing the embedding model, and saying how far its index is."""

import threading
from typing import Annotated

from msgspec import Struct

from lodemap.cli.app.documents.indexing import catch_up, chunk_indexes, lacking
from lodemap.cli.app.operation import Arg, Filter, operation
from lodemap.cli.app.request import Request
from lodemap.domain.errors import InvalidInput, LodemapError, NotFound
from lodemap.domain.paths import storable
from lodemap.domain.projects import Checkout
from lodemap.ingest.models import embedding
from lodemap.ingest.models.embedding import MODELS
from lodemap.projections.runner import Runner

_INSTALLING = threading.Lock()


class EmbeddingsStatus(Struct):
    model: str | None
    dimensions: int = 0
    passages: int = 0
    embedded: int = 0
    installing: bool = False
    install: str = ""
    """The command that installs the default model on this machine, if there is no model."""


@operation(command="embeddings install", route="POST /embeddings", role="admin", over="all")
def install_embeddings(
    request: Request,
    name: Annotated[Filter | None, Arg(positional=True, http=False)] = None,
    folder: Annotated[
        Filter | None,
        Arg("Copy a model from here, and download nothing.", "DIR", flag="--from", http=False),
    ] = None,
) -> EmbeddingsStatus:
    """Download a model from Hugging Face: by default, one that serves English and Chinese.

    Examples:
      lodemap embeddings install
      lodemap embeddings install --from ~/models/multilingual
    """
    source = (request.folder / folder).resolve() if folder else None
    if source and not source.is_dir():
        raise NotFound(f"There is no folder {source}.", "Name the folder that holds the model's files.")
    if name is not None and not name.strip():
        raise InvalidInput("The model's name is empty.", "Leave it out to install the default.")
    name = name or (storable(source.name) if source else embedding.DEFAULT_MODEL)
    embedding.need_fastembed()
    if not _INSTALLING.acquire(blocking=False):
        raise LodemapError("A model is being installed already.", "Wait for it to finish.")
    try:
        if not source:
            second = f" and {embedding.ENGLISH_MODEL}, {embedding.DOWNLOAD_SIZE},"
            request.reporter.notice(
                f"Downloading {name}{second * (name == embedding.DEFAULT_MODEL)} from Hugging Face."
            )
        model = embedding.install(request.app.home / MODELS, name, source)
    finally:
        _INSTALLING.release()
    return EmbeddingsStatus(model.name, model.width)


@operation(command="embeddings status", route="GET /embeddings", role="reader", only_now=True)
def embeddings_status(
    request: Request, wait: Annotated[bool, Arg("Finish this project's index first.", http=False)] = False
) -> EmbeddingsStatus:
    """Show the model, and how much of this project has vectors.

    Examples:
      lodemap embeddings status --wait
    """
    model = embedding.installed(request.app.home / MODELS)
    if model is None:
        return EmbeddingsStatus(None, installing=_INSTALLING.locked(), install=embedding.setup_command())

    def query(runner: Runner, checkout: Checkout) -> EmbeddingsStatus:
        passages = sum(len(chunk_index.passages) for chunk_index in chunk_indexes(runner, checkout))
        embedded = passages - len(lacking(runner, checkout, model.id))
        return EmbeddingsStatus(model.name, model.width, passages, embedded, _INSTALLING.locked())

    found = request.ask(query)
    if found.embedded < found.passages and (wait or request.app.resident):
        catch_up(request, request.checkout(), wait=wait)
        return request.ask(query)
    return found
