"""Installs a local ONNX embedding model, and runs it through fastembed. Only `install` downloads."""

import hashlib
import shutil
import tempfile
import threading
import warnings
from collections.abc import Sequence
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from lodemap.domain.errors import InvalidInput, LodemapError
from lodemap.ingest.installation import install_command

MODELS = "models"
"""The folder of the home that holds the model."""
DEFAULT_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

_RECORD = "model.json"
_WEIGHTS = ("onnx/model_quantized.onnx", "model_optimized.onnx", "model.onnx", "onnx/model.onnx")
_BESIDE = ("config.json", "tokenizer.json", "tokenizer_config.json", "special_tokens_map.json")
_POOLING = "1_Pooling/config.json"
_LOADING = threading.Lock()


class EmbeddingModel(Struct, frozen=True):
    name: str
    id: str
    """A digest of its weights and how they are used, and the name of its folder."""
    dimensions: int
    pooling: str = "MEAN"
    prefixes: tuple[str, str] = ("", "")
    """What it was trained to see before a question, and before a passage."""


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
        staged = Path(scratch, "model")
        staged.mkdir()
        origin = source or _download(name, Path(scratch, "download"))
        weights = next((origin / each for each in _WEIGHTS if (origin / each).is_file()), None)
        if weights is None or not (origin / "tokenizer.json").is_file():
            raise InvalidInput(
                f"{source or name} holds no ONNX model with its tokenizer.",
                "It needs model.onnx or onnx/model.onnx, tokenizer.json and tokenizer_config.json.",
            )
        shutil.copyfile(weights, staged / "model.onnx")
        for each in _BESIDE:
            if (origin / each).is_file():
                shutil.copyfile(origin / each, staged / each)
        pooling = (origin / _POOLING).read_bytes() if (origin / _POOLING).is_file() else b""
        by_first = b'"pooling_mode_cls_token":true' in b"".join(pooling.split()) or "bge-" in name.lower()
        prefixes = ("query: ", "passage: ") if "e5-" in name.lower() else ("", "")
        with weights.open("rb") as stream:
            digest = hashlib.file_digest(stream, "sha256")
        digest.update(repr((by_first, prefixes)).encode())
        key = digest.hexdigest()[:16]
        model = EmbeddingModel(name, key, 1, "CLS" if by_first else "MEAN", prefixes)
        model = msgspec.structs.replace(model, dimensions=_run(staged, model, ["trial"]).shape[1])
        _loaded.cache_clear()
        shutil.rmtree(folder / key, ignore_errors=True)
        staged.rename(folder / key)
    former = installed(folder)
    (folder / f"{_RECORD}.new").write_bytes(msgspec.json.encode(model))
    (folder / f"{_RECORD}.new").replace(folder / _RECORD)
    if former and former.id != key:
        shutil.rmtree(folder / former.id, ignore_errors=True)
    return model


def embed(
    folder: Path, model: EmbeddingModel, texts: Sequence[str], *, question: bool = False
) -> NDArray[np.float32]:
    """One vector of length 1 for each text."""
    return _run(folder / model.id, model, [model.prefixes[not question] + text[:4000] for text in texts])


def embed_if_installed(folder: Path, model_id: str, texts: Sequence[str]) -> NDArray[np.float32] | None:
    model = installed(folder)
    return embed(folder, model, texts) if model and model.id == model_id else None


def _run(folder: Path, model: EmbeddingModel, texts: list[str]) -> NDArray[np.float32]:
    need_fastembed()
    try:
        with _LOADING:
            engine = _loaded(folder, model)
        # One at a time: a quantised model's vectors would otherwise depend on their batch.
        return np.array(list(engine.embed(texts, batch_size=1)), np.float32)
    except Exception as error:  # The runtime and the tokenizer share no narrower class.
        raise LodemapError(
            f"The model {model.name} cannot be run: {str(error)[:300]}",
            "Run `lodemap embeddings install` anew.",
        ) from error


@lru_cache(1)
def _loaded(folder: Path, model: EmbeddingModel) -> Any:
    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType

    name = f"lodemap/{model.id}-{model.pooling}-{model.dimensions}"
    if all(each["model"] != name for each in TextEmbedding.list_supported_models()):
        source, pooling = ModelSource(hf=name), PoolingType[model.pooling]
        TextEmbedding.add_custom_model(name, pooling, True, source, model.dimensions, "model.onnx")
    # One thread leaves the machine to its user while the index is built.
    return TextEmbedding(name, str(folder), 1, specific_model_path=str(folder), local_files_only=True)


def _download(name: str, folder: Path) -> Path:
    from fastembed import TextEmbedding
    from huggingface_hub import hf_hub_download, list_repo_files

    listed = {each["model"].lower(): each["sources"]["hf"] for each in TextEmbedding.list_supported_models()}
    repository = listed.get(name.lower()) or name
    try:
        with warnings.catch_warnings(action="ignore"):
            held = list_repo_files(repository)
            weights = [each for each in _WEIGHTS if each in held][:1]
            for file in (*weights, *_BESIDE, _POOLING) if weights else ():
                if file in held:
                    hf_hub_download(repository, file, local_dir=folder)
    except Exception as error:  # Its errors come from whichever HTTP client it uses.
        raise LodemapError(
            f"Cannot download {repository} ({type(error).__name__}).",
            "Check the name and the network, or pass --from with a folder that holds the model.",
        ) from error
    return folder


def setup_command() -> str:
    """All that it takes to get the default model, with the extra if that is missing."""
    extra = "" if find_spec("fastembed") else f"{install_command(['lodemap[vectors]'])} && "
    return f"{extra}lodemap embeddings install"


def need_fastembed() -> None:
    if find_spec("fastembed") is None:
        raise LodemapError(
            "Vectors need the `vectors` extra.", f"Run `{install_command(['lodemap[vectors]'])}`."
        )
