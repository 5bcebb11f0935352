"""Phrases that mark a verdict."""

import re

from vuswatch_core.text.acmg import ACMG_CODE
from vuswatch_core.text.cues import Cue

# The phrase list of ClinVar-BERT's rule-based filter (Li et al., appendix A.1.1), with like phrases folded together.
_CONCLUSION = re.compile(
    r"""\b(?: in\ (?:summary|conclusion|brief) | to\ (?:summarize|conclude) | therefore, | tak(?:en|ing)\ together
      | is\ therefore\ predicted\ to\ be | this\ alteration\ remains\ unclear | for\ these\ reasons | as\ such
      | considering\ (?:all\ the\ evidence|that\ this\ is\ a|available) | given\ all\ the\ evidence
      | after\ careful\ consideration | upon\ review\ of\ the\ evidence | since\ supporting\ (?:an\ )?evidence
      | based\ on\ (?:the\ )?(?:(?:currently\ )?available|above)\ (?:evidence|information)
      | based\ on\ (?:the\ (?:results|evidence\ outlined|classification\ scheme)|insufficient\ or\ conflicting)
      | due\ to\ (?:insufficient\ evidence|these\ contrasting|limited\ information|the\ potential\ impact\ of)
      | it\ has\ been\ classified\ as | as\ classified\ by\ the\ original\ submitter | resulted\ in\ a\ classification
      | we\ (?:consider\ it\ to\ be|classify|interpret) | insufficient\ evidence\ to\ classify
      | the\ clinical\ significance\ of\ this\ variant\ is | collective\ evidence\ supports | leading\ us\ to\ conclude
    )""",
    re.VERBOSE,
)
_CLASS = r"""(?i: (?:an?\ )? (?:likely\ |probably\ |common\ )?
    (?: pathogenic | benign | disease[-\ ]causing | deleterious | VUS
      | (?:variant\ )? (?:of\ )? un(?:certain|known)\ (?:clin|sig) ))"""
