"""Notices that a long-lived process has been outdated by an upgrade, or by its log being replaced."""

import os
import sys
import sysconfig
import threading
from collections.abc import Mapping
from pathlib import Path
from time import monotonic


class UpgradeCheck:
    """The files that this process stands on. When one is replaced, so must the process be."""

    def __init__(self, home: Path) -> None:
        self._log = home / "log.db"
        self._seen: dict[str, int] = {}
        self._modules = 0
        self._looked = 0.0
        self._lock = threading.Lock()
        self._is_stale = self.is_log_replaced = False
        # Installing or upgrading any package, an extra included, touches this folder.
        self._note(sysconfig.get_path("purelib"))
        self._log_identity = 0

    def changed(self, *, hurried: bool = False) -> bool:
        """There are hundreds of modules, so a `hurried` call looks at them only if none has for a second."""
        with self._lock:
            if len(sys.modules) != self._modules:
                self._modules = len(sys.modules)
                for name, module in sys.modules.copy().items():
                    if name.startswith("lodemap.") and (file := getattr(module, "__file__", None)):
                        self._note(file)
            identity = _stat(self._log, "st_ino")
            self.is_log_replaced |= self._log_identity not in (0, identity)
            self._log_identity = identity
            if not hurried or monotonic() > self._looked + 1:
                self._looked = monotonic()
                self._is_stale |= any(_stat(file, "st_mtime_ns") != seen for file, seen in self._seen.items())
            return self._is_stale or self.is_log_replaced

    def _note(self, file: str) -> None:
        if file not in self._seen:
            self._seen[file] = _stat(file, "st_mtime_ns")


def is_our_log(environment: Mapping[str, str]) -> bool:
    """Whether a client with this environment means the log that this process would open."""
    ours, theirs = (each.get("LODEMAP_DATABASE_URL", "").strip() for each in (os.environ, environment))
    return ours == theirs


def _stat(file: str | Path, field: str) -> int:
    try:
        return int(getattr(os.stat(file), field))
    except OSError:
        return 0
