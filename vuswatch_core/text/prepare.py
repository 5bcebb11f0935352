"""The paper's preparation: split, clean, apply the floor, and keep the sentences that the filter allows."""

from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from vuswatch_core.errors import UserError
from vuswatch_core.text import classifier, rules
from vuswatch_core.text.clean import clean
from vuswatch_core.text.fingerprint import fingerprint
from vuswatch_core.text.prepared import (
    MAX_CHARACTERS,
    MIN_CHARACTERS,
    Direction,
    EvidenceType,
    Filter,
    Prepared,
    Role,
    Sentence,
)
from vuswatch_core.text.split import spans

__all__ = ["Preparer", "clean"]

REVISION = 2
"""Raise this with any change in this package that can alter a result. A test on real text fails until you do."""
_BATCH = 256
_CACHED_SENTENCES = 100_000
_LONGEST_CACHED = 1_000


class _Reading(NamedTuple):
    """All that is known of a sentence without its neighbours."""

    cleaned: str
    role: Role
    types: tuple[EvidenceType, ...]
    direction: Direction | None
    grounds: str = ""


class Preparer:
    """`sentence_model` is a folder from `vuswatch train-sentences`, of either kind. The default is the shipped one."""

    def __init__(self, filter: Filter = Filter.EVIDENCE_ONLY, sentence_model: Path | None = None) -> None:
        self.filter = Filter(filter)
        self._bert: Callable[[Sequence[str]], list[Role]] | None = None
        self._cache: dict[str, _Reading] = {}
        files = [classifier.SHIPPED]
        if sentence_model and (sentence_model / "config.json").is_file():
            from vuswatch_core.text.bert_roles import BertRoles

            self._bert = BertRoles(sentence_model)
            files += sorted(f for f in sentence_model.iterdir() if f.name.startswith(("config", "model", "token")))
        elif sentence_model:
            files = [sentence_model / classifier.FILE_NAME if sentence_model.is_dir() else sentence_model]
            if not files[0].is_file():
                raise UserError(f"no sentence classifier at {sentence_model}: make one with `vuswatch train-sentences`")
        self._classifier = classifier.load(files[0])
        self.fingerprint = fingerprint(self.filter, REVISION, files)

    def prepare(self, texts: Iterable[str | None]) -> list[Prepared]:
        """One result for each text, in order. A result never depends on the other texts."""
        prepared: list[Prepared] = []
        remaining = iter(texts)
        while batch := [text or "" for text in islice(remaining, _BATCH)]:
            pieces = [[(text[a:b], a, b) for a, b in spans(text[:MAX_CHARACTERS])] for text in batch]
            readings = self._readings([sentence for piece in pieces for sentence, _, _ in piece])
            for text, piece in zip(batch, pieces, strict=True):
                prepared.append(self._assemble(piece, readings, cut=len(text) > MAX_CHARACTERS))
        return prepared

    def _readings(self, sentences: list[str]) -> dict[str, _Reading]:
        if len(self._cache) > _CACHED_SENTENCES:
            self._cache = {}
        cache = self._cache
        readings = {sentence: cache[sentence] for sentence in sentences if sentence in cache}
        if new := list(set(sentences) - readings.keys()):
            for sentence, reading in zip(new, self._read(new), strict=True):
                readings[sentence] = reading
                if len(sentence) <= _LONGEST_CACHED:
                    cache[sentence] = reading
        return readings

    def _read(self, submitted: list[str]) -> list[_Reading]:
        sentences = [clean(sentence) for sentence in submitted]
        tags = self._classifier.tag(sentences)
        if self.filter is Filter.RULE_BASED:
            roles = [Role.CONCLUSION if rules.is_conclusion(sentence) else Role.EVIDENCE for sentence in sentences]
        else:
            roles = self._bert(sentences) if self._bert else [tag.role for tag in tags]
        readings = []
        with_grounds = {}
        for number, (sentence, role, tag) in enumerate(zip(sentences, roles, tags, strict=True)):
            if role is Role.EVIDENCE and sentence.lower() != sentence.upper():
                readings.append(_Reading(sentence, role, tag.types, tag.direction))
                continue
            readings.append(_Reading(sentence, Role.DESCRIPTION if role is Role.EVIDENCE else role, (), None))
            if role is Role.CONCLUSION and self.filter is Filter.EVIDENCE_ONLY and (found := rules.grounds(sentence)):
                with_grounds[number] = found
        if with_grounds:
            for number, tag in zip(with_grounds, self._classifier.tag(list(with_grounds.values())), strict=True):
                if tag.role is not Role.DESCRIPTION:
                    found = with_grounds[number]
                    readings[number] = _Reading(sentences[number], Role.CONCLUSION, tag.types, tag.direction, found)
        return readings

    def _assemble(self, pieces: list[tuple[str, int, int]], readings: dict[str, _Reading], cut: bool) -> Prepared:
        sentences: list[Sentence] = []
        kept: list[str] = []
        length = -1
        keep_all = self.filter is Filter.RAW
        for text, start, end in pieces:
            cleaned, role, types, direction, grounds = readings[text]
            # A verdict that comes before any evidence is not summing up: its reasons are often all that the lab gives.
            evidence = cleaned if keep_all or role is Role.EVIDENCE else "" if kept else grounds
            if evidence:
                kept.append(evidence)
            else:
                types, direction = (), None
            if cleaned:
                length += len(cleaned) + 1
            sentences.append(Sentence(text, start, end, role, bool(evidence), types, direction, evidence))
        if length < MIN_CHARACTERS:
            return Prepared("too_short" if sentences else "no_summary", tuple(sentences), "", cut)
        return Prepared("ready" if kept else "no_evidence", tuple(sentences), " ".join(kept), cut)
