"""Concepts and files with their signals, tasks and documents, for the page and `concept show`."""
