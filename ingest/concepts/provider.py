"""Asks the provider that the user has set up for better concepts."""

import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from lodemap.domain.concepts import LONGEST_NAME, Proposal, slug
from lodemap.domain.errors import InvalidInput, LodemapError
from lodemap.domain.explore import Usage
from lodemap.ingest.models.chat import Chat, ChatEndpoint, ModelFailed
from lodemap.ingest.models.deadline import run_with_deadline
from lodemap.ingest.models.program import run_program
from lodemap.ingest.settings import read_settings

_MOST_PROPOSALS = 200
_INSTRUCTIONS = (
    "You are given a repository's source files, grouped by rule. Propose concepts that its maintainers would "
    "recognise and that these groups miss or name badly. Use only the given paths; one that ends in / "
    "stands for a folder. Answer with JSON alone: "
    '{"concepts": [{"name", "summary", "files": [], "confidence": 0 to 1}]}'
)


class _ProposedConcept(Struct):
    name: Annotated[str, Meta(max_length=LONGEST_NAME)]
    files: list[str]
    summary: str = ""
    confidence: Annotated[float, Meta(ge=0, le=1)] = 0.5


class _Reply(Struct):
    concepts: list[_ProposedConcept]


def ask_provider(
    home: Path,
    environment: Mapping[str, str],
    cancelled: Callable[[], bool],
    question: bytes,
    paths: set[str],
) -> list[Proposal]:
    """Paths that the project lacks are dropped, and so is a concept that has no other."""
    settings = read_settings(home).concepts
    if not settings.command and not (settings.base_url and settings.model):
        raise InvalidInput(
            "No provider of concepts is set up.",
            f"Set command, or base_url and model, under [concepts] in {home / 'config.toml'}.",
        )

    async def work() -> str:
        if settings.command:
            with tempfile.TemporaryDirectory() as folder:
                (file := Path(folder, "question.json")).write_bytes(question)
                with file.open("rb") as stream:
                    return await run_program(settings.command, home, environment, stream.fileno())
        key = environment.get(settings.key_variable, "").strip()
        chat = Chat(ChatEndpoint(settings.base_url, settings.model, key, seconds=settings.seconds), Usage())
        try:
            said = [
                {"role": "system", "content": _INSTRUCTIONS},
                {"role": "user", "content": question.decode()},
            ]
            return (await chat.reply(said)).text
        finally:
            await chat.aclose()

    try:
        text = run_with_deadline(work(), settings.seconds, cancelled)
        reply = msgspec.json.decode(text[text.find("{") : text.rfind("}") + 1], type=_Reply)
    except (ModelFailed, msgspec.DecodeError, RecursionError) as error:
        raise LodemapError(
            f"The provider gave no concepts: {error}.",
            "Nothing was changed. Check [concepts] in config.toml.",
        ) from None
    proposals = []
    for each in reply.concepts[:_MOST_PROPOSALS]:
        named, folders = set(each.files), tuple(path for path in each.files if path.endswith("/"))
        files = tuple(sorted(path for path in paths if path in named or path.startswith(folders)))
        if files and slug(each.name):
            proposals.append(
                Proposal(" ".join(each.name.split()), files, each.summary[:500], each.confidence)
            )
    return proposals
