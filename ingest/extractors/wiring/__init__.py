"""Reads the names by which frameworks join files: tables, tags, templates, services and the environment."""
