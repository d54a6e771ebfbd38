"""The log."""

from lodemap.cli.http.route import Filter, Limit, Name, Names, Position, route
from lodemap.cli.operations import audit as auditing
from lodemap.cli.operations.log import verify_log
from lodemap.cli.request import Request
from lodemap.ingest.log import Verification


@route("GET", "/events", "reader")
def list_events(
    request: Request,
    type: Names = (),
    task: Filter = "",
    actor: Filter = "",
    target: Filter = "",
    since: Filter = "",
    until: Filter = "",
    after: Position = 0,
    limit: Limit = 50,
) -> auditing.LogAnswer:
    """The latest events that match. To follow the log, ask again for those `after` the answer's head."""
    return auditing.show_log(
        request,
        types=type,
        task=task,
        actor=actor,
        target=target,
        since=since,
        until=until,
        after=after,
        limit=limit,
    )


@route("GET", "/audit", "reader")
def audit(request: Request, target: Name, limit: Limit = 200) -> auditing.AuditAnswer:
    """The story of a path, or of the task, signal, document or decision with an id."""
    return auditing.audit(request, target, limit)


@route("GET", "/log/verify", "admin", over="all")
def verify(request: Request) -> Verification:
    """Check the chain and every payload, of all projects."""
    return verify_log(request)
