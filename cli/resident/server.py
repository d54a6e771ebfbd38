"""The resident's life: one to a home, started on demand, gone when idle, upgraded or asked to leave.

It listens before it imports the application, so that a hook's first call need not wait for that.
"""

import faulthandler
import gc
import os
import signal
import sys
import threading
import time
import traceback
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from filelock import FileLock, Timeout

from lodemap.cli.resident.descriptors import raise_descriptor_limit
from lodemap.cli.resident.endpoint import ResidentSocket
from lodemap.cli.resident.upgrade_check import UpgradeCheck, is_our_log
from lodemap.cli.resident.wire import HOOK_CALL, INSTALLATION, LOG, Channel

IDLE_SECONDS = 1800.0
"""It exits after this long without a command, and unloads a project after a third of it."""
_QUIET_SECONDS = 1.0
_LONGEST_BUSY_SECONDS = 3600
_LARGEST_LOG = 1_000_000
_PARTS = {"run": "lodemap.cli.service:Service", "gate": "lodemap.cli.app.signals.gate:Gate"}
"""By order, what serves it. Each is made from the home, and has `unload_unused` and `close`."""


class Resident:
    """Once asked to leave, it still serves hooks until its last other command has finished."""

    def __init__(self, home: Path, idle_seconds: float) -> None:
        self._home = home
        self._idle_seconds = idle_seconds
        self._endpoint = ResidentSocket(home)
        self._started = time.time()
        self._last_used = self._backup_looked_at = time.monotonic()
        self._state = threading.Lock()
        self._commands = 0
        """How many are running, hooks' aside."""
        self._is_retiring = False
        self._left = threading.Event()
        self._was_used = threading.Event()
        self._threads: list[threading.Thread] = []
        self._starting = {order: threading.Lock() for order in _PARTS}
        self._parts: dict[str, Any] = {}
        self._upgrade_check = UpgradeCheck(home)

    def listen(self) -> None:
        """Take connections until it is time to leave, then stop being findable."""
        signal.signal(signal.SIGTERM, lambda *_: threading.Thread(target=self.retire).start())
        self._spawn(threading.Thread(target=self._part, args=("run",)))
        self._spawn(threading.Thread(target=self._keep_house))
        self._spawn(threading.Thread(target=self._release_when_quiet))
        with closing(self._endpoint):
            while not self._left.is_set():
                if channel := self._endpoint.accept():
                    self._exit_if_home_moved()
                    self._spawn(threading.Thread(target=self._serve, args=(channel,)))

    def finish(self) -> None:
        self._left.set()
        self._was_used.set()
        for thread in self._threads:
            thread.join()
        self._exit_if_home_moved()
        for part in self._parts.values():
            part.close()

    def retire(self) -> None:
        with self._state:
            self._is_retiring = True
            if not self._commands:
                self._left.set()
                self._endpoint.wake()

    def _spawn(self, thread: threading.Thread) -> None:
        self._threads = [*(each for each in self._threads if each.is_alive()), thread]
        thread.start()

    def _exit_if_home_moved(self) -> None:
        """Without closing anything: its paths now lead nowhere, or into another home."""
        if self._endpoint.has_home_moved():
            os._exit(0)

    def _keep_house(self) -> None:
        interval = min(30, self._idle_seconds / 6)
        while not self._left.wait(interval):
            self._exit_if_home_moved()
            now = time.monotonic()
            quiet = 0 if self._commands else now - self._last_used
            if quiet > self._idle_seconds or not self._endpoint.is_published():
                return self.retire()
            try:
                for part in list(self._parts.values()):
                    part.unload_unused(self._idle_seconds / 3)
                # At a quiet moment, unless there has been none for long.
                if "run" in self._parts and (
                    quiet > interval or now - self._backup_looked_at > _LONGEST_BUSY_SECONDS
                ):
                    self._backup_looked_at = now
                    self._parts["run"].back_up()
            except Exception:
                traceback.print_exc()
        return None

    def _release_when_quiet(self) -> None:
        while self._was_used.wait() and not self._left.wait(_QUIET_SECONDS / 4):
            if not self._commands and time.monotonic() - self._last_used >= _QUIET_SECONDS:
                self._was_used.clear()
                if "run" in self._parts:
                    self._parts["run"].release_memory()
                if self._left.is_set():
                    return

    def _part(self, order: str) -> Any:
        with self._starting[order]:
            if order not in self._parts:
                try:
                    self._parts[order] = resolve_name(_PARTS[order])(self._home)
                except BaseException:
                    self.retire()
                    raise
            return self._parts[order]

    def _serve(self, channel: Channel) -> None:
        with closing(channel), suppress(OSError):
            if not self._endpoint.admits(channel):
                return
            order, *details = channel.receive()
            if order not in _PARTS:
                if order == "stop":
                    self.retire()
                projects = self._parts["run"].loaded_projects() if "run" in self._parts else []
                channel.send({"pid": os.getpid(), "started": self._started, "projects": projects})
                return
            is_ours = details[0] == INSTALLATION and is_our_log(details[3])
            if "run" in self._parts and self._parts["run"].is_log_replaced():
                self._upgrade_check.is_log_replaced = True
            if not is_ours or self._upgrade_check.changed(hurried=self._commands > 0):
                self.retire()
            is_hook = order == "gate" or details[1][:1] == [HOOK_CALL]
            with self._admission(is_hook, is_ours and not self._upgrade_check.is_log_replaced) as admitted:
                if admitted and order == "gate":
                    channel.send("ruling", *self._part(order).answer(details[1]))
                elif admitted:
                    self._run(channel, details[1:])
            if not admitted and not is_hook and not self._left.wait(2):
                channel.send("waiting")
                self._left.wait()

    @contextmanager
    def _admission(self, is_hook: bool, is_ours: bool) -> Iterator[bool]:
        """Whether to serve a client. One that is not served tries again, and so reaches the successor."""
        with self._state:
            admitted = is_ours and not self._left.is_set() and (is_hook or not self._is_retiring)
            self._commands += admitted and not is_hook
        try:
            yield admitted
        finally:
            with self._state:
                self._commands -= admitted and not is_hook
                self._last_used = time.monotonic()
            self._was_used.set()
            if self._is_retiring:
                self.retire()

    def _run(self, channel: Channel, details: list[Any]) -> None:
        service = self._part("run")
        with suppress(OSError):  # A client that only nudges has hung up already.
            channel.send("taken")
        status = service.run(channel, *details)
        self._upgrade_check.changed(hurried=True)  # It notes the modules that the command imported.
        channel.send("exit", status)


def main(home: Path) -> None:
    faulthandler.enable()
    raise_descriptor_limit()
    # The projections are millions of long-lived objects with no cycles among them.
    gc.set_threshold(200_000, 20, 50)
    lock = FileLock(home / "resident.lock")
    try:
        lock.acquire(timeout=0.3)
    except Timeout:
        return
    with suppress(OSError):
        if (home / LOG).stat().st_size > _LARGEST_LOG:
            os.truncate(home / LOG, 0)
    resident = Resident(home, float(os.environ.get("LODEMAP_IDLE_SECONDS") or IDLE_SECONDS))
    try:
        resident.listen()
    finally:
        # A successor may start at once; it waits for the projections until this one has finished.
        lock.release()
        resident.finish()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
