"""Calls an operation from a long-lived client, and calls it again if the resident died and that is safe."""

import json
import os
from contextlib import suppress

import msgspec
from msgspec.structs import replace

from lodemap.cli.calls.client import send
from lodemap.cli.calls.messages import Invocation, Reply, failure
from lodemap.cli.resident.client import ResidentDied

_RESTARTED = "Lodemap's resident ended in the middle of this call, and was started again."


def invoke(invocation: Invocation, folder: str, *, repeatable: bool) -> Reply:
    fields = msgspec.to_builtins(invocation, enc_hook=os.fspath)
    message = json.dumps(fields, ensure_ascii=False).encode(errors="replace").decode()
    for deaths in range(1 + repeatable):
        with suppress(ResidentDied):
            reply = msgspec.json.decode(send(message, folder), type=Reply)
            return replace(reply, notices=[_RESTARTED] * deaths + reply.notices)
    hint = (
        "Try again."
        if repeatable
        else "The change was stored whole or not at all. Look before you send it again."
    )
    return failure(503, "Lodemap's resident ended in the middle of this call.", hint)
