"""Reads what other tools have stored, for `log backfill`."""
