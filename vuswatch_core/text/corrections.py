"""Rules that overrule the classifier where a wording or a number leaves no doubt. Clauses are in lower case."""

import re

from vuswatch_core.text import quantities
from vuswatch_core.text.cues import Cue
from vuswatch_core.text.inferred import COMMON, RARE, REVEL_BENIGN, REVEL_DAMAGING
from vuswatch_core.text.prepared import EvidenceDirection, EvidenceType

PATHOGENIC, BENIGN, NEUTRAL, ABSENT = EvidenceDirection

_OTHER_VARIANT = Cue(
    r"(?:^|[,:;] |\b(?:and|but|that|while|although|however) )\W*(?:(?:an?|two|three|four|several|multiple|many|\d+) )?"
    r"(?:another|other|different|alternat(?:e|ive)|similar|nearby|neighbou?ring) (?:[\w/()-]+ ){0,4}?"
    r"(?:variant|change|substitution|mutation|alteration)(?:s|\(s\))?"
    r"(?=.{0,100}(?:codon|residue|position|amino acid|site|nucleotide|region|domain|exon))"
    r"|^\W*(?:an? (?:\w+ )?(?:variant|mutation|substitution|change)"
    r"|(?:\w+ ){0,2}(?:variant|mutation|substitution|change)s)"
    r" (?:at|in|of|affecting|involving) "
    r"(?:nearby|neighbou?ring|adjacent|the same|this(?: same)?) (?:\w+ )?(?:codon|residue|position|amino acid)",
    needs=(
        "other",
        "different",
        "alternat",
        "similar",
        "nearby",
        "neighbo",
        "adjacent",
        "same",
        "at this",
        "in this",
        "of this",
        "ing this",
    ),
)
_THIS_VARIANT = re.compile(r"\W*(?:\w+\W+){0,2}(?:this|the present|the current) (?:\w+ )?(?:variant|alteration|change)")
ABOUT_PEOPLE_OR_ASSAYS = frozenset(
    map(EvidenceType, ("observation", "segregation", "de_novo", "allelic", "functional"))
)

_NO_CASE = Cue(
    r"(?:healthy|general|unselected) (?:population|adult|volunteer)s? screen|screen\w* (?:\w+ ){1,4}healthy",
    needs=("screen",),
)
_SOMATIC = Cue(r"somatic|\bcosmic\b|clonal h|not (?:\w+ ){1,3}germ", needs=("somatic", "cosmic", "clonal", "germ"))
_GERMLINE = re.compile(r"^(?!.*not (?:\w+ ){1,3}germ).*(?:germ.?line|constitutional)")
_DE_NOVO = re.compile(r"de.?novo(?! (?:splic|donor|accep|cryptic))|parent|[pm]aternity|father|mother|inherit")
_NOT_YET_TESTED = re.compile(
    r"(?:\bnot|\byet to|\bnever|\bremains? to|\bneeds? to|n't) (?:yet )?(?:been |be )?(?:\w+ly )?"
    r"(?:confirmed|verified|validated|tested|assessed|evaluated|investigated|studied|performed|examined"
    r"|characteri[sz]ed)"
    r"|(?:absence|lack) of (?:\S+ ){0,3}(?:functional|experimental|rna)|\bawait|(?:studies|assays|analys[ie]s"
    r"|testing) (?:\w+ ){1,2}(?:needed|required|necessary|warranted)"
)
_RESULT = re.compile(r"show[ens]|demonstrat(?:e|ed|es)\b|reveal|%")
_NOT_IN_DATABASE = re.compile(
    r"absent|\bno frequency|(?:\bnot|\bnor|\bneither|\bnever)\b.{0,60}(?:observed|seen|found|present|reported"
    r"|described|identified|detected|listed)"
)
_ALSO_FOUND = re.compile(r"\bbut\b|however|homozyg|hemizyg")
_NO_POPULATION_DATA = Cue(
    r"not covered|(?:not |un)(?:\w+ )?availab|unreliable|not be determined|no .{0,40}information",
    needs=("covered", "availab", "unreliable", "determined", "information"),
)
_COMPARED = re.compile(
    r"threshold|cut-?off|\bnot\b|penetran|though|however|\bbut\b|founder|consistent with|uninformative|criteri"
    r"|recessive"
)
_MORE_THAN_EXPECTED = re.compile(
    r"higher|above|greater|exceed|high enough|too high|fold|times|zygotes|zygous|>|benign|threshold"
)
_OVER_THE_LIMIT = Cue(
    r"(?<!not )(?<!lower )(?:(?:higher|greater) than|above|exceeds) .{0,130}?(?:threshold|cut-?off)",
    needs=("threshold", "cut"),
)
_CRITERION_MET = re.compile(r"(?<!not )meet|(?<!not )\bmet\b|benign")
_TOO_HIGH_FOR_RARE = re.compile(r"(?:but|and) (?:is )?(?:lower|below|less)(?!.*meet)|between|neither")
_CALLED_RARE = re.compile(r"\blow|rare|absent|less than|below")
_OTHER_PREDICTORS = re.compile(r"splic|threshold|cut-?off|conflict|inconclus|neither|uncertain|between|\bnot meet|sift")
_OF_NORMAL = re.compile(r"activit|wild.?type|\bwt\b|normal|control")
_CALLED_NORMAL = re.compile(
    r"(?:\bis|\bwas|\bbe|\bas) (?:functionally )?(?:functional\b(?! (?:stud|assay|evid|data|test))|neutral"
    r"|normal\b|proficient)"
    r"|(?:similar|comparabl|identical|equivalent|indistinguishable)\w* (?:\w+ ){1,4}(?:wild|wt\b|benign)"
)
_HARM = re.compile(
    r"reduc|decreas|impair|abnormal|aberrant|skip|increas|gain|defect|loss|(?<!dna )damag|delet|aboli|absent|pathogenic"
    r"|\bnot\b|\bno\b|n't|\bbut\b|however|while|whereas|though|unlike|fail"
)


