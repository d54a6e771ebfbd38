"""The HTTP server. The resident answers each request, so the server never holds the home."""
