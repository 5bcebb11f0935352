"""The classified variants at a missense variant's residue, as leads for PS1 and PM5."""

from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from vuswatch_core.clinvar.calls import Call, aggregate
from vuswatch_core.clinvar.effects import Effect, effect_of
from vuswatch_core.clinvar.hgvs import ProteinChange, protein_change
from vuswatch_core.clinvar.name_index import anchor_key, position_key
from vuswatch_core.clinvar.vocabulary import Label
from vuswatch_core.store.sql import Connection, Row, queries

_SQL = queries(__file__)


class Missense(NamedTuple):
    gene: str
    transcript: str
    """Without its version."""
    change: ProteinChange

    @property
    def residue(self) -> tuple[str, str, int]:
        return self.gene, self.transcript, self.change.residue

    @property
    def written(self) -> str:
        return f"p.{self.change.before}{self.change.residue}{self.change.after}"

    def lead_from(self, pathogenic: "Missense") -> str:
        """The ACMG code that a P/LP variant at the same residue may bring."""
        return "PS1" if pathogenic.change == self.change else "PM5"


def missense(variant: Row) -> Missense | None:
    """From its gene, name and consequence. None if it is not missense, or they don't say where it is."""
    gene, name = variant["gene"], variant["name"]
    if (
        gene
        and name
        and effect_of(variant["consequence"], name) is Effect.MISSENSE
        and (change := protein_change(name))
    ):
        return Missense(gene=gene, transcript=name.partition(".")[0], change=change)
    return None


def at_residue(connection: Connection, variant: Row) -> list[Row]:
    """The other P/LP and B/LB missense variants at a missense variant's residue, the best reviewed P/LP first."""
    if variant["withdrawn"] or not (own := missense(variant)):
        return []
    keys = [anchor_key(own.transcript), position_key(own.change.residue)]
    parameters = {"variant": variant["variation_id"], "gene": own.gene, "keys": keys}
    found = []
    for variation_id, group in groupby(connection.execute(_SQL["nearby"], parameters), itemgetter("variation_id")):
        rows = list(group)
        other, overall = missense(rows[0]), aggregate(map(Call.from_row, rows))
        if other and other.residue == own.residue and overall.status in (Label.PATHOGENIC, Label.BENIGN):
            found.append(
                {
                    "variation_id": variation_id,
                    "name": rows[0]["name"],
                    **overall._asdict(),
                    "protein_change": other.written,
                    "lead_for": own.lead_from(other) if overall.status == Label.PATHOGENIC else None,
                }
            )
    return sorted(found, key=lambda row: (row["status"] != Label.PATHOGENIC, -row["stars"], row["protein_change"]))
