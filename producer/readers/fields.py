"""Field values, read the same way in every format."""

import re
from collections.abc import Sequence

from producer.readers.source import MalformedError
from vuswatch_core.clinvar.vocabulary import CONVERTED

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
