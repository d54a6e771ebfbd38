"""Reads and checks the documents that are to be saved."""
