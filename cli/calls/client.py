"""Has the resident answer one call, or answers it in this process. Hooks use it, so it imports little."""

import io

from lodemap.cli.home import home_folder
from lodemap.cli.resident import client as resident
from lodemap.cli.resident.wire import CALL, HOOK_CALL

INTAKE = [HOOK_CALL, '{"name": "intake"}']
WARM_UP = [HOOK_CALL, '{"name": "intake", "arguments": {"warm": true}}']


def send(message: str, folder: str, deadline: float | None = None, kind: str = CALL) -> str:
    """A `Reply` for an `Invocation`, as JSON. Raises `ResidentDied`, or `TimeoutError` past the deadline."""
    if resident.wanted():
        streams = io.StringIO(), io.StringIO(), io.StringIO()
        try:
            resident.run(home_folder(), [kind, message], folder, streams, deadline)
            return streams[1].getvalue()
        except resident.Unreachable:
            pass
    from lodemap.cli.calls.dispatch import answer_alone

    return answer_alone(message, folder)
