"""The pages of a variant and of a gene, and the search that leads to them."""

from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, HTTPException, Query, Request, Response

from vuswatch.web import pictures
from vuswatch.web.access import Db, User, Viewed
from vuswatch.web.rendering import page, panel_path, redirect, with_query
from vuswatch.web.routes.places import Place, came_from
from vuswatch.web.routes.queues import PAGE_ROWS, deciding
from vuswatch_core.clinvar.names import parse
from vuswatch_core.errors import UserError
from vuswatch_core.panels import resolver
from vuswatch_core.panels.entries import Kind, entry
from vuswatch_core.panels.gene_resolver import known_genes
from vuswatch_core.panels.panel import Panel
from vuswatch_core.priority import gene_records, listing
from vuswatch_core.priority.chosen import chosen_variants
from vuswatch_core.priority.filters import DecisionState
from vuswatch_core.ranking.rules import Direction
from vuswatch_core.review import dossier, queue
from vuswatch_core.review.accounts import Account
from vuswatch_core.review.terms import PanelRole
from vuswatch_core.store.sql import Connection

router = APIRouter()
PLOTTED = 300


def found_variant(db: Connection, identifier: str) -> int:
    return found_with_note(db, identifier)[0]


def found_with_note(db: Connection, identifier: str) -> tuple[int, str | None]:
    """The VariationID, and what was translated to find it."""
    try:
        return resolver.find(db, identifier)
    except UserError as error:
        raise HTTPException(404, str(error)) from None


def _address(db: Connection, base: str, name: str, query: str = "") -> str:
    """Of the variant's page. A name that had to be translated goes along, so that the page can say how."""
    variation_id, note = found_with_note(db, name)
    return with_query(f"{base}/variants/{variation_id}", query, asked=name if note else None)


def _how_it_was_found(db: Connection, asked: str, variation_id: int) -> str | None:
    found = resolver.resolve(db, [asked])[0] if asked else None
    return (
        f"{parse(asked).text[:80]}: {found.note}"
        if found and found.note and found.variation_id == variation_id
        else None
    )


def _variant(
    request: Request, db: Connection, user: Account, panel: Panel | None, identifier: str, place: Place
) -> Response:
    variation_id = found_variant(db, identifier)
    if identifier != str(variation_id):
        base = panel_path(panel.name) if panel else ""
        return redirect(_address(db, base, identifier, request.url.query))
    translated = _how_it_was_found(db, request.query_params.get("asked", "")[:500], variation_id)
    variant = dossier.dossier(db, variation_id, panel)
    panels = [] if panel else [name for name in dossier.watching(db, variation_id) if user.may(name, PanelRole.VIEWER)]
    return page(
        request,
        db,
        "variant.html",
        panel,
        variant=variant,
        translated=translated,
        panels=panels,
        **deciding(db, panel),
        origin=came_from(request, db, panel, place, variation_id),
    )


@router.get("/variants/{identifier}")
def variant(request: Request, db: Db, user: User, identifier: str) -> Response:
    return _variant(request, db, user, None, identifier, Place())


@router.get("/panels/{panel}/variants/{identifier}")
def panel_variant(
    request: Request, db: Db, user: User, panel: Viewed, identifier: str, place: Annotated[Place, Query()]
) -> Response:
    return _variant(request, db, user, panel, identifier, place)


def _gene(request: Request, db: Connection, panel: Panel | None, symbol: str, direction: Direction) -> Response:
    (symbol,) = known_genes(db, [symbol])
    filters = queue.QueueFilters(gene=[symbol], direction=direction, state=DecisionState.ALL)
    view = queue.view(panel, filters)
    found = queue.page(db, panel, filters, PLOTTED)
    # A neighbour's variant is listed, but its position is on the neighbour's protein.
    own = [row for row in found.rows if (row["gene"] or "").upper() == symbol.upper()]
    link = f"{panel_path(panel.name) if panel else ''}/variants/"
    classified = gene_records.along_protein(db, own[0]["gene"]) if own else {}
    counts, sampled = listing.histogram(db, filters, view, pictures.BINS)
    in_clinvar = [] if found.rows else sorted(chosen_variants(db, [symbol], None) or ())
    return page(
        request,
        db,
        "gene.html",
        panel,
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


@router.get("/genes/{symbol}")
def gene(request: Request, db: Db, symbol: str, direction: Direction = Direction.PATHOGENIC) -> Response:
    return _gene(request, db, None, symbol, direction)


@router.get("/panels/{panel}/genes/{symbol}")
def panel_gene(
    request: Request, db: Db, panel: Viewed, symbol: str, direction: Direction = Direction.PATHOGENIC
) -> Response:
    return _gene(request, db, panel, symbol, direction)


@router.get("/search")
def search(db: Db, user: User, q: Annotated[str, Query(max_length=500)], panel: str = "") -> Response:
    base = panel_path(panel) if panel and user.may(panel, PanelRole.VIEWER) else ""
    if (named := entry(q)).kind == Kind.GENE:
        return redirect(f"{base}/genes/{quote(known_genes(db, [named.text])[0])}")
    return redirect(_address(db, base, q))
