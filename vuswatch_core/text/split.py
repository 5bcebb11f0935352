"""Find the sentences of a summary, as offsets into the text as submitted."""

import re
import sys
from functools import cache, lru_cache
from typing import Any

from vuswatch_core.text.clean import BROKEN_SPACE, FILLER

_ABBREVIATIONS = """al approx ca cf dr e.g eg i.e ie vs viz fig figs suppl supp ref refs vol pp no nos st inc ltd
    jr sr ph.d m.d u.s u.k p c g m n r chr pt pts resp incl etc jan feb apr aug sept oct nov dec"""
_STARTERS = """this the these it in therefore thus however based for although a an we there to of additionally
    furthermore moreover taken given functional experimental computational algorithms clinvar"""

_SPACE = rf"(?:[\s\x00-\x1f\u200b\ufeff]|{FILLER}|{BROKEN_SPACE}|&nbsp;|&\#1[03];|\xc2\xa0)"
_CODE = r"(?:PVS|PS|PM|PP|BA|BS|BP)\d"
# Every branch opens with one of a few characters, which lets the engine skip to them.
_CANDIDATE = re.compile(
    rf"""[(\[.?!;\nPB](?:
        (?<=[a-z)][PB]) (?P<glued>) (?=(?:VS|[SMPA])\d\w{{0,12}}\ ?[:-]\ )            # "cohortsPP3: ..."
      | (?<=\() (?:[^()]{{1,300}}+|\([^()]{{0,200}}+\)){{0,9}}+ (?<![.?!])\)      # a citation's full stops end nothing
      | (?<=\[) [^\[\]]{{0,400}}+ (?<![.?!])\]
      | (?<=[.?!]) (?P<stop>["')\]\u201d\u2019]{{0,3}}+)
            (?: {_SPACE}++ (?!\(?(?:PMID|PubMed)|\((?:{_CODE}|[A-Z]\w++\ et\ al))
              | (?<=[a-z]{{2}}\.|.[\d)\]%A-Z]\.) (?=[A-Z][a-z]|A\ |{_CODE})
              | (?<=[a-z]{{3}}\.) (?=[A-Z]) )
      | (?<=;) (?P<item>) {_SPACE}++ (?=(?:[A-Z][a-z]++|A|RNA)[ -](?!et\ |and\ )[a-z]{{2}})
      | (?<=\n) (?P<line>)
            (?: [ \t\r]*+\n\s*+ | [ \t]*+ (?=[-*\u2022]\ |{_CODE}\w*+\ ?[:-]|[A-Z][a-z]++:\ |This\ |In\ summary) )
    )""",
    re.VERBOSE,
)
_LEADING = re.compile(rf"{_SPACE}*+")
_NEXT_WORD = re.compile(r"\S{1,20}")
_CONTEXT = 20


@cache
def punkt() -> Any:
    """NLTK's Punkt with parameters of our own, so that it needs no data download."""
    from nltk.tokenize.punkt import PunktParameters, PunktSentenceTokenizer

    parameters = PunktParameters()
    parameters.abbrev_types = set(_ABBREVIATIONS.split())
    parameters.sent_starters = set(_STARTERS.split())
    return PunktSentenceTokenizer(parameters)


def load_punkt_quickly() -> None:
    """Keeps scipy.stats and scikit-learn from NLTK, which takes three times as long to import if it finds them.

    The parts of NLTK that need them stay unusable, so this is not for a process that is someone else's.
    """
    hidden = {"scipy.stats", "sklearn"} - sys.modules.keys()
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]  # None makes the import fail
    try:
        punkt()
    finally:
        for name in hidden:
            del sys.modules[name]


@lru_cache(maxsize=1 << 16)
def _breaks(last: str, following: str) -> bool:
    if len(last) == 2 and following.lower() in punkt()._params.sent_starters:
        return following[0].isupper()  # Punkt takes the A of "hemophilia A. This" for an initial
    if following[0].islower() and following.isalpha() and following.islower() and len(last) < 6:
        return False  # an abbreviation that is not listed, as in "S. cerevisiae" or "freq. of"
    return bool(punkt().text_contains_sentbreak(f"{last} {following}"))


def _ends_sentence(text: str, match: re.Match[str]) -> bool:
    if match.lastgroup != "stop":
        return match.lastgroup is not None
    stop = match.start()
    following = _NEXT_WORD.match(text, match.end())
    if not following or text[stop - 1 : stop] in ")]":
        return True
    last = text[max(stop - _CONTEXT, 0) : stop + 1].rsplit(None, 1)[-1]
    return _breaks(last, following[0])


def spans(text: str) -> list[tuple[int, int]]:
    """Start and end of each sentence. Items of a list joined by semicolons count as sentences."""
    found = []
    start = leading.end() if (leading := _LEADING.match(text)) else 0
    for match in _CANDIDATE.finditer(text, start):
        if _ends_sentence(text, match):
            glued = match.lastgroup == "glued"
            end = match.start() if glued else match.end(match.lastgroup or 0)
            found.append((start, start + len(text[start:end].rstrip())))
            start = end if glued else match.end()
    found.append((start, len(text.rstrip())))
    return [(start, end) for start, end in found if start < end]
