"""Asks the user's model to explore or to rerank, and records what it cost."""
