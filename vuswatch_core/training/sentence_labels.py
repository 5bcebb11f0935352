"""Labelled sentences: read from a file, found in unlabelled summaries, or made up."""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random

from vuswatch_core.errors import UserError
from vuswatch_core.tables.jsonl import read_objects, text_field
from vuswatch_core.text import rules
from vuswatch_core.text.clean import clean
from vuswatch_core.text.prepared import MAX_CHARACTERS, Direction, EvidenceType, Role
from vuswatch_core.text.split import spans
from vuswatch_core.text.words import ACMG_CODE
from vuswatch_core.training import made_up
from vuswatch_core.training.labelled import Labelled

ROLES_BY_HASH = Path(__file__).with_name("sentence_roles.json")
_CODE_TYPES = {
    code: kind
    for kind, codes in {
        EvidenceType.POPULATION: "PM2 BA1 BS1",
        EvidenceType.COMPUTATIONAL: "PP3 BP4 BP7",
        EvidenceType.FUNCTIONAL: "PS3 BS3",
        EvidenceType.OBSERVATION: "PS4 PP4 BS2",
        EvidenceType.SEGREGATION: "PP1 BS4",
        EvidenceType.DE_NOVO: "PS2 PM6",
        EvidenceType.ALLELIC: "PM3 BP2",
        EvidenceType.LOSS_OF_FUNCTION: "PVS1",
        EvidenceType.RESIDUE_OR_DOMAIN: "PS1 PM1 PM5",
        EvidenceType.OTHER: "PP2 PP5 BP6",
    }.items()
    for code in codes.split()
}
_CODE = re.compile(rf"(?<![A-Z]){ACMG_CODE}(?!\d)")
_UNMET = re.compile(
    r"\b(?:not|neither|nor|no)\b(?: \S+){0,4} (?:me[et]+s?|appl\w+|used|implemented|counted|awarded|considered)\b"
    r"|\bunmet\b|\bneither\b|\bbut\b|\bhowever\b",
    re.IGNORECASE,
)
_OTHER_VARIANT = re.compile(
    r"\b(?:another|other|different|second) (?:\S+ ){0,3}(?:variant|change|substitution)", re.IGNORECASE
)
_CLASS = re.compile(r"pathogenic|benign|significance|\bVUS\b|disease-causing", re.IGNORECASE)
_OWN_VERDICT = re.compile(r"classif|interpret|criteria|insufficient|unclear", re.IGNORECASE)
_CODE_LIST = re.compile(r"(?:criteria|codes?) (?:applied|met)[^:]{0,150}: ", re.IGNORECASE)
_FEWEST_WORDS = 6
_MOST_PER_GENE = 150
_MADE_UP_COPIES = 8


@dataclass(frozen=True, slots=True)
class LabelledSentence:
    text: str
    """Cleaned."""
    group: str | None
    """The gene, or the submitter where there is none. None for a made-up sentence."""
    role: Role
    types: frozenset[EvidenceType] = frozenset()
    """Empty, and `direction` None, where they are not known."""
    direction: Direction | None = None
    by_rule: bool = False


def _group(gene: str | None, lab: str | None) -> str:
    return gene.upper() if gene else f"lab {lab}"


def read_sentences(path: Path) -> list[LabelledSentence]:
    """Read JSON Lines with `sentence` (or `text`) and `role`. Optional: gene, submitter, types, direction."""
    found = []
    for where, fields in read_objects(path):
        text, other, role, gene, lab, direction = (
            text_field(fields, key, where) for key in ("sentence", "text", "role", "gene", "submitter", "direction")
        )
        if not (text := text or other) or not role:
            raise UserError(f"{where} needs the keys `sentence` and `role`")
        names = fields.get("types") or []
        try:
            types = frozenset(map(EvidenceType, names if isinstance(names, list) else [names]))
            sentence = LabelledSentence(
                text=clean(text),
                group=_group(gene, lab) if gene or lab else text,
                role=Role(role.lower()),
                types=types,
                direction=Direction(direction.lower()) if direction else None,
            )
        except ValueError as error:
            raise UserError(f"{where}: {error}") from error
        found.append(sentence)
    if missing := set(Role) - {sentence.role for sentence in found}:
        raise UserError(f"{path} has no sentence whose role is {' or '.join(sorted(missing))}")
    return found


