"""The review of a branch: what changed, and what may have been forgotten."""
