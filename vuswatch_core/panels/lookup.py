"""Fetches the few stored variants that a part of a name could be. `clinvar.name_index` explains the keys."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from vuswatch_core.clinvar import genome, hgvs, name_index
from vuswatch_core.clinvar.genome import Allele
from vuswatch_core.clinvar.names import Change, Identifier, Name, Part, Registry
from vuswatch_core.panels.fitting import KnownVariant, in_refseq, unversioned
from vuswatch_core.store.sql import Connection, one, queries

_SQL = queries(__file__)
_FOLLOWED = {Registry.VARIATION: "by_variation_id", Registry.SUBMISSION: "by_scv"}
"""The store follows these identifiers through merges, so they have queries of their own."""


class Question(NamedTuple):
    name: Name
    part: Part | None
    """None asks for the whole text, as a legacy name."""
    symbols: frozenset[str]
    """What the name's gene can be called in ClinVar."""


class _Probe(NamedTuple):
    keys: name_index.Keys
    needle: str = ""
    """Text that the variant's names must hold. It spares fetching those that only share the keys."""
    anchor: str = ""
    """What finds a variant that has no keys yet: its gene, transcript, rsID or place."""


class Lookup:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._variants: dict[int, KnownVariant] = {}

    @cached_property
    def lacks_names(self) -> str | None:
        """`unread` in a store that was loaded before names were kept, and `table` in one loaded from the tables."""
        why: str | None = one(self._connection, _SQL["lacks_names"])["why"]
        return why

    def answer(self, questions: Sequence[Question]) -> list[list[KnownVariant]]:
        asked = [list(_probes(question)) for question in questions]
        found = self._probe(list({probe for probes in asked for probe in probes}))
        followed = self._variants_by_number({question.part for question in questions})
        answers = [
            followed.get(question.part) or {variation_id for probe in probes for variation_id in found[probe]}
            for question, probes in zip(questions, asked, strict=True)
        ]
        if unfetched := set().union(*answers) - self._variants.keys():
            rows = self._connection.execute(_SQL["variants"], [sorted(unfetched)])
            self._variants |= {row["variation_id"]: KnownVariant(row) for row in rows}
        return [[self._variants[variation_id] for variation_id in sorted(answer)] for answer in answers]

    def could_find(self, questions: Sequence[Question], variation_ids: Sequence[int]) -> list[bool]:
        """For each question, whether its answer may hold one of these variants. This asks no index of names."""
        holders: defaultdict[int, set[int]] = defaultdict(set)
        for row in self._connection.execute(_SQL["keys"], [variation_ids], binary=True):
            for key in row["name_keys"]:
                holders[key].add(row["variation_id"])
        return [
            (isinstance(question.part, Identifier) and question.part.registry in _FOLLOWED)
            or any(not holders[probe.keys[0]].isdisjoint(holders[probe.keys[1]]) for probe in _probes(question))
            for question in questions
        ]

    def _probe(self, probes: list[_Probe]) -> dict[_Probe, list[int]]:
        found: dict[_Probe, list[int]] = {probe: [] for probe in probes}
        values = {
            "first": [probe.keys[0] for probe in probes],
            "second": [probe.keys[1] for probe in probes],
            "needles": [probe.needle for probe in probes],
            "anchors": [probe.anchor for probe in probes],
        }
        for query in ("by_keys", "without_keys")[: 1 + (self.lacks_names == "unread")] if probes else ():
            for row in self._connection.execute(_SQL[query], values):
                found[probes[row["place"] - 1]] += row["ids"]
        return found

    def _variants_by_number(self, parts: set[Part | None]) -> dict[Part | None, set[int]]:
        found: dict[Part | None, set[int]] = {}
        for registry, query in _FOLLOWED.items():
            if numbers := [part.number for part in parts if isinstance(part, Identifier) and part.registry is registry]:
                for row in self._connection.execute(_SQL[query], [numbers]):
                    found[Identifier(registry, row["number"])] = {row["variation_id"]}
        return found


def _probes(question: Question) -> Iterator[_Probe]:
    name, part, symbols = question
    if isinstance(part, Change):
        yield from _change_probes(in_refseq(part), symbols)
    elif isinstance(part, Allele):
        yield _allele_probe(part)
    elif part is None:
        for text in {name_index.comparable(name.text, gene) for gene in (name.gene, None)}:
            yield _Probe(name_index.token_keys(text))
        if verbatim := name_index.PREFERRED.fullmatch(name.text):
            yield from _change_probes(Change(verbatim["accession"], verbatim["change"]), symbols)
    elif part.registry not in _FOLLOWED:
        yield _Probe(name_index.token_keys(str(part)), anchor=str(part))


def _allele_probe(allele: Allele) -> _Probe:
    return _Probe(name_index.allele_keys(allele), anchor=f"{allele.chromosome}-{allele.start}")


def _change_probes(change: Change, symbols: frozenset[str]) -> Iterator[_Probe]:
    position = hgvs.first_number(change.text)
    if allele := genome.from_hgvs(change.accession or "", change.text):
        yield _allele_probe(allele)
    # All the substitutions at the position are wanted, as they show which base the main transcript has there.
    needle = f"{position}" if position else ""
    if change.accession and change.text[-2:-1] == ">":
        needle = change.text
    for anchor in [unversioned(change.accession)] if change.accession else symbols:
        yield _Probe((name_index.anchor_key(anchor), name_index.position_key(position)), needle=needle, anchor=anchor)
