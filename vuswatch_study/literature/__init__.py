"""Builds, trains and tests the classifier of passages from papers."""
