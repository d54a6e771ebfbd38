"""What code generators' settings say that they read and write. A generator is one row of a table."""

import posixpath
import re
from collections.abc import Iterator

from msgspec import Struct

_SCRIPT = r"\.config\.[cm]?[jt]s"
_GENERATORS = (
    (f"openapi-ts{_SCRIPT}", "input", "output|path", "npx openapi-ts"),
    (f"orval{_SCRIPT}", "input", "output|target|schemas", "npx orval"),
    (f"kubb{_SCRIPT}", "input", "output", "npx kubb generate"),
    (r"codegen\.(ya?ml|[jt]s)", "schema", "generates", "npx graphql-codegen"),
    (r"sqlc\.(ya?ml|json)", "queries|schema", "out|path", "sqlc generate"),
    (r"buf\.gen\.ya?ml", "directory", "out", "buf generate"),
    (r"\.?gqlgen\.ya?ml", "schema", "exec|model", "go run github.com/99designs/gqlgen generate"),
    (r"openapitools\.json", "inputSpec|glob", "output", "npx openapi-generator-cli generate"),
    (r"schema\.prisma", "(?!)", "output", "npx prisma generate"),
)
"""The name of its settings, the keys that name inputs, those that name outputs, and its command."""
_NAME = re.compile("|".join(f"(?:{name})" for name, *_ in _GENERATORS))
_SHARED_FOLDERS = frozenset((".", "src", "lib", "app", "pkg", "internal"))
# Settings come as YAML, JSON and scripts, which are never run. In all, a path follows its key closely.
_VALUE = (
    r"""["']?[ ]{0,9}[:=][\s\[{-]{0,40}(?:["']?(?:path|target|filename)["']?:[ ]{0,9})?"""
    r"""["']?([\w./*@-]{1,300})"""
)


class Output(Struct, frozen=True):
    path: str
    """A file or a folder."""
    inputs: tuple[str, ...]
    """Files or folders, each with a final slash."""
    command: str


def is_generator_settings(name: str) -> bool:
    return bool(_NAME.fullmatch(name))


def configured_outputs(path: str, text: str) -> Iterator[Output]:
    folder, _, name = path.rpartition("/")

    def named(keys: str) -> list[str]:
        values = re.findall(rf"\b(?:{keys}){_VALUE}", text)
        plain = (posixpath.normpath(value.partition("*")[0]) for value in values)
        return [posixpath.normpath(posixpath.join(folder, v)) for v in plain if v not in _SHARED_FOLDERS]

    for settings, reads, writes, command in _GENERATORS:
        if re.fullmatch(settings, name):
            inputs = tuple(f"{each}/" for each in named(reads))
            for output in dict.fromkeys(named(writes)):
                if not any(each.startswith(f"{output}/") for each in (*inputs, path)):
                    yield Output(output, inputs, command)
