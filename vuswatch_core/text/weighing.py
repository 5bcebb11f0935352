"""A summary's ACMG codes, from what its sentences state and what their findings earn."""

from collections.abc import Sequence

from vuswatch_core.text.acmg import Code, in_guideline_order
from vuswatch_core.text.inferred import TYPES_OF_CODE, inferred_codes, side
from vuswatch_core.text.prepared import EvidenceDirection, EvidenceType, Finding, Role
from vuswatch_core.text.stated import Mention, Use, stated_codes

Findings = tuple[Finding, ...]
ReadSentence = tuple[Role, Findings, Sequence[Mention]]


def _stated(sentences: Sequence[ReadSentence]) -> list[Code]:
    listed, in_prose = [], []
    for role, findings, mentions in sentences:
        for mention in mentions:
            if mention.use is Use.MET and role is Role.CONCLUSION and not mention.heading:
                listed.append(mention)
            elif mention.use is Use.MET or (mention.use is Use.IN_PASSING and _earns(findings, mention.code)):
                in_prose.append(mention)
    return stated_codes(listed, in_prose)


def _earns(findings: Findings, name: str) -> bool:
    return any(code.code == name for finding in findings for code in finding.codes)


def _inferred(sentences: Sequence[ReadSentence]) -> list[Code]:
    findings = [finding for _, each, _ in sentences for finding in each]
    ruled_out = [mention.code for _, _, mentions in sentences for mention in mentions if mention.use is Use.NOT_MET]
    # "Loss of function is not known to cause this disease" takes away what "it truncates the protein" earned.
    if any(
        f.type is EvidenceType.LOSS_OF_FUNCTION and f.sure and f.direction is not EvidenceDirection.PATHOGENIC
        for f in findings
    ):
        ruled_out.append("PVS1")
    return inferred_codes([code for finding in findings for code in finding.codes], ruled_out)


def _supports(finding: Finding, code: Code, named: Sequence[str], named_anywhere: set[str]) -> bool:
    if finding.type not in TYPES_OF_CODE[code.code]:
        return False
    if code.code in named_anywhere:
        return code.code in named
    usual = finding.type is TYPES_OF_CODE[code.code][0] and finding.counts
    return _earns((finding,), code.code) or (
        usual and finding.direction in (side(code.code), EvidenceDirection.NEUTRAL)
    )


def weigh(sentences: Sequence[ReadSentence]) -> tuple[tuple[Code, ...], list[Findings]]:
    """The summary's codes, and each sentence's findings with those of the codes that rest on them."""
    if any(mentions for _, _, mentions in sentences) and (stated := _stated(sentences)):
        names = [[m.code for m in mentions if m.use is Use.MET] if found else [] for _, found, mentions in sentences]
        anywhere = {name for each in names for name in each}
        return in_guideline_order(stated), [
            tuple(f._replace(codes=tuple(c for c in stated if _supports(f, c, named, anywhere))) for f in findings)
            for (_, findings, _), named in zip(sentences, names, strict=True)
        ]
    inferred = _inferred(sentences)
    codes = {code.code: code for code in inferred}
    if "PM3" in codes and "PP4" in codes:
        codes["PS4"] = codes["PP4"]  # what the patients of a recessive disease earn instead
    return in_guideline_order(inferred), [
        tuple([_keeping(finding, codes) for finding in findings]) for _, findings, _ in sentences
    ]


def _keeping(finding: Finding, codes: dict[str, Code]) -> Finding:
    if not finding.codes:
        return finding
    kept = tuple({codes[code.code]: None for code in finding.codes if code.code in codes})
    return finding if kept == finding.codes else finding._replace(codes=kept)