def weak_label(sentence: str, group: str) -> LabelledSentence | None:
    """Label a cleaned sentence by its verdict phrase or its ACMG codes, where they leave little doubt."""
    codes = set(_CODE.findall(sentence))
    if rules.is_conclusion(sentence) or _CODE_LIST.search(sentence):
        sure = _OWN_VERDICT.search(sentence) and (_CLASS.search(sentence) or codes)
        return LabelledSentence(text=sentence, group=group, role=Role.CONCLUSION) if sure else None
    if not codes or len(sentence.split()) < _FEWEST_WORDS + 2 * len(codes) or "classif" in sentence.lower():
        return None
    types = frozenset(_CODE_TYPES[code] for code in codes if code in _CODE_TYPES)
    if _OTHER_VARIANT.search(sentence):
        # Its codes may be those that the other variant earned.
        types &= {EvidenceType.RESIDUE_OR_DOMAIN, EvidenceType.ALLELIC}
        return LabelledSentence(text=sentence, group=group, role=Role.EVIDENCE, types=types)
    # An unmet code still names the sentence's subject, but not its direction.
    sides = set() if _UNMET.search(sentence) else {code[0] for code in codes}
    direction = Direction.PATHOGENIC if sides == {"P"} else Direction.BENIGN if sides == {"B"} else None
    return LabelledSentence(text=sentence, group=group, role=Role.EVIDENCE, types=types, direction=direction)


def _weak_labels(texts: list[str], group: str) -> Iterator[LabelledSentence]:
    labels = [weak_label(text, group) for text in texts]
    yield from filter(None, labels)
    # Well before a closing verdict, a class word is about something else: a predictor, a paper or another variant.
    verdict = next((n for n, found in enumerate(labels) if found and found.role is Role.CONCLUSION), 0)
    for text, found in zip(texts[1 : max(verdict - 1, 0)], labels[1:], strict=False):
        if not found and _CLASS.search(text) and not rules.is_conclusion(text) and not rules.states_verdict(text):
            yield LabelledSentence(text=text, group=group, role=Role.EVIDENCE)


def sentence_hash(cleaned: str) -> str:
    return hashlib.sha256(cleaned.encode()).hexdigest()[:12]


def summary_labels(summaries: Iterable[Labelled], random: Random) -> list[LabelledSentence]:
    """The sentences whose role we hold by hash, and others labelled by rule.

    Of the latter, at most 150 distinct sentences a gene, since one expert panel can write thousands.
    """
    sets = json.loads(ROLES_BY_HASH.read_bytes())["sets"].values()
    roles = {key: Role(role) for part in sets for role, keys in part.items() for key in keys}
    known: dict[str, LabelledSentence] = {}
    by_group: dict[str, dict[str, LabelledSentence]] = {}
    for row in summaries:
        group = _group(row.gene, row.lab)
        texts = [clean(row.text[start:end]) for start, end in spans(row.text[:MAX_CHARACTERS])]
        for text in texts:
            if role := roles.get(sentence_hash(text)):
                known.setdefault(text, LabelledSentence(text=text, group=group, role=role))
        weak = (replace(found, by_rule=True) for found in _weak_labels(texts, group) if found.text not in known)
        by_group.setdefault(group, {}).update((found.text, found) for found in weak)
    samples = (random.sample([*found.values()], min(len(found), _MOST_PER_GENE)) for found in by_group.values())
    return [*known.values(), *(sentence for sample in samples for sentence in sample)]


def made_up_labels(random: Random) -> Iterator[LabelledSentence]:
    for text, kind in made_up.sentences(_MADE_UP_COPIES, random):
        types = frozenset(map(EvidenceType, kind.get("types", ())))
        direction = Direction(kind["direction"]) if types else None
        yield LabelledSentence(
            text=text, group=None, role=Role(kind.get("role", Role.EVIDENCE)), types=types, direction=direction
        )
