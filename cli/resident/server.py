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
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock, Timeout

from lodemap.cli.resident.endpoint import Endpoint
from lodemap.cli.resident.footprint import Footprint, is_our_log
from lodemap.cli.resident.wire import INSTALLATION, LOG, Channel

if TYPE_CHECKING:
    from lodemap.cli.resident.service import Service

IDLE_SECONDS = 1800.0
"""It exits after this long without a command, and unloads a project after a third of it."""
_LONGEST_BUSY_SECONDS = 3600
_LARGEST_LOG = 1_000_000


class Resident:
    def __init__(self, home: Path, idle_seconds: float) -> None:
        self._home = home
        self._idle_seconds = idle_seconds
        self._endpoint = Endpoint(home)
        self._started = time.time()
        self._last_used = time.monotonic()
        self._backup_looked_at = time.monotonic()
        self._leaving = threading.Event()
        self._threads: list[threading.Thread] = []
        self._starting = threading.Lock()
        self._service: Service | None = None
        self._footprint = Footprint(home)

    def listen(self) -> None:
        """Take connections until it is time to leave, then stop being findable."""
        signal.signal(signal.SIGTERM, lambda *_: self.leave())
        self._spawn(self._prepare)
        with closing(self._endpoint):
            while not self._leaving.is_set():
                channel = self._endpoint.accept(min(30, self._idle_seconds / 6))
                self._threads = [thread for thread in self._threads if thread.is_alive()]
                self._back_up(is_quiet=channel is None)
                if channel:
                    self._spawn(self._serve, channel)
                elif not self._threads:
                    self._rest()

    def finish(self) -> None:
        for thread in self._threads:
            thread.join()
        if self._service:
            self._service.close()

    def leave(self) -> None:
        self._leaving.set()
        self._endpoint.wake()

    def _spawn(self, work: Callable[..., object], *arguments: object) -> None:
        self._threads.append(threading.Thread(target=work, args=arguments))
        self._threads[-1].start()

    def _back_up(self, *, is_quiet: bool) -> None:
        """At a quiet moment, unless there has been none for long."""
        is_overdue = time.monotonic() - self._backup_looked_at > _LONGEST_BUSY_SECONDS
        if self._service and (is_quiet or is_overdue) and not self._leaving.is_set():
            self._backup_looked_at = time.monotonic()
            self._service.back_up()

    def _rest(self) -> None:
        if time.monotonic() - self._last_used > self._idle_seconds or not self._endpoint.is_published():
            self._leaving.set()
        elif self._service:
            self._service.unload_idle(self._idle_seconds / 3)

    def _prepare(self) -> "Service":
        with self._starting:
            if self._service is None:
                try:
                    from lodemap.cli.resident.service import Service
                except BaseException:
                    self.leave()
                    raise
                self._service = Service(self._home)
            return self._service

    def _serve(self, channel: Channel) -> None:
        with closing(channel), suppress(OSError):
            if not self._endpoint.admits(channel):
                return
            order, *details = channel.receive()
            if order != "run":
                if order == "stop":
                    self.leave()
                projects = self._service.loaded_projects() if self._service else []
                channel.send({"pid": os.getpid(), "started": self._started, "projects": projects})
            elif details[0] != INSTALLATION or self._footprint.changed() or not is_our_log(details[3]):
                self.leave()
            elif not self._leaving.is_set():
                service = self._prepare()
                with suppress(OSError):  # A client that only nudges has hung up already.
                    channel.send("taken")
                try:
                    status = service.run(channel, *details[1:])
                finally:
                    self._last_used = time.monotonic()
                    self._footprint.changed()
                channel.send("exit", status)


def main(home: Path) -> None:
    faulthandler.enable()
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
