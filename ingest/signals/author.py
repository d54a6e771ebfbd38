"""Works out who leaves a signal, and in which task."""

from collections.abc import Collection, Mapping

from lodemap.domain.errors import NotFound
from lodemap.domain.projects import Checkout
from lodemap.domain.redaction import redact_and_trim
from lodemap.domain.tasks import Task
from lodemap.ingest.git import Git

_SESSION_VARIABLES = ("CLAUDE_CODE_SESSION_ID", "CODEX_THREAD_ID")
_AGENT_VARIABLES = (*_SESSION_VARIABLES, "CLAUDECODE", "CURSOR_AGENT")


def author_of(
    tasks: Collection[Task],
    checkout: Checkout,
    environment: Mapping[str, str],
    actor: str,
    named: str,
    *,
    by_agent: bool,
    has_token: bool,
) -> tuple[str, str]:
    """Who is asking, and in which task. An agent's task is its session's, or the only one that is open."""
    by_agent = by_agent or any(map(environment.get, _AGENT_VARIABLES))
    if named:
        found = [task for task in tasks if task.id.startswith(named)]
        if len(found) != 1:
            raise NotFound(f"This project has no one task {named}.", "`lodemap task list` shows its tasks.")
    else:
        running = [task for task in tasks if by_agent and task.status == "open" and task.session]
        sessions = set(map(environment.get, _SESSION_VARIABLES))
        found = [task for task in running if task.session.partition(":")[2] in sessions]
        found = found or [task for task in running if task.checkout == checkout.id]
    task = found[0] if len(found) == 1 else None
    if has_token:
        return actor, task.id if task and (named or task.actor == actor) else ""
    if by_agent:
        return (task.actor, task.id) if task else ("agent", "")
    git = Git.of(checkout.root)
    name = git.settings(r"^user\.name$").get("user.name") if git else None
    return redact_and_trim(name or actor, 200), task.id if task else ""
