"""The VS Code extension: its source, and what packs it."""
