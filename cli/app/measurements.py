"""How a server's home is doing, for its metrics and its health check."""

from msgspec import Struct

from lodemap.cli.app.operation import operation
from lodemap.cli.app.request import Request
from lodemap.ingest.log.backups import Backups


class Measurements(Struct):
    events: int
    projects: int
    loaded_projects: int
    readers: int
    reader_answers: int
    """Since the resident started, like `cpu_seconds`."""
    memory_bytes: int
    """Of the resident and the processes that it started."""
    cpu_seconds: float
    backup_time: float
    """Of this home's newest rotating backup, in Unix time; 0 if it has none."""


@operation(route="GET /measurements", role="reader", over="all", internal=True)
def measurements(request: Request) -> Measurements:
    """Give the figures of this server's home that `/metrics` shows."""
    import psutil

    app, own, memory, seconds = request.app, psutil.Process(), 0, 0.0
    for process in (own, *own.children()):
        try:
            memory += process.memory_info().rss
            seconds += sum(process.cpu_times()[:4])
        except psutil.Error:
            continue  # It has just ended.
    return Measurements(
        events=app.log.head().position,
        projects=len(app.projects.list()),
        loaded_projects=len(app.loaded.projects()),
        readers=len(app.readers),
        reader_answers=app.readers.answered,
        memory_bytes=memory,
        cpu_seconds=round(seconds, 2),
        backup_time=Backups(app.home).newest_time(),
    )
