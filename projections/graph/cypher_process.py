"""The process that runs one checked statement, from its input to JSON on its output."""

import faulthandler
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from lodemap.projections.graph.cypher import CypherAnswer
from lodemap.projections.graph.engine import BUFFER_BYTES, LARGEST_BYTES, GraphFailed, open_database

_WORKING_BYTES = 3 * BUFFER_BYTES
# Its fork writes these in capitals.
_OWN_KEYS = {key.upper(): key for key in ("_id", "_src", "_dst", "_label", "_nodes", "_rels")}


def main(file: Path, limit: int, seconds: float) -> None:
    # Its parent stops it sooner, unless the parent was killed.
    faulthandler.dump_traceback_later(seconds + 5, exit=True)
    if sys.platform == "linux":
        import resource

        with suppress(ValueError):  # A lower limit is already set.
            resource.setrlimit(resource.RLIMIT_DATA, (LARGEST_BYTES + _WORKING_BYTES,) * 2)
    answer: CypherAnswer | str
    try:
        with open_database(file) as database:
            columns, rows = database.table(sys.stdin.buffer.read().decode(), {}, limit + 1)
        results = [dict(zip(columns, map(_plain, row), strict=True)) for row in rows[:limit]]
        answer = CypherAnswer(columns, results, len(rows) > limit)
    except GraphFailed as error:
        if "bad_alloc" in error.message or "buffer pool is full" in error.message:
            raise
        answer = error.message
    sys.stdout.buffer.write(msgspec.json.encode(answer, enc_hook=str))


def _plain(value: Any) -> Any:
    """Without Kùzu's own row numbers, which differ from one build of the graph to the next."""
    if isinstance(value, dict):
        kept = ((_OWN_KEYS.get(key, key), item) for key, item in value.items() if item is not None)
        return {str(key): _plain(item) for key, item in kept if key not in ("_id", "_src", "_dst")}
    return [_plain(item) for item in value] if isinstance(value, list) else value


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]), float(sys.argv[3]))
