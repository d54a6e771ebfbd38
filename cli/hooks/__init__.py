"""`lodemap hook`: the thin client that coding agents run. It imports next to nothing."""
