"""Puts the answer of `context` together, within a budget of tokens."""
