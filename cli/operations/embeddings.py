"""Installing the embedding model, and saying how far its index is."""

from msgspec import Struct

from lodemap.cli.documents.indexing import MODELS, catch_up, chunk_indexes, lacking
from lodemap.cli.request import Request
from lodemap.domain.errors import InvalidInput, NotFound
from lodemap.domain.paths import storable
from lodemap.domain.projects import Checkout
from lodemap.ingest.models import embedding
from lodemap.projections.runner import Runner


class EmbeddingsStatus(Struct):
    model: str | None
    dimensions: int = 0
    passages: int = 0
    embedded: int = 0


def install(request: Request, name: str | None, folder: str | None) -> EmbeddingsStatus:
    """One model serves the whole home. Each project's index is rebuilt when it is next needed."""
    source = (request.folder / folder).resolve() if folder else None
    if source and not source.is_dir():
        raise NotFound(f"There is no folder {source}.", "Name the folder that holds the model's files.")
    if name is not None and not name.strip():
        raise InvalidInput("The model's name is empty.", "Leave it out to install the default.")
    name = name or (storable(source.name) if source else embedding.DEFAULT_MODEL)
    embedding.need_fastembed()
    if not source:
        request.reporter.notice(f"Downloading {name} from Hugging Face.")
    model = embedding.install(request.app.home / MODELS, name, source)
    return EmbeddingsStatus(model.name, model.dimensions)


def status(request: Request, *, wait: bool = False) -> EmbeddingsStatus:
    model = embedding.installed(request.app.home / MODELS)
    if model is None:
        return EmbeddingsStatus(None)

    def query(runner: Runner, checkout: Checkout) -> EmbeddingsStatus:
        passages = sum(len(chunk_index.passages) for chunk_index in chunk_indexes(runner, checkout))
        embedded = passages - len(lacking(runner, checkout, model.id))
        return EmbeddingsStatus(model.name, model.dimensions, passages, embedded)

    found = request.ask(query)
    if found.embedded < found.passages and (wait or request.app.resident):
        catch_up(request, request.checkout(), wait=wait)
        return request.ask(query)
    return found
