"""The two genome builds, their chromosomes, and alleles on them. No reference sequence is needed."""

import re
from typing import NamedTuple

BUILDS = ("GRCh37", "GRCh38")
MITOCHONDRION = "NC_012920"

_BUILD_NAMES = {
    "GRCh37": re.compile(r"grch37|hg19|hs37|\bb37|g1k_v37|assembly19"),
    "GRCh38": re.compile(r"grch38|hg38|hs38|\bb38|assembly38"),
}
_CHROMOSOMES = [*map(str, range(1, 23)), "X", "Y"]
_GRCH37_VERSIONS = (10, 11, 11, 11, 9, 11, 13, 10, 11, 10, 9, 11, 10, 8, 9, 9, 10, 9, 9, 10, 8, 10, 10, 9)
_LENGTHS = {
    "GRCh37": "249250621 243199373 198022430 191154276 180915260 171115067 159138663 146364022 141213431 135534747 "
    "135006516 133851895 115169878 107349540 102531392 90354753 81195210 78077248 59128983 63025520 48129895 "
    "51304566 155270560 59373566",
    "GRCh38": "248956422 242193529 198295559 190214555 181538259 170805979 159345973 145138636 138394717 133797422 "
    "135086622 133275309 114364328 107043718 101991189 90338345 83257441 80373285 58617616 64444167 46709983 "
    "50818468 156040895 57227415",
}
LENGTHS = {
    build: dict(zip(_CHROMOSOMES, map(int, lengths.split()), strict=True)) | {"MT": 16569}
    for build, lengths in _LENGTHS.items()
}
"""By build and chromosome, in the genome's order."""
BUILD_OF_LENGTH = {length: build for build, lengths in _LENGTHS.items() for length in lengths.split()}
"""No chromosome has the same length in both builds."""
ACCESSIONS: dict[tuple[str | None, str], str] = {
    (build, chromosome): f"NC_{number:06}.{version + later}"
    for number, (chromosome, version) in enumerate(zip(_CHROMOSOMES, _GRCH37_VERSIONS, strict=True), 1)
    for later, build in enumerate(BUILDS)
}
"""By build and chromosome. Without a build, the accession has no version."""
ACCESSIONS |= {(None, chromosome): f"NC_{number:06}" for number, chromosome in enumerate(_CHROMOSOMES, 1)}
ACCESSIONS |= {(build, "MT"): f"{MITOCHONDRION}.1" for build in (*BUILDS, None)}
CONTIGS: dict[str, tuple[str | None, str]] = {accession: place for place, accession in ACCESSIONS.items()} | {
    MITOCHONDRION: (None, "MT")
}
"""The build and the chromosome of an accession."""

_LONGEST_SHIFT = 500
_EDIT = re.compile(r"[gm]\.(\d+)(?:_(\d+))?(?:([ACGT])>([ACGT])|(del|dup)|(delins|ins)([ACGT]+))")


class Allele(NamedTuple):
    """`length` bases from `start` on, which counts from 1, are replaced by `inserted`."""

    build: str | None
    chromosome: str
    start: int
    length: int
    deleted: str | None
    """The replaced bases, where the name gives them."""
    inserted: str | None
    """None in a duplication, which gives the bases twice."""

    @property
    def is_indel(self) -> bool:
        return self.inserted is None or len(self.inserted) != self.length

    def trimmed(self) -> "Allele":
        """Without the bases that both sides share."""
        deleted, inserted = self.deleted, self.inserted
        if not deleted or not inserted or len(deleted) == len(inserted) == 1:
            return self
        if shared := _shared_start(deleted[::-1], inserted[::-1]):
            deleted, inserted = deleted[:-shared], inserted[:-shared]
        shared = _shared_start(deleted, inserted)
        return self._replace(
            start=self.start + shared,
            length=len(deleted) - shared,
            deleted=deleted[shared:],
            inserted=inserted[shared:],
        )

    def gives(self, known: "Allele") -> bool:
        """Whether this makes the same sequence as `known`, whose bases are all of the reference that we have.

        An SPDI spans the whole repeat in which an indel can shift, so every alignment of the indel lies within it.
        """
        if self.chromosome != known.chromosome or self.build not in (None, known.build) or known.deleted is None:
            return False
        edit = self.trimmed()
        begin = edit.start - known.start
        end = begin + edit.length
        replaced = known.deleted[begin:end]
        if begin < 0 or end > known.length or edit.deleted not in (None, replaced):
            return False
        inserted = replaced * 2 if edit.inserted is None else edit.inserted
        return known.deleted[:begin] + inserted + known.deleted[end:] == known.inserted


