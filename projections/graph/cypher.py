"""A user's own Cypher: checked to be one statement that only reads the graph, then run in its own process."""

import re
import subprocess
import sys
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from lodemap.domain.errors import InvalidInput, LodemapError

LONGEST_QUERY = 20_000
SECONDS = 10.0

_TOKEN = re.compile(
    r"""(?P<comment>//[^\n]*|/\*.*?\*/)
      | (?P<quoted>'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|`[^`]*`)
      | \d+(?:[eE]-?\d+)? | [A-Za-z_]\w* | /\*.* | \S""",
    re.VERBOSE | re.DOTALL | re.ASCII,
)
_FIRST_WORDS = ("MATCH", "OPTIONAL", "WITH", "UNWIND", "RETURN", "CALL")
_FILES = ("LOAD", "COPY", "EXPORT", "IMPORT", "ATTACH", "INSTALL", "UNINSTALL", "USE")
_WRITES = ("CREATE", "MERGE", "SET", "DELETE", "DETACH", "DROP", "ALTER", "CHECKPOINT")
_FUNCTIONS = ("SHOW_TABLES", "TABLE_INFO", "SHOW_CONNECTION")
_EXAMPLE = "For example: MATCH (a:File)-[:IMPORTS]->(b:File) RETURN a.path, b.path LIMIT 5"
_SCHEMA_HINT = "`CALL show_tables() RETURN *` and `CALL table_info('Symbol') RETURN *` show the schema."


class CypherAnswer(Struct):
    columns: list[str] = []
    results: list[dict[str, Any]] = []
    truncated: bool = False
    """There were more rows than the limit."""


def checked(query: str) -> str:
    """The statement without its comments, so that Kùzu cannot read them otherwise than the check did."""
    if len(query) > LONGEST_QUERY:
        raise InvalidInput(f"The query is longer than {LONGEST_QUERY:,} characters.", "Shorten it.")
    statement = _TOKEN.sub(lambda token: " " if token["comment"] else token[0], query).strip().rstrip("; \n")
    words = [token[0].upper() for token in _TOKEN.finditer(statement)]
    for word, following in zip(words, [*words[1:], ""], strict=False):
        if word in ("'", '"', "`") or word.startswith("/*"):
            raise InvalidInput(f"The query opens {word[:2]} and never closes it.", _EXAMPLE)
        if word == ";":
            raise InvalidInput("The query holds more than one statement.", "Run them one at a time.")
        if word in _FILES or word in _WRITES:
            reason = "has no access to files" if word in _FILES else "cannot change the graph"
            raise InvalidInput(
                f"{word} is refused: a query {reason}.", f"As a name, write it `{word.lower()}`."
            )
        if word == "CALL" and following not in _FUNCTIONS:
            raise InvalidInput(
                "That CALL is refused.", f"Only {', '.join(_FUNCTIONS).lower()} may be called."
            )
    if not words or words[0] not in _FIRST_WORDS:
        raise InvalidInput(f"A query must start with one of {', '.join(_FIRST_WORDS)}.", _EXAMPLE)
    return statement


def run_statement(file: Path, statement: str, limit: int, seconds: float = SECONDS) -> CypherAnswer:
    """Kùzu cannot interrupt every statement, and some crash it; a process can be stopped, and dies alone."""
    program = [
        sys.executable,
        "-P",
        "-m",
        f"{__package__}.cypher_process",
        str(file),
        str(limit),
        str(seconds),
    ]
    try:
        done = subprocess.run(program, input=statement.encode(), capture_output=True, timeout=seconds)
    except subprocess.TimeoutExpired:
        raise LodemapError(
            f"The query was stopped after {seconds:g} seconds.",
            "Narrow it with WHERE, or bound the length of its paths, as in [:CALLS*1..3].",
        ) from None
    if done.returncode:
        raise LodemapError(
            "The query ran out of memory, or crashed Kùzu.", "Narrow it, or word it otherwise."
        )
    answer: CypherAnswer | str = msgspec.json.decode(done.stdout, type=CypherAnswer | str)
    if isinstance(answer, str):
        raise InvalidInput(f"Kùzu rejected the query. {answer}", _SCHEMA_HINT)
    return answer
