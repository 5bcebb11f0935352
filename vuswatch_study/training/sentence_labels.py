"""Labelled sentences: read from a file, found in unlabelled summaries, or made up."""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random

from vuswatch_core.errors import UserError
from vuswatch_core.files.jsonl import read_objects, text_field
from vuswatch_core.text import rules
from vuswatch_core.text.classifier import CODES
from vuswatch_core.text.clauses import clauses
from vuswatch_core.text.clean import clean
from vuswatch_core.text.inferred import SAME_HEAD, TYPES_OF_CODE, side
from vuswatch_core.text.prepared import MAX_CHARACTERS, EvidenceDirection, EvidenceType, Role
from vuswatch_core.text.split import spans
from vuswatch_core.text.stated import Mention, Use, mentions
from vuswatch_study.training import made_up
from vuswatch_study.training.labelled import Labelled

LABELS_BY_HASH = Path(__file__).with_name("sentence_roles.json")
_OTHER_VARIANT = re.compile(
    r"\b(?:another|other|different|second) (?:\S+ ){0,3}(?:variant|change|substitution)", re.IGNORECASE
)
_CLASS = re.compile(r"pathogenic|benign|significance|\bVUS\b|disease-causing", re.IGNORECASE)
_OWN_VERDICT = re.compile(r"classif|interpret|criteria|insufficient|unclear", re.IGNORECASE)
_CODE_LIST = re.compile(r"(?:criteria|codes?) (?:applied|met)[^:]{0,150}: ", re.IGNORECASE)
_FEWEST_WORDS = 4
_CODE_OF_ITS_TYPE = frozenset({"PM2", "BS1", "PS3", "BS3", "PP1", "BS4", "PM3", "PVS1", "PS2"})
"""Codes that nearly any sentence of their type and direction earns."""
_CODES_OF_NO_ONE_TYPE = frozenset({"BS2", "BP5", "PM4"})
_PREDICTOR = re.compile(r"predict|silico|comput|algorithm", re.IGNORECASE)
_NUMBERS_AND_NAMES = re.compile(r"\S*\d\S*")
_MOST_PER_GENE = 400
_MADE_UP_COPIES = 8


@dataclass(frozen=True, slots=True)
class LabelledSentence:
    text: str
    """Cleaned."""
    group: str | None
    """The gene, or the submitter where there is none. None for a made-up sentence."""
    role: Role | None
    types: frozenset[EvidenceType] = frozenset()
    """Empty, and `direction` None, where they are not known."""
    direction: EvidenceDirection | None = None
    by_rule: bool = False
    codes: frozenset[str] = frozenset()
    """The codes that it earns."""
    maybe: frozenset[str] = frozenset(CODES)
    """The codes that it may or may not earn. It is known not to earn the rest."""


def group_of(gene: str | None, lab: str | None) -> str:
    return gene.upper() if gene else f"lab {lab}"


def _with_implied_codes(sentence: LabelledSentence) -> LabelledSentence:
    """What a sentence's role, types and direction say of its codes."""
    if sentence.role is not Role.EVIDENCE:
        return replace(sentence, maybe=frozenset(CODES if sentence.role is Role.CONCLUSION else ()))
    if not sentence.types:
        return sentence
    of_its_types = {code for code in CODES if sentence.types.intersection(TYPES_OF_CODE[code])}
    if len(sentence.types) > 1 or sentence.direction is None:
        return replace(sentence, maybe=frozenset(of_its_types))
    possible = frozenset(code for code in of_its_types if side(code) is sentence.direction)
    sure = _CODE_OF_ITS_TYPE | ({"PP3", "BP4"} if _PREDICTOR.search(sentence.text) else set())
    return replace(sentence, codes=possible & sure, maybe=possible - sure)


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
                group=group_of(gene, lab) if gene or lab else text,
                role=Role(role.lower()),
                types=types,
                direction=EvidenceDirection(direction.lower()) if direction else None,
            )
        except ValueError as error:
            raise UserError(f"{where}: {error}") from error
        found.append(_with_implied_codes(sentence))
    if missing := set(Role) - {sentence.role for sentence in found}:
        raise UserError(f"{path} has no sentence whose role is {' or '.join(sorted(missing))}")
    return found


def _heads(found: Iterable[Mention], *uses: Use) -> frozenset[str]:
    return frozenset(SAME_HEAD.get(mention.code, mention.code) for mention in found if mention.use in uses)


