"""The ACMG codes that a finding earns, and their strengths. docs/evidence.md gives the same steps as a table."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence

from vuswatch_core.text import quantities
from vuswatch_core.text.acmg import Code, Strength, default_strength
from vuswatch_core.text.cues import Cue
from vuswatch_core.text.prepared import EvidenceDirection, EvidenceType

SUPPORTING, MODERATE, STRONG, VERY_STRONG, STAND_ALONE = Strength

TYPES_OF_CODE = {
    code: tuple(map(EvidenceType, types.split()))
    for codes, types in {
        "PM2 BA1 BS1": "population",
        "PP3 BP4 BP7": "computational",
        "PS3 BS3": "functional",
        "PS4": "observation",
        "PP4": "observation functional",
        "BS2": "observation population allelic",
        "PP1 BS4": "segregation",
        "PS2 PM6": "de_novo",
        "PM3 BP2": "allelic",
        "BP5": "allelic observation",
        "PVS1": "loss_of_function",
        "PS1 PM1 PM5 BP3": "residue_or_domain",
        "PM4": "residue_or_domain computational loss_of_function",
        "PP2 BP1": "other residue_or_domain",
        "PP5 BP6": "other",
    }.items()
    for code in codes.split()
}
"""The types of evidence that can earn each code, the usual one first."""
SAME_HEAD = {"PM6": "PS2", "BA1": "BS1"}
"""Codes that the classifier does not tell from another."""

REVEL_DAMAGING, REVEL_BENIGN = 0.644, 0.29
"""Where ClinGen's calibration (Pejaver 2022) starts to count a REVEL score."""
_REVEL_VERY_DAMAGING, _REVEL_VERY_BENIGN = 0.932, 0.016
RARE, COMMON, STAND_ALONE_FREQUENCY = 0.0001, 0.01, 0.05
_LEAST_BY_PANEL = 0.001

_NOT_COUNTED = Cue(
    r"(?:\bnot|\bcannot|\bno criteri\w+) (?:be |been |currently )?(?:me[et]+\b|applied|implemented|counted|used"
    r"|awarded)"
    r"|(?:insufficient|not sufficient|not enough) (?:to (?:meet|apply|use)|for)",
    needs=("not ", "no criteri", "insufficient"),
)
_RECESSIVE = re.compile(r"homozyg|compound het|in.trans\b")
_SEEN_IN_PATIENTS = re.compile(
    r"(?:reported|observed|identified|seen|found|detected|described) .{0,80}?(?:individual|patient|proband|famil|case)"
)
_PHENOTYPE = re.compile(r"specific|deficien|homozyg|compound")
_SEVERAL = 4
_NULL_VARIANT = re.compile(
    r"truncat|frame|nonsense|stop|termination|splic|skip|decay|nmd|absent|null|start|initiat|delet|exon"
    r"|(?:result in|cause) (?:a )?loss"
)
_PATIENT = re.compile(r"patient|proband|individual|sibling|specific")
_UNCONFIRMED = re.compile(
    r"(?<!confirmed and )unconfirmed|assumed|presumed|apparent|(?:not|without|no) (?:\w+ ){0,3}(?:confirm|verif|test)"
)
_CONFIRMED = re.compile(r"confirm|verified|proven|\btrio\b")
_PHASED = re.compile(r"in.trans\b|opposite (?:chrom|allele)")
_UNPHASED = re.compile(r"phase (?:\w+ ){0,2}(?:un|not)|unknown phase|(?:presumed|assumed|not confirmed) (?:in )?trans")
_ALLELIC_POINTS = re.compile(r"(\d+(?:\.\d+)?) ?(?:points?|pts?)\b|points?(?: total)? ?[=:]? (\d+(?:\.\d+)?)")
_ABOLISHED = re.compile(
    r"aboli|abrogat|eliminat|complete(?:ly)? (?:loss|lack|abs|inact)|non-?functional|inactive|undetectable|null\b"
    r"|no (?:detectable |residual |measurable )?(?:\w+ )?activity|well-established|severe"
)
_HEDGED = re.compile(r"\bmay\b|\bmight\b|partial|\bmild|slight|modest|some evidence|limited|moderate")
_ESCAPES_DECAY = re.compile(
    r"escap|(?<!stream of the )(?:last|final|terminal) (?:coding )?exon|in-?.?frame"
    r"|not (?:\w+ ){0,6}(?:nmd|nonsense.mediated)"
    r"|last \d+ amino"
)
_SMALL_LOSS = re.compile(r"(?:<|less than) ?10 ?%|start.?loss|start codon|initiat\w+ (?:codon|meth)|met1\b")
_HIGH_ENOUGH_ALONE = re.compile(r"stand.?alone|too common|(?:classified|considered) (?:as )?benign")
_PANEL_THRESHOLD = re.compile(r"threshold|cut-?off|\bfaf\b|filtering")
_SAME_CHANGE = re.compile(r"same (?:amino.acid|protein|missense) (?:change|substitution|effect)")


