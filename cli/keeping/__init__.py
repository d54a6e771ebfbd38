"""What keeps a home: its rotating backup, and the scrub that follows an erasure."""

PENDING = "scrub.pending"
"""Holds the log's position before the erasure, from then until its scrub has ended."""
