"""Read the numbers that set a code's strength. Each function takes a clause in lower case."""

import re
from functools import lru_cache

_UP_TO_TWENTY = """no one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
    seventeen eighteen nineteen twenty"""
_NUMBER_WORDS = {word: value for value, word in enumerate(_UP_TO_TWENTY.split())}
_NUMBER_WORDS |= {"zero": 0, "a": 1, "an": 1, "single": 1, "another": 1, "both": 2, "dozen": 12, "dozens": 24}
_NUMBER_WORDS |= {"thirty": 30, "forty": 40, "fifty": 50, "hundreds": 200}
_VAGUE_COUNTS = {"few": 3, "several": 4, "multiple": 4, "many": 10, "numerous": 10}
"""What a word is taken to mean where the lab gives no number."""
_VALUES = _NUMBER_WORDS | _VAGUE_COUNTS
_WORD = re.compile(r"\d{1,3}(?:,\d{3})+|[\w.*:+/>-]*\w\+?|[();]")
_NUMBER = re.compile(r">?(\d{1,3}(?:,\d{3})+|\d{1,5})(?:\+|/[\d,]+)?")
_LINKS_AND_UNITS = "( ) ; in with from and or to at who year years month months day days studies"
_ENDS_A_COUNT = frozenset(_LINKS_AND_UNITS.split())
_LONGEST_COUNT = 6
"""How many words may stand from a number to the noun that it counts."""

_PEOPLE = "proband patient individual case subject child person people woman women man men male female infant fetus"
_FAMILIES = ("famil", "kindred", "pedigree")
_PROBANDS = (*_PEOPLE.split(), *_FAMILIES, "occurrence", "homozygote", "heterozygote", "hemizygote")
_RELATIVES = ("meios", "segregations", "relative", "member", "sib", "brother", "sister", "affected", "individual")
_DE_NOVO = (*_PEOPLE.split(), "trio", "novo", "occurrence", "report", "observation")
_HOMOZYGOTES = ("homozyg", "hemizyg")
_UNAFFECTED = ("healthy", "unaffected", "asymptomatic", "control")
_HEALTHY = (*_UNAFFECTED, *_HOMOZYGOTES)
_HOMOZYGOTES_AFTER_COLON = re.compile(r"zygotes?[:=] ?(\d+)")
_PLURAL_PEOPLE = re.compile(r"probands|patients|individuals|cases|families|children")
_VARIANT_NAME = re.compile(r"\b(?:p\. ?\(?[a-z]{1,3}\d|c\.\d|ivs\d|[a-z]\d{2,4}[a-z*](?!\w))")

_THRESHOLD = re.compile(
    r"(?:threshold|cut-?off|expected|credible)\D{0,60}?\d[\d.e-]*%?|[(\[] ?[<>]=? ?[\d.]+%?"
    r"|[<>]=? ?[\d.]+%? (?:thres|cut)"
    r"|95% ?ci|ci,? 95%|<=? ?[\d.]+%?|95% conf|\bvs?\.? ?\d[\d.e-]*|version \d[\d.]*|\d\.\d+\.\d+"
    r"|gnomad ?[vr]?\.?[234](?:\.\d)+(?![\d%])|http\S+|(?:revel|score)\D{0,20}\d[\d.]*"
)
_FREQUENCY = re.compile(
    r"(?<![\w.])(?:(?P<percent>\d*\.?\d+) ?(?:%|percent)|(?P<share>0?\.\d+(?![\de])|\d(?:\.\d+)?e-\d{1,2})"
    r"|(?P<part>\d[\d,]{0,9}) ?(?:/|of|out of|in) ?(?P<whole>\d[\d,]{2,11}))"
)
_MAY_BE_A_FREQUENCY = re.compile(r"\d(?: ?%| ?percent|\.\d|e-| ?(?:/|of|out of|in) ?\d)| \.\d")
_FEWEST_ALLELES = 1000
"""In a smaller sample, one carrier would look like a common variant."""
_REVEL = re.compile(
    r"revel(?:(?!thresh|cut|spliceai|[<>])\D){0,70}?(?<![\d.])(0?\.\d+|1\.0+)|(0?\.\d+) (?:by|in|from) revel"
)
_PERCENT = re.compile(r"(?<![\w.])(\d{1,3}(?:\.\d+)?) ?%(?P<lost> (?:\w+ )?(?:reduc|decreas|loss|lower|less))?")
_LOST_BY = re.compile(r"(?:by|(?:reduction|decrease|loss) of) (?:about |approximately |over |more than |[~>])?$")


