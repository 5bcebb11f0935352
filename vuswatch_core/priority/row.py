"""A row of the prioritization table. Its fields are the columns of `rank`, of the exports and of the API.

To add a column: store it (a migration, and schema.sql), work it out (`Ranking` in ranking/rules.py), and name it here.
"""

from datetime import date
from typing import Annotated, cast

from pydantic import Field
from typing_extensions import TypedDict

from vuswatch_core.clinvar import genome
from vuswatch_core.ranking import outlook_reasons
from vuswatch_core.ranking.rules import REASONS, Direction
from vuswatch_core.store.sql import Row


class TableRow(TypedDict):
    """What `rank` gives."""

    rank: Annotated[int, Field(description="The row's place in this list.")]
    variation_id: int
    gene: str | None
    name: str | None
    score: Annotated[float | None, Field(description="The highest vote. Null if no lab votes.")]
    labs_high: Annotated[int, Field(description="Labs whose vote reaches the threshold.")]
    reasons: list[str]
    status: Annotated[str, Field(description="ClinVar's status, derived from the submissions.")]
    stars: int
    consequence: str | None
    pooled_score: Annotated[float | None, Field(description="The score of the labs' evidence together.")]
    lof_doubt: Annotated[
        str | None, Field(description="`submitter`, `gene` or `unrated`: why loss of function is in doubt.")
    ]
    set_by: Annotated[str | None, Field(description="The SCV behind the score.")]
    set_by_submitter: str | None
    ratio: Annotated[float | None, Field(description="P(P/LP) / (P(P/LP) + P(B/LB)) of that SCV's summary.")]
    grch38: str | None
    grch37: str | None
    release_date: date | None
    model: str | None
    outlook: Annotated[
        float | None,
        Field(description="The estimated chance of being P/LP (B/LB, in the benign direction) within a year."),
    ]
    outlook_reason: Annotated[str | None, Field(description="What ClinVar has near the variant, or in its gene.")]
    chromosome: Annotated[str | None, Field(description="On GRCh38, as a VCF has it. Null without VCF alleles.")]
    position: int | None
    ref: str | None
    alt: str | None
    grch37_chromosome: str | None
    grch37_position: int | None
    grch37_ref: str | None
    grch37_alt: str | None
    clingen_id: Annotated[str | None, Field(description="The id in ClinGen's Allele Registry, such as CA123456.")]
    conditions: list[str]
    lab_calls: Annotated[
        list[str], Field(description="Each germline submission, the newest first: `Lab: call (date)`.")
    ]
    pmids: Annotated[list[str], Field(description="The papers that those submissions cite.")]
    points: Annotated[int | None, Field(description="Of the labs' ACMG codes together. Null if none has a code.")]


class QueueRow(TableRow):
    """What a queue gives: more of the variant, and the panel's decision."""

    vcv: str
    rsid: str | None
    pathogenic_calls: int
    uncertain_calls: int
    benign_calls: int
    direction: str
    first_flagged: date | None
    evidence_changed: date | None
    state: str
    assignee: str | None
    dismissed_because: str | None
    snoozed_until: date | None
    returned_for: Annotated[list[str], Field(description="What was new when it came back.")]


# Programs read exports by position, so these columns keep their places and any other follows them.
_RELEASED_QUEUE_COLUMNS = """
    rank variation_id vcv gene name consequence status stars pathogenic_calls uncertain_calls benign_calls direction
    score labs_high pooled_score reasons lof_doubt set_by set_by_submitter first_flagged evidence_changed
    state assignee dismissed_because snoozed_until returned_for rsid grch38 grch37 release_date model
""".split()  # noqa: SIM905
TABLE_COLUMNS = tuple(TableRow.__annotations__)
QUEUE_COLUMNS = tuple(dict.fromkeys([*_RELEASED_QUEUE_COLUMNS, *QueueRow.__annotations__]))
QUEUE_TEXT_COLUMNS = tuple(dict.fromkeys([*_RELEASED_QUEUE_COLUMNS, "notice", *QUEUE_COLUMNS]))
"""CSV and TSV have nowhere else to say what a score is not, so the `notice` in their first row does."""


def reasons_in_words(stored: Row, threshold: float) -> list[str]:
    """The rule reasons of a row of the `priority` view, and why a high score did not put it on top, if it didn't."""
    reasons = [REASONS[code] for code in stored["reasons"]]
    if (stored["score"] or 0) >= threshold > (stored["standing"] or 0):
        reasons.append(f"its high votes are older than the call in {stored['overruled_by']}")
    return reasons


def outlook_reason(stored: Row) -> str | None:
    code = stored["outlook_reason"]
    return None if code is None else outlook_reasons.in_words(Direction(stored["direction"]), code)


def _vcf_columns(place: str | None) -> tuple[str | None, int | None, str | None, str | None]:
    allele = genome.from_place("", place)
    return (allele.chromosome, allele.start, allele.deleted, allele.inserted) if allele else (None, None, None, None)


def queue_row(stored: Row, rank: int, threshold: float) -> QueueRow:
    """From a row of the `details` query. A field that is not worked out here is the stored column of that name."""
    reasons = reasons_in_words(stored, threshold)
    high_only_together = (stored["score"] or 0) < threshold <= (stored["pooled_score"] or 0)
    if stored["direction"] == Direction.PATHOGENIC and stored["pooled_reason"] and high_only_together:
        reasons.append(f"pooled: {stored['pooled_reason']}")
    pathogenic, uncertain, benign = stored["calls"]
    row = stored | {
        "rank": rank,
        "vcv": f"VCV{stored['variation_id']:09}",
        "reasons": [stored["why_unranked"]] if "why_unranked" in stored else reasons,
        "outlook_reason": outlook_reason(stored),
        "pathogenic_calls": pathogenic,
        "uncertain_calls": uncertain,
        "benign_calls": benign,
    }
    row["chromosome"], row["position"], row["ref"], row["alt"] = _vcf_columns(stored["grch38"])
    row["grch37_chromosome"], row["grch37_position"], row["grch37_ref"], row["grch37_alt"] = _vcf_columns(
        stored["grch37"]
    )
    submissions = stored["submissions"] or ()
    row["lab_calls"] = list(dict.fromkeys(each["call"] for each in submissions))
    row["conditions"] = sorted({condition for each in submissions for condition in each["conditions"]})
    row["pmids"] = sorted({pmid for each in submissions for pmid in each["pmids"]}, key=lambda pmid: pmid.zfill(12))
    return cast(QueueRow, {column: row[column] for column in QUEUE_COLUMNS})
