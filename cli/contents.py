"""The commands by purpose, and the words before them. The thin client uses this, so it imports nothing."""

# Each command is the attribute `<name>_command` of the module in `commands/` that is named here.
SECTIONS = {
    "Ask about the code": {
        "context": ("context", "The files and lines to start a task from"),
        "impact": ("impact", "What depends on something, and the tests to run"),
        "query": ("query", "Find definitions, files and lines; or ask in Cypher"),
        "explore": ("explore", "Answer a question with a few citations"),
        "history": ("tasks", "The tasks and commits that changed something"),
        "concept": ("concepts", "The project's parts"),
    },
    "Leave warnings on code": {
        "secrete": ("signals", "Leave a signal: DANGER, TODO, SAFE, INSIGHT or your own"),
        "sniff": ("signals", "Show the signals on something"),
        "cleanse": ("signals", "Remove signals"),
        "signal": ("signals", "Edit, check and share signals"),
    },
    "Remember": {
        "document": ("documents", "Save notes and decisions"),
        "recall": ("recall", "Find what the saved documents say"),
        "task": ("tasks", "Show tasks, or record them from a script"),
        "review": ("concepts", "Accept or reject what Lodemap is unsure of"),
        "correction": ("concepts", "Rename, merge and move concepts"),
        "embeddings": ("recall", "The local model that searches by meaning"),
        "forget": ("forget", "Erase text for good"),
    },
    "Connect agents and people": {
        "integration": ("integration", "Add Lodemap to Claude Code, Codex, Cursor or DeepSeek Harness"),
        "serve": ("serve", "Serve the page, the JSON API and MCP over HTTP"),
        "sync": ("sync", "Exchange signals, decisions and documents with a team"),
        "token": ("tokens", "Give roles on a server"),
        "export": ("vault", "Write an Obsidian vault"),
        "mcp": ("mcp", "The MCP server that an agent starts"),
        "hook": ("hook", "The hook that an agent runs"),
    },
    "Keep the map": {
        "status": ("status", "What is mapped, and what was skipped"),
        "init": ("scan", "Map this project ahead of the first question"),
        "scan": ("scan", "Take in what changed"),
        "watch": ("watch", "Scan whenever something changes"),
        "project": ("projects", "Add, list and remove projects"),
    },
    "Work on the log": {
        "audit": ("audit", "Who read, changed or decided what"),
        "log": ("log", "Show, verify, back up, merge and recover events"),
        "replay": ("replay", "Rebuild the projections from the log"),
    },
    "Look after Lodemap": {
        "doctor": ("doctor", "Check everything, and say how to mend it"),
        "resident": ("resident", "See or stop the background process"),
        "benchmark": ("benchmark", "Measure accuracy, speed and savings"),
        "completion": ("completion", "Set up the Tab key in bash, zsh or fish"),
        "uninstall": ("uninstall", "Take Lodemap out of the agents, and stop it"),
    },
}
_HIDDEN = {"answer": "serve", "brief": "hook", "intake": "hook"}
COMMANDS = {name: entry[0] for section in SECTIONS.values() for name, entry in section.items()} | _HIDDEN
FAMILIES = {
    *("benchmark", "concept", "correction", "document", "embeddings", "export", "integration", "log"),
    *("project", "resident", "review", "signal", "task", "token"),
}
"""The commands that have subcommands."""
SHELLS = ("bash", "zsh", "fish")
COMPLETING = "_LODEMAP_COMPLETE"
"""The variable with which a shell asks what may come next."""

_WITH_VALUE = ("--project", "--limit", "--as-of")
_SHARED = (*_WITH_VALUE, "--json", "--all-projects", "--dry-run", "--yes", "-y")

_OPENING = """\
Usage: lodemap COMMAND [OPTIONS] [ARGS]...

  A local-first map and memory for coding agents. In any repository, with no set-up:

    lodemap context "sessions expire too early"
    lodemap impact --diff"""
_CLOSING = """\
Options, before or after the command:
  --project PATH|NAME  The project, if not the one around this folder
  --json               Print the result as JSON
  -h, --help           A command's own options, with examples

`lodemap --version` prints the version."""


def overview() -> str:
    sections = [
        "\n".join([f"{title}:", *(f"  {name:<12} {summary}" for name, (_, summary) in section.items())])
        for title, section in SECTIONS.items()
    ]
    return "\n\n".join([_OPENING, *sections, _CLOSING])


def in_order(arguments: list[str]) -> list[str]:
    """Move shared flags from before a command's name to after it, and read `help X` as `X --help`."""
    names: list[str] = []
    flags: list[str] = []
    rest = list(arguments)
    while rest and (not names or (len(names) == 1 and names[0] in FAMILIES)):
        word = rest.pop(0)
        if word in ("help", "-h", "--help"):
            flags.append("--help")
        elif word in _WITH_VALUE and rest:
            flags += [word, rest.pop(0)]
        elif word.partition("=")[0] in _SHARED:
            flags.append(word)
        else:
            names.append(word)
    if not rest and (not names or (len(names) == 1 and names[0] in FAMILIES)):
        # No command takes these flags yet, so what is lacking is its name.
        return names + ["--help"] * ("--help" in flags or not names)
    return names + flags + rest
