"""Decides what `forget` and `log gc` erase."""