def _shared_start(one: str, other: str) -> int:
    differing = (at for at, (base, other_base) in enumerate(zip(one, other, strict=False)) if base != other_base)
    return next(differing, min(len(one), len(other)))


def named_build(text: str) -> str | None:
    """The build that the text names, if it names just one."""
    named = [build for build, pattern in _BUILD_NAMES.items() if pattern.search(text.lower())]
    return named[0] if len(named) == 1 else None


def chromosome(text: str) -> str | None:
    """`chr17`, `chrM` and `23` give `17`, `MT` and `X`."""
    name = text.upper().removeprefix("CHR")
    name = {"M": "MT", "23": "X", "24": "Y"}.get(name, name)
    return name if (None, name) in ACCESSIONS else None


def from_vcf(build: str | None, chromosome: str, position: int, ref: str, alt: str) -> Allele:
    return Allele(build=build, chromosome=chromosome, start=position, length=len(ref), deleted=ref, inserted=alt)


def from_place(build: str, place: str | None) -> Allele | None:
    """Of a stored place such as `17-43045712-T-C`. A range has no allele."""
    parts = (place or "").split("-")
    if len(parts) != 4 or not parts[1].isdecimal():
        return None
    return from_vcf(build, parts[0], int(parts[1]), parts[2], parts[3])


def from_spdi(spdi: str) -> Allele | None:
    """Of `NC_000017.11:43045711:T:C`, which counts from 0, and may give a number for the deleted bases."""
    accession, start, deleted, inserted, *_ = (*spdi.split(":"), "", "", "")
    if accession not in CONTIGS or not start.isdecimal():
        return None
    build, on = CONTIGS[accession]
    allele = from_vcf(build, on, int(start) + 1, deleted, inserted)
    return allele._replace(length=int(deleted), deleted=None) if deleted.isdecimal() else allele


def as_spdi(allele: Allele, last: int = 0) -> str:
    """Of a VCF's allele. If an indel is known to reach base `last` too, the bases up to there must repeat its own."""
    deleted, inserted = allele.deleted or "", allele.inserted or ""
    anchor, longer = sorted((deleted, inserted), key=len)
    if len(anchor) == 1 < len(longer) and longer[0] == anchor:
        shift = min(max(last - allele.start - allele.length + 1, 0), _LONGEST_SHIFT)
        repeat = (longer[1:] * (shift // len(longer[1:]) + 1))[:shift]
        deleted, inserted = deleted + repeat, inserted + repeat
    return f"{ACCESSIONS.get((allele.build, allele.chromosome))}:{allele.start - 1}:{deleted}:{inserted}"


def from_hgvs(accession: str, change: str) -> Allele | None:
    """Of a simple change on a chromosome, in its standard spelling."""
    if accession not in CONTIGS or not (found := _EDIT.fullmatch(change)):
        return None
    start, end, ref, alt, edit, insertion, bases = found.groups()
    build, on = CONTIGS[accession]
    allele = from_vcf(build, on, int(start), ref or "", alt or bases or "")
    if ref:
        return allele
    if insertion == "ins":
        return allele._replace(start=int(start) + 1)
    inserted = None if edit == "dup" else allele.inserted
    return allele._replace(length=int(end or start) - int(start) + 1, deleted=None, inserted=inserted)
