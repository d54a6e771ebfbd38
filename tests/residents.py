"""Finds and ends the resident of a test's home."""

import time
from contextlib import suppress

import psutil

from lodemap.cli.resident.client import tell


def until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return found


def resident_pid(home):
    return (tell(str(home), "describe") or {}).get("pid")


def is_running(pid):
    try:
        return psutil.Process(int(pid)).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def end_resident(home):
    if pid := resident_pid(home):
        with suppress(psutil.NoSuchProcess):
            psutil.Process(pid).kill()
        until(lambda: not is_running(pid))