def weak_label(sentence: str, group: str) -> LabelledSentence | None:
    """Label a cleaned sentence by its verdict phrase or its ACMG codes, where they leave little doubt."""
    named = mentions(sentence)
    if rules.is_conclusion(sentence) or _CODE_LIST.search(sentence):
        sure = _OWN_VERDICT.search(sentence) and (_CLASS.search(sentence) or named)
        return LabelledSentence(text=sentence, group=group, role=Role.CONCLUSION) if sure else None
    if not named or len(sentence.split()) < _FEWEST_WORDS + 2 * len(named) or rules.states_verdict(sentence):
        return None
    met, unmet = _heads(named, Use.MET), _heads(named, Use.NOT_MET)
    # An unmet code still names the sentence's subject, but not its direction.
    types = frozenset(TYPES_OF_CODE[code][0] for code in met | unmet)
    if (met | unmet) & _CODES_OF_NO_ONE_TYPE:
        types = frozenset()
    if _OTHER_VARIANT.search(sentence):
        types &= {EvidenceType.RESIDUE_OR_DOMAIN, EvidenceType.ALLELIC}
    sides = set() if unmet else {side(code) for code in met}
    direction = sides.pop() if len(sides) == 1 else None
    return LabelledSentence(text=sentence, group=group, role=Role.EVIDENCE, types=types, direction=direction, codes=met)


def _weak_labels(texts: list[str], group: str) -> Iterator[LabelledSentence]:
    labels = [weak_label(text, group) for text in texts]
    met = _heads((mention for text in texts for mention in mentions(text)), Use.MET)
    placed = {code for found in labels if found for code in found.codes}
    verdict = next((n for n, found in enumerate(labels) if found and found.role is Role.CONCLUSION), 0)
    for number, (text, found) in enumerate(zip(texts, labels, strict=True)):
        # A summary that states its codes shows that none of its sentences earns any other.
        maybe = met if met else frozenset(CODES)
        if found and found.role is Role.CONCLUSION:
            yield found
        elif found:
            yield replace(found, maybe=maybe - placed)
            if len(found.types) > 1:
                parts = (weak_label(part, group) for part in clauses(text) if part != text)
                yield from (replace(part, maybe=maybe) for part in parts if part and len(part.types) == 1)
        elif 0 < number < verdict - 1 and _CLASS.search(text) and not rules.states_verdict(text):
            # Well before a closing verdict, a class word is about something else: a predictor, a paper or a variant.
            yield LabelledSentence(text=text, group=group, role=Role.EVIDENCE, maybe=maybe)
        elif met and not mentions(text):
            yield LabelledSentence(text=text, group=group, role=None, maybe=maybe)


def sentence_hash(cleaned: str) -> str:
    return hashlib.sha256(cleaned.encode()).hexdigest()[:12]


def labels_by_hash(path: Path) -> dict[str, LabelledSentence]:
    """Labels with no text yet, by the `sentence_hash` of the sentence that each belongs to."""
    found: dict[str, LabelledSentence] = {}
    for label, keys in json.loads(path.read_bytes())["labels"].items():
        role, *tags = label.split()
        found |= dict.fromkeys(
            keys.split(),
            LabelledSentence(
                text="",
                group=None,
                role=Role(role),
                types=frozenset(map(EvidenceType, tags[:-1])),
                direction=EvidenceDirection(tags[-1]) if tags else None,
            ),
        )
    return found


def summary_labels(summaries: Iterable[Labelled], random: Random) -> list[LabelledSentence]:
    """The sentences whose labels we hold by hash, and others labelled by rule.

    One expert panel can write thousands that differ only in their numbers, so the latter are capped for each gene.
    """
    by_hash = labels_by_hash(LABELS_BY_HASH)
    known: dict[str, LabelledSentence] = {}
    by_group: dict[str, dict[str, LabelledSentence]] = {}
    for row in summaries:
        group = group_of(row.gene, row.lab)
        texts = [clean(row.text[start:end]) for start, end in spans(row.text[:MAX_CHARACTERS])]
        for text in texts:
            if text not in known and (label := by_hash.get(sentence_hash(text))):
                label = replace(label, text=text, group=group)
                # An expert panel names the codes that its sentences earn, so its rule labels need no guess beside them.
                known[text] = label if row.expert else _with_implied_codes(label)
        for found in _weak_labels(texts, group):
            wording = f"{_NUMBERS_AND_NAMES.sub('', found.text)} {sorted(found.codes)}"
            by_group.setdefault(group, {}).setdefault(wording, replace(found, by_rule=True))
    samples = (random.sample([*found.values()], min(len(found), _MOST_PER_GENE)) for found in by_group.values())
    return [*known.values(), *(sentence for sample in samples for sentence in sample)]


def made_up_labels(random: Random) -> Iterator[LabelledSentence]:
    for text, kind in made_up.sentences(_MADE_UP_COPIES, random):
        types = frozenset(map(EvidenceType, kind.get("types", ())))
        sentence = LabelledSentence(
            text=text,
            group=None,
            role=Role(kind.get("role", Role.EVIDENCE)),
            types=types,
            direction=EvidenceDirection(kind["direction"]) if types else None,
        )
        implied = _with_implied_codes(sentence)
        codes, maybe = frozenset(kind.get("codes", ())), frozenset(kind.get("maybe", ()))
        yield replace(sentence, codes=codes | implied.codes & maybe, maybe=maybe) if types else implied
