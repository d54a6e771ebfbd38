"""Installs a local embedding model, and runs it through fastembed. Only `install` downloads."""

import hashlib
import shutil
import tempfile
import threading
from collections.abc import Callable, Sequence
from functools import lru_cache
from importlib.util import find_spec
from itertools import pairwise
from math import ceil
from pathlib import Path
from time import monotonic
from typing import Any

import msgspec
import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from lodemap.domain.errors import LodemapError
from lodemap.ingest.installation import install_command
from lodemap.ingest.models.embedding_download import POOLING, download, stage

MODELS = "models"
"""The folder of the home that holds the model."""
DEFAULT_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
ENGLISH_MODEL = "Xenova/all-MiniLM-L6-v2"
"""It comes with the default, which matches any two languages but is weak at matching question and answer."""
DOWNLOAD_SIZE = "500 MB"

_RECORD = "model.json"
_ENGLISH = "english"
_ENGLISH_SHARE = 0.6
_LONGEST_TEXT = 8000
_SPARE_TOKENS = 16
"""Of a window: for its prefix and marks, and since a piece of text may be cut into other tokens."""
_LOADING = threading.Lock()
_last_used = 0.0


class EmbeddingModel(Struct, frozen=True):
    name: str
    id: str
    """A digest of its weights and how they are used, and the name of its folder."""
    dimensions: int
    pooling: str = "MEAN"
    prefixes: tuple[str, str] = ("", "")
    """What it was trained to see before a question, and before a passage."""
    english: "EmbeddingModel | None" = None
    """A second model, which reads the text put into English. Its vector follows the first's."""

    @property
    def width(self) -> int:
        return self.dimensions + (self.english.dimensions if self.english else 0)


def installed(folder: Path) -> EmbeddingModel | None:
    try:
        return msgspec.json.decode((folder / _RECORD).read_bytes(), type=EmbeddingModel)
    except (FileNotFoundError, msgspec.DecodeError, UnicodeDecodeError):
        return None


def install(folder: Path, name: str, source: Path | None) -> EmbeddingModel:
    """From Hugging Face, or from `source`. The model in use is replaced only once the new one has run."""
    need_fastembed()
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        staged, is_default = Path(scratch, "model"), name == DEFAULT_MODEL and not source
        origin = source or download(name, Path(scratch, "download"), original=is_default)
        model = _prepared(name, origin, staged, str(source or name))
        second = download(ENGLISH_MODEL, Path(scratch, "second")) if is_default else origin / _ENGLISH
        if second.is_dir():
            english = _prepared(
                ENGLISH_MODEL if is_default else _ENGLISH, second, staged / _ENGLISH, _ENGLISH
            )
            both = hashlib.sha256(f"{model.id} {english.id}".encode()).hexdigest()[:16]
            model = msgspec.structs.replace(model, id=both, english=english)
        key = model.id
        _loaded.cache_clear()
        shutil.rmtree(folder / key, ignore_errors=True)
        staged.rename(folder / key)
    former = installed(folder)
    (folder / f"{_RECORD}.new").write_bytes(msgspec.json.encode(model))
    (folder / f"{_RECORD}.new").replace(folder / _RECORD)
    if former and former.id != key:
        shutil.rmtree(folder / former.id, ignore_errors=True)
    return model


def _prepared(name: str, origin: Path, staged: Path, called: str) -> EmbeddingModel:
    stage(origin, staged, called)
    pooling = (origin / POOLING).read_bytes() if (origin / POOLING).is_file() else b""
    by_first = b'"pooling_mode_cls_token":true' in b"".join(pooling.split()) or "bge-" in name.lower()
    prefixes = ("query: ", "passage: ") if "e5-" in name.lower() else ("", "")
    with (staged / "model.onnx").open("rb") as stream:
        digest = hashlib.file_digest(stream, "sha256")
    digest.update(repr((by_first, prefixes)).encode())
    model = EmbeddingModel(name, digest.hexdigest()[:16], 1, "CLS" if by_first else "MEAN", prefixes)
    return msgspec.structs.replace(model, dimensions=_run(staged, model, ["trial"], True).shape[1])


def embed(
    folder: Path,
    model: EmbeddingModel,
    texts: Sequence[str],
    in_english: Callable[[str], str],
    *,
    question: bool = False,
) -> NDArray[np.float32]:
    """One vector of length 1 for each text. The cosine of two is a weighted mean of each model's."""
    texts = [text[:_LONGEST_TEXT] for text in texts]
    vectors = _run(folder / model.id, model, texts, question)
    if not (model.english and texts):
        return vectors
    english = _run(folder / model.id / _ENGLISH, model.english, list(map(in_english, texts)), question)
    return np.hstack([vectors * (1 - _ENGLISH_SHARE) ** 0.5, english * _ENGLISH_SHARE**0.5], dtype=np.float32)


def unload_unused(seconds: float) -> bool:
    """Whether there was a model to free."""
    with _LOADING:
        is_unused = bool(_loaded.cache_info().currsize) and monotonic() > _last_used + seconds
        if is_unused:
            _loaded.cache_clear()
    return is_unused


def _run(folder: Path, model: EmbeddingModel, texts: Sequence[str], question: bool) -> NDArray[np.float32]:
    global _last_used
    need_fastembed()
    try:
        with _LOADING:
            engine, _last_used = _loaded(folder, model), monotonic()
        vectors = []
        for text in texts:
            windows = [model.prefixes[not question] + each for each in _windows(engine.model.tokenizer, text)]
            # One at a time: a quantised model's vectors would otherwise depend on their batch.
            whole = np.sum(list(engine.embed(windows, batch_size=1)), axis=0)
            vectors.append(whole / max(np.linalg.norm(whole), 1e-9))
        return np.array(vectors, np.float32)
    except Exception as error:  # The runtime and the tokenizer share no narrower class.
        raise LodemapError(
            f"The model {model.name} cannot be run: {str(error)[:300]}",
            "Run `lodemap embeddings install` anew.",
        ) from error


def _windows(tokenizer: Any, text: str) -> list[str]:
    """Equal parts that the model reads to their ends, of which most texts have one."""
    first = tokenizer.encode(text, add_special_tokens=False)
    starts = [start for part in (first, *first.overflowing) for start, end in part.offsets if end]
    count = ceil(len(starts) / max(tokenizer.truncation["max_length"] - _SPARE_TOKENS, _SPARE_TOKENS))
    cuts = [0, *(starts[len(starts) * number // count] for number in range(1, count)), len(text)]
    return [text[start:end] for start, end in pairwise(cuts)]


@lru_cache(2)
def _loaded(folder: Path, model: EmbeddingModel) -> Any:
    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType

    name = f"lodemap/{model.id}-{model.pooling}-{model.dimensions}"
    if all(each["model"] != name for each in TextEmbedding.list_supported_models()):
        source, pooling = ModelSource(hf=name), PoolingType[model.pooling]
        TextEmbedding.add_custom_model(name, pooling, True, source, model.dimensions, "model.onnx")
    # One thread leaves the machine to its user while the index is built.
    return TextEmbedding(name, str(folder), 1, specific_model_path=str(folder), local_files_only=True)


def setup_command() -> str:
    """All that it takes to get the default model, with the extra if that is missing."""
    extra = "" if find_spec("fastembed") else f"{install_command(['lodemap[vectors]'])} && "
    return f"{extra}lodemap embeddings install"


def need_fastembed() -> None:
    if find_spec("fastembed") is None:
        raise LodemapError(
            "Vectors need the `vectors` extra.", f"Run `{install_command(['lodemap[vectors]'])}`."
        )
