"""Gets an embedding model's files, from Hugging Face or a folder, in the form that fastembed runs."""

import shutil
import subprocess
import sys
import warnings
from collections.abc import Collection
from importlib.util import find_spec
from pathlib import Path

from lodemap.domain.errors import InvalidInput, LodemapError
from lodemap.ingest.installation import install_command

POOLING = "1_Pooling/config.json"
_SAFETENSORS = "model.safetensors"
_WEIGHTS = (
    "onnx/model_quantized.onnx",
    "model_optimized.onnx",
    "model.onnx",
    "onnx/model.onnx",
    _SAFETENSORS,
)
_BESIDE = ("config.json", "tokenizer.json", "tokenizer_config.json", "special_tokens_map.json")


def download(name: str, folder: Path, *, original: bool = False) -> Path:
    """With `original`, the publisher's own weights, and not a copy that fastembed knows of."""
    from fastembed import TextEmbedding
    from huggingface_hub import hf_hub_download, list_repo_files

    listed = {each["model"].lower(): each["sources"]["hf"] for each in TextEmbedding.list_supported_models()}
    repository = name if original else listed.get(name.lower()) or name
    try:
        with warnings.catch_warnings(action="ignore"):
            held: Collection[str] = list_repo_files(repository)
            weights = [each for each in ((_SAFETENSORS,) if original else _WEIGHTS) if each in held][:1]
            if weights == [_SAFETENSORS]:
                _need_converter()
            for file in (*weights, *_BESIDE, POOLING) if weights else ():
                if file in held:
                    hf_hub_download(repository, file, local_dir=folder)
    except LodemapError:
        raise
    except Exception as error:  # Its errors come from whichever HTTP client it uses.
        raise LodemapError(
            f"Cannot download {repository} ({type(error).__name__}).",
            "Check the name and the network, or pass --from with a folder that holds the model.",
        ) from error
    return folder


def stage(origin: Path, staged: Path, called: str) -> None:
    """Make `staged` a folder with model.onnx and its tokenizer."""
    weights = next((origin / each for each in _WEIGHTS if (origin / each).is_file()), None)
    if weights is None or not (origin / "tokenizer.json").is_file():
        raise InvalidInput(
            f"{called} holds no ONNX model with its tokenizer.",
            "It needs model.onnx or a BERT's model.safetensors, tokenizer.json and tokenizer_config.json.",
        )
    staged.mkdir()
    if weights.name == _SAFETENSORS:
        _convert(origin, staged / "model.onnx", called)
    else:
        shutil.copyfile(weights, staged / "model.onnx")
    for each in _BESIDE:
        if (origin / each).is_file():
            shutil.copyfile(origin / each, staged / each)


def _convert(origin: Path, file: Path, called: str) -> None:
    _need_converter()
    command = [sys.executable, "-P", "-m", "lodemap.ingest.models.bert_to_onnx", str(origin), str(file)]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace")
    if done.returncode:
        reason = done.stderr.strip().rpartition("\n")[2][:300] or "the converter was ended"
        raise InvalidInput(
            f"{called} cannot be converted to ONNX: {reason}.",
            "Only a BERT's weights can, given 2 GB of memory. Otherwise choose a model that has model.onnx.",
        )


def _need_converter() -> None:
    if not (find_spec("onnx") and find_spec("safetensors")):
        raise LodemapError(
            "This model needs packages that the `vectors` extra has gained.",
            f"Run `{install_command(['lodemap[vectors]'])}`.",
        )
