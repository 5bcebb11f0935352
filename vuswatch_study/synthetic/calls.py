"""Made-up labs' calls on a variant. A variant has a hidden truth, which its calls and their evidence reflect."""

from collections.abc import Sequence
from datetime import date
from string import ascii_uppercase
from typing import NamedTuple

from vuswatch_study.synthetic import alleles
from vuswatch_study.synthetic.alleles import MadeUpAllele
from vuswatch_study.synthetic.plan import Plan, loaded_die
from vuswatch_study.synthetic.summaries import compose

MAX_CALLS = 64
P, LP, VUS, LB, B = "Pathogenic", "Likely pathogenic", "Uncertain significance", "Likely benign", "Benign"
PATHOGENIC, UNKNOWN, BENIGN = "+", "0", "-"
CRITERIA, EXPERT, NO_CRITERIA = (
    "criteria provided, single submitter",
    "reviewed by expert panel",
    "no assertion criteria provided",
)


class MadeUpLab(NamedTuple):
    name: str
    org_id: str
    review_status: str


class MadeUpCall(NamedTuple):
    slot: int
    """Its place among all the calls that the variant ever had, which fixes its accession."""
    lab: int
    classification: str
    topics: Sequence[str]
    """The evidence in its summary; none, if it has no summary."""
    evaluated: date
    version: int = 1


class MadeUpRecord(NamedTuple):
    """A variant in one release."""

    allele: MadeUpAllele
    calls: Sequence[MadeUpCall]


_NAMES = [first + last for first in ("", "A", "B") for last in ascii_uppercase]
LABS = (
    *(
        MadeUpLab(f"Example Lab {name}", str(900_001 + n), NO_CRITERIA if n % 9 == 8 else CRITERIA)
        for n, name in enumerate(_NAMES)
    ),
    MadeUpLab("Example Expert Panel", "900999", EXPERT),
)
LARGEST_LAB, EXPERT_PANEL = 0, len(LABS) - 1

_TRUTH = loaded_die({PATHOGENIC: 11, UNKNOWN: 47, BENIGN: 42})
_CONSEQUENCE = {
    PATHOGENIC: loaded_die({alleles.MISSENSE: 45, alleles.NONSENSE: 20, alleles.FRAMESHIFT: 26, alleles.SPLICE: 9}),
    UNKNOWN: loaded_die({alleles.MISSENSE: 92, alleles.INTRON: 4, alleles.NONSENSE: 2, alleles.FRAMESHIFT: 2}),
    BENIGN: loaded_die({alleles.MISSENSE: 25, alleles.SYNONYMOUS: 45, alleles.INTRON: 30}),
}
_CLASSIFICATION = {
    PATHOGENIC: loaded_die({P: 52, LP: 30, VUS: 18}),
    UNKNOWN: loaded_die({VUS: 98, LB: 2}),
    BENIGN: loaded_die({LB: 73, B: 19, VUS: 8}),
}
_CALLS = loaded_die({1: 191, 2: 38, 3: 14, 4: 5, 5: 3, 6: 2, 8: 2, 0: 1})
"""0 stands for a much-submitted variant."""
_LAB = loaded_die({**{lab: (lab + 1) ** -1.3 for lab in range(40)}, EXPERT_PANEL: 0.012})
_SUMMARY_CHANCE = {P: 134, LP: 134, VUS: 125, LB: 36, B: 36}

_KINDS = ("population", "computational", "observation", "functional", "segregation", "de_novo", "allelic")
_CHANCES = {
    PATHOGENIC: (230, 200, 220, 150, 100, 40, 50),
    UNKNOWN: (245, 235, 215, 130, 0, 0, 0),
    BENIGN: (230, 215, 110, 60, 25, 15, 40),
}


