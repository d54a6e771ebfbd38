"""The health check, and metrics for Prometheus. No label names a project, a person or a path."""

import os
from collections.abc import Iterator
from functools import partial
from time import monotonic

import anyio
from prometheus_client import (
    CONTENT_TYPE_PLAIN_0_0_4,
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    generate_latest,
)
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route as Address
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from lodemap.cli.app.measurements import Measurements
from lodemap.cli.calls.invoke import invoke
from lodemap.cli.calls.messages import Invocation
from lodemap.cli.http.authentication import IDENTITY, Authenticator
from lodemap.cli.http.security import RequestRefused

_READY_SECONDS = 5
_REMEMBERED_SECONDS = 1
_MEASURE = Invocation("measurements", way="route")
_FIGURES = {
    "events": ("log_events", "Events in the log."),
    "projects": ("projects", "Projects in the log."),
    "loaded_projects": ("loaded_projects", "Projects that the resident has in memory."),
    "readers": ("readers", "Processes that answer reads side by side."),
    "reader_answers": ("reader_answers_total", "Reads that those processes answered."),
    "memory_bytes": ("resident_memory_bytes", "Memory of the resident and its processes."),
    "cpu_seconds": ("resident_cpu_seconds_total", "CPU time of the resident and its processes."),
    "backup_time": ("backup_timestamp_seconds", "When the newest rotating backup was taken; 0 for none."),
}


class Readiness:
    """Whether the resident answers and can read the log. It needs no token, so callers share one check."""

    def __init__(self) -> None:
        self._turn = anyio.Lock()
        self._is_ready, self._checked = False, -float("inf")

    async def respond(self, _: Request) -> Response:
        async with self._turn:
            if monotonic() > self._checked + _REMEMBERED_SECONDS:
                self._is_ready = await self._check()
                self._checked = monotonic()
        return JSONResponse({"ok": self._is_ready}, 200 if self._is_ready else 503)

    async def _check(self) -> bool:
        with anyio.move_on_after(_READY_SECONDS):
            work = partial(invoke, IDENTITY, os.path.abspath(os.sep), repeatable=True)
            return (await anyio.to_thread.run_sync(work, abandon_on_cancel=True)).status == 200
        return False


class _HomeFigures(Collector):
    def __init__(self, measured: Measurements) -> None:
        self._measured = measured

    def collect(self) -> Iterator[Metric]:
        for field, (name, meaning) in _FIGURES.items():
            family = CounterMetricFamily if name.endswith("_total") else GaugeMetricFamily
            yield family(f"lodemap_{name}", meaning, getattr(self._measured, field))


class Metrics:
    def __init__(self, authenticator: Authenticator) -> None:
        self._authenticator = authenticator
        self._registry = own = CollectorRegistry()
        ProcessCollector(registry=own)
        self._requests = Counter(
            "lodemap_http_requests", "Requests answered.", ["method", "route", "status"], registry=own
        )
        self._seconds = Histogram(
            "lodemap_http_request_seconds", "Time to answer.", ["method", "route"], registry=own
        )
        self._open = Gauge("lodemap_http_requests_in_progress", "Requests not yet answered.", registry=own)

    async def respond(self, request: Request) -> Response:
        reply = await self._authenticator.ask(_MEASURE, await self._authenticator.admit(request), True)
        if reply.status != 200:
            raise RequestRefused.of(reply)
        text = generate_latest(self._registry) + generate_latest(_HomeFigures(reply.answer(Measurements)))
        return Response(text, media_type=CONTENT_TYPE_PLAIN_0_0_4)

    def counting(self, site: ASGIApp) -> ASGIApp:
        async def counted(scope: Scope, receive: Receive, send: Send) -> None:
            if scope["type"] != "http":
                return await site(scope, receive, send)
            status, started = 500, monotonic()

            async def send_noted(message: Message) -> None:
                nonlocal status
                status = message.get("status", status)
                await send(message)

            try:
                with self._open.track_inprogress():
                    return await site(scope, receive, send_noted)
            finally:
                labels = _labels(scope)
                self._requests.labels(*labels, status).inc()
                self._seconds.labels(*labels).observe(monotonic() - started)

        return counted


def _labels(scope: Scope) -> tuple[str, str]:
    """Only of declared routes and methods, so that no caller can add a series."""
    route = scope.get("route")
    if isinstance(route, Address) and scope["method"] in (route.methods or ("GET", "POST", "DELETE")):
        return scope["method"], route.path
    return "other", "other"
