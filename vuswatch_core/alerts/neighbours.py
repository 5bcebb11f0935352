"""A listed or taken-up VUS gains a P/LP missense variant at its residue, which can bring it PS1 or PM5. No I/O."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from vuswatch_core.alerts.events import Event, Reason
from vuswatch_core.priority.residues import missense
from vuswatch_core.store.sql import Row


def at_one_residue(followed: Iterable[Row], changed: Iterable[Row]) -> Iterator[tuple[Row, Row]]:
    """Each followed missense variant with each other one at its residue that has changed while it was followed."""
    by_residue = defaultdict(list)
    for neighbour in changed:
        if other := missense(neighbour):
            by_residue[other.residue].append(neighbour)
    for variant in followed:
        for neighbour in by_residue[own.residue] if (own := missense(variant)) else ():
            is_news = variant["taken"] or neighbour["latest"] is None or neighbour["latest"] > variant["since"]
            if is_news and neighbour["variation_id"] != variant["variation_id"]:
                yield variant, neighbour


def gained(variant: Row, neighbour: Row, stars: int) -> Event:
    own, other = missense(variant), missense(neighbour)
    assert own and other, "only a missense variant has a residue"
    detail = (
        f"at its residue, {other.written} (VariationID {neighbour['variation_id']}) is "
        f"now P/LP with {stars} of 4 stars, a lead for {own.lead_from(other)}"
    )
    return Event(reason=Reason.PATHOGENIC_NEIGHBOUR, detail=detail)
