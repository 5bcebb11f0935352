"""Turn cleaned text into hashed words, with what is particular to one variant masked."""

import json
import math
import re
import struct
from collections.abc import Sequence
from pathlib import Path
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from vuswatch_core.text.acmg import ACMG_CODE

_AMINO = "ala|arg|asn|asp|cys|gln|glu|gly|his|ile|leu|lys|met|phe|pro|ser|thr|trp|tyr|val"
_AMINO_NAMES = """alanine|arginine|asparagine|aspartic|aspartate|cysteine|glutamine|glutamic|glutamate|glycine|histidine
    |isoleucine|leucine|lysine|methionine|phenylalanine|proline|serine|threonine|tryptophan|tyrosine|valine"""
_TOKEN = re.compile(
    rf"""(?P<code>{ACMG_CODE}(?:_[a-z_]*)?(?![a-z\d]))
      | (?P<link>(?:https?:|www\.)\S*)
      | (?P<cdna>[cgmnr]\.[-*(]?\d[\w+*>-]*|ivs\d[\w+>-]*)
      | (?P<protein>p\.\(?[a-z][\w*=?]*|(?:{_AMINO})\d+[\w*=]*|(?-i:[A-Z]\d{{2,5}}[A-Z*])(?!\w))
      | (?P<accession>(?:n[mcpg]_|rs)\d[\d.]*)
      | (?P<amino>(?:{_AMINO_NAMES})\b)
      | (?P<ratio>\d[\d,]{{0,11}}/\d[\d,]{{0,11}})
      | (?P<number>\d[\d,]{{0,11}}(?:\.\d{{1,12}})?(?:e-\d\d?)?%?(?![a-z]))
      | (?P<word>[a-z\d]+(?:-[a-z\d]+)*)
      | (?P<mark>[:;(<>=])""",
    re.VERBOSE | re.IGNORECASE,
)
_SUFFIX = re.compile(r"(?<=...)(?:ing|ed|es|e|s|ly)$")
_CONCEPTS = {
    word: concept
    for concept, words in json.loads(Path(__file__).with_name("concepts.json").read_bytes()).items()
    for word in words.split()
}
_FREQUENCY_STEPS = (1e-4, 1e-3, 1e-2, 0.15, 0.5, 0.7)
"""Allele frequencies matter by their order of magnitude; the last steps are for predictors' scores."""
_CACHED_CHUNKS = 200_000
_LONGEST_CHUNK = 200


def word_hash(name: str) -> int:
    return crc32(name.encode())


def _size(token: str) -> str:
    digits = token.replace(",", "")
    if "/" in digits:
        part, whole = map(int, digits.split("/"))
        if whole < 200:
            return "#all" if part == whole else "#some"
        value = part / whole
    elif digits.isdigit():
        return f"#{min(int(digits), 3)}" if len(digits) == 1 else f"#{min(len(digits), 5)}digits"
    else:
        value = float(digits.rstrip("%")) / (100 if digits.endswith("%") else 1)
    return f"#step{sum(value >= step for step in (*_FREQUENCY_STEPS, 1, math.inf))}"


def _read(kind: str | None, token: str) -> tuple[str, str]:
    """A token's stem, and its concept if it has one."""
    if kind in ("ratio", "number"):
        size = _size(token)
        return size, size if size.startswith("#step") else ""
    if kind not in ("word", "mark"):
        return f"#{kind}", ""
    lower = token.lower()
    concept = _CONCEPTS.get(lower, "")
    if not concept and token.isupper() and not token.isalpha():
        return "#symbol", ""
    return _SUFFIX.sub("", lower)[:9], concept


class _Chunks(dict[str, bytes]):
    """The packed words of each run of characters between spaces. Few runs are new, so most cost one look-up."""

    def __missing__(self, chunk: str) -> bytes:
        read = (_read(match.lastgroup, match[0]) for match in _TOKEN.finditer(chunk[:_LONGEST_CHUNK]))
        packed = b"".join(struct.pack("<II", word_hash(stem), word_hash(concept)) for stem, concept in read)
        if len(self) >= _CACHED_CHUNKS:
            self.clear()
        if len(chunk) <= _LONGEST_CHUNK:
            self[chunk] = packed
        return packed


_CHUNKS = _Chunks()


def words(texts: Sequence[str]) -> tuple[NDArray[np.uint32], NDArray[np.uint32], NDArray[np.int64]]:
    """Stems and concepts (0 for none) of all the texts end to end, and each text's number of words."""
    look_up = _CHUNKS.__getitem__
    packed = [b"".join(map(look_up, text.split())) for text in texts]
    pairs = np.frombuffer(b"".join(packed), "<u4").reshape(-1, 2)
    return pairs[:, 0].copy(), pairs[:, 1].copy(), np.fromiter(map(len, packed), np.int64, len(packed)) // 8


def mix(first: NDArray[np.uint32], second: NDArray[np.uint32] | int) -> NDArray[np.uint32]:
    """Hash ordered pairs."""
    mixed = first * np.uint32(0x9E3779B1)
    mixed ^= mixed >> 15
    mixed += np.asarray(second, np.uint32)
    return mixed * np.uint32(0x85EBCA6B)
