"""The classified variants around a VUS: at its residue, as leads for PS1 and PM5, and along its protein."""

from vuswatch_core.clinvar.effects import Effect
from vuswatch_core.clinvar.hgvs import ProteinChange, protein_change
from vuswatch_core.clinvar.vocabulary import Label
from vuswatch_core.priority import gene_records
from vuswatch_core.ranking.sites import STATUS_CODES, Sites, Status, has_effect, residue_number
from vuswatch_core.store.sql import Connection, Row, queries

_SQL = queries(__file__)
_LABELS = {STATUS_CODES[label]: label for label in (Label.PATHOGENIC, Label.BENIGN)}


def _sites(connection: Connection, gene: str | None) -> Sites:
    records = gene_records.read(connection, [gene] if gene else [], gene_records.GeneNumbers())
    return gene_records.joined(record.sites for record in records.values())


def _classified(connection: Connection, sites: Sites) -> list[Row]:
    sites = sites[(sites["status"] == Status.PATHOGENIC) | (sites["status"] == Status.BENIGN)]
    found = {
        variation_id: {"status": _LABELS[status], "stars": stars}
        for variation_id, status, stars in sites[["variation_id", "status", "stars"]].tolist()
    }
    return [row | found[row["variation_id"]] for row in connection.execute(_SQL["names"], [list(found)])]


def lead_for(own: ProteinChange, pathogenic: ProteinChange) -> str:
    """The ACMG code that a P/LP missense variant at the same residue may bring."""
    return "PS1" if pathogenic == own else "PM5"


def at_residue(connection: Connection, variation_id: int, gene: str | None, name: str | None) -> list[Row]:
    """The other P/LP and B/LB missense variants at a missense variant's residue, the best reviewed P/LP first."""
    sites = _sites(connection, gene)
    sites = sites[has_effect(sites, Effect.MISSENSE)]
    is_own = sites["variation_id"] == variation_id
    if not (own := protein_change(name or "")) or not (residue := sites["residue"][is_own].sum()):
        return []
    rows = _classified(connection, sites[(sites["residue"] == residue) & ~is_own])
    for row in rows:
        change = protein_change(row["name"])
        assert change, "only a variant with a protein change has a residue"
        row["protein_change"] = f"p.{change.before}{change.residue}{change.after}"
        row["lead_for"] = lead_for(own, change) if row["status"] == Label.PATHOGENIC else None
    return sorted(rows, key=lambda row: (row["status"] != Label.PATHOGENIC, -row["stars"], row["protein_change"]))


def along_protein(connection: Connection, gene: str | None) -> dict[str, list[int]]:
    """The residues of the gene's classified variants that change the protein, by their kind."""
    sites = _sites(connection, gene)
    sites = sites[sites["residue"] != 0]
    pathogenic, truncating = sites["status"] == Status.PATHOGENIC, has_effect(sites, Effect.TRUNCATING)
    kinds = {
        "P/LP missense or in-frame": pathogenic & ~truncating,
        "P/LP truncating": pathogenic & truncating,
        "B/LB": sites["status"] == Status.BENIGN,
    }
    return {kind: residue_number(sites[members]).tolist() for kind, members in kinds.items()}
