"""Windows has several spellings for one path. Hooks use this, so it imports little."""

import os
import sys


def usual_path(path: str) -> str:
    """With a plain drive letter: no prefix for long paths, Git Bash's `/c/` or Cursor's `/C:/`."""
    if os.name != "nt":
        return path
    if path.startswith("\\\\?\\UNC\\"):
        return "\\\\" + path[8:]
    if path.startswith("\\\\?\\"):
        return path[4:]
    if path[:1] == "/" and path[1:2].isascii() and path[1:2].isalpha() and path[2:3] in ("/", ":"):
        return f"{path[1].upper()}:{path[2:].removeprefix(':')}"
    return path


def short_path(path: str) -> str:
    """By its 8.3 names, which hold no spaces. A volume may have none."""
    if sys.platform == "win32":
        import ctypes

        short = ctypes.create_unicode_buffer(32768)
        if ctypes.windll.kernel32.GetShortPathNameW(path, short, len(short)):
            return short.value
    return path
