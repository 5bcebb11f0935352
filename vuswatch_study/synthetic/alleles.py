"""Made-up genes, and variants in them whose names agree with the genetic code."""

from functools import lru_cache
from itertools import product
from math import isqrt
from typing import NamedTuple

from vuswatch_core.clinvar.hgvs import THREE_LETTERS
from vuswatch_study.synthetic.plan import MAX_GENES, Plan

FIRST_ID = 100_001
MISSENSE, NONSENSE, FRAMESHIFT = "missense variant", "nonsense", "frameshift variant"
SPLICE, SYNONYMOUS, INTRON = "splice donor variant", "synonymous variant", "intron variant"
TRUNCATING = frozenset({NONSENSE, FRAMESHIFT, SPLICE})

_CODE = dict(
    zip(
        map("".join, product("TCAG", repeat=3)),
        "FFLLSSSSYY**CC*WLLLLPPPPHHQQRRRRIIIMTTTTNNKKSSRRVVVVAAAADDEEGGGG",
        strict=True,
    )
)
_DISORDERS = ("cardiomyopathy", "ataxia", "retinal dystrophy", "myopathy", "neuropathy", "tumor syndrome", "deafness")


class Gene(NamedTuple):
    """Numbers are kept as text: formatting them again for each record would slow the writers."""

    symbol: str
    gene_id: str
    chromosome: str
    contig: str
    band: str
    start: int
    condition: str
    medgen: str
    omim: str
    transcripts: tuple[tuple[str, str], ...]
    """Accessions of transcript and protein; the first pair names the variants."""
    haploinsufficiency: str


class MadeUpAllele(NamedTuple):
    variation_id: int
    gene: Gene
    name: str
    consequence: str
    variant_type: str
    coding: str
    """`c.472C>T`"""
    protein: str
    """`p.Arg158Trp`, or empty outside the exons."""
    short: str
    """`R158W`"""
    codon: int
    position: int
    ref: str
    alt: str
    rsid: str
    dice: bytes


def _substitutions() -> dict[str, list[tuple[int, str, str, str, str]]]:
    """By consequence: the place in the codon, the two bases and the two amino acids."""
    found: dict[str, list[tuple[int, str, str, str, str]]] = {MISSENSE: [], NONSENSE: [], SYNONYMOUS: []}
    for (codon, before), place, base in product(_CODE.items(), range(3), "ACGT"):
        after = _CODE[codon[:place] + base + codon[place + 1 :]]
        if before != "*" and base != codon[place]:
            consequence = SYNONYMOUS if after == before else NONSENSE if after == "*" else MISSENSE
            found[consequence].append((place, codon[place], base, before, after))
    return found


_SUBSTITUTIONS = _substitutions()


@lru_cache(maxsize=MAX_GENES)
def gene(number: int) -> Gene:
    scatter = number * 2_654_435_761
    chromosome = 1 + number % 22
    accessions = [900_000_000 + (scatter + 104_729 * n) % 99_999_989 for n in range(1 + scatter % 13 % 6)]
    return Gene(
        symbol=f"DEMO{number}",
        gene_id=str(900_000 + number),
        chromosome=str(chromosome),
        contig=f"NC_{chromosome:06}",
        band=f"{chromosome}{'pq'[scatter % 3 % 2]}{11 + scatter % 25}.{1 + scatter % 3}",
        start=1_000_000 + number // 22 * 250_000 + scatter % 9973,
        condition=f"Example {_DISORDERS[number % len(_DISORDERS)]} {number}",
        medgen=f"C9{scatter % 999_983:06}",
        omim=str(900_000 + scatter % 99_991),
        transcripts=tuple((f"NM_{accession}", f"NP_{accession + 7}") for accession in accessions),
        haploinsufficiency="Sufficient evidence for dosage pathogenicity" if number % 3 else "No evidence available",
    )


def _site(plan: Plan, index: int) -> tuple[int, int]:
    """The gene's number and the codon. Gene n gets a share that falls with the square root of n, much as in ClinVar."""
    site, square, genes = plan.sites.item(index), plan.sites.size**2, plan.genes
    number = site * site * genes // square
    return number + 1, 20 + site - isqrt(number * square // genes)


def allele(plan: Plan, index: int, consequence: str, dice: bytes) -> MadeUpAllele:
    number, codon = _site(plan, index)
    choices = _SUBSTITUTIONS.get(consequence) or _SUBSTITUTIONS[MISSENSE]
    place, ref, alt, before, after = choices[(dice[8] << 8 | dice[9]) % len(choices)]
    base = 3 * codon - 2 + place
    coding, protein, short, variant_type = f"c.{base}{ref}>{alt}", "", "", "single nucleotide variant"
    if consequence == FRAMESHIFT:
        coding, protein, short = f"c.{base}del", f"p.{THREE_LETTERS[before]}{codon}fs", f"{before}{codon}fs"
        variant_type, ref, alt = "Deletion", alt + ref, alt
    elif consequence == SPLICE:
        ref, alt = "G", "ACT"[place]
        coding = f"c.{base}+1G>{alt}"
    elif consequence == INTRON:
        coding = f"c.{base}+{8 + dice[10] % 13}{ref}>{alt}"
    elif consequence == SYNONYMOUS:
        protein = f"p.{THREE_LETTERS[before]}{codon}="
    else:
        protein, short = f"p.{THREE_LETTERS[before]}{codon}{THREE_LETTERS[after]}", f"{before}{codon}{after}"
    its_gene = gene(number)
    name = f"{its_gene.transcripts[0][0]}.1({its_gene.symbol}):{coding}{f' ({protein})' if protein else ''}"
    # Far above dbSNP's own numbers, so that none names a real variant.
    rsid = str(9_000_000_000 + index * 61 + dice[11] % 61) if dice[12] < 180 else ""
    position = its_gene.start + base
    return MadeUpAllele(
        variation_id=FIRST_ID + index,
        gene=its_gene,
        name=name,
        consequence=consequence,
        variant_type=variant_type,
        coding=coding,
        protein=protein,
        short=short,
        codon=codon,
        position=position,
        ref=ref,
        alt=alt,
        rsid=rsid,
        dice=dice,
    )
