"""Finds the variant that a command's argument names."""

from vuswatch.cli.output import note
from vuswatch_core.panels import resolver
from vuswatch_core.store.sql import Connection


def find_variant(connection: Connection, name: str) -> int:
    """Its VariationID. Anything that was translated on the way is said on standard error."""
    variation_id, translated = resolver.find(connection, name)
    if translated:
        note(f"Note: {translated}.")
    return variation_id
