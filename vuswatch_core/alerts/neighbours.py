"""A listed or taken-up VUS gains a P/LP missense variant at its residue, which can bring it PS1 or PM5. No I/O."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from vuswatch_core.alerts.events import Event, Reason
from vuswatch_core.clinvar.effects import Effect
from vuswatch_core.clinvar.hgvs import protein_change
from vuswatch_core.priority.residues import lead_for
from vuswatch_core.ranking.sites import allele_of
from vuswatch_core.store.sql import Row


def _residue(variant: Row) -> tuple[str, int] | None:
    allele = allele_of(variant["name"], variant["consequence"], None, None)
    return (variant["gene"], allele.residue) if allele.effect is Effect.MISSENSE and allele.residue else None


def at_one_residue(followed: Iterable[Row], changed: Iterable[Row]) -> Iterator[tuple[Row, Row]]:
    """Each followed missense variant with each other one at its residue that has changed while it was followed."""
    by_residue = defaultdict(list)
    for neighbour in changed:
        if residue := _residue(neighbour):
            by_residue[residue].append(neighbour)
    for variant in followed:
        for neighbour in by_residue[residue] if (residue := _residue(variant)) else ():
            is_news = variant["taken"] or neighbour["latest"] is None or neighbour["latest"] > variant["since"]
            if is_news and neighbour["variation_id"] != variant["variation_id"]:
                yield variant, neighbour


def gained(variant: Row, neighbour: Row, stars: int) -> Event:
    own, other = protein_change(variant["name"]), protein_change(neighbour["name"])
    assert own and other, "only a variant with a protein change has a residue"
    detail = (
        f"at its residue, p.{other.before}{other.residue}{other.after} (VariationID {neighbour['variation_id']}) is "
        f"now P/LP with {stars} of 4 stars, a lead for {lead_for(own, other)}"
    )
    return Event(reason=Reason.PATHOGENIC_NEIGHBOUR, detail=detail)