_OPENING_VERDICT = re.compile(
    r"(?:In summary|In conclusion|Taken together)\b"
    r"|(?:Likely (?:benign|pathogenic)|Benign|Pathogenic|Class \d[a-z ]*) (?:variant )?(?:based|because)"
)
_STATED_VERDICT = re.compile(
    rf"""\ is\ (?:
        (?:\w+\ )? (?:considered|classified|interpreted|categorized|known|expected)\ (?:to\ be\ |as\ )? {_CLASS}
      | a\ (?:known|common|well[-\ ]\w+)\ {_CLASS}
      | not\ (?:expected|anticipated)\ to\ (?:have\ clin|cause\ disease) )""",
    re.VERBOSE,
)
_ANOTHER_VARIANT = re.compile(r"\b(?:other|another|different|second|same|trans|cis|which|that)\b", re.IGNORECASE)
_SOMEONE_ELSE = re.compile(
    r"^(?:Another|Other|A different) |ClinVar|submitter|laboratories|authors|published|co-occur|(?:tool|program)s\b"
)
_ONE_CRITERION = re.compile(rf"^{ACMG_CODE}\w*(?: not met)? ?[:-] |{ACMG_CODE}\w* (?:is|was) (?:not )?met")
_JUDGING = re.compile(
    r"pathogenic|benign|significan|uncertain|unclear|\bVUS|classif|interpret|caus|insufficient|deleterious|have clin",
    re.IGNORECASE,
)
_REASONS = re.compile(r"\b(?:because|based on|due to) ", re.IGNORECASE)
_CODE_AT_END = re.compile(rf"{ACMG_CODE}(?!\d)(?:[_:( -]{{1,2}}\w+(?: [sS]trong)?\)?)?[.;\])]* ?$")
_CODE_BESIDE_WORDS = Cue(rf" \({ACMG_CODE}|(?:^|: ){ACMG_CODE}\w* ?[:-] \w", needs=("(P", "(B", ": ", "- "))
_CODE_LIST = re.compile(
    r"(?:\W*|\S{1,20}: ?|.{0,200}(?i:criteri|codes?|categories|ACMG|tags?|rules)[^:]{0,150}: ?)"
    r"(?>[A-Z]{2,3}\d{1,2}(?:[_:( -]{1,2}[A-Za-z]++(?!\d)(?: [sS]trong)?\)?)?(?:\W|and){0,7})++"
)
_SUSPICION = Cue(
    r"""(?: suspici(?:ous|on)\ (?:(?:for|of)\ (?:an?\ |its\ |being\ )?(?:likely\ )?
          |that\ (?:[\w.>-]+\ ){0,5}?(?:be|is)\ )
          | suspect(?:s|ed)?\ (?:that\ )?(?:[\w.>-]+\ ){0,5}?(?:be|is)\ (?:an?\ )?(?:likely\ )?
          | (?:favou?r(?:s|ing|ed)?|lean(?:s|ing)?(?:\ towards?)?|in\ favou?r\ of)[\ :-]+(?:an?\ |being\ )?(?:likely\ )?
          | (?:VUS|significance)\W{1,3}(?:\w+\ )?(?:possibly|probably|potentially|suspected)\ )
        (?:pathogenic|disease[ -]causing)
      | \b(?:hot|warm)\ VUS\b | \bVUS[ -](?:high|3A)\b | evidence\ (?:\w+\ ){0,2}(?:indicates
            |suggests)\ that\ th(?:e|is)\ variant
        \ (?:is|may\ be)\ pathogenic,\ but""",
    flags=re.VERBOSE | re.IGNORECASE,
    needs=(
        "uspic",
        "uspect",
        "avor",
        "avour",
        "lean",
        "Lean",
        "VUS",
        "ossibly",
        "robably",
        "otentially",
        "pathogenic, but",
    ),
)
_DENIED = re.compile(r"\b(?:not|no|nor|neither|never|without|against)\b(?: \w+){0,4} $|n't $", re.IGNORECASE)
_SUBJECT_REACH = 120


def is_conclusion(sentence: str) -> bool:
    """The paper's rule-based filter."""
    return _CONCLUSION.search(sentence.lower()) is not None


def states_verdict(sentence: str) -> bool:
    """A verdict in so many words. At the end of a long sentence of evidence, a linear model would outvote it."""
    if _OPENING_VERDICT.match(sentence):
        return True
    if not (stated := _STATED_VERDICT.search(sentence)):
        return False
    subject = sentence[max(stated.start() - _SUBJECT_REACH, 0) : stated.start()]
    # Its reasons may mention other laboratories or variants without making the verdict theirs.
    link = _REASONS.search(sentence, stated.end())
    return may_judge(sentence[: link.start()] if link else sentence) and not _ANOTHER_VARIANT.search(subject)


def may_judge(sentence: str) -> bool:
    """It has a verdict's words, and neither puts them in someone else's mouth nor spends them on one criterion."""
    return bool(
        _JUDGING.search(sentence) and not _SOMEONE_ELSE.search(sentence) and not _ONE_CRITERION.search(sentence)
    )


def lists_codes(sentence: str) -> bool:
    """It is a bare list of ACMG codes, which stands in for a verdict."""
    return bool(_CODE_AT_END.search(sentence, max(len(sentence) - 30, 0)) and _CODE_LIST.fullmatch(sentence))


def bears_code(sentence: str) -> bool:
    """A code heads it or follows it in brackets. That makes evidence of what would only describe the change."""
    return _CODE_BESIDE_WORDS.search(sentence) is not None


def suspects_pathogenic(sentence: str) -> bool:
    """The lab says that it suspects or favours pathogenicity, though it stops short of that class."""
    if not (found := _SUSPICION.search(sentence)):
        return False
    before = sentence[: found.start()]
    return not (_DENIED.search(before) or _SOMEONE_ELSE.search(before) or re.search(r"\bnot\b|benign", found[0]))
