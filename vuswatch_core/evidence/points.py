"""A variant's points: the labs' ACMG codes together, with nothing counted twice."""

from collections.abc import Mapping, Sequence

from vuswatch_core.clinvar.calls import Call, latest_by_lab
from vuswatch_core.text.acmg import Code, in_guideline_order

CodesByScv = Mapping[str, Sequence[Code]]

_SAME_SOURCE = (("BA1", "BS1", "PM2"), ("PS2", "PM6"), ("PS1", "PM5"), ("PVS1", "PM4"), ("PVS1", "PP3"), ("PM3", "PS4"))
"""Labs give these for one database, one patient or one effect. A group counts once, unless one lab applies several."""
_HEARSAY = ("PP5", "BP6")
"""These only repeat another lab's class, and that lab's own evidence is in the pool."""


def pooled_calls(calls: Sequence[Call], codes: CodesByScv) -> list[Call]:
    """Each lab's latest submission that has codes. An expert panel has weighed all that came before its own."""
    latest = latest_by_lab(call for call in calls if call.counts and codes.get(call.scv))
    expert = max((call for call in latest if call.expert), key=lambda call: call.recency, default=None)
    return [call for call in latest if not expert or call is expert or call.day > expert.day]


def _weight(code: Code) -> tuple[bool, int]:
    return code.stated, abs(code.points)


def pool_codes(by_lab: Sequence[Sequence[Code]]) -> tuple[Code, ...]:
    """Each code once, at the highest strength that a lab states or, if none states it, that a lab's prose earns."""
    if len(by_lab) == 1:
        return tuple(by_lab[0])
    best = {code.code: code for code in sorted((code for codes in by_lab for code in codes), key=_weight)}
    for group in _SAME_SOURCE:
        rivals = sorted((best[name] for name in group if name in best), key=_weight, reverse=True)
        for rival in rivals[1:]:
            if not any({rivals[0].code, rival.code} <= {code.code for code in codes} for codes in by_lab):
                del best[rival.code]
    return in_guideline_order(code for code in best.values() if code.code not in _HEARSAY)


def variant_points(calls: Sequence[Call], codes: CodesByScv) -> int | None:
    """None if no submission has a code."""
    by_lab = [codes[call.scv] for call in pooled_calls(calls, codes)]
    return sum(code.points for code in pool_codes(by_lab)) if by_lab else None
