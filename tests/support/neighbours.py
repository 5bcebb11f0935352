"""Submissions whose variants can share a residue."""

from dataclasses import dataclass

from tests.support.releases import VUS, Sub


@dataclass(frozen=True)
class Named(Sub):
    """The variant lies at base 1000 + its VariationID, whatever its name says."""

    protein: str = "Lys1000Arg"

    @property
    def name(self):
        return f"NM_000001.1({self.genes[0]}):c.{self.variant}A>G (p.{self.protein})"


def missense(variant, classification=VUS, protein=None, **more):
    return Named(variant, variant, classification, protein=protein or f"Lys{variant // 3 + 2}Arg", **more)


def nonsense(variant, classification=VUS, **more):
    return Named(variant, variant, classification, protein=f"Lys{variant}Ter", consequence="nonsense", **more)
