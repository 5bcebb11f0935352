"""Measures a ranking of an old release against what a later one says, and fits the outlook to it."""