def about_other_variants(clauses: list[str]) -> list[bool]:
    """For each clause, whether its subject is another variant. A clause with no subject keeps the last one."""
    subjects, other = [], False
    for clause in clauses:
        other = bool(_OTHER_VARIANT.search(clause)) or (other and not _THIS_VARIANT.match(clause))
        subjects.append(other)
    return subjects


def is_what_it_seems(kind: EvidenceType, clause: str) -> bool:
    """False for a screen of healthy people read as cases, and for a tumour's change read as a case or as de novo."""
    if kind is EvidenceType.DE_NOVO:
        return bool(_DE_NOVO.search(clause)) and ("novo" in clause or not _SOMATIC.search(clause))
    if kind is EvidenceType.OBSERVATION:
        return not (_NO_CASE.search(clause) or (_SOMATIC.search(clause) and not _GERMLINE.search(clause)))
    return True


def _population(clause: str, read: EvidenceDirection) -> EvidenceDirection:
    frequency = quantities.allele_frequency(clause)
    if frequency is None:
        # To be missing from a database is evidence, unlike being missing from the literature.
        if _NO_POPULATION_DATA.search(clause):
            return NEUTRAL if "unreliable" in clause else ABSENT
        return (
            PATHOGENIC
            if read is not PATHOGENIC and _NOT_IN_DATABASE.search(clause) and not _ALSO_FOUND.search(clause)
            else read
        )
    if frequency >= COMMON:
        return BENIGN if read is PATHOGENIC or not _COMPARED.search(clause) else read
    if _OVER_THE_LIMIT.search(clause) and _CRITERION_MET.search(clause) and not _TOO_HIGH_FOR_RARE.search(clause):
        return BENIGN
    if read is BENIGN and _MORE_THAN_EXPECTED.search(clause):
        return NEUTRAL if _TOO_HIGH_FOR_RARE.search(clause) else BENIGN
    if _COMPARED.search(clause) and read in (PATHOGENIC, NEUTRAL):
        return read
    if frequency < RARE:
        return PATHOGENIC
    if frequency < COMMON / 10:
        return PATHOGENIC if read is PATHOGENIC and _CALLED_RARE.search(clause) else NEUTRAL
    return BENIGN if read is BENIGN else NEUTRAL


def _prediction(clause: str, read: EvidenceDirection) -> EvidenceDirection:
    if (score := quantities.revel(clause)) is None or _OTHER_PREDICTORS.search(clause):
        return read
    if score >= REVEL_DAMAGING:
        return PATHOGENIC
    return BENIGN if score <= REVEL_BENIGN else read if "predicts" in clause or "suggest" in clause else NEUTRAL


def _assay(clause: str, read: EvidenceDirection) -> EvidenceDirection:
    if _NOT_YET_TESTED.search(clause) and not _RESULT.search(clause):
        return ABSENT
    if "inconclusive" in clause or "conflicting" in clause:
        return NEUTRAL
    if read is not ABSENT and _CALLED_NORMAL.search(clause) and not _HARM.search(clause):
        return BENIGN
    if "%" in clause and _OF_NORMAL.search(clause) and (activity := quantities.residual_activity(clause)) is not None:
        if activity >= 80 and not _HARM.search(clause):
            return BENIGN
        if activity <= 30 and (read is BENIGN or not _COMPARED.search(clause)):
            return PATHOGENIC
    return read


_RULES = {
    EvidenceType.POPULATION: _population,
    EvidenceType.COMPUTATIONAL: _prediction,
    EvidenceType.FUNCTIONAL: _assay,
}


def direction(kind: EvidenceType, clause: str, read: EvidenceDirection) -> EvidenceDirection:
    """The direction that the classifier `read`, unless the clause's numbers or wording settle it otherwise."""
    return _RULES[kind](clause, read) if kind in _RULES else read
