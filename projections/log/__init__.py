"""Searches the log and describes its events, for `audit` and `log show`."""
