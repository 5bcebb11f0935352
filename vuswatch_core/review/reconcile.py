"""Sets each row of a lab's list beside ClinVar as it stands, the most urgent first, and marks rows as dealt with.

Nothing is stored but the marks, so the result is right as soon as a list or a release is loaded. The number of queries
doesn't grow with the list.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from typing import cast

from psycopg.rows import tuple_row
from psycopg.types.json import Jsonb

from vuswatch_core.clinvar.calls import WITHDRAWN, Call, aggregate
from vuswatch_core.clinvar.vocabulary import Label
from vuswatch_core.errors import StaleError, UserError
from vuswatch_core.files.export import NOTICE
from vuswatch_core.panels.outcome import Outcome
from vuswatch_core.panels.panel import Panel
from vuswatch_core.priority.listing import one_snapshot
from vuswatch_core.priority.status import provenance
from vuswatch_core.ranking.rules import HIGH
from vuswatch_core.review import decisions, marks
from vuswatch_core.review.differences import URGENCY, Difference, RowFinding, compare
from vuswatch_core.review.listed import ListedRow, listed_rows
from vuswatch_core.review.recheck import recheck_decisions
from vuswatch_core.review.reconcile_row import COLUMNS, ReconciledRow, RowState, Show
from vuswatch_core.review.terms import MarkVerb
from vuswatch_core.store.sql import Connection, Row, as_array, queries
from vuswatch_core.wording import first_few

_SQL = queries(__file__)
_ROWS_NAMED_IN_TRAIL = 5


@dataclass(kw_only=True, slots=True)
class _Variant:
    """What the store says of a listed variant. The defaults are those of a row that matched none."""

    variation_id: int | None = None
    gene: str | None = None
    name: str | None = None
    score: float | None = None
    outlook: float | None = None
    decision: str | None = None
    assignee: str | None = None
    status: str | None = None
    stars: int | None = None
    calls: tuple[int, int, int] = (0, 0, 0)
    """How many are P/LP, VUS and B/LB."""
    changed_in: int = 0
    dated_calls: list[tuple[date, Call]] = field(default_factory=list)


@dataclass(kw_only=True, slots=True)
class Compared:
    listed: ListedRow
    variant: _Variant
    difference: Difference
    mark: marks.Mark | None
    state: RowState = RowState.OPEN
    returned_for: str | None = None
    rank: int = 0

    def is_among(self, show: Show) -> bool:
        if self.state is RowState.DEALT_WITH:
            return show in (Show.ALL, Show.DEALT_WITH)
        match show:
            case Show.DIFFERING:
                return bool(self.difference.differs)
            case Show.RETURNED:
                return self.state is RowState.RETURNED
            case Show.NOT_COMPARED:
                return self.difference.finding is RowFinding.NOT_COMPARED
        return show is Show.ALL

    def seen(self) -> Row:
        """What a mark remembers. A change in any of it brings the row back."""
        variant = self.variant
        return {
            "status": variant.status,
            "stars": variant.stars,
            "calls": list(variant.calls),
            "changed_in": variant.changed_in,
            "own_class": self.listed.own_class,
        }

    def urgency(self) -> tuple[object, ...]:
        """Within a finding, what ClinVar is surest of is first, then high votes, then the outlook, as in the queue."""
        variant, finding = self.variant, self.difference.finding
        return (
            self.state is RowState.DEALT_WITH,
            URGENCY[finding],
            not self.returned_for,
            finding is RowFinding.NOT_COMPARED and variant.status != Label.PATHOGENIC,
            finding is RowFinding.NOT_COMPARED and variant.status is not None,
            -(variant.stars or 0) if self.difference.differs else 0,
            -variant.score if variant.score and variant.score >= HIGH else 0,
            -(variant.outlook or 0),
            variant.variation_id or 0,
        )


@dataclass(frozen=True, kw_only=True)
class Reconciliation:
    panel: Panel
    compared: list[Compared]
    """The most urgent first."""
    source: Row
    """The release and the model."""

    @cached_property
    def own_columns(self) -> dict[str, str]:
        """The field that holds each of the lab's own columns: its header, unless that is one of ours."""
        headers = dict.fromkeys(header for each in self.compared for header in each.listed.cells)
        return {header: f"{header} (own)" if header in COLUMNS else header for header in headers}

    @property
    def columns(self) -> tuple[str, ...]:
        return (*COLUMNS, *self.own_columns.values())

    def only(self, show: Show) -> list[Compared]:
        return self.compared if show is Show.ALL else [each for each in self.compared if each.is_among(show)]

    def rows(self, chosen: Iterable[Compared]) -> Iterator[Row]:
        cases = Counter(each.variant.variation_id or each.listed.key for each in self.compared)
        for each in chosen:
            row = cast(Row, _row(each, cases[each.variant.variation_id or each.listed.key], self.source))
            for header, name in self.own_columns.items():
                row[name] = each.listed.cells.get(header)
            yield row

    def how_read(self) -> list[str]:
        """Which of the lab's columns were taken for what."""
        return sorted({layout.in_words() for layout in {each.listed.layout for each in self.compared}})

    def about(self) -> list[str]:
        return [
            NOTICE,
            f"ClinVar release {self.source['release_date'] or 'none'}, model {self.source['model'] or 'none'}",
            f"Panel {self.panel.name}",
            *(f"In the list, {words}" for words in self.how_read()),
        ]


