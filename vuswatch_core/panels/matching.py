"""Matches panels' entries and organisations with the loaded ClinVar, and keeps the watched tables in step."""

from collections import defaultdict
from collections.abc import Iterator

from psycopg.types.json import Jsonb

from vuswatch_core.clinvar import genes
from vuswatch_core.clinvar.names import parse
from vuswatch_core.panels.entries import EntryKind
from vuswatch_core.panels.gene_resolver import clinvar_symbols, resolve_genes
from vuswatch_core.panels.outcome import Outcome
from vuswatch_core.panels.resolver import NOT_LISTED, out_of_reach, resolve
from vuswatch_core.store.selection import Selection
from vuswatch_core.store.sql import Connection, Row, queries, script
from vuswatch_core.wording import first_few

_SQL = queries(__file__)
_FEW = 100_000
"""If a release changes more variants than this, every entry is resolved again."""
_MOST_SUGGESTED = 300
_MOST_IN_A_NOTICE = 10


def on_release(connection: Connection, release_id: int, changed: Selection) -> None:
    """Match every panel again, in the release's transaction: variants appear and merge, and genes get renamed."""
    connection.execute(_SQL["file_pending_keys"])
    if panels := [row["id"] for row in connection.execute(_SQL["panels"])]:
        ids = [row["variation_id"] for row in connection.execute(f"{changed.query} limit {_FEW}", changed.parameters)]
        match(connection, panels, release_id, ids if len(ids) < _FEW else None)


def match(
    connection: Connection, panels: list[int], release_id: int | None = None, changed_ids: list[int] | None = None
) -> None:
    """`changed_ids` are all the variants that changed since the last match. The caller holds Lock.CONTENT."""
    values = {"panels": panels}
    entries = connection.execute(_SQL["entries"], values).fetchall()
    listed_genes = [row for row in entries if row["kind"] == EntryKind.GENE]
    variants = [row for row in entries if row["kind"] != EntryKind.GENE]
    if changed_ids is not None:
        variants = _may_have_moved(connection, variants, changed_ids)
    matched = [*_match_genes(connection, listed_genes, release_id), *_match_variants(connection, variants)]
    changed = [(old, new) for old, new in matched if new != old]
    connection.execute(_SQL["save_matches"], [Jsonb([new for _, new in changed])])
    if release_id is not None:
        connection.cursor().executemany(_SQL["add_notice"], _notices(changed))
    for statements in ("follow_merges", "watch", "match_organisations"):
        script(connection, _SQL[statements], values)
    _suggest(connection, panels)


def _may_have_moved(connection: Connection, entries: list[Row], changed_ids: list[int]) -> list[Row]:
    """A plain match or miss stands, unless it matched a changed variant or now leads to one."""
    changed = set(changed_ids)

    def is_plain(entry: Row) -> bool:
        ids = entry["variation_ids"]
        return entry["note"] == NOT_LISTED or (not entry["note"] and len(ids) == 1 and ids[0] not in changed)

    standing = out_of_reach(connection, [entry["text"] for entry in entries if is_plain(entry)], changed_ids)
    return [entry for entry in entries if not (is_plain(entry) and entry["text"] in standing)]


def _match_genes(connection: Connection, entries: list[Row], release_id: int | None) -> Iterator[tuple[Row, Row]]:
    by_panel = defaultdict(list)
    for old in entries:
        by_panel[old["panel_id"]].append(old)
    for listed in by_panel.values():
        earlier_ids = {old["key"]: old["hgnc_id"] for old in listed if old["hgnc_id"]}
        resolved = resolve_genes(connection, [old["key"] for old in listed], earlier_ids)
        for old in listed:
            found = resolved[old["key"]]
            symbol = found.symbol if found.outcome is Outcome.MATCHED else None
            new = old | {"outcome": found.outcome, "note": found.note, "symbol": symbol}
            new |= {"gene": found.symbol and found.symbol.upper(), "hgnc_id": found.hgnc_id or old["hgnc_id"]}
            if symbol != old["symbol"]:
                new |= {"suggestions": None, "lost_in": None if symbol else release_id}
            if found.candidates:
                new["suggestions"] = list(found.candidates)
            yield old, new


def _match_variants(connection: Connection, entries: list[Row]) -> Iterator[tuple[Row, Row]]:
    for old, found in zip(entries, resolve(connection, [old["text"] for old in entries]), strict=True):
        new = old | {"outcome": found.outcome, "note": found.note, "candidates": list(found.candidates)}
        if found.variation_id is not None:
            new["variation_ids"] = [found.variation_id]
        elif old["variation_ids"]:
            # ClinVar drops names with their transcripts, and adds alleles to an rsID. Neither ends a watch.
            new |= {"outcome": Outcome.MATCHED, "note": f"kept from an earlier release; today {found.note}"}
        yield old, new


def _notices(changed: list[tuple[Row, Row]]) -> Iterator[tuple[int, str]]:
    """What a release did to a list that its panel would not see otherwise."""
    told: dict[tuple[int, str], list[str]] = defaultdict(list)
    for old, new in changed:
        if old["symbol"] and new["symbol"] and old["gene"] != new["gene"]:
            renamed = f"{old['symbol']} is now {new['symbol']}"
            told[old["panel_id"], "ClinVar has renamed genes, which stay on watch: {}."].append(renamed)
        elif new["candidates"] and not set(new["candidates"]) <= {*old["candidates"], *old["variation_ids"]}:
            unclear = "These entries now fit variants that are not watched: {}. `vuswatch panel show` lists them."
            told[old["panel_id"], unclear].append(parse(old["text"]).key[:80])
    for (panel_id, wording), items in told.items():
        yield panel_id, wording.format(first_few(items, _MOST_IN_A_NOTICE, "; "))


def _suggest(connection: Connection, panels: list[int]) -> None:
    """Once for each unmatched gene, as listing ClinVar's symbols reads every variant."""
    unmatched = [row["key"] for row in connection.execute(_SQL["unsuggested"], {"panels": panels})]
    mistyped = [key for key in unmatched if not genes.meanings(key)][:_MOST_SUGGESTED]
    symbols = clinvar_symbols(connection) if mistyped else []
    found = {key: genes.suggestions(key, symbols) for key in mistyped}
    connection.execute(_SQL["suggest"], {"panels": panels, "found": Jsonb(dict.fromkeys(unmatched, ()) | found)})
