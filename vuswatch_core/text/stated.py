"""The ACMG codes that a summary names: at what strength, and whether it applies them to this variant."""

import re
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

from vuswatch_core.text.acmg import ACMG_CODE, Code, Strength, default_strength

_STRENGTH_WORD = (
    r"(?:very[ _-]?str(?:ong)?|v[_-]?str(?:ong)?|stand[ _-]?alone|sup(?:p|port|porting|portive)?"
    r"|mod(?:erated?)?|str(?:ong)?)"
)
_MENTION = re.compile(
    rf"""(?: (?<![A-Za-z\d]) (?=[PBpb]) | (?:(?<=[a-z\d])|(?<=mAD)) (?=[PB]\w{{2,14}}(?:_|\ ?[:-]\ ))
          | (?<=[a-z]{{3}}) (?=[PB]) )
    (?P<code>(?i:{ACMG_CODE})) (?!\d)
    (?: (?i: \ ?_\ ? (?P<suffix> very[ _-]?s[a-z]* | stand[ _-]?alone
                               | (?-i:(?i:v_?str|s[uo]?p|m[od]|str)(?:[a-z]+|[A-Z]+(?![a-z\d]))?)
                               | (?:vs|sa|[pb](?:vs|[pms])|[pmsa])(?![a-z\d]) ) )
      | (?i: [-.]? (?P<joined> {_STRENGTH_WORD} | (?<=-)(?:vs|[pms]) ) (?![a-z\d-]) )
      | (?i: \ ?[(\[] (?P<bracketed> {_STRENGTH_WORD} | vs | [pms] ) (?:\ (?:evidence|strength
            |level))? (?:[)\]]|(?=[,;])) )
      | (?i: (?:\ ?[-:=,]\ ?|\ ) (?P<spaced> {_STRENGTH_WORD} )
             (?=\ ?(?:$|[^\w\s]|(?:and|met|is|was|not|applied|level|strength|evidence\W*$)\b|{ACMG_CODE})) )
      | (?i: (?:\ \w+){{0,4}}?\ (?:at|as|with|(?:up|down)graded\ to|(?:reduced|increased
            |modified)\ to)\ (?:an?\ |the\ )?
             (?P<phrased> {_STRENGTH_WORD} ) \b (?:\ (?:level|strength))? )
      | (?![A-Z](?![a-z])|[a-z]|[ -](?:protein|gene|binding|phosphatase|domain|mutant|mice|cells|catalytic|subunit)\b)
    )""",
    re.VERBOSE,
)
_MAY_MENTION = re.compile(r"[PBpb](?:VS|vs|[SMPAsmpa])[1-7](?!\d)")
"""A quick look, which spares most sentences the long pattern."""
_BETWEEN_CODES = re.compile(r"(?:[\s,;/+&]|\band\b|\bn?or\b|\([^()]{0,25}\)|_[A-Za-z]+){0,8}")
_APPLY = (
    r"(?:me[et]+(?:s|ing)?|appl\w+|us(?:e|ed|able)|implement\w+|count\w*|award\w*|assign\w*|satisf\w+|fulfil\w*"
    r"|reach\w*|invoked|given|considered|scored|evaluated|assessed|included)"
)
_REFUSED_AFTER = re.compile(
    rf"""[\s_:=(,)-]* (?:\([^()]{{0,25}}\)\ )? (?:(?:criteri\w+|codes?|rules?|evidence|thresholds?)\ )?
    (?: (?:(?:is|are|was|were|does|do|did|has|have|could|can|should|will|would|therefore|thus|also)\ ?){{0,3}}
        (?:not|n't|no\ longer)[\s_-]? (?:(?:be|been|yet|currently|therefore)\ ){{0,2}} {_APPLY}
      | un-?met | n/?a\b | (?:(?:is|was)\ )? (?:supplanted|superseded|withheld|excluded|removed|inapplicable
            |rejected) )""",
    re.VERBOSE | re.IGNORECASE,
)
_REFUSED_BEFORE = re.compile(
    rf"""(?: (?:\b(?:not|cannot|unable|insufficient|fail(?:s|ed)?|too\ \w+|short\ of)|n't)\ (?:[\w'/-]+\ ){{0,5}}?
             (?:{_APPLY}|sufficient|enough|allow|qualify|eligible|for)
           | \b(?:not|unmet|neither|nor|no|without|preclud\w+|prevent\w+|overrode|would\ have|instead\ of|rather\ than)
             (?=\ (?:the\ )?(?:$|use|appl|consider|implement|receiv|criteri|code|met)|:)
           | \bnot[ _-]?(?:met|applied|applicable)
         ) (?:[ :(]+[\w'/-]+){{0,7}}? [ :(]* $""",
    re.VERBOSE | re.IGNORECASE,
)
_NEW_STATEMENT = re.compile(r";|\b(?:but|however|so|therefore|thus|and (?:meets?|is|was)|while|whereas)\b|, meet", re.I)
_ENDS_WITH_NOT = re.compile(r"(?:\bnot|\bneither|\bno) $")
_THRESHOLD_BEFORE = re.compile(r"(?:threshold|cut-?off)s?(?: \([^()]*\)| (?:of )?[<>=\d.% ]+)? (?:\w+ ){1,3}$")
_THRESHOLD_AFTER = re.compile(r" (?:threshold|cut-?off|recommendation|decision tree|flow ?chart|guid)|-?eligi?ble")
_HEADING = re.compile(r" ?(?::|=>|- ) ?[\w<]")
_OTHER_AT_RESIDUE = re.compile(
    r"\b(?:another|other|different|second|alternat\w+) (?:[\w/-]+ ){0,4}(?:variant|change|substitution|mutation)", re.I
)
_OTHER_ALLELE = re.compile(r"in trans\b|in cis\b|compound het|(?:second|other) allele", re.IGNORECASE)
_THIS_VARIANT = re.compile(r"\b(?:this|the present|the current) (?:variant|alteration|change)\b", re.IGNORECASE)
_EARNED_FROM_OTHER_VARIANTS = frozenset({"PS1", "PM5", "PM1", "PM3", "PP2", "BP1", "BP2", "BP5"})
_EARNED_FROM_PATIENTS = frozenset({"PM3", "BP2", "BP5", "PP4", "PS4", "PP1", "BS2", "BS4"})
_REACH = 120


