"""Fetches, reads and diffs ClinVar releases."""
