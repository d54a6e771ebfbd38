"""A reader's process. It answers the resident's reads of one project until its input ends."""

import gc
import os
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NoReturn, TypeVar

from lodemap.cli.app.readers import Read, ReadResult
from lodemap.cli.app.request import Request
from lodemap.cli.calls.registry import operation_named
from lodemap.domain.errors import LodemapError
from lodemap.domain.progress import Notices
from lodemap.domain.projects import Checkout
from lodemap.ingest.log.opening import open_log
from lodemap.projections.runner import Runner

T = TypeVar("T")


class _ReaderRequest(Request, frozen=True):
    """The resident has checked the caller, and taken in what changed."""

    runner: Runner | None = None

    def checkout(self) -> Checkout:
        assert self.served
        return self.served

    def first_map(self) -> None:
        return None

    def ask(self, query: Callable[[Runner, Checkout], T]) -> T:
        return self.look(query)

    def look(self, query: Callable[[Runner, Checkout], T]) -> T:
        assert self.runner
        return self.runner.answer(lambda runner: query(runner, self.checkout()), first_use=True)


def _no_application() -> NoReturn:
    raise TypeError("an operation that readers answer may only ask the projections")


def main(home: str, project: str, folder: str) -> None:
    gc.set_threshold(200_000, 20, 50)
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Whatever prints must not garble the answers.
    with open_log(Path(home)) as log, suppress(EOFError, BrokenPipeError):
        runner = Runner(log, project, Path(folder))
        while True:
            read: Read = pickle.load(sys.stdin.buffer)
            runner.reporter = notices = Notices()
            request = _ReaderRequest(
                _no_application, read.checkout.root, project, notices, served=read.checkout, runner=runner
            )
            try:
                with log.cached():
                    answer = operation_named(read.operation).function(request, **read.arguments)
            except LodemapError as error:
                answer = error
            answers.write(pickle.dumps(ReadResult(answer, notices.heard)))
            answers.flush()


if __name__ == "__main__":
    main(*sys.argv[1:])
