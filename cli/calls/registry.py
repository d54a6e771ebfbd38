"""Finds declared operations, importing only the modules that hold them."""

import pkgutil
from functools import cache
from importlib import import_module

from lodemap.cli.app.operation import OPERATIONS, Operation
from lodemap.cli.manifest import manifest


def operation_named(name: str) -> Operation:
    load(f"operation {name}")
    return OPERATIONS.get(name) or all_operations()[name]


def all_operations() -> dict[str, Operation]:
    """Those of `cli/app/`, in the order of their modules and then of their lines."""
    import_package("lodemap.cli.app")
    ours = [
        each for each in list(OPERATIONS.values()) if each.function.__module__.startswith("lodemap.cli.app.")
    ]
    return {each.name: each for each in sorted(ours, key=lambda each: each.function.__module__)}


def load(key: str) -> None:
    """Import what the manifest lists for `operation NAME` or `command NAME`."""
    for module in manifest()["modules"].get(key, ()):
        import_module(module)


@cache
def import_package(name: str) -> None:
    for module in pkgutil.walk_packages(import_module(name).__path__, f"{name}."):
        import_module(module.name)