def _value(word: str) -> int | None:
    if word in _VALUES:
        return _VALUES[word]
    return int(number[1].replace(",", "")) if not word[0].isalpha() and (number := _NUMBER.fullmatch(word)) else None


def _counts(nouns: tuple[str, ...], clause: str) -> list[int]:
    """Each number that counts a word beginning as one of `nouns`. "3 of 200 patients" is 3."""
    words = _WORD.findall(clause)
    found, count, counted_at = [], None, 0
    for place, word in enumerate(words):
        if word.startswith(nouns):
            if count is not None and place - counted_at <= _LONGEST_COUNT:
                found.append(count)
            count = None
        elif word in _ENDS_A_COUNT or (word in _UNAFFECTED and nouns is _PROBANDS):
            count = None
        elif (value := _value(word)) is not None and not (count is not None and words[place - 1] == "of"):
            count, counted_at = value, place
    return found


def probands(clause: str) -> int:
    """The largest count of patients. "In patients" is two, and a clause that counts none has one."""
    return max(_counts(_PROBANDS, clause), default=2 if _PLURAL_PEOPLE.search(clause) else 1)


def meioses(clause: str) -> int:
    """Failing a count of meioses or relatives, each family is taken to give two."""
    return max(_counts(_RELATIVES, clause), default=2 * max(_counts(_FAMILIES, clause), default=1))


def de_novo_cases(clause: str) -> int:
    """The count nearest to the words "de novo": of twenty patients, one may be de novo."""
    before, _, after = clause.partition("novo")
    return next(iter(_counts(_DE_NOVO, after) or _counts(_DE_NOVO, f"{before}novo")[::-1]), 1)


def healthy_carriers(clause: str) -> int | None:
    return max(_counts(_HEALTHY, clause) or _counts(_PROBANDS, clause), default=None)


def homozygotes(clause: str) -> int | None:
    return max(_counts(_HOMOZYGOTES, clause) or map(int, _HOMOZYGOTES_AFTER_COLON.findall(clause)), default=None)


def variants_named(clause: str) -> int:
    return len(_VARIANT_NAME.findall(clause))


@lru_cache(maxsize=8)  # the direction, the code and its strength each ask
def allele_frequency(clause: str) -> float | None:
    """The highest frequency given for the variant, leaving out the thresholds that it is compared with."""
    if not _MAY_BE_A_FREQUENCY.search(clause):
        return None
    found = []
    for match in _FREQUENCY.finditer(_THRESHOLD.sub(" ", clause)):
        if match["whole"]:
            part, whole = (int(match[name].replace(",", "")) for name in ("part", "whole"))
            if whole >= _FEWEST_ALLELES or (whole > part > 4):
                found.append(part / whole)
        else:
            found.append(float(match["percent"]) / 100 if match["percent"] else float(match["share"]))
    return max((value for value in found if value <= 1), default=None)


def revel(clause: str) -> float | None:
    return float(match[1] or match[2]) if "revel" in clause and (match := _REVEL.search(clause)) else None


def residual_activity(clause: str) -> float | None:
    """The lowest activity given, in percent of the wild type's. "Reduced by 80%" leaves 20."""
    found = [
        100 - float(match[1])
        if match["lost"] or _LOST_BY.search(clause, match.start() - 40, match.start())
        else float(match[1])
        for match in _PERCENT.finditer(clause)
    ]
    return min(found, default=None)
