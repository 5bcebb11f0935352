"""Reads a classification as labs write it: `VUS`, `Class 3`, `3`, `LP`, `likely path`."""

import re
import unicodedata
from functools import lru_cache

from vuswatch_core.clinvar.calls import OTHER
from vuswatch_core.clinvar.vocabulary import Label, term

_PATHOGENIC = r"path(?:o(?:gen(?:ic|e|a|ica|o|ico)?|geen)?)?|disease causing|deleterious"
_BENIGN = r"ben(?:ign[eao]?|in)?|polymorphism|neutral|gutartig"
_LIKELY = r"likely|lik|l|prob(?:abl[ey])?|probable?mente?|wahrscheinlich|waarschijnlijk"
_UNCERTAIN = (
    r"vo?u[cs]?s|vsi|uv|unclassified variant|uncertain|unknown|unclear|unklar(?:e[rn]?)?|incertaine|inconnue|incierto"
)
_LEANS = r"(?:favou?r(?:s|ing)?|lean(?:s|ing)?|suspicious|possibly)(?: towards?| for)?"
_LEANING = rf"{_LEANS}(?: likely)? (?:{_PATHOGENIC}|{_BENIGN})"
# The numbers are IARC's classes, which ACMG's five share. They are read in this order, and each takes its words out.
_SPELLINGS = [
    (Label.UNCERTAIN, rf"(?:{_UNCERTAIN})(?: significance)?(?: {_LEANING}| [abc]\b)?|c?3[abc]?|iii"),
    (Label.BENIGN, rf"(?:(?:{_LIKELY}) ?)?(?:(?:not|non) ?(?:{_PATHOGENIC})|{_BENIGN})|l?bv?|c?[12]|ii?"),
    (Label.PATHOGENIC, rf"(?:(?:{_LIKELY}) ?)?(?:{_PATHOGENIC})|v?l?pv?|plp|c?[45]|i?v"),
    (OTHER, r"(?:(?:established|likely) )?risk (?:factor|allele)|drug response|pseudodeficiency(?: allele)?"),
]
_PATTERNS = [(str(label), re.compile(rf"\b(?:{spellings})\b")) for label, spellings in _SPELLINGS]
_ACMG_CODE = re.compile(r"\b(?:pvs|ps|pm|pp|ba|bs|bp)\d(?: (?:very strong|strong|moderate|supporting|sup|mod))?\b")
_SCALE = re.compile(r"\b(?:acmg|iarc|class(?:e|ification)?|klasse|clase|cat(?:egory)?)(?![a-z])")
_SAYS_NO_CLASS = frozenset(
    """variant variante mutation of de or and clinical clinically significance signifikanz signification significado
    hot warm tepid cool cold ice high mid low reduced penetrance carrier het heterozygous hom homozygous""".split()  # noqa: SIM905
)


@lru_cache(maxsize=4096)
def own_class(text: str) -> str | None:
    """`P/LP`, `VUS`, `B/LB` or `other`. None if it names two classes, or has a word that could turn its meaning."""
    if label := term(text).label:
        return label.value
    if "?" in text:
        return None
    unaccented = re.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text)).casefold()
    words = " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=\d)[.,]0+\b", "", unaccented)))
    words = _ACMG_CODE.sub(" ", _SCALE.sub(" ", words))
    named = set()
    for name, pattern in _PATTERNS:
        words, count = pattern.subn(" ", words)
        if count:
            named.add(name)
    return named.pop() if len(named) == 1 and _SAYS_NO_CLASS.issuperset(words.split()) else None