def evidence(allele: MadeUpAllele, leaning: str, dice: bytes) -> list[str]:
    """The topics of a summary that leans one way, or neither."""
    topics = [
        kind + leaning for kind, chance, die in zip(_KINDS, _CHANCES[leaning], dice, strict=False) if die < chance
    ]
    if allele.consequence in alleles.TRUNCATING:
        topics = [topic for topic in topics if not topic.startswith("computational")]
        topics.insert(0, "loss_of_function+" if leaning == PATHOGENIC else "loss_of_function-")
    elif allele.consequence == alleles.MISSENSE and leaning != UNKNOWN and dice[7] < 70:
        topics.append("residue_or_domain" + leaning)
    return topics or ["population" + leaning]


def truth(allele: MadeUpAllele) -> str:
    return _TRUTH[allele.dice[0]]


def new_call(
    plan: Plan, allele: MadeUpAllele, earlier: Sequence[MadeUpCall], slot: int, evaluated: date | None = None
) -> MadeUpCall:
    dice = plan.dice(f"call {allele.variation_id} {slot}")
    lab = _LAB[dice[8]]
    if earlier:
        taken = {call.lab for call in earlier}
        while lab in taken:
            lab = (lab + 1) % len(LABS)
    leaning = truth(allele)
    classification = _CLASSIFICATION[leaning][dice[9]]
    topics: Sequence[str] = ()
    if dice[10] < _SUMMARY_CHANCE[classification]:
        # A lab that calls a decidable variant VUS has often missed the evidence.
        missed = classification == VUS and dice[11] < 128
        topics = evidence(allele, BENIGN if classification == LB else UNKNOWN if missed else leaning, dice)
    evaluated = evaluated or date.fromordinal(
        plan.first_release.toordinal() - 20 - dice[12] * dice[13] // 20 - dice[14]
    )
    return MadeUpCall(slot=slot, lab=lab, classification=classification, topics=topics, evaluated=evaluated)


def first_entry(plan: Plan, index: int, evaluated: date | None = None) -> MadeUpRecord:
    """A variant as it first appears: with a single call if that is after week 0."""
    dice = plan.dice(index)
    allele = alleles.allele(plan, index, _CONSEQUENCE[_TRUTH[dice[0]]][dice[1]], dice)
    calls: list[MadeUpCall] = []
    for slot in range(1 if evaluated else _CALLS[dice[2]] or 9 + dice[3] * dice[4] // 1400):
        calls.append(new_call(plan, allele, calls, slot, evaluated))
    return MadeUpRecord(allele, calls)


def accession(allele: MadeUpAllele, call: MadeUpCall) -> str:
    return f"SCV{(allele.variation_id - alleles.FIRST_ID) * MAX_CALLS + call.slot + 1:09}"


def summary(plan: Plan, allele: MadeUpAllele, call: MadeUpCall) -> tuple[str, list[str]]:
    """The text, which may be empty, and the PMIDs that it cites."""
    if not call.topics:
        return "", []
    dice = plan.dice(f"wording {allele.variation_id} {call.slot} {call.version}")
    return compose(plan, allele, call.topics, call.classification, call.version, dice)


def overall(calls: Sequence[MadeUpCall]) -> tuple[str, str]:
    """The review status and classification that ClinVar would print for the variant."""
    if len(calls) == 1:
        return LABS[calls[0].lab].review_status, calls[0].classification
    status = min((LABS[call.lab].review_status for call in calls), key=(EXPERT, CRITERIA, NO_CRITERIA).index)
    deciding = [call.classification for call in calls if LABS[call.lab].review_status == status]
    said = "/".join([name for name in (P, LP, VUS, B, LB) if name in deciding])
    conflict = said not in (P, LP, VUS, B, LB, f"{P}/{LP}", f"{B}/{LB}")
    if status == CRITERIA and len(deciding) > 1:
        status = (
            f"criteria provided, {'conflicting classifications' if conflict else 'multiple submitters, no conflicts'}"
        )
    return status, "Conflicting classifications of pathogenicity" if conflict else said
