"""Writes the notes of an Obsidian vault, and finds what people edited in them."""
