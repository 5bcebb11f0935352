"""Turns the bytes of a release file into raw records, and a raw record into a `Record`."""
