"""Finds out what a machine can do: which back end is right and fastest, and what size of model suits it."""