def _row(each: Compared, cases: int, source: Row) -> ReconciledRow:
    listed, variant, mark = each.listed, each.variant, each.mark
    return {
        "rank": each.rank,
        "row_id": listed.id,
        "variation_id": variant.variation_id,
        "gene": variant.gene,
        "name": variant.name,
        "own_class": listed.own_class,
        "status": variant.status,
        "stars": variant.stars,
        "differs": each.difference.differs,
        "direction": each.difference.direction and each.difference.direction.value,
        "finding": str(each.difference.finding),
        "pathogenic_calls": variant.calls[0],
        "uncertain_calls": variant.calls[1],
        "benign_calls": variant.calls[2],
        "report_date": listed.report_date,
        "submitted_since": _calls_since(variant, listed.report_date) if listed.report_date and variant.status else None,
        "score": variant.score,
        "outlook": variant.outlook,
        "decision": (variant.decision or "open") if variant.variation_id else None,
        "assignee": variant.assignee,
        "state": str(each.state),
        "returned_for": each.returned_for,
        "marked_by": mark["actor"] if mark else None,
        "marked_on": mark["day"] if mark else None,
        "mark_note": mark["note"] if mark else None,
        "cases": cases,
        "entry": listed.text,
        "line": listed.line,
        "outcome": listed.outcome,
        "notes": listed.notes,
        "release_date": source["release_date"],
    }


def _calls_since(variant: _Variant, reported: date) -> list[str]:
    later = sorted([dated for dated in variant.dated_calls if dated[0] >= reported], reverse=True)
    return [f"{call.submitter}: {call.term} ({day.isoformat()}, {call.scv})" for day, call in later]


def _variants(connection: Connection, panel: Panel, ids: list[int]) -> dict[int, _Variant]:
    values = {"panel": panel.id, "ids": as_array(ids)}
    variants = {variation_id: _Variant(variation_id=variation_id, status=WITHDRAWN, stars=0) for variation_id in ids}
    tuples = connection.cursor(row_factory=tuple_row, binary=True)
    for variation_id, *described in tuples.execute(_SQL["variants"], values, prepare=False).fetchall():
        variant = variants[variation_id]
        variant.gene, variant.name, variant.score, variant.outlook, variant.decision, variant.assignee = described
    published: dict[int, date] = dict(tuples.execute(_SQL["weekly_releases"]).fetchall())
    calls = defaultdict(list)
    for variation_id, *fields, changed_in in tuples.execute(_SQL["submissions"], values, prepare=False).fetchall():
        calls[variation_id].append(call := Call(*fields))
        if call.counts:
            variant = variants[variation_id]
            variant.changed_in = max(variant.changed_in, changed_in)
            # A lab can submit years after it evaluates, so a call is as new as the release that brought it.
            variant.dated_calls.append((max(call.day, published.get(changed_in, date.min)), call))
    for variation_id, submitted in calls.items():
        variant = variants[variation_id]
        status, variant.stars = aggregate(submitted)
        variant.status = str(status)
        labels = [call.label for _, call in variant.dated_calls]
        variant.calls = (labels.count(Label.PATHOGENIC), labels.count(Label.UNCERTAIN), labels.count(Label.BENIGN))
    return variants


def _compare(listed: ListedRow, variants: Mapping[int, _Variant], mark: marks.Mark | None) -> Compared:
    """The first release let one name, such as an rsID, match several variants. The most urgent stands for them."""
    options = []
    for variant in [variants[variation_id] for variation_id in listed.variation_ids] or [_Variant()]:
        if listed.outcome == Outcome.NOT_IN_CLINVAR and not variant.variation_id:
            difference = Difference(RowFinding.NOT_IN_CLINVAR)
        else:
            difference = compare(listed.own_class, variant.status, has_pathogenic_call=variant.calls[0] > 0)
        options.append(Compared(listed=listed, variant=variant, difference=difference, mark=mark))
    chosen = options[0]
    if len(options) > 1:
        chosen = min(options, key=Compared.urgency)
        listed.notes.append(f"it names the variants {', '.join(map(str, listed.variation_ids))}")
    if mark:
        chosen.returned_for = marks.what_changed(mark["seen"], chosen.seen(), agrees=chosen.difference.differs is False)
        chosen.state = RowState.RETURNED if chosen.returned_for else RowState.DEALT_WITH
    return chosen