def side(code: str) -> EvidenceDirection:
    return EvidenceDirection.PATHOGENIC if code[0] == "P" else EvidenceDirection.BENIGN


def _by_steps(value: float, moderate: float, strong: float, very_strong: float = float("inf")) -> Strength:
    return (SUPPORTING, MODERATE, STRONG, VERY_STRONG)[(value >= moderate) + (value >= strong) + (value >= very_strong)]


def _null_variant(clause: str) -> Strength:
    return MODERATE if _SMALL_LOSS.search(clause) else STRONG if _ESCAPES_DECAY.search(clause) else VERY_STRONG


def _damaging_assay(clause: str) -> Strength:
    if (activity := quantities.residual_activity(clause)) is not None:
        return STRONG if activity <= 10 else MODERATE if activity <= 30 else SUPPORTING
    return STRONG if _ABOLISHED.search(clause) else SUPPORTING if _HEDGED.search(clause) else MODERATE


def _in_trans(clause: str) -> Strength:
    """ClinGen's points: one for a proband in trans, and a half for one that is unphased or homozygous."""
    if given := [float(first or second) for first, second in _ALLELIC_POINTS.findall(clause)]:
        return _by_steps(max(given), 1, 2, 4)
    cases = max(quantities.probands(clause), quantities.variants_named(clause) // 2)
    if "homozyg" in clause and "compound" not in clause and not _PHASED.search(clause):
        return _by_steps(min(cases / 2, 1), 1, 2)
    return _by_steps(cases * (1 if _PHASED.search(clause) and not _UNPHASED.search(clause) else 0.5), 1, 2, 6)


def _prediction(clause: str) -> Strength:
    """One step under the published calibration, since few labs take a prediction past supporting."""
    score = quantities.revel(clause)
    return SUPPORTING if score is None or _REVEL_VERY_BENIGN < score < _REVEL_VERY_DAMAGING else MODERATE


def _healthy_carriers(clause: str) -> Strength:
    return STRONG if (quantities.healthy_carriers(clause) or 0) >= _SEVERAL else SUPPORTING


def _stands_alone(clause: str) -> bool:
    """Whether a frequency that is too high is BA1. An expert panel's own threshold is nearly always well under 5%."""
    by_panel = _PANEL_THRESHOLD.search(clause) and "likely benign" not in clause
    least = _LEAST_BY_PANEL if by_panel else STAND_ALONE_FREQUENCY
    return (quantities.allele_frequency(clause) or 0) >= least or _HIGH_ENOUGH_ALONE.search(clause) is not None


_STRENGTH_RULES: dict[str, Callable[[str], Strength]] = {
    "PVS1": _null_variant,
    "PS3": _damaging_assay,
    "PS4": lambda clause: _by_steps(quantities.probands(clause), _SEVERAL, 10),
    "PM1": lambda clause: MODERATE if "spot" in clause or "well-" in clause else SUPPORTING,
    "PM2": lambda clause: SUPPORTING,
    "PM3": _in_trans,
    "PM5": lambda clause: SUPPORTING if clause.count("likely pathogenic") == clause.count("pathogenic") else MODERATE,
    "PP1": lambda clause: _by_steps(quantities.meioses(clause), 4, 7),
    "PP3": _prediction,
    "PP4": lambda clause: MODERATE if "highly specific" in clause or "excluded" in clause else SUPPORTING,
    "BS2": _healthy_carriers,
    "BS3": lambda clause: SUPPORTING if _HEDGED.search(clause) else STRONG,
    "BP4": _prediction,
}


def _inferred(head: str, clause: str) -> Code:
    code, strength = head, _STRENGTH_RULES[head](clause) if head in _STRENGTH_RULES else default_strength(head)
    if head == "PS2":
        confirmed = _CONFIRMED.search(clause) and not _UNCONFIRMED.search(clause)
        code = "PS2" if confirmed else "PM6"
        strength = _by_steps(quantities.de_novo_cases(clause) * (2 if confirmed else 1), 1, 2, 4 if confirmed else 6)
    elif head == "PS4" and _RECESSIVE.search(clause) and quantities.probands(clause) < _SEVERAL:
        code, strength = "PP4", SUPPORTING
    elif head == "BS1" and _stands_alone(clause):
        code, strength = "BA1", STAND_ALONE
    elif head in ("PS1", "PM5"):
        code = "PS1" if _SAME_CHANGE.search(clause) else "PM5"
        strength = STRONG if code == "PS1" else _STRENGTH_RULES["PM5"](clause)
    return Code(code=code, strength=strength, stated=False)


def _by_numbers(kind: EvidenceType, clause: str) -> dict[str, bool]:
    """The codes that the numbers in a clause settle, one way or the other."""
    if kind is EvidenceType.POPULATION:
        settled = (
            {"BS2": count >= 2} if "zyg" in clause and (count := quantities.homozygotes(clause)) is not None else {}
        )
        if (frequency := quantities.allele_frequency(clause)) is not None and frequency >= COMMON:
            settled |= {"BS1": True, "PM2": False}
        elif settled and frequency is None and "frequen" not in clause:
            settled["BS1"] = False
        return settled
    if kind is EvidenceType.COMPUTATIONAL and quantities.revel(clause) is not None:
        return {"PP3": True, "BP4": True}
    return {}


def codes_of(kind: EvidenceType, clause: str, scores: Mapping[str, float]) -> tuple[Code, ...]:
    """`scores` are the classifier's, for the codes of this type and direction. `clause` is in lower case."""
    if _NOT_COUNTED.search(clause):
        return ()
    settled = _by_numbers(kind, clause)
    if kind is EvidenceType.LOSS_OF_FUNCTION and not _NULL_VARIANT.search(clause):
        settled["PVS1"] = False  # some labs give the gene's mechanism for every variant, missense or not
    if kind is EvidenceType.FUNCTIONAL and not _PATIENT.search(clause):
        settled["PP4"] = False
    heads = [head for head, score in scores.items() if settled.get(head, score > 0)]
    if kind is EvidenceType.FUNCTIONAL and heads:
        heads = [max(heads, key=scores.__getitem__)]  # an enzyme level is an assay of the variant or a patient's sign
    elif "PS4" in scores and not heads and _SEEN_IN_PATIENTS.search(clause):
        heads = ["PP4" if _PHENOTYPE.search(clause) else "PS4"]  # patients earn one or the other
    return tuple(dict.fromkeys(_inferred(head, clause) for head in heads))


_ONE_OF = (
    ("BA1", "BS1", "PM2"),
    ("PS2", "PM6"),
    ("PS1", "PM5"),
    ("PVS1", "PM4"),
    ("PP3", "BP4"),
    ("PVS1", "PP3"),
    ("PVS1", "BP4"),
)
"""Codes that rest on the same observation: only the first that is earned counts."""


def strongest(codes: Iterable[Code]) -> dict[str, Code]:
    return {code.code: code for code in sorted(codes, key=lambda code: abs(code.points))}


def without_doubles(codes: Mapping[str, Code]) -> list[Code]:
    if len(codes) < 2:
        return list(codes.values())
    doubles = {name for group in _ONE_OF for name in [each for each in group if each in codes][1:]}
    return [code for name, code in codes.items() if name not in doubles]


def inferred_codes(earned: Sequence[Code], ruled_out: Iterable[str]) -> list[Code]:
    """One summary's codes, from those that its findings earn."""
    codes = strongest(earned)
    if "PVS1" in codes:
        # "It escapes decay" qualifies "loss of function causes this disease", whichever comes first.
        codes["PVS1"] = min((code for code in earned if code.code == "PVS1"), key=lambda code: code.points)
    if "PM3" in codes and "PS4" in codes:
        # In a recessive disease the probands count once, under PM3, and their phenotype under PP4.
        codes.setdefault("PP4", Code(code="PP4", strength=SUPPORTING, stated=False))
        codes["PM3"] = max(codes["PM3"], codes.pop("PS4")._replace(code="PM3"), key=lambda code: code.points)
    if "BA1" in codes or "BS1" in codes:
        ruled_out = [*ruled_out, "PS4", "PP4", "PM3"]  # a common variant turns up in patients by chance
    for name in ruled_out:
        codes.pop(name, None)
    return without_doubles(codes)
