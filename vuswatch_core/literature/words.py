"""A passage as DAVI reads it: stems, without stop words, and with each negation joined to the word that follows."""

import re
from functools import cache, lru_cache
from itertools import pairwise
from typing import Any

from vuswatch_core.text.clean import clean

_STOP_WORDS = """a about above after again against all also am an and any are as at be because been before being below
    between both but by can could did do does doing down during each few for from further had has have having he her
    here hers him his how i if in into is it its itself just may me might more most my now of off on once only or other
    our out over own same she should so some such than that the their them then there these they this those through to
    too under until up very was we were what when where which while who whom why will with would you your et al"""
_STOP = frozenset(_STOP_WORDS.split())
_NEGATIONS = frozenset({"not", "no", "nor", "neither", "never", "without", "cannot"})
# An ACMG code would give the label away, and no paper has one where it reports its own assay.
_NOISE = re.compile(r"\b(?:pvs|ps|pm|pp|ba|bs|bp)\d\w*|\bpmids?\d*|https?://\S+")
_TOKEN = re.compile(r"[a-z][a-z0-9]+|[.;](?!\d)")


@cache
def _stemmer() -> Any:
    from nltk.stem.snowball import EnglishStemmer  # NLTK is slow to load

    return EnglishStemmer()


@lru_cache(maxsize=1 << 16)
def _stem(word: str) -> str:
    return str(_stemmer().stem(word))


def stems(text: str) -> list[str]:
    found, prefix = [], ""
    for token in _TOKEN.findall(_NOISE.sub(" ", clean(text).lower().replace("n't", " not"))):
        if token in _NEGATIONS:
            prefix = "not_"
        elif token not in _STOP:
            if token not in ".;":
                found.append(prefix + _stem(token))
            prefix = ""
    return found


def with_pairs(words: list[str]) -> list[str]:
    """Direction lies in pairs, such as "similar wild" and "reduc activ"."""
    return [*words, *(f"{first} {second}" for first, second in pairwise(words))]
