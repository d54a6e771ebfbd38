"""The programs that standing rules are about, so that a hook asks the gate about no other command."""

import os

_BREAKS = str.maketrans(dict.fromkeys("\"'`;&|(){}$=/\\", " "))


def bucket(program: str) -> str:
    """One of 251, which gives away nothing of a rule that was forgotten."""
    name = program.rpartition("/")[2].rstrip("0123456789.")
    return str(int.from_bytes(name.encode(errors="replace")[:100]) % 251)


def watch(home: str, buckets: list[str]) -> None:
    for name in filter(str.isdecimal, buckets):
        os.makedirs(os.path.join(_folder(home), name), exist_ok=True)


def is_watched(home: str, command: str) -> bool:
    try:
        watched = set(os.listdir(_folder(home)))
    except OSError:
        return False
    return any(bucket(word) in watched for word in command[:20_000].translate(_BREAKS).split())


def _folder(home: str) -> str:
    """Each prompt fills it again."""
    return os.path.join(home, "projections", "watched")
