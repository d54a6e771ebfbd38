"""The HTTP server: a thin front that has the resident answer each request."""
