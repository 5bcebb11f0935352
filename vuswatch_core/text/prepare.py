"""The paper's preparation: split, clean, apply the floor, and keep the sentences that the filter allows."""

from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from vuswatch_core.errors import UserError
from vuswatch_core.text import classifier, reading, rules
from vuswatch_core.text.clauses import grounds, lists_possible_grounds
from vuswatch_core.text.clean import clean
from vuswatch_core.text.fingerprint import fingerprint
from vuswatch_core.text.prepared import MAX_CHARACTERS, MIN_CHARACTERS, Filter, Prepared, Role, Sentence, Status
from vuswatch_core.text.split import spans
from vuswatch_core.text.stated import Mention, mentions
from vuswatch_core.text.weighing import weigh

__all__ = ["Preparer", "clean"]

REVISION = 6
"""Raise this with any change in this package that can alter a result. A test on real text fails until you do."""
_BATCH = 256
_CACHED_SENTENCES = 100_000
_LONGEST_CACHED = 1_000
_PLAINLY_EVIDENCE = 0.2
"""The score that some type must reach for the rest of a verdict's sentence to count as evidence."""


class _ReadSentence(NamedTuple):
    """All that is known of a sentence without its neighbours."""

    cleaned: str
    role: Role
    evidence: str
    """The whole of an evidence sentence, or the evidence that shares a sentence with a verdict."""
    reading: reading.Reading
    mentions: tuple[Mention, ...]
    suspects_pathogenic: bool


class Preparer:
    """`sentence_model` is a folder from `vuswatch train-sentences`, of either kind. The default is the shipped one."""

    def __init__(self, filter: Filter = Filter.EVIDENCE_ONLY, sentence_model: Path | None = None) -> None:
        self.filter = Filter(filter)
        self._roles: Callable[[Sequence[str]], list[Role]] | None = None
        """A second model that gives the roles, and nothing else."""
        self._cache: dict[str, _ReadSentence] = {}
        files = [classifier.SHIPPED]
        if sentence_model and (sentence_model / "config.json").is_file():
            from vuswatch_core.text.bert_roles import BertRoles  # imports torch

            self._roles = BertRoles(sentence_model)
            files += sorted(f for f in sentence_model.iterdir() if f.name.startswith(("config", "model", "token")))
        elif sentence_model:
            file = sentence_model / classifier.FILE_NAME if sentence_model.is_dir() else sentence_model
            if not file.is_file():
                raise UserError(f"no sentence classifier at {sentence_model}: make one with `vuswatch train-sentences`")
            if (own := classifier.load(file)).reads_codes:
                files = [file]
            else:
                self._roles = own.roles
                files.append(file)
        self.classifier = classifier.load(files[0])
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

    def _readings(self, sentences: list[str]) -> dict[str, _ReadSentence]:
        if len(self._cache) > _CACHED_SENTENCES:
            self._cache = {}
        cache = self._cache
        readings = {sentence: cache[sentence] for sentence in sentences if sentence in cache}
        if new := list(set(sentences) - readings.keys()):
            for sentence, read in zip(new, self._read(new), strict=True):
                readings[sentence] = read
                if len(sentence) <= _LONGEST_CACHED:
                    cache[sentence] = read
        return readings

    def _read(self, submitted: list[str]) -> list[_ReadSentence]:
        sentences = [clean(sentence) for sentence in submitted]
        logits = self.classifier.logits(sentences)
        if self.filter is Filter.RULE_BASED:
            roles = [Role.CONCLUSION if rules.is_conclusion(sentence) else Role.EVIDENCE for sentence in sentences]
        else:
            roles = self._roles(sentences) if self._roles else classifier.roles_from(sentences, logits)
        for number, sentence in enumerate(sentences):
            if roles[number] is Role.EVIDENCE and sentence.lower() == sentence.upper():
                roles[number] = Role.DESCRIPTION  # it has no letters

        evidence = {number: sentences[number] for number, role in enumerate(roles) if role is Role.EVIDENCE}
        beside_verdicts = {
            number: found
            for number, role in enumerate(roles)
            if role is Role.CONCLUSION
            and not rules.lists_codes(sentences[number])
            and (found := grounds(sentences[number]))
        }
        if beside_verdicts:
            logits[list(beside_verdicts)] = self.classifier.logits(list(beside_verdicts.values()))
            plain = logits[:, classifier.TYPE_COLUMNS].max(1) > _PLAINLY_EVIDENCE
            evidence |= {number: found for number, found in beside_verdicts.items() if plain[number]}
        named = [mentions(sentence) for sentence in sentences]
        in_evidence = [() if number in beside_verdicts else named[number] for number in evidence]
        read = reading.read(self.classifier, list(evidence.values()), logits[list(evidence)], in_evidence)
        readings = dict(zip(evidence, read, strict=True))
        for number in beside_verdicts.keys() & readings.keys():
            if lists_possible_grounds(sentences[number]):
                readings[number] = readings[number].in_doubt()
        return [
            _ReadSentence(
                cleaned=sentence,
                role=role,
                evidence=evidence.get(number, ""),
                reading=readings.get(number, reading.NOTHING),
                mentions=named[number],
                suspects_pathogenic=rules.suspects_pathogenic(sentence),
            )
            for number, (sentence, role) in enumerate(zip(sentences, roles, strict=True))
        ]

    def _assemble(self, pieces: list[tuple[str, int, int]], known: dict[str, _ReadSentence], cut: bool) -> Prepared:
        read = [known[text] for text, _, _ in pieces]
        # A verdict often sums up what was said already. Its evidence is kept only if some of it is new.
        said = {(f.type, f.direction) for each in read if each.role is Role.EVIDENCE for f in each.reading.findings}
        for place, each in enumerate(read):
            summing_up = each.role is Role.CONCLUSION and each.evidence
            if summing_up and said.issuperset((f.type, f.direction) for f in each.reading.findings):
                read[place] = each._replace(evidence="", reading=reading.NOTHING)
        codes, findings = weigh([(each.role, each.reading.findings, each.mentions) for each in read])

        sentences = []
        for (text, start, end), each, found in zip(pieces, read, findings, strict=True):
            evidence = self._model_text(each)
            sentences.append(
                Sentence(
                    text=text,
                    start=start,
                    end=end,
                    role=each.role,
                    kept=bool(evidence),
                    types=tuple([finding.type for finding in found]),
                    direction=each.reading.direction,
                    evidence=evidence,
                    findings=found,
                )
            )
        kept = " ".join([sentence.evidence for sentence in sentences if sentence.kept])
        status: Status = "ready" if kept else "no_evidence"
        if sum([len(each.cleaned) + 1 for each in read if each.cleaned]) <= MIN_CHARACTERS:
            status, kept = "too_short" if sentences else "no_summary", ""
        return Prepared(
            status=status,
            sentences=tuple(sentences),
            evidence=kept,
            cut=cut,
            codes=codes,
            suspects_pathogenic=any(each.suspects_pathogenic for each in read),
        )

    def _model_text(self, sentence: _ReadSentence) -> str:
        if self.filter is Filter.RAW:
            return sentence.cleaned
        return sentence.evidence if self.filter is Filter.EVIDENCE_ONLY or sentence.role is Role.EVIDENCE else ""
