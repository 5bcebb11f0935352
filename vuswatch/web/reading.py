"""Marks up labs' text for reading. Every piece of that text is escaped here."""

import re
import zlib
from collections.abc import Collection, Mapping, Sequence
from difflib import SequenceMatcher
from typing import Any
from urllib.parse import quote

from markupsafe import Markup, escape

from vuswatch_core.clinvar.name_index import PREFERRED
from vuswatch_core.text.citations import pmid_spans
from vuswatch_core.text.clean import repair

MOST_WORDS_COMPARED = 600
"""Longer passages are not compared word by word, which takes time by the square of their length."""
ALIKE = 0.55
"""The share of words that two passages need in common to be compared word by word."""

_PMID = Markup('<a href="https://pubmed.ncbi.nlm.nih.gov/{0}/">{1}</a>')
_SENTENCE = Markup('<span class="sentence" id="{}" tabindex="-1">{}</span>')
_NEW = Markup(' <span class="tag new">new</span>')
_EFFECT = Markup('<span class="effect" title="P(P/LP) with this sentence, less P(P/LP) without it">{:+.2f}</span>')


def repaired(text: str) -> str:
    """Labs' text as it was meant, where it reached ClinVar garbled. Exports and the API keep it as submitted."""
    return text if text.isascii() and not re.search("[&<_]", text) else repair(text)


def sentence_id(scv: str, text: str) -> str:
    """Names a sentence on the variant's page, for the cells that lead to it."""
    return f"{scv}-{zlib.crc32(text.encode()):x}"


def gnomad_url(build: str, place: str) -> str | None:
    """gnomAD calls the mitochondrial chromosome M, and has it in no GRCh37 dataset. It has no page for a range."""
    if ":" in place or (place.startswith("MT-") and build == "GRCh37"):
        return None
    dataset = "gnomad_r4" if build == "GRCh38" else "gnomad_r2_1"
    return f"https://gnomad.broadinstitute.org/variant/{quote(re.sub('^MT-', 'M-', place))}?dataset={dataset}"


def pmid_link(pmid: str, new: Collection[str] = ()) -> Markup:
    link = _PMID.format(pmid, pmid) if pmid.isdecimal() else escape(pmid)
    return link + _NEW if pmid in new else link


def linked(text: str, new: Collection[str] = ()) -> Markup:
    text, parts, done = repaired(text), [], 0
    for start, end in pmid_spans(text):
        parts += [text[done:start], pmid_link(text[start:end], new)]
        done = end
    return Markup("").join([*parts, text[done:]])


def noticeable(effects: Sequence[Mapping[str, Any]]) -> dict[int, float]:
    """The effects that don't round to nothing, by where their sentence starts."""
    return {effect["start"]: effect["pathogenic"] for effect in effects if round(effect["pathogenic"] or 0, 2)}


def summary(submission: Mapping[str, Any], effects: Sequence[Mapping[str, Any]], new: Collection[str]) -> Markup:
    """The whole summary: what the model read is highlighted, and what the filter removed is grey."""
    text, parts, done = submission["summary"], [], 0
    moved = noticeable(effects)
    for sentence in submission["sentences"]:
        parts.append(linked(text[done : sentence["start"]], new))
        words, done = linked(sentence["text"], new), sentence["end"]
        if sentence["kept"]:
            about = ", ".join([*(sentence["types"] or [sentence["role"]]), *filter(None, [sentence["direction"]])])
            mark = Markup('<mark class="{}" title="{}">{}</mark>')
            shown = mark.format(sentence["direction"] or "", about.replace("_", " "), words)
        else:
            shown = Markup('<span class="removed" title="Removed: {}">{}</span>').format(sentence["role"], words)
        parts.append(_SENTENCE.format(sentence_id(submission["scv"], sentence["text"]), shown))
        if sentence["start"] in moved:
            parts.append(_EFFECT.format(moved[sentence["start"]]))
    return Markup("").join([*parts, linked(text[done:], new)])


def _marked(old: Sequence[str], new: Sequence[str]) -> list[Markup]:
    return [
        Markup(tag).format(" ".join(part)) for tag, part in (("<del>{}</del>", old), ("<ins>{}</ins>", new)) if part
    ]


def _reworded(old: Sequence[str], new: Sequence[str]) -> list[Markup]:
    """Word by word if the passages are alike: in two that are not, the odd shared word only gets in the way."""
    before, after = " ".join(old).split(), " ".join(new).split()
    words = SequenceMatcher(None, before, after, autojunk=False)
    if max(len(before), len(after)) > MOST_WORDS_COMPARED or words.ratio() < ALIKE:
        return _marked(old, new)
    parts = []
    for verb, old_start, old_end, start, end in words.get_opcodes():
        same = [escape(" ".join(after[start:end]))]
        parts += same if verb == "equal" else _marked(before[old_start:old_end], after[start:end])
    return parts


def difference(before: str | None, after: str | None) -> Markup:
    """`after`, with what it added underlined and what it dropped struck out."""
    old, new = (re.split(r"(?<=[.;])\s+", repaired(text)) if text else [] for text in (before, after))
    parts = []
    for verb, old_start, old_end, start, end in SequenceMatcher(None, old, new).get_opcodes():
        same = [escape(" ".join(new[start:end]))]
        parts += same if verb == "equal" else _reworded(old[old_start:old_end], new[start:end])
    return Markup(" ").join(parts)


def emphasised(text: str, word: str) -> Markup:
    return Markup("<b>{}</b>").format(word).join(text.split(word)) if word else escape(text)


def name_parts(name: str | None) -> tuple[str, str, str]:
    """The change, the protein change and the transcript. A name that is not HGVS is all change."""
    if not (found := PREFERRED.fullmatch(name or "")):
        return name or "", "", ""
    return found["change"], found["protein"] or "", found["accession"]
