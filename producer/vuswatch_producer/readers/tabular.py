"""Reads submission_summary and variant_summary."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from functools import lru_cache, partial
from io import BytesIO
from itertools import chain, pairwise
from operator import itemgetter

from xxhash import xxh3_64_intdigest

from vuswatch_core.clinvar.name_index import ListedNames
from vuswatch_core.clinvar.records import Record, Submission, classify
from vuswatch_core.clinvar.vocabulary import Kind
from vuswatch_core.files import fold
from vuswatch_producer.readers import fields
from vuswatch_producer.readers.source import Contents, MalformedError, ReleaseFormat, check_size

_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_DATE = re.compile(rf"({'|'.join(_MONTHS)}) (\d\d), (\d{{4}})")
_HEADER = re.compile(rb"(?:#[^\t\n]*+\n)*+(#(?:VariationID|AlleleID)\t[^\r\n]*+)\n")
# NCBI never quotes. A spreadsheet does, and then a cell that holds a comma, a quote or a line break gives it away.
_CELL_OF_SEVERAL_LINES = r'\t"(?:[^"\t\n]++|"")*+\n(?:[^"\t]++|"")*+"[\t\r\n]'
QUOTED = re.compile(
    r'\t"(?:criteria provided,|\w{3} \d\d, \d{4}"|[^"\t\n]*""[^\t\n]*"\t)|^"[^"\t\n]*"\t|' + _CELL_OF_SEVERAL_LINES,
    re.M,
)
_CLINGEN_ID = re.compile(r"ClinGen:(CA\d+)")
_NATIVE_ROW = re.compile(r"\d+\t[^\r]*[^\r\t ]")
SURELY_NCBIS_BYTES = 50_000_000
"""In a file of this size under NCBI's header, an odd row is a lab's own text, and no sign of a spreadsheet."""
_LONGEST_CELL = 100_000
MISSING = "-"
_MISSING = frozenset((MISSING, "", "na", "-1"))


@lru_cache(maxsize=1 << 15)
def _date(text: str) -> date | None:
    if text in _MISSING:
        return None
    if found := _DATE.fullmatch(text):
        return date(int(found[3]), _MONTHS.index(found[1]) + 1, int(found[2]))
    return date.fromisoformat(text)


@lru_cache(maxsize=1 << 15)
def _conditions(reported: str) -> Sequence[str]:
    names = [condition.partition(":")[2] or condition for condition in reported.split("|")]
    return fields.distinct([name for name in names if name not in _MISSING])


def _call(germline: str, somatic: str, oncogenicity: str) -> tuple[Kind, str]:
    if germline in _MISSING or germline == "not provided":
        if somatic not in _MISSING:
            return Kind.SOMATIC, somatic
        if oncogenicity not in _MISSING:
            return Kind.ONCOGENICITY, oncogenicity
    return (Kind.NONE, "") if germline in _MISSING else (Kind.GERMLINE, germline)


def _submission(row: Sequence[str]) -> Record:
    text = row[0]  # the one cell that is kept as it was submitted, with any space around it
    _, identifier, accession, submitter, germline, status, day, conditions, gene, somatic, oncogenicity = map(
        str.strip, row
    )
    variation_id = fields.number(identifier, "VariationID")
    scv, _, version = accession.partition(".")
    kind, classification = _call(germline, somatic, oncogenicity)
    term, label, review_status, stars = classify(kind, classification, "" if status in _MISSING else status)
    submission = Submission(
        scv=fields.scv(scv),
        version=fields.number(version or "0", "version"),
        variation_id=variation_id,
        submitter=submitter,
        org_id=None,
        kind=kind,
        classification=classification,
        term=term,
        label=label,
        review_status=review_status,
        stars=stars,
        last_evaluated=_date(day),
        summary=None if text.strip() == "-" else fields.summary(text.split("|"), "|"),
        conditions=_conditions(conditions),
        inheritance=None,
        pmids=(),
        submitted_gene=None if gene in _MISSING else gene,
        replaces=(),
    )
    return Record(variation_id, None, (submission,))


def _spdis(assembly: str, where: str | None, place: Sequence[str]) -> list[str]:
    """The tables have none. But Start and Stop can give an indel's other alignment, and a row the copy on Y."""
    chromosome, position, ref, alt, start, stop = place
    last = stop if len(ref) > len(alt) else start
    shifted = (
        len(ref) != len(alt) and last.isdecimal() and position.isdecimal() and int(last) >= int(position) + len(ref)
    )
    return fields.spdi(assembly, where, int(last) if shifted else 0) if shifted or chromosome == "Y" else []


