"""The pages of a variant and of a gene, and the search that leads to them."""

from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Query, Response

from vuswatch.web import pictures
from vuswatch.web.access import Db, User, found_variant
from vuswatch.web.forms import redirect
from vuswatch.web.rendering import with_query
from vuswatch.web.routes.places import Place, came_from
from vuswatch.web.visits import PAGE_ROWS, AnyVisit
from vuswatch_core.clinvar.names import parse
from vuswatch_core.panels import resolver
from vuswatch_core.panels.entries import EntryKind, entry
from vuswatch_core.panels.gene_resolver import known_genes
from vuswatch_core.panels.panel import panel_path
from vuswatch_core.priority import gene_records, listing
from vuswatch_core.priority.chosen import chosen_variants
from vuswatch_core.priority.filters import DecisionState
from vuswatch_core.ranking.rules import Direction
from vuswatch_core.review import dossier, queue
from vuswatch_core.review.terms import PanelRole
from vuswatch_core.store.sql import Connection

router = APIRouter()
PLOTTED = 300


def _address(db: Connection, base: str, name: str, query: str = "") -> str:
    """Of the variant's page. A name that had to be translated goes along, so that the page can say how."""
    variation_id, note = found_variant(db, name)
    return with_query(f"{base}/variants/{variation_id}", query, asked=name if note else None)


def _how_it_was_found(db: Connection, asked: str, variation_id: int) -> str | None:
    if asked and (found := resolver.resolve(db, [asked])[0]).note and found.variation_id == variation_id:
        return f"{parse(asked).text[:80]}: {found.note}"
    return None


@router.get("/variants/{identifier}")
@router.get("/panels/{panel}/variants/{identifier}")
def variant(visit: AnyVisit, identifier: str, place: Annotated[Place, Query()]) -> Response:
    variation_id, _ = found_variant(visit.db, identifier)
    if identifier != str(variation_id):
        return redirect(_address(visit.db, visit.base, identifier, visit.request.url.query))
    watching = [] if visit.panel else dossier.watching(visit.db, variation_id)
    return visit.page(
        "variant.html",
        variant=dossier.dossier(visit.db, variation_id, visit.panel),
        translated=_how_it_was_found(visit.db, visit.request.query_params.get("asked", "")[:500], variation_id),
        panels=[name for name in watching if visit.user.may(name, PanelRole.VIEWER)],
        origin=came_from(visit, place, variation_id),
    )


@router.get("/genes/{symbol}")
@router.get("/panels/{panel}/genes/{symbol}")
def gene(visit: AnyVisit, symbol: str, direction: Direction = Direction.PATHOGENIC) -> Response:
    db, panel = visit.db, visit.panel
    (symbol,) = known_genes(db, [symbol])
    filters = queue.QueueFilters(gene=[symbol], direction=direction, state=DecisionState.ALL)
    view = queue.view(panel, filters)
    found = queue.page(db, panel, filters, PLOTTED)
    # A neighbour's variant is listed, but its position is on the neighbour's protein.
    own = [row for row in found.rows if (row["gene"] or "").upper() == symbol.upper()]
    link = f"{visit.base}/variants/"
    classified = gene_records.along_protein(db, own[0]["gene"]) if own else {}
    counts, sampled = listing.histogram(db, filters, view, pictures.BINS)
    in_clinvar = [] if found.rows else sorted(chosen_variants(db, [symbol], None) or ())
    return visit.page(
        "gene.html",
        symbol=own[0]["gene"] if own else symbol.upper(),
        found=found,
        filters=filters,
        outlooks=pictures.protein_outlooks(own, classified, direction, link),
        protein=pictures.protein_scores(own, view.threshold, direction, link),
        distribution=pictures.score_histogram(counts, view.threshold, direction),
        sampled=sampled,
        in_clinvar=len(in_clinvar),
        others=listing.rows_of(db, in_clinvar[:PAGE_ROWS], direction),
    )


@router.get("/search")
def search(db: Db, user: User, q: Annotated[str, Query(max_length=500)], panel: str = "") -> Response:
    base = panel_path(panel) if panel and user.may(panel, PanelRole.VIEWER) else ""
    if (named := entry(q)).kind == EntryKind.GENE:
        return redirect(f"{base}/genes/{quote(known_genes(db, [named.text])[0])}")
    return redirect(_address(db, base, q))
