"""Gives each route its full path and its handler, and finds the route that a request asks for."""
