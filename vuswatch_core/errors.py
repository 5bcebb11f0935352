"""The failures that the product expects, and reports in one line."""


class UserError(Exception):
    """Bad input. The message names the cause and, where there is one, the fix. Commands exit 2."""


class OutageError(Exception):
    """Something that we depend on is away or unfit. Jobs wait without using up an attempt; commands exit 1."""
