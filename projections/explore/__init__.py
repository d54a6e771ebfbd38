"""Exploring a checkout: answers from the map, the tools that a model may use, and checks of citations."""