def _variant(row: Sequence[str]) -> Record:
    cells = ["" if cell in _MISSING else cell for cell in map(str.strip, row)]
    identifier, name, symbols, variant_type, rs, allele_id, hgnc_id, other_ids, assembly, *place = cells
    if not identifier:
        return Record(0, None, ())
    listed = [symbol for symbol in map(str.strip, symbols.replace(":", ";").split(";")) if symbol]
    # For a large CNV, NCBI writes "covers 40 genes..." or "subset of 40 genes: A:B:C" in place of the symbols.
    genes = [] if " " in "".join(listed) else listed
    where = fields.place(*place)
    clingen_id = _CLINGEN_ID.search(other_ids)
    variant = fields.variant(
        variation_id=identifier,
        name=name,
        variant_type=variant_type,
        hgnc_ids=dict.fromkeys(genes, hgnc_id if len(genes) == 1 and hgnc_id.startswith("HGNC:") else ""),
        rs=rs,
        allele_id=allele_id,
        clingen_id=clingen_id[1] if clingen_id else "",
        grch38=where if assembly == "GRCh38" else None,
        grch37=where if assembly == "GRCh37" else None,
        listed=ListedNames(spdis=_spdis(assembly, where, place)),
    )
    return Record(variant.variation_id, variant, ())


Select = Callable[[list[str]], Sequence[str]]


@dataclass(frozen=True)
class Layout:
    format: ReleaseFormat
    required: tuple[str, ...]
    optional: tuple[str, ...]
    read: Callable[[Sequence[str]], Record]
    """Takes the cells of the required columns, then those of the optional ones."""

    def selector(self, header: Sequence[str]) -> Select:
        """Picks those cells from a row that has MISSING added at its end, which stands for an absent column."""
        names = [fold(name).replace("variantid", "variationid") for name in header]
        if missing := [name for name in self.required if fold(name) not in names]:
            raise MalformedError(f"its header lacks the column {', '.join(missing)}")
        wanted = [fold(name) for name in (*self.required, *self.optional)]
        return itemgetter(*(names.index(name) if name in names else -1 for name in wanted))


SUBMISSIONS = Layout(
    format="table",
    required=(
        "Description",
        "VariationID",
        "SCV",
        "Submitter",
        "ClinicalSignificance",
        "ReviewStatus",
        "DateLastEvaluated",
    ),
    optional=("ReportedPhenotypeInfo", "SubmittedGeneSymbol", "SomaticClinicalImpact", "Oncogenicity"),
    read=_submission,
)
VARIANTS = Layout(
    format="variants",
    required=("VariationID", "Name", "GeneSymbol"),
    optional=(
        "Type",
        "RS# (dbSNP)",
        "AlleleID",
        "HGNC_ID",
        "OtherIDs",
        "Assembly",
        "Chromosome",
        "PositionVCF",
        "ReferenceAlleleVCF",
        "AlternateAlleleVCF",
        "Start",
        "Stop",
    ),
    read=_variant,
)


def cut_lines(chunks: Iterable[bytes]) -> Iterator[list[bytes]]:
    rest = b""
    for chunk in chunks:
        lines = BytesIO(chunk).readlines() or [b""]  # several times as fast as split()
        lines[0] = rest + lines[0]
        rest = b"" if lines[-1].endswith(b"\n") else lines.pop()
        check_size(rest)
        yield lines
    yield [rest]


def layout_of(header: Sequence[str]) -> Layout:
    return VARIANTS if "alleleid" in map(fold, header) else SUBMISSIONS


def _as_ncbi_writes(header: list[str], rows: bytes) -> bool:
    try:
        text = rows.rpartition(b"\n")[0].decode()
    except UnicodeError:
        return False
    lines = text.split("\n") if text else []
    if QUOTED.search(text) or not all(
        line.count("\t") == len(header) - 1 and _NATIVE_ROW.fullmatch(line) for line in lines
    ):
        return False
    days = (
        [line.split("\t")[header.index("DateLastEvaluated")] for line in lines] if "DateLastEvaluated" in header else []
    )
    return all(day == "-" or _DATE.fullmatch(day) for day in days)


def has_cell_of_several_lines(chunks: Iterable[bytes]) -> bool:
    """Such a cell can be the only one that a spreadsheet quoted, and can come anywhere in the file."""
    pattern = re.compile(_CELL_OF_SEVERAL_LINES.encode())
    return any(pattern.search(first + second[:_LONGEST_CELL]) for first, second in pairwise(chain(chunks, [b""])))


def _cells(columns: int, line: bytes) -> list[str]:
    cells = line.decode().rstrip("\r\n").split("\t")
    if len(cells) != columns:
        raise MalformedError(f"it is truncated or damaged: {len(cells)} columns where the header has {columns}")
    return [*cells, MISSING]


def _parse(layout: Layout, select: Select, columns: int, lines: Sequence[bytes]) -> list[Record]:
    return [layout.read(select(_cells(columns, line))) if line.strip() else Record(0, None, ()) for line in lines]


def open_table(head: bytes, chunks: Iterator[bytes], file_bytes: int) -> Contents | None:
    """The table, if it begins as NCBI writes it. Then it can be streamed."""
    if not (found := _HEADER.match(head)):
        return None
    header = found[1].decode(errors="replace").split("\t")
    if file_bytes < SURELY_NCBIS_BYTES and not _as_ncbi_writes(header, head[found.end() :]):
        return None
    layout = layout_of(header)
    parse = partial(_parse, layout, layout.selector(header), len(header))
    batches = cut_lines(chain([head[found.end() :]], chunks))
    return Contents(format=layout.format, batches=batches, parse=parse, seed=xxh3_64_intdigest(found[1]))