def _compare_all(connection: Connection, panel: Panel) -> list[Compared]:
    rows = listed_rows(connection, panel.id)
    variants = _variants(connection, panel, sorted({each for row in rows for each in row.variation_ids}))
    marked = marks.assign(connection.execute(_SQL["marks"], {"panel": panel.id}).fetchall(), rows)
    return [_compare(row, variants, marked.get(row.id)) for row in rows]


def reconcile(connection: Connection, panel: Panel) -> Reconciliation:
    recheck_decisions(connection)
    with one_snapshot(connection):
        compared, source = _compare_all(connection, panel), provenance(connection)
    compared.sort(key=Compared.urgency)
    for rank, each in enumerate(compared, 1):
        each.rank = rank
    return Reconciliation(panel=panel, compared=compared, source=source)


@dataclass(frozen=True, kw_only=True)
class Marking:
    verb: MarkVerb
    rows: Sequence[str]
    """Row ids. A VariationID stands for all of that variant's rows."""
    note: str | None = None
    as_of: int | None = None
    """`decisions.latest_release` when the curator read the rows. One that has changed since can't be marked."""
    last_action: int | None = None
    """`decisions.last_action` when she read them. A mark made or taken off since is not overridden."""


def mark(connection: Connection, panel: Panel, actor: str, marking: Marking) -> int:
    """Mark rows as dealt with, or take their marks off: all of them or none. Gives the action's number."""
    if not 0 < len(marking.rows) <= decisions.MAX_VARIANTS:
        raise UserError(f"choose between 1 and {decisions.MAX_VARIANTS:,} rows")
    note = decisions.clean_note(marking.note)
    with connection.transaction():
        decisions.lock_panel(connection, panel.id)
        chosen = _chosen(_compare_all(connection, panel), marking.rows)
        values = {"panel": panel.id, "action": marking.last_action, "rows": [each.listed.id for each in chosen]}
        decisions.refuse_if_unseen(connection.execute(_SQL["marked_since"], values).fetchall())
        if marking.verb is MarkVerb.UNMARK and not (chosen := [each for each in chosen if each.mark]):
            raise UserError("none of these rows is marked as dealt with")
        ids = sorted({each.variant.variation_id for each in chosen if each.variant.variation_id})
        if marking.verb is MarkVerb.MARK and (
            unseen := connection.execute(_SQL["changed_since"], {"ids": ids, "as_of": marking.as_of}).fetchone()
        ):
            raise StaleError(f"a release has changed variant {unseen['variation_id']} since you loaded the page")
        action = decisions.record(connection, panel.id, actor, marking.verb.value, ids, _in_words(chosen), note)
        ended = [each.mark["id"] for each in chosen if each.mark]
        connection.execute(_SQL["end_marks"], {"action": action, "marks": ended})
        if marking.verb is MarkVerb.MARK:
            connection.cursor().executemany(_SQL["add_mark"], [_new_mark(each, action) for each in chosen])
    return action


def _chosen(compared: Sequence[Compared], names: Sequence[str]) -> list[Compared]:
    by_name = defaultdict(list)
    for each in compared:
        by_name[each.listed.id].append(each)
        if each.variant.variation_id:
            by_name[str(each.variant.variation_id)].append(each)
    wanted = [name.strip().lower() for name in names]
    if not all(name in by_name for name in wanted):
        # What was given is not repeated, since it may be a case number.
        place = next(place for place, name in enumerate(wanted, 1) if name not in by_name)
        raise StaleError(
            f"row {place} of those given is not on the list, which may have been replaced: "
            "reconcile again, and give its row_id or its VariationID"
        )
    return list({each.listed.id: each for name in wanted for each in by_name[name]}.values())


def _in_words(chosen: Sequence[Compared]) -> str:
    """For the audit trail, which holds none of the lab's own columns."""
    return f"(row{'s' * (len(chosen) > 1)} {first_few([each.listed.id for each in chosen], _ROWS_NAMED_IN_TRAIL)})"


def _new_mark(each: Compared, action: int) -> Row:
    return {
        "action": action,
        "row_id": each.listed.id,
        "key": each.listed.key,
        "variation_id": each.variant.variation_id,
        "case_digests": sorted(marks.case_digests(each.listed)),
        "cell_digests": sorted(marks.cell_digests(each.listed)),
        "seen": Jsonb(each.seen()),
    }
