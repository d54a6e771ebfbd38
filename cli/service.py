"""What the resident serves: commands, calls of operations and the gate, on one long-lived application."""

import gc
import sys
import threading
import traceback
from pathlib import Path
from typing import TextIO, cast

from lodemap.cli.app.application import Application
from lodemap.cli.app.request import Request
from lodemap.cli.calls.client import INTAKE
from lodemap.cli.calls.dispatch import answer
from lodemap.cli.resident.streams import RemoteStream, ThreadOutput, has_hung_up
from lodemap.cli.resident.wire import CALL, HOOK_CALL, LOG, Channel
from lodemap.cli.terminal.call import Call, local_request
from lodemap.cli.terminal.console import Terminal
from lodemap.cli.terminal.program import run
from lodemap.domain.progress import Reporter
from lodemap.ingest.log.rotation import back_up_if_due


class Service:
    def __init__(self, home: Path) -> None:
        self._home = home
        self._app: Application | None = None
        self._opening = threading.Lock()
        self._next_intake = threading.Lock()
        self._intake = threading.Lock()
        self._output = sys.stdout = ThreadOutput(sys.stdout)

    def run(
        self,
        channel: Channel,
        arguments: list[str],
        folder: str,
        environment: dict[str, str],
        ttys: list[bool],
    ) -> int:
        stdin, stdout, stderr = (cast(TextIO, RemoteStream(channel, *each)) for each in enumerate(ttys))
        terminal = Terminal(Path(folder), environment, stdin, stdout, stderr)
        request = local_request(terminal, lambda: self.application(terminal), lambda: has_hung_up(channel))
        self._output.current.stream = stdout
        try:
            if arguments == INTAKE:
                self._take_in(request)
            elif arguments[:1] in ([CALL], [HOOK_CALL]):
                stdout.write(answer(arguments[1], request))
            else:
                return run(arguments, Call(terminal, request))
            return 0
        except Exception as error:
            traceback.print_exc()
            terminal.error(
                f"Lodemap failed unexpectedly: {error!r}", f"The details are in {self._home / LOG}."
            )
            return 1

    def _take_in(self, request: Request) -> None:
        """Every tool call asks for it. One that waits does the work of all, so they must not pile up."""
        if self._next_intake.acquire(blocking=False):
            with self._intake:
                self._next_intake.release()
                answer(INTAKE[1], request)

    def application(self, reporter: Reporter | None = None) -> Application:
        """Opened when first needed, so that each command hears why if it cannot be."""
        with self._opening:
            if self._app is None:
                self._app = Application(self._home, reporter, resident=True)
            return self._app

    def is_log_replaced(self) -> bool:
        if self._app and not self._app.log.is_local:
            self._app.log.recent.check()
        return bool(self._app and self._app.log.recent.is_replaced)

    def loaded_projects(self) -> list[str]:
        return self._app.loaded.projects() if self._app else []

    def unload_unused(self, seconds: float) -> None:
        models = sys.modules.get("lodemap.ingest.models.embedding")  # Not imported for this alone.
        freed_model = hasattr(models, "unload_unused") and models and models.unload_unused(seconds)
        if (self._app and self._app.unload_unused(seconds)) or freed_model:
            gc.collect()
            self.release_memory()

    def release_memory(self) -> None:
        if self._app:
            self._app.release_memory()

    def back_up(self) -> None:
        """In the background, if it is due."""
        app = self._app
        if app and not ((chore := app.chores.get("backup")) and chore.is_alive()):
            terminal = Terminal(self._home, {}, sys.stdin, sys.stderr, sys.stderr)
            chore = threading.Thread(target=back_up_if_due, args=(self._home, app.log, terminal))
            chore.start()
            app.chores["backup"] = chore

    def close(self) -> None:
        if self._app:
            self._app.close()
