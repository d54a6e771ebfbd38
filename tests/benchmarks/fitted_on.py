"""Reads `repositories.toml`, the list of all that anything was fitted or tuned on."""

import tomllib
from pathlib import Path

LIST = tomllib.loads(Path(__file__).with_name("repositories.toml").read_text("utf-8"))


def repositories(subject):
    return LIST[subject]["repositories"]
