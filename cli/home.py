"""Where Lodemap keeps things. Thin clients use this, so it imports only `os`."""

import os


def home_folder() -> str:
    home = os.path.abspath(os.path.expanduser(os.environ.get("LODEMAP_HOME") or "~/.lodemap"))
    # What hooks spooled for someone's own log must never reach a shared one.
    if os.environ.get("LODEMAP_DATABASE_URL", "").strip() and os.path.exists(os.path.join(home, "log.db")):
        return os.path.join(home, "server")
    return home


def create_home(home: str) -> None:
    """The log holds the text of every project, so only its owner may enter."""
    os.makedirs(home, mode=0o700, exist_ok=True)
