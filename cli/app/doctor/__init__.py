"""Checks and repairs of the installation and the home."""
