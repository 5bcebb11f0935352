"""Cut a cleaned sentence into clauses, and take the evidence out of a sentence that also gives a verdict."""

import re

from vuswatch_core.text.acmg import ACMG_CODE

_VERB = (
    r"(?:is|are|was|were|has|have|had|does|do|did|it|its|this|the|there|an?|not?|also|absent|shown|seen|found|\w+ed)"
)
_BRACKETS = r"\((?:[^()]{1,300}+|\([^()]{0,200}+\)){0,9}+\)|\[[^\[\]]{0,400}+\]"
_BOUNDARY = re.compile(
    rf"""(?P<brackets>{_BRACKETS})
      | ;\ | (?<=[a-z)])[;,](?=[A-Z][a-z]+\ ) | (?<=[a-z)\d])\.(?=\ ?[A-Z])(?<!\ al\.)
      | ,\ (?=(?:and|but|or|nor|yet|so|however|although|though|while|whereas|which|with|as\ well|{_VERB})\b
            |[a-z]+s\ (?:in|at|with)\ )
      | (?<=\)),?\ (?=[A-Za-z]{{2}})(?!(?:variant|in|of|is|was|has|by|for|at|to|on|from|gene|alleles)\b)
      | \ (?=(?:but|however|although|though|while|whereas|nor)\b|and(?:/or)?\ (?:{_VERB}\b|[a-z]+s\ (?:in|at
            |with)\ |in\ (?:silico|vitro)|computational|functional))""",
    re.VERBOSE,
)
_SUBORDINATE = ("Although", "Though", "While", "Whereas", "Despite", "Given", "Since", "Because")
_BOUNDARY_OR_COMMA = re.compile(rf"{_BOUNDARY.pattern}|,\ ", re.VERBOSE)
_SHORTEST_CLAUSE = 12
_MOST_CLAUSES = 24

_REASONS_FOLLOW = re.compile(
    r"\b(?:following(?: criteria| evidence)?|(?:insufficient|current) evidence): "
    r"|\b(?:because(?: of)?|based (?:up)?on|due to|given|since|in view of|on the basis of|owing to|as(?= it ))"
    r" (?!.{0,50}: )",
    re.IGNORECASE,
)
_VERDICT = re.compile(
    r"classif|interpret|criteri|guideline|significance|\bvus\b|to have clin|\bwe (?:consider|conclude|believe)"
    r"|\b(?:available|current|above|collective|supporting|insufficient|the|this|these) (?:\w+ )?(?:evidence"
    r"|information|data)\b"
    r"|(?:\b(?:is|as|(?<!predicted to )be|considered|likely|probably|a known|established|deemed"
    r"|it) (?:an? )?(?:likely |rare )?|^\W*)"
    r"(?:pathogenic|benign|disease.causing|deleterious mutation|polymorphism)(?! (?:by|in silico|variants))"
    r"|\bclass [1-5]\b|not pathogenic|caus(?:e|ing) (?:of )?disease|pathogenicity|role (?:of|in)|(?:pathogenic"
    r"|benign) role|uncertain|unclear"
)
_LEADING_LINK = re.compile(
    r"(?:\W|(?:in summary|in conclusion|taken together|therefore|thus|overall|however|that|and|but|so|although"
    r"|though|while)\b)+",
    re.IGNORECASE,
)
_VERDICT_JOINT = re.compile(rf"(?P<brackets>{_BRACKETS})|[,:] | (?=(?:and|that|which|so|therefore|thus|making)\b)")
_CODES = re.compile(rf" ?\((?:{ACMG_CODE}[\w ]*[,;]? ?)+\)|{ACMG_CODE}\w*[:;,]? ?")
_POSSIBLE_GROUNDS = re.compile(r"(?:one or more|a combination|some|any) of the following|, and/or | or .* or ")
_SHORTEST_GROUNDS = 25


def _cut(text: str, boundary: re.Pattern[str]) -> list[str]:
    starts = [0]
    for match in boundary.finditer(text):
        if not match.lastgroup and min(match.end() - starts[-1], len(text) - match.end()) >= _SHORTEST_CLAUSE:
            starts.append(match.end())
    del starts[_MOST_CLAUSES:]
    return [text[start:end] for start, end in zip(starts, [*starts[1:], len(text)], strict=True)]


def clauses(sentence: str) -> list[str]:
    """Pieces that join up to the sentence again. Nothing in brackets is cut, so a citation stays with its clause."""
    return _cut(sentence, _BOUNDARY_OR_COMMA if sentence.startswith(_SUBORDINATE) else _BOUNDARY)


def _gives_verdict(text: str) -> bool:
    return _VERDICT.search(text.lower()) is not None


def _without_verdict(text: str) -> list[str]:
    if not _gives_verdict(text):
        return [text]
    pieces = []
    for clause in (parts := clauses(text)):
        if len(parts) > 1 and not _gives_verdict(clause):
            pieces.append(clause)
        elif len(smaller := _cut(clause, _VERDICT_JOINT)) > 1:
            pieces += [piece for piece in smaller if not _gives_verdict(piece)]
    return pieces


def grounds(conclusion: str) -> str:
    """A conclusion without its verdict: "It is rare" from "It is rare, and is therefore pathogenic"."""
    pieces = [piece for part in _REASONS_FOLLOW.split(conclusion, maxsplit=1) for piece in _without_verdict(part)]
    if pieces == [conclusion]:
        return ""  # a verdict in words that the pattern lacks
    # What ends in a colon is a heading, such as the variant's name.
    kept = [piece.strip() for piece in pieces if len(piece) >= _SHORTEST_CLAUSE and not piece.rstrip().endswith(":")]
    text = _CODES.sub("", " ".join(kept))
    text = text[link.end() :] if (link := _LEADING_LINK.match(text)) else text
    if len(text) < _SHORTEST_GROUNDS or text.startswith("which"):
        return ""
    first = text[0] if text[1] == "." else text[0].upper()  # p.Arg12Ter keeps its case
    return f"{first}{text[1:].rstrip(' ,;:.')}."


def lists_possible_grounds(conclusion: str) -> bool:
    """A lab's standard sentence names every reason that it might have had, and not those that it did have."""
    return _POSSIBLE_GROUNDS.search(conclusion) is not None
