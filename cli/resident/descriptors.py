"""Reads and raises this process's limit of open files."""

import sys


def raise_descriptor_limit() -> None:
    """macOS starts a process with a soft limit of 256."""
    if sys.platform != "win32":
        import resource

        hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        # `select` takes no descriptor above 1023.
        wanted = 1024 if hard == resource.RLIM_INFINITY else min(hard, 1024)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(wanted, descriptor_limit()), hard))


def descriptor_limit() -> int:
    if sys.platform == "win32":
        return 8192
    import resource

    soft = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    return sys.maxsize if soft == resource.RLIM_INFINITY else soft
