"""Reads the HTTP routes that source code declares, and the requests that it makes."""
