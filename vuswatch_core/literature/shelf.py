"""The papers kept for each variant. Whether one is cited is worked out on reading, so it follows each release."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from psycopg.types.json import Jsonb

from vuswatch_core.evidence.novelty import pmids
from vuswatch_core.store.sql import Connection, Row, queries
from vuswatch_core.text.citations import names_paper

if TYPE_CHECKING:
    from vuswatch_core.literature.search import Findings

_SQL = queries(__file__)


def variant(connection: Connection, variation_id: int | None) -> Row | None:
    return connection.execute(_SQL["variant"], [variation_id]).fetchone()


def literature(connection: Connection, variation_id: int) -> Row | None:
    """The last search, with its positive papers, the uncited ones first. None if there has been none."""
    search = connection.execute(_SQL["search"], [variation_id]).fetchone()
    if not search:
        return None
    papers = with_citations(connection, connection.execute(_SQL["papers"], [variation_id]).fetchall())
    return {**search, "papers": sorted(papers, key=lambda paper: paper["cited"])}


def with_citations(connection: Connection, papers: Sequence[Row]) -> list[Row]:
    """Add `cited`, and `cited_by`: those of the variant's SCVs that list the paper or name it in their summary."""
    citers: dict[int, list[tuple[Row, list[str]]]] = defaultdict(list)
    for row in connection.execute(_SQL["submissions"], [[paper["variation_id"] for paper in papers]]):
        citers[row["variation_id"]].append((row, pmids(row)))
    marked = []
    for paper in papers:
        scvs = [row["scv"] for row, listed in citers[paper["variation_id"]] if _cites(row, listed, paper)]
        marked.append({**paper, "cited": bool(scvs), "cited_by": scvs})
    return marked


def _cites(submission: Row, listed: list[str], paper: Row) -> bool:
    # Labs also write "Smith 2019, 31234567", or a link. A number of that length is no coincidence.
    words = "".join(c if c.isalnum() else " " for c in submission["summary"] or "").split()
    if paper["pmid"] in listed or paper["pmcid"] in words or (len(paper["pmid"] or "") > 6 and paper["pmid"] in words):
        return True
    return names_paper(submission["summary"] or "", paper["first_author"], paper["year"])


def unreported(connection: Connection, panel_id: int) -> list[Row]:
    """For an opted-in panel's digest: the uncited papers on its ranked variants that it has not been told of."""
    papers = with_citations(connection, connection.execute(_SQL["unreported"], {"panel": panel_id}).fetchall())
    return [{**paper, "line": _line(paper)} for paper in papers if not paper["cited"]]


def _line(paper: Row) -> str:
    reads = "" if paper["code"] == "unclear" else f" that reads as {paper['code']}"
    source = f"PMID {paper['pmid']}" if paper["pmid"] else paper["pmcid"]
    return f"a paper that no submission cites may report an assay{reads}: {paper['title'].rstrip('.')} ({source})"


def mark_reported(connection: Connection, panel_id: int, papers: Iterable[Mapping[str, Any]]) -> None:
    """Call it in the digest's transaction."""
    connection.cursor().executemany(_SQL["mark"], [(panel_id, p["variation_id"], p["pmcid"]) for p in papers])


def due(connection: Connection, variation_ids: Sequence[int]) -> list[Row]:
    """Those of these variants that need a search; the ones never tried first, and otherwise in the given order."""
    return connection.execute(_SQL["due"], [list(variation_ids)]).fetchall()


def keep(connection: Connection, variation_id: int, findings: "Findings", days: float) -> None:
    """Store a search. A paper found earlier stays unless this search read it again and found it negative."""
    positive = [paper for paper in findings.papers if paper.code]
    negative = set(findings.read) - {paper.pmcid for paper in positive}
    search = {
        "id": variation_id,
        "days": 1.0 if findings.failed else days,
        "read": len(findings.read),
        "complete": not (findings.more or findings.failed),
    }
    with connection.transaction():
        connection.execute(_SQL["searched"], search)
        connection.execute(_SQL["drop"], [variation_id, sorted(negative)])
        for paper in positive:
            connection.execute(_SQL["keep"], {**vars(paper), "id": variation_id, "passages": Jsonb(paper.passages)})


def defer(connection: Connection, variation_id: int) -> None:
    """Send a variant to the back, so that one whose search always fails doesn't block the others."""
    connection.execute(_SQL["defer"], [variation_id])
