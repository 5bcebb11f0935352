"""Finds the gene that a symbol, a former symbol, an alias or an id stands for, in ClinVar as loaded."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

from vuswatch_core.clinvar import genes, name_index
from vuswatch_core.clinvar.genes import Relation
from vuswatch_core.errors import UserError
from vuswatch_core.panels.outcome import Outcome
from vuswatch_core.store.sql import Connection, Row, one, queries

_SQL = queries(__file__)
_READ_AS = {Relation.FORMER: "a former symbol", Relation.ALIAS: "an alias", Relation.ID: "the id"}


@dataclass(frozen=True, kw_only=True)
class GeneResolution:
    outcome: Outcome
    symbol: str | None
    """The gene to watch: in ClinVar's spelling if it matched, or else in HGNC's. None if it could be several."""
    hgnc_id: str | None = None
    candidates: tuple[str, ...] = ()
    note: str | None = None
    """What was translated, or why it didn't match."""


def resolve_genes(
    connection: Connection, words: Iterable[str], earlier_ids: Mapping[str, str] | None = None
) -> dict[str, GeneResolution]:
    """By each word in upper case. `earlier_ids` are the ids that some had before: a renamed gene is followed by it."""
    keys = {word.upper() for word in words}
    if not keys:
        return {}
    targets = {key: _targets(key) for key in keys}
    wanted = keys | {symbol.upper() for symbols in targets.values() for symbol in symbols}
    spelled = {row["key"]: row for row in connection.execute(_SQL["by_symbol"], [sorted(wanted)])}
    ids = {}
    for key in keys:
        earlier = (earlier_ids or {}).get(key)
        if key not in spelled:
            ids[key] = earlier or _hgnc_id(key)
        elif earlier != spelled[key]["hgnc_id"]:
            ids[key] = earlier
    sought = sorted(set(filter(None, ids.values())))
    found = connection.execute(_SQL["by_id"], [sought, list(map(name_index.anchor_key, sought))])
    by_id = {row["hgnc_id"]: row for row in found}
    return {key: _resolution(key, targets[key], spelled, by_id.get(ids.get(key))) for key in keys}


def known_genes(connection: Connection, words: Collection[str]) -> list[str]:
    """A filter's genes as ClinVar has them, in upper case. One that neither ClinVar nor HGNC knows is an error."""
    if not words or not one(connection, "select exists (select from release)")["exists"]:
        return [word.upper() for word in words]
    resolved = resolve_genes(connection, words)
    symbols = []
    for word in words:
        gene = resolved[word.upper()]
        if gene.symbol is None:
            raise UserError(f"{word[:60]}: {gene.note}")
        if _is_unknown(gene):
            raise UserError(f"ClinVar, as loaded, has no gene {word[:60]}{_hint(connection, word, gene)}")
        symbols.append(gene.symbol.upper())
    return symbols


def check_scope(connection: Connection, scope: Collection[str], earlier: Collection[str] | None) -> None:
    """Refuse a gene that is new to the scope and looks mistyped. One like no other may yet come to ClinVar."""
    wanted = {word.upper() for word in scope}
    for word, gene in sorted(resolve_genes(connection, wanted - set(earlier or ())).items()):
        if gene.symbol is None or gene.symbol.upper() not in wanted:
            raise UserError(f"{word} in --genes: {gene.note}")
        if hint := _hint(connection, word, gene):
            raise UserError(f"{word} in --genes: ClinVar has no such gene{hint}")


def _is_unknown(gene: GeneResolution) -> bool:
    return gene.outcome is not Outcome.MATCHED and not genes.approved(gene.symbol or "")


def _hint(connection: Connection, word: str, gene: GeneResolution) -> str:
    likely = genes.suggestions(word[:60], clinvar_symbols(connection)) if _is_unknown(gene) else []
    return f". Did you mean {' or '.join(likely)}?" if likely else ""


def clinvar_symbols(connection: Connection) -> list[str]:
    """This reads every variant."""
    return [row["symbol"] for row in connection.execute(_SQL["symbols"])]


def _targets(key: str) -> dict[str, Relation]:
    """The genes that HGNC calls by this word, or once did."""
    found = [meaning for meaning in genes.meanings(key) if meaning.relation is not Relation.MANE]
    return {meaning.symbol: meaning.relation for meaning in found}


def _hgnc_id(key: str) -> str | None:
    if key.startswith("HGNC:"):
        return key
    meant = genes.approved(genes.current_symbol(key) or key)
    return meant.detail if meant else None


def _resolution(key: str, targets: dict[str, Relation], spelled: dict[str, Row], by_id: Row | None) -> GeneResolution:
    others = sorted(symbol for symbol in targets if symbol.upper() != key)
    approved = genes.approved(key)
    only = others[0] if len(others) == 1 and not approved else None
    translated = f"{key} is {_READ_AS[targets[only]]} of {only}" if only else None
    if found := by_id or spelled.get(key) or spelled.get((only or "").upper()):
        symbol, note = found["symbol"], None
        if symbol.upper() != key:
            note = translated if symbol == only else f"ClinVar calls {key} {symbol}"
        elif formerly := [other for other in others if approved and targets[other] is Relation.FORMER]:
            note = f"read as today's {symbol}; it is also a former symbol of {' and '.join(formerly)}"
        meant = genes.approved(symbol)
        hgnc_id = found["hgnc_id"] or (meant and meant.detail) or None
        return GeneResolution(outcome=Outcome.MATCHED, symbol=symbol, hgnc_id=hgnc_id, note=note)
    own = approved.symbol if approved else None
    rivals = [other for other in others if not approved or other.upper() in spelled]
    if rivals and not only:
        candidates = (*filter(None, [own]), *rivals)
        note = f"it could be {' or '.join(candidates)}: give the approved symbol or the HGNC id"
        return GeneResolution(outcome=Outcome.AMBIGUOUS, symbol=own, candidates=candidates, note=note)
    note = f"{translated}, in which ClinVar, as loaded, has no variant" if translated else None
    return GeneResolution(
        outcome=Outcome.NOT_IN_CLINVAR,
        symbol=own or only or key,
        note=note or "ClinVar, as loaded, has no gene with this symbol",
    )
