"""The programs that can change files. Hooks import this, so it imports nothing."""

ALWAYS_WRITE = frozenset(
    {"tee", "touch", "truncate", "sponge", "ed", "ex", "vi", "vim", "dos2unix", "unix2dos"}
)
REMOVE = frozenset({"rm", "unlink", "shred", "rmdir", "trash", "rimraf"})
COPY = frozenset({"cp", "mv", "install", "ln", "rsync"})
WRITE_WITH_FLAG = {
    **dict.fromkeys(("sed", "gsed"), r"--in-place.*|-[nErsuz]*[iI].*"),
    **dict.fromkeys(("perl", "ruby"), r"-[pnlaws0-9]*i.*"),
    **dict.fromkeys(("awk", "gawk"), r"(-i|--include=)?inplace"),
    **dict.fromkeys(("yq", "clang-format", "autopep8", "yapf"), r"-i|--in-?place"),
    **dict.fromkeys(("gofmt", "goimports", "shfmt", "prettier", "biome"), r"-w|--write"),
    **dict.fromkeys(("eslint", "stylelint"), r"--fix"),
    "ruff": r"format|--fix",
    **dict.fromkeys(("black", "isort", "rustfmt", "sd"), r".+"),
}
"""Each changes the files that it is given, if one of its arguments matches."""
OUTPUT_FLAGS = {
    "curl": ("-o", "--output"),
    "wget": ("-O", "--output-document"),
    "sort": ("-o", "--output"),
    "iconv": ("-o", "--output"),
    "dd": ("of",),
}
SHELLS = frozenset({"sh", "bash", "zsh", "dash", "ksh"})
POWERSHELLS = frozenset({"pwsh", "powershell"})
INTERPRETERS = frozenset({"python", "py", "node", "deno", "bun", "ruby", "perl", "php"})
CMDLETS = {
    **dict.fromkeys(("set-content", "add-content", "clear-content", "sc", "ac", "clc"), "tee"),
    **dict.fromkeys(("out-file", "tee-object", "new-item", "ni", "export-csv", "export-clixml"), "tee"),
    **dict.fromkeys(("remove-item", "ri", "rm", "del", "erase", "rd", "rmdir"), "rm"),
    **dict.fromkeys(("copy-item", "cpi", "copy", "cp"), "cp"),
    **dict.fromkeys(("move-item", "mi", "move", "mv"), "mv"),
    **dict.fromkeys(("rename-item", "rni", "ren"), "rename"),
    **dict.fromkeys(("invoke-webrequest", "iwr", "invoke-restmethod", "irm"), "download"),
}
"""PowerShell's commands that write, each with the Unix program that does the same."""
FILE_METHODS = frozenset(
    {"writealltext", "writealllines", "writeallbytes", "appendalltext", "appendalllines"}
)

_SIGNS = frozenset().union(
    *(ALWAYS_WRITE, REMOVE, COPY, WRITE_WITH_FLAG, OUTPUT_FLAGS, INTERPRETERS, CMDLETS, FILE_METHODS),
    ("patch", "apply", "checkout", "restore", "-delete", "file"),
)
_BREAKS = str.maketrans(dict.fromkeys("\"'`;&|(){}[]$<=/\\:.,", " "))


def may_change_files(command: str) -> bool:
    """False only if a full reading would find no write. It spares most commands that reading."""
    plain = command.replace("2>&1", "").replace(">/dev/null", "").replace("> /dev/null", "").lower()
    if ">" in plain or "*** " in plain:
        return True
    return any(
        word in _SIGNS or word.rstrip("0123456789") in _SIGNS for word in plain.translate(_BREAKS).split()
    )
