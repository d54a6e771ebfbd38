"""Judges whether a folder without Git is a software project, and not a person's papers."""

import os
from pathlib import Path

_MARKERS = frozenset(
    """.hg .svn .jj .gitignore .lodemapignore pyproject.toml setup.py setup.cfg requirements.txt pipfile
    environment.yml package.json deno.json tsconfig.json cargo.toml go.mod pom.xml build.gradle
    build.gradle.kts build.sbt gemfile composer.json mix.exs pubspec.yaml package.swift cmakelists.txt
    makefile meson.build module.bazel build.zig dockerfile stack.yaml dbt_project.yml flake.nix""".split()  # noqa: SIM905
)
_MARKER_ENDINGS = (".sln", ".csproj", ".xcodeproj", ".cabal", ".gemspec", ".rproj")
_SOURCE_ENDINGS = (
    *(".py", ".ipynb", ".js", ".jsx", ".ts", ".tsx", ".go", ".rs", ".java", ".kt", ".scala", ".swift"),
    *(".c", ".h", ".cc", ".cpp", ".cs", ".rb", ".php", ".lua", ".r", ".jl", ".sh", ".sql"),
    *(".dart", ".ex", ".exs", ".cu", ".ino", ".astro", ".razor"),
)
_PERSONAL = frozenset({"documents", "desktop", "downloads", "pictures", "dropbox", "onedrive", "public"})


def looks_like_project(folder: Path) -> bool:
    """It has a build file, or `src` beside a README, or is mostly source code."""
    if folder.name.lower() in _PERSONAL and folder.parent == Path(os.path.realpath(os.path.expanduser("~"))):
        return False  # A build file there is a stray download.
    try:
        names = {name.lower() for name in os.listdir(folder)}
    except OSError:
        return False
    visible = [name for name in names if not name.startswith((".", "readme", "license", "__pycache__"))]
    return (
        any(name in _MARKERS or name.endswith(_MARKER_ENDINGS) for name in names)
        or ("src" in names and any(name.startswith("readme") for name in names))
        or 2 * sum(name.endswith(_SOURCE_ENDINGS) for name in visible) > len(visible)
    )
