"""What hooks ask for: briefings, intake, and the same from a sandbox."""
