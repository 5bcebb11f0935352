"""Field values, read the same way in every format."""

import re
from collections.abc import Mapping, Sequence

from vuswatch_core.clinvar import genome, name_index
from vuswatch_core.clinvar.records import Variant, is_large, name_genes
from vuswatch_core.clinvar.vocabulary import CONVERTED
from vuswatch_producer.readers.source import MalformedError

_SCV = re.compile(r"SCV[0-9]{1,12}")
_SEVERITY = {
    consequence: place
    for place, consequence in enumerate(
        (
            "splice acceptor variant",
            "splice donor variant",
            "nonsense",
            "frameshift variant",
            "stop lost",
            "initiator_codon_variant",
            "initiator codon variant",
            "inframe_deletion",
            "inframe_insertion",
            "inframe_indel",
            "missense variant",
            "synonymous variant",
            "5 prime UTR variant",
            "3 prime UTR variant",
            "intron variant",
        )
    )
}


def number(text: str, what: str) -> int:
    if text.isdecimal() and len(text) < 10:
        return int(text)
    text = text.removesuffix(".0")  # as pandas writes a column of whole numbers that has a gap
    if not text.isdecimal() or len(text) > 10 or (value := int(text)) >= 1 << 31:
        raise MalformedError(f"{text[:40]!r} is not a {what}")
    return value


def scv(accession: str) -> str:
    if not _SCV.fullmatch(accession):
        raise MalformedError(f"{accession[:40]!r} is not an SCV accession")
    return accession


def distinct(values: Sequence[str]) -> Sequence[str]:
    """In the order that the store gives to merged lists, so that merging a list with itself changes nothing."""
    return sorted(set(values)) if len(values) > 1 else values


def summary(comments: Sequence[str], joint: str) -> str | None:
    """The submitter's own comments. NCBI's note of a converted term is not one, and would give the class away."""
    return joint.join([text for text in comments if text.strip() and not text.lstrip().startswith(CONVERTED)]) or None


def most_severe(consequences: Sequence[str]) -> str | None:
    if len(consequences) < 2:
        return consequences[0] if consequences else None
    return min(consequences, key=lambda name: (_SEVERITY.get(name, len(_SEVERITY)), name))


def place(chromosome: str, position: str, reference: str, alternate: str, start: str, stop: str) -> str | None:
    if position and reference and alternate:
        return f"{chromosome}-{position}-{reference}-{alternate}"
    return f"{chromosome}:{start}-{stop}" if chromosome and start and stop else None


def spdi(build: str, place: str | None, last: int = 0) -> list[str]:
    """A place as an SPDI, if it has alleles."""
    allele = genome.from_place(build, place)
    return [genome.as_spdi(allele, last)] if allele and (build, allele.chromosome) in genome.ACCESSIONS else []


def variant(
    *,
    variation_id: str,
    name: str,
    variant_type: str,
    hgnc_ids: dict[str, str],
    rs: str,
    allele_id: str,
    clingen_id: str,
    grch38: str | None,
    grch37: str | None,
    listed: name_index.ListedNames,
    consequence: str | None = None,
    ratings: Mapping[str, str] | None = None,
    replaces: Sequence[int] = (),
) -> Variant:
    """`hgnc_ids` has each of its genes, with "" where there is no id. `ratings` are of their haploinsufficiency."""
    gene, genes = name_genes(name, hgnc_ids)
    spanned = None
    if len(genes) > 1 and is_large(name, variant_type, grch38 or grch37):
        gene = name_genes(name, ())[0]
        spanned, genes = genes, [gene] if gene else []
    rsid = f"rs{rs}" if rs else None
    allele = number(allele_id, "AlleleID") if allele_id.isdecimal() else None
    if spanned or len(hgnc_ids) != len(genes):
        hgnc_ids = {symbol: hgnc_ids.get(symbol, "") for symbol in genes}
    identifiers = filter(None, (rsid, f"AlleleID:{allele}" if allele else None, clingen_id))
    names, keys = name_index.index(
        name, gene=gene, hgnc_ids=hgnc_ids, listed=listed, identifiers=identifiers, grch38=grch38, grch37=grch37
    )
    return Variant(
        variation_id=number(variation_id, "VariationID"),
        name=name or None,
        variant_type=variant_type or None,
        gene=gene,
        genes=genes,
        consequence=consequence,
        haploinsufficiency=ratings.get(gene) or None if ratings and gene else None,
        rsid=rsid,
        grch38=grch38,
        grch37=grch37,
        replaces=replaces,
        spanned_genes=spanned,
        allele_id=allele,
        clingen_id=clingen_id or None,
        names=names,
        name_keys=keys,
    )
