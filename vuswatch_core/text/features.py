"""The sentence classifier's features, hashed for a whole batch at once."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from vuswatch_core.text.words import mix, word_hash, words

BITS = 22
CONCEPT = 1 << (BITS - 1)
"""Set in the features made of concepts, which training weighs apart from those made of words."""
_NEGATION_REACH = 7
_CONCEPT_REACH = 4
_EDGE = 4

Hashes = NDArray[np.uint32]
Rows = NDArray[np.int64]


def _pairs(rows: Rows, hashes: Hashes, gap: int, salt: int) -> tuple[Rows, Hashes]:
    within = rows[gap:] == rows[:-gap]
    return rows[gap:][within], mix(hashes[:-gap] + np.uint32(salt), hashes[gap:])[within]


def _hashes(*names: str) -> Hashes:
    return np.array([word_hash(name) for name in names], np.uint32)


_UNSEEN = _hashes("#code", "(")
"""The classifier must read a sentence the same with and without its ACMG codes, and the brackets that held them."""
_ENDS_NEGATION = _hashes("contrast", "hence")
_BEFORE_YARDSTICK = _hashes("on", "of", "than")
_HARM, _NO_HARM = _hashes("damage", "effect", "pathogenic"), _hashes("tolerated", "benign")


def _polarity(rows: Rows, concepts: Hashes, negated: NDArray[np.bool_], size: int) -> Hashes:
    """For each sentence: 1 if it has words for harm, 2 for no harm, 3 for both. A negation swaps them."""
    harm, no_harm = np.isin(concepts, _HARM), np.isin(concepts, _NO_HARM)
    polarity = np.zeros(size, np.uint32)
    polarity[rows[np.where(negated, no_harm | (concepts == word_hash("activity")), harm)]] = 1
    polarity[rows[np.where(negated, harm, no_harm)]] |= 2
    return polarity


def _families(sentences: Sequence[str]) -> Iterator[tuple[int, Rows, Hashes]]:
    stems, concepts, counts = words(sentences)
    numbers = np.arange(len(sentences))
    seen = ~np.isin(stems, _UNSEEN)
    rows, stems, concepts = np.repeat(numbers, counts)[seen], stems[seen], concepts[seen]
    counts = np.bincount(rows, minlength=len(sentences))
    places = np.arange(len(stems))
    starts = (np.cumsum(counts) - counts)[rows]
    negator = np.maximum.accumulate(np.where(concepts == word_hash("negation"), places, -1))
    barrier = np.maximum.accumulate(np.where(np.isin(concepts, _ENDS_NEGATION) | (stems == word_hash(";")), places, 0))
    negated = (negator >= np.maximum(starts, barrier)) & (negator < places) & (places - negator <= _NEGATION_REACH)
    after_contrast = np.maximum.accumulate(np.where(concepts == word_hash("contrast"), places, -1)) > starts
    opening = places - starts < _EDGE
    closing = starts + counts[rows] - places <= _EDGE

    yield 0, numbers, mix(np.sqrt(np.minimum(counts, 64)).astype(np.uint32) + 1, 1)
    yield 0, rows, mix(stems, 2)
    yield 0, *_pairs(rows, stems, 1, 3)
    yield 0, rows[negated], mix(stems[negated], 4)
    yield 0, rows[opening], mix(stems[opening], 5)
    yield 0, rows[closing], mix(stems[closing], 13)
    yield 0, rows[after_contrast], mix(stems[after_contrast], 14)

    known = concepts != 0
    rows, signed = rows[known], concepts[known] + negated[known].astype(np.uint32)
    yield CONCEPT, rows, mix(concepts[known], 6)
    yield CONCEPT, rows, mix(signed, 7)
    yield CONCEPT, rows[opening[known]], mix(concepts[known & opening], 8)
    yield CONCEPT, rows[closing[known]], mix(concepts[known & closing], 10)
    # "An effect on normal splicing" and "10% of normal" say nothing in favour of the variant.
    yardstick = np.isin(np.roll(stems, 1), _BEFORE_YARDSTICK) & (places > starts) & (concepts == word_hash("tolerated"))
    polarity = _polarity(rows, np.where(yardstick, 0, concepts)[known], negated[known], len(sentences))
    yield CONCEPT, rows, mix(concepts[known] + polarity[rows], 11)
    for gap in range(1, _CONCEPT_REACH + 1):
        yield CONCEPT, *_pairs(rows, signed, gap, 9)


def features(sentences: Sequence[str]) -> tuple[Rows, Rows]:
    """Each distinct (sentence number, feature) of the cleaned sentences, sorted. Every sentence has one at least."""
    keys = np.concatenate(
        [(rows << BITS) | (hashes >> (33 - BITS)) | kind for kind, rows, hashes in _families(sentences)]
    )
    keys.sort()
    keys = keys[np.diff(keys, prepend=-1) != 0]
    return keys >> BITS, keys & ((1 << BITS) - 1)
