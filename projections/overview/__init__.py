"""The overview of a project: its commands, entry points and features."""
