"""The one table of routes. Importing a module of this folder lists its own."""

from lodemap.cli.http.route import ROUTES
from lodemap.cli.http.routes import asking, concepts, documents, log, projects, signals, sync, tasks, tokens

__all__ = [
    "ROUTES",
    "asking",
    "concepts",
    "documents",
    "log",
    "projects",
    "signals",
    "sync",
    "tasks",
    "tokens",
]
