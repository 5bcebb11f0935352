"""How the store keeps a summary's sentences and codes: as JSON arrays, which take a third of the room of objects."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from vuswatch_core.text.acmg import Code, Strength
from vuswatch_core.text.citations import papers_in
from vuswatch_core.text.prepared import EvidenceDirection, EvidenceType, Finding, Role, Sentence


class StoredSentence(NamedTuple):
    """A sentence as it is read back from `outcome.sentences`."""

    text: str
    start: int
    end: int
    role: Role
    kept: bool
    """The model read it, or the evidence in it."""
    types: tuple[EvidenceType, ...]
    direction: EvidenceDirection | None
    findings: tuple[Finding, ...]

    def as_json(self) -> dict[str, Any]:
        return {**self._asdict(), "findings": [finding.as_json() for finding in self.findings]}


def pack_codes(codes: Iterable[Code]) -> list[tuple[str, str, bool]]:
    return [(code.code, code.strength, code.stated) for code in codes]


def unpack_codes(packed: Iterable[Sequence[Any]] | None) -> tuple[Code, ...]:
    return tuple(Code(code=code, strength=Strength(strength), stated=stated) for code, strength, stated in packed or ())


def pack_sentences(sentences: Iterable[Sentence]) -> list[tuple[Any, ...]]:
    """The order of the slots is fixed: stores hold them so, and SQL reads `kept` by its place."""
    return [
        (s.start, s.end, s.role, s.kept, s.types, s.direction, [(*f[:-1], pack_codes(f.codes)) for f in s.findings])
        for s in sentences
    ]


def _finding(packed: Sequence[Any]) -> Finding:
    kind, direction, sure, counts, papers, internal, codes = packed
    return Finding(
        type=EvidenceType(kind),
        direction=EvidenceDirection(direction),
        sure=sure,
        counts=counts,
        papers=tuple(papers),
        internal=internal,
        codes=unpack_codes(codes),
    )


def _sentence(summary: str, packed: Sequence[Any]) -> StoredSentence:
    start, end, role, kept, kinds, direction, *later = packed
    text, types = summary[start:end], tuple(map(EvidenceType, kinds))
    if later:
        findings = tuple(map(_finding, later[0]))
    else:  # Version 0.1 stored one direction for the whole sentence. The store reads it anew at its next update.
        findings = tuple(
            Finding(type=kind, direction=EvidenceDirection(direction), papers=papers_in(text)) for kind in types
        )
    return StoredSentence(
        text=text,
        start=start,
        end=end,
        role=Role(role),
        kept=kept,
        types=types,
        direction=EvidenceDirection(direction) if direction else None,
        findings=findings,
    )


def stored_sentences(submission: Mapping[str, Any]) -> list[StoredSentence]:
    """The sentences of a row that has a `summary` and, once that has been read, its `sentences`."""
    return [_sentence(submission["summary"], packed) for packed in submission.get("sentences") or ()]
