"""Finds the variant that a name stands for. Lists, `show`, `decide`, search and the API all ask here."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import compress

from vuswatch_core.clinvar import genes, name_index
from vuswatch_core.clinvar.genome import Allele
from vuswatch_core.clinvar.names import Change, Identifier, Name, Part, Registry, parse
from vuswatch_core.errors import UserError
from vuswatch_core.panels.fitting import Closeness, Fit, KnownVariant, in_refseq
from vuswatch_core.panels.gene_resolver import GeneResolution, resolve_genes
from vuswatch_core.panels.lookup import Lookup, Question
from vuswatch_core.panels.outcome import Outcome
from vuswatch_core.store.sql import Connection
from vuswatch_core.wording import first_few

_MOST_NAMED = 5
NOT_LISTED = "ClinVar, as loaded, has no variant under this name"
_FEWER_NAMES = {
    "table": "The tables give each variant's name on one transcript only; ClinVar's XML has the others",
    "unread": "The next `vuswatch update` reads the names that this store lacks",
}


@dataclass(frozen=True, kw_only=True)
class Resolution:
    outcome: Outcome
    variation_id: int | None = None
    """Only if it matched."""
    candidates: tuple[int, ...] = ()
    """The variants that an ambiguous or contradictory name could be."""
    note: str | None = None
    """What was translated on the way to a match, or why there is none."""


def resolve(connection: Connection, texts: Sequence[str]) -> list[Resolution]:
    """One for each text, in their order. It takes a handful of queries however many there are."""
    lookup, cases = Lookup(connection), _cases(connection, texts)
    open_cases = list(cases.values())
    while questions := [(case, part) for case in open_cases for part in case.next_parts()]:
        answers = lookup.answer([Question(case.name, part, case.symbols) for case, part in questions])
        for (case, part), variants in zip(questions, answers, strict=True):
            case.record(part, variants)
        open_cases = list(dict.fromkeys(case for case, _ in questions))
    resolutions = {text: case.conclude(lookup) for text, case in cases.items()}
    return [resolutions[text] for text in texts]


def out_of_reach(connection: Connection, texts: Iterable[str], variation_ids: Sequence[int]) -> set[str]:
    """The texts of which no part leads to any of these variants, and whose gene needs no explaining."""
    lookup, cases = Lookup(connection), _cases(connection, texts)
    asked = [(text, part) for text, case in cases.items() for part in case.name.parts or (None,)]
    questions = [Question(cases[text].name, part, cases[text].symbols) for text, part in asked]
    reached = {text for text, _ in compress(asked, lookup.could_find(questions, variation_ids))}
    plain = {text for text, case in cases.items() if not (case.gene and case.gene.note)}
    return set() if lookup.lacks_names else plain - reached


def _cases(connection: Connection, texts: Iterable[str]) -> dict[str, "_Case"]:
    names = {text: parse(text) for text in texts}
    resolved_genes = resolve_genes(connection, [name.gene for name in names.values() if name.gene])
    return {text: _Case(name, resolved_genes.get((name.gene or "").upper())) for text, name in names.items()}


def find(connection: Connection, text: str) -> tuple[int, str | None]:
    """The VariationID and what was translated, or else an error that says why there is no match."""
    (found,) = resolve(connection, [text])
    if found.variation_id is not None:
        return found.variation_id, found.note
    if found.outcome is Outcome.NOT_IN_CLINVAR:
        raise UserError(f"{parse(text).text[:80]} is not in the store: {found.note}")
    raise UserError(f"{parse(text).text[:80]!r}: {found.note}")


def find_id(connection: Connection, text: str) -> int:
    return find(connection, text)[0]


def _names_one_allele(part: Part) -> bool:
    """An rsID covers all the alleles at a place, and several changes of DNA can give one protein change."""
    if isinstance(part, Identifier):
        return part.registry is not Registry.DBSNP
    return isinstance(part, Allele) or not part.is_protein


def _in_words(part: Part) -> str:
    if isinstance(part, Allele):
        return f"{part.chromosome}-{part.start}-{(part.deleted or '')[:20]}-{(part.inserted or '')[:20]}"
    return str(part)[:80]


def _list(variants: Iterable[KnownVariant]) -> str:
    ordered = sorted(variants, key=lambda variant: variant.variation_id)
    return first_few([f"{one.variation_id} is {one.name[:120] or 'unnamed'}" for one in ordered], _MOST_NAMED, "; ")


@dataclass(eq=False)
class _Case:
    """One name on its way to a resolution. Its parts are looked up only until one finds what all the others fit."""

    name: Name
    gene: GeneResolution | None
    nearby: dict[Part | None, list[KnownVariant]] = field(default_factory=dict)
    fitting: dict[Part | None, dict[KnownVariant, Fit]] = field(default_factory=dict)
    """The closest variants of each part that was looked up. None stands for the whole text, as a legacy name."""
    _compared: dict[tuple[Part, KnownVariant], bool] = field(default_factory=dict)

    def __post_init__(self) -> None:
        called = (self.name.gene, self.gene.symbol, *self.gene.candidates) if self.gene else ()
        self.symbols = frozenset(symbol.upper() for symbol in called if symbol)
        # If a part that names one allele is not in ClinVar, an rsID or a protein change would find another allele.
        leading = [part for part in self.name.parts if _names_one_allele(part)] or list(self.name.parts)
        leading.sort(key=lambda part: isinstance(part, Change) and not part.accession)
        self.leading: list[Part | None] = [*leading] or [None]

    def next_parts(self) -> list[Part | None]:
        if not (found := self._found()):
            return [part for part in self.leading if part not in self.fitting][:1]
        unasked = [part for part in self.name.parts if part not in self.fitting]
        return [part for part in unasked if not all(self._fits(part, variant) for variant in found)]

    def record(self, part: Part | None, variants: list[KnownVariant]) -> None:
        fits = {variant: fit for variant in variants if (fit := self._fit(part, variant))}
        closest = min((fit.closeness for fit in fits.values()), default=None)
        self.nearby[part] = variants
        self.fitting[part] = {variant: fit for variant, fit in fits.items() if fit.closeness == closest}

    def conclude(self, lookup: Lookup) -> Resolution:
        if not (found := self._found()):
            return self._not_found(lookup)
        agreed = [variant for variant in found if not self._objection(variant)]
        if not agreed:
            others = {variant for fits in self.fitting.values() for variant in fits}
            note = f"its parts contradict each other: {self._objection(next(iter(found)))} ({_list(others)})"
            return Resolution(outcome=Outcome.NOT_UNDERSTOOD, candidates=_ids(others), note=note)
        agreed = [variant for variant in agreed if not variant.row["withdrawn"]] or agreed
        if len(_ids(agreed)) > 1:
            note = f"it could be several variants, so give a VariationID: {_list(agreed)}"
            return Resolution(outcome=Outcome.AMBIGUOUS, candidates=_ids(agreed), note=note)
        if doubt := self._doubt(agreed[0], found[agreed[0]]):
            return Resolution(outcome=Outcome.AMBIGUOUS, candidates=_ids(agreed), note=f"{doubt}: {_list(agreed)}")
        notes = "; ".join(self._notes(agreed[0], found[agreed[0]]))
        return Resolution(outcome=Outcome.MATCHED, variation_id=_ids(agreed)[0], note=notes or None)

    def _found(self) -> dict[KnownVariant, Fit]:
        return next(filter(None, map(self.fitting.get, self.leading)), {})

    def _fit(self, part: Part | None, variant: KnownVariant) -> Fit | None:
        if isinstance(part, Identifier) and part.registry in (Registry.VARIATION, Registry.SUBMISSION):
            return Fit(Closeness.EXACT)
        if part is not None:
            return variant.fit(part, self.symbols)
        if variant.has_legacy_name(self.name, self.symbols):
            return Fit(Closeness.EXACT)
        # Some of ClinVar's own names are not valid HGVS.
        verbatim = name_index.PREFERRED.fullmatch(self.name.text)
        return variant.fit(Change(verbatim["accession"], verbatim["change"]), ()) if verbatim else None

    def _fits(self, part: Part, variant: KnownVariant) -> bool:
        if variant in self.fitting.get(part, ()):
            return True
        if (part, variant) not in self._compared:
            self._compared[part, variant] = variant.fit(part, self.symbols) is not None
        return self._compared[part, variant]

    def _objection(self, variant: KnownVariant) -> str | None:
        """A part that ClinVar knows nothing of, such as a name on a rare transcript, is no objection."""
        if self.name.parts and self.symbols and variant.genes and self.symbols.isdisjoint(variant.genes):
            return f"{variant.variation_id} is not in {self.name.gene}"
        for part in self.name.parts:
            if not self._fits(part, variant) and (self.fitting.get(part) or variant.rules_out(part)):
                return f"{variant.variation_id} is not {_in_words(part)}"
        return None

    def _doubt(self, variant: KnownVariant, fit: Fit) -> str | None:
        """Why the only variant that fits is still a guess."""
        fitting = [part for part in self.name.parts if self._fits(part, variant)]
        by_gene = [part for part in fitting if isinstance(part, Change) and not part.accession]
        if self.gene and self.gene.symbol is None and by_gene == fitting:
            return f"{self.name.gene} could be {' or '.join(self.gene.candidates)}, so give the approved symbol"
        if fit.closeness is not Closeness.OTHER_TRANSCRIPT or len(fitting) > 1:
            return None
        if any(other.shows_another_base(by_gene[0], self.symbols) for other in self.nearby[by_gene[0]]):
            return None
        return "only a minor transcript has this change in ClinVar, so give the transcript or the protein change"

    def _notes(self, variant: KnownVariant, fit: Fit) -> Iterable[str]:
        if self.gene and self.gene.note and (self.name.gene or "").upper() not in variant.genes and self.name.parts:
            yield f"{self.name.gene} was read as {variant.row['gene']}"
        for part in self.name.parts:
            if isinstance(part, Change) and (twin := in_refseq(part)) != part:
                yield f"{part.accession} was read as its MANE twin, {twin.accession}"
            if not self._fits(part, variant):
                yield f"ClinVar doesn't list {_in_words(part)} for it"
        if fit.note:
            yield fit.note
        asked = [p.number for p in self.name.parts if isinstance(p, Identifier) and p.registry is Registry.VARIATION]
        if (former := next(iter(asked), variant.variation_id)) != (heir := variant.row["heir"]):
            yield f"ClinVar has merged {former} into {heir}, or moved its submissions there"
        elif variant.row["withdrawn"]:
            yield "ClinVar has withdrawn it"

    def _not_found(self, lookup: Lookup) -> Resolution:
        if self.name.problem:
            return Resolution(outcome=Outcome.NOT_UNDERSTOOD, note=self.name.problem)
        changes = [part for part in self.name.parts if isinstance(part, Change)]
        owners = {change.accession: on.symbol for change in changes if (on := genes.mane(change.accession or ""))}
        # Where genes overlap, a variant has names on the transcripts of both.
        if self.symbols and owners and self.symbols.isdisjoint(map(str.upper, owners.values())):
            accession, owner = owners.popitem()
            note = f"its parts contradict each other: {accession} is {owner}'s, not {self.name.gene}'s"
            return Resolution(outcome=Outcome.NOT_UNDERSTOOD, note=note)
        note = NOT_LISTED
        if self.gene and self.gene.outcome is not Outcome.MATCHED:
            note += f". As for {self.name.gene}: {self.gene.note}"
        elif any(str(in_refseq(change)).startswith("ENS") for change in changes):
            note += ". It lists no Ensembl transcripts, and only those in MANE can be translated"
        elif lookup.lacks_names and changes:
            note += f". {_FEWER_NAMES[lookup.lacks_names]}"
        return Resolution(outcome=Outcome.NOT_IN_CLINVAR, note=note)


def _ids(variants: Iterable[KnownVariant]) -> tuple[int, ...]:
    return tuple(sorted({variant.row["heir"] for variant in variants}))
