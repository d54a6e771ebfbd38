"""What the operations on concepts share, and what has no command of its own."""