class Use(Enum):
    MET = auto()
    NOT_MET = auto()
    IN_PASSING = auto()
    """As in "the threshold for BS1", which does not say on which side the variant falls."""
    OTHER_VARIANT = auto()


class Mention(NamedTuple):
    code: str
    strength: Strength | None
    """None where the lab writes no strength."""
    use: Use
    start: int
    end: int
    heading: bool
    """It heads its own evidence, as in "PM2: absent from gnomAD"."""

    def as_code(self) -> Code:
        return Code(code=self.code, strength=self.strength or default_strength(self.code), stated=True)


def _strength(word: str) -> Strength:
    word = word.lower()
    if word in ("pp", "pm", "ps", "pvs", "bp", "bm", "bs", "bvs"):
        word = word[1:]
    if word.startswith("v"):
        return Strength.VERY_STRONG
    if word in ("a", "sa") or word.startswith("sta"):
        return Strength.STAND_ALONE
    if word == "s" or word.startswith("str"):
        return Strength.STRONG
    return Strength.MODERATE if word.startswith("m") else Strength.SUPPORTING


def _runs(sentence: str) -> Iterator[list[re.Match[str]]]:
    """Codes that stand together, as in "PM2, BS1 and BA1 are not met", share what is said of them."""
    run: list[re.Match[str]] = []
    for match in _MENTION.finditer(sentence):
        if run and not _BETWEEN_CODES.fullmatch(sentence, run[-1].end(), match.start()):
            yield run
            run = []
        run.append(match)
    if run:
        yield run


def _use(before: str, after: str) -> Use:
    statement = _NEW_STATEMENT.split(before)[-1]
    bracketed = statement.endswith(("(", "[")) and not statement.rstrip("([ ").endswith(("met", "applied", "for"))
    if _REFUSED_AFTER.match(after) or (not bracketed and _REFUSED_BEFORE.search(statement)):
        return Use.NOT_MET
    return Use.IN_PASSING if _THRESHOLD_BEFORE.search(before) or _THRESHOLD_AFTER.match(after) else Use.MET


def _codes_open_to(before: str) -> frozenset[str] | None:
    """After another variant is named, only the codes that this variant can earn from it are this variant's."""
    before = _THIS_VARIANT.split(before)[-1]
    if _OTHER_ALLELE.search(before):
        return _EARNED_FROM_PATIENTS
    return _EARNED_FROM_OTHER_VARIANTS if _OTHER_AT_RESIDUE.search(before) else None


def mentions(sentence: str) -> tuple[Mention, ...]:
    """Every code that a cleaned sentence names."""
    if not _MAY_MENTION.search(sentence):
        return ()
    found: list[Mention] = []
    for run in _runs(sentence):
        start, end = run[0].start(), run[-1].end()
        since = found[-1].end if found else 0
        after = sentence[end : end + _REACH]
        use = _use(sentence[max(start - _REACH, since) : start], after)
        heading = bool(_HEADING.match(after))
        if use is Use.MET and found and found[0].heading and sentence.endswith(("meets ", "met "), 0, start):
            use = Use.IN_PASSING  # "PS4: it meets PM2, and was seen in six probands"
        allowed = None if heading else _codes_open_to(sentence[max(start - 3 * _REACH, since) : start])
        # In "PS3, PM2, PP3 not met" the refusal may be the last code's alone; "and", "or" or a plural verb shares it.
        shared = re.search(r"\b(?:and|n?or|are|were)\b|/", sentence[start : end + 6]) or (start == 0 and heading)
        last_alone = use is Use.NOT_MET and len(run) > 1 and not shared and _REFUSED_AFTER.match(after)
        for match in run:
            code = match["code"].upper()
            own = Use.MET if last_alone and match is not run[-1] else use
            if _REFUSED_AFTER.match(sentence, match.end()):
                own = Use.NOT_MET
            found.append(
                Mention(
                    code=code,
                    strength=_strength(match[match.lastgroup or 0]) if match.lastgroup != "code" else None,
                    use=Use.OTHER_VARIANT if allowed and code not in allowed else own,
                    start=match.start(),
                    end=match.end(),
                    heading=heading,
                )
            )
    return tuple(found)


def without_codes(text: str) -> str:
    return _MENTION.sub("", text)


def stated_codes(listed: Sequence[Mention], in_prose: Sequence[Mention]) -> list[Code]:
    """A summary's met codes, from those in its verdict and those beside its evidence.

    The verdict's list is the lab's last word, unless it only adds to the codes in the prose.
    """
    in_list, beside = ({mention.code for mention in each} for each in (listed, in_prose))
    if len(in_list) < 2 and len(beside - in_list) > len(in_list & beside):
        listed = [*in_prose, *listed]
    strengths = {mention.code: mention.strength for mention in (*in_prose, *listed) if mention.strength}
    by_code = {mention.code: mention._replace(strength=strengths.get(mention.code)) for mention in listed}
    return [mention.as_code() for mention in by_code.values()]
