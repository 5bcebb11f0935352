"""The prioritization table as a VCF: one record for each variant, with the figures of both directions."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain
from typing import IO, Any
from urllib.parse import quote

from psycopg.rows import tuple_row

from vuswatch_core.clinvar.genome import LENGTHS
from vuswatch_core.files.export import NOTICE
from vuswatch_core.priority.status import provenance
from vuswatch_core.priority.upgrade import ensure_outlooks
from vuswatch_core.ranking.explanations import NOT_SCORED
from vuswatch_core.ranking.rules import HIGH, REASONS
from vuswatch_core.store.sql import Connection, queries

_SQL = queries(__file__)
_BATCH = 5_000
_FIXED_COLUMNS = 5

NO_SCORE = {
    **{status: words for status, words in NOT_SCORED.items() if status != "not_germline"},
    "no_vote": "an expert panel made it, or its lab has since made another call",
    "no_vus_call": "no lab calls the variant a VUS",
    "not_uncertain": "the variant is neither a VUS nor conflicting",
}


def _legend(codes: Mapping[str, str]) -> str:
    return "; ".join(f"{code}: {words}" for code, words in codes.items())


def _of_direction(prefix: str, label: str) -> dict[str, tuple[str, str]]:
    fields = {
        "score": ("Float", f"The highest vote: the model's P({label}) for a lab's VUS summary"),
        "outlook": ("Float", f"The estimated chance of being {label} in ClinVar within a year"),
        "labs_high": ("Integer", f"Labs whose vote for {label} reaches the threshold in this header"),
        "pooled": ("Float", f"The model's P({label}) for the labs' evidence together"),
        "ratio": ("Float", f"P(P/LP) / (P(P/LP) + P(B/LB)) of the summary with the highest vote for {label}"),
        "set_by": ("String", f"The SCV with the highest vote for {label}"),
        "overruled_by": ("String", f"The SCV of a newer call that overrules a vote for {label}"),
        "reasons": ("String", f"Rules that list it as a candidate for {label}, joined by &. {_legend(REASONS)}"),
    }
    return {prefix + column: field for column, field in fields.items()}


FIELDS = {
    "id": ("Integer", "ClinVar's VariationID"),
    "gene": ("String", "The gene in ClinVar's name for the variant"),
    "status": ("String", "ClinVar's status, derived from the submissions: VUS, conflicting, P/LP, B/LB or other"),
    "stars": ("Integer", "ClinVar's review stars, from 0 to 4"),
    "no_score": ("String", f"Why no VUS call gives a score, joined by &. {_legend(NO_SCORE)}"),
    "lof_doubt": ("String", "Why loss of function is in doubt, for a truncating variant: submitter, gene or unrated"),
    "points": ("Integer", "The points of the labs' ACMG codes together, stated or inferred by a model"),
    **_of_direction("", "P/LP"),
    **_of_direction("benign_", "B/LB"),
}
"""The type and the description of each INFO field, by its column in the `records` query."""


@dataclass(frozen=True, kw_only=True)
class VcfLayout:
    build: str = "GRCh38"
    chr_prefix: bool = False
    """Name the chromosomes chr1 and chrM, as UCSC does, in place of 1 and MT."""

    def contig(self, chromosome: str) -> str:
        return f"chr{chromosome.removesuffix('T')}" if self.chr_prefix else chromosome


def info_key(column: str) -> str:
    return f"VW_{column.upper()}"


@cache
def _escaped(text: str) -> str:
    return quote(text, safe="/@+:()")


def _header(connection: Connection, layout: VcfLayout, threshold: float, left_out: Sequence[int]) -> str:
    source = provenance(connection)
    about = {
        "fileformat": "VCFv4.2",
        "source": "vuswatch",
        "reference": layout.build,
        "vuswatch_release": source["release_date"] or "none",
        "vuswatch_model": _escaped(source["model"] or "none"),
        "vuswatch_threshold": f"{threshold:g}",
        "vuswatch_scoring": "unfinished" if source["unfinished"] else "finished",
        "vuswatch_notice": NOTICE,
        "vuswatch_left_out": len(left_out),
        "vuswatch_left_out_ids": ",".join(map(str, sorted(left_out))) or "none",
    }
    lines = [f"##{key}={value}" for key, value in about.items()]
    for chromosome, length in LENGTHS[layout.build].items():
        lines.append(f"##contig=<ID={layout.contig(chromosome)},length={length},assembly={layout.build}>")
    for column, (kind, description) in FIELDS.items():
        # With Number=A, tools give each value to the right allele of a record that has several.
        lines.append(f'##INFO=<ID={info_key(column)},Number=A,Type={kind},Description="{description}">')
    return "\n".join([*lines, "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO", ""])


def _records(rows: Sequence[tuple[Any, ...]], columns: Sequence[str], layout: VcfLayout) -> Iterator[str]:
    keys = [f"{info_key(column)}=" for column in columns[_FIXED_COLUMNS:]]
    gene_place = keys.index("VW_GENE=")
    for chromosome, position, variation_id, ref, alt, *values in rows:
        if chromosome:
            # The gene is the only value that is not a number, a code or an accession.
            values[gene_place] = _escaped(values[gene_place]) if values[gene_place] else None
            info = ";".join([f"{key}{value}" for key, value in zip(keys, values, strict=True) if value is not None])
            yield f"{layout.contig(chromosome)}\t{position}\t{variation_id}\t{ref}\t{alt}\t.\t.\t{info}\n"


def write(
    connection: Connection, out: IO[bytes], layout: VcfLayout, chosen: list[int] | None = None, threshold: float = HIGH
) -> list[int]:
    """Write the table, or its `chosen` variants. Gives those that are left out for having no alleles on the build."""
    chromosomes = list(LENGTHS[layout.build])
    parameters = {"build": layout.build, "chromosomes": chromosomes, "chosen": chosen, "threshold": threshold}
    ensure_outlooks(connection)
    with connection.transaction(), connection.cursor("vcf", row_factory=tuple_row) as cursor:
        connection.execute(_SQL["settings"])
        cursor.execute(_SQL["records"], parameters)
        columns = [column.name for column in cursor.description or ()]
        batches = iter(lambda: cursor.fetchmany(_BATCH), [])
        # The variants that are left out come first, so that the header can name them.
        left_out: list[int] = []
        batch = []
        for batch in batches:
            left_out += [variation_id for chromosome, _, variation_id, *_ in batch if not chromosome]
            if batch[-1][0]:
                break
        out.write(_header(connection, layout, threshold, left_out).encode())
        for rows in chain([batch], batches):
            out.write("".join(_records(rows, columns, layout)).encode())
    return left_out
