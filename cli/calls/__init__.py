"""Carries a call of an operation from a way in to the resident, and its answer back."""
