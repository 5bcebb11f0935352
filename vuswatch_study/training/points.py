"""From points of evidence, on Tavtigian's scale, to the probabilities that a model is taught to give."""

import math
from collections.abc import Iterable

from vuswatch_core.clinvar.vocabulary import Label
from vuswatch_core.text.acmg import LIKELY_PATHOGENIC_POINTS, Code, Strength
from vuswatch_core.text.inferred import strongest, without_doubles

TYPICAL = {Label.PATHOGENIC: 10.0, Label.UNCERTAIN: 1.5, Label.BENIGN: -6.0}
"""For a summary of which only the class is known."""
_RANGES = {Label.PATHOGENIC: (9, 12), Label.UNCERTAIN: (-1, 5), Label.BENIGN: (-10, -6)}
_EVEN_ODDS_OF_PATHOGENIC = LIKELY_PATHOGENIC_POINTS - 0.5
_EVEN_ODDS_OF_BENIGN = -2.5
"""Lower than the scale's own -1, since laboratories seldom call a variant likely benign on one prediction."""
_STAND_ALONE = -12
"""A stand-alone frequency outweighs any other evidence, which the scale's -8 would not."""
_SUREST = 10
"""Log-odds bend towards this, so that more evidence always scores higher and no score rounds to 0 or 1."""
_RARE_OR_PREDICTED = ("PM2", "PP3")
_VERY_STRONG = 8


def _worth(code: Code) -> int:
    """Prose such as "reported in patients" is read at the least that it can mean, and so counts double.

    Laboratories call a variant P/LP about half the time at two such points, beyond rarity and predictions.
    """
    if code.strength is Strength.STAND_ALONE:
        return _STAND_ALONE
    if code.stated or code.points < 0 or code.code in _RARE_OR_PREDICTED:
        return code.points
    return min(2 * code.points, _VERY_STRONG)


def of_codes(codes: Iterable[Code]) -> int:
    """Each code counts once, at its strongest."""
    return sum(map(_worth, without_doubles(strongest(codes))))


def within_class(points: float, label: Label) -> float:
    """Summaries leave evidence out, so the submitter's class stands, and the points only order summaries within it."""
    least, most = _RANGES[label]
    return min(max(points, least), most)


def _probability(log_odds: float) -> float:
    return 1 / (1 + math.exp(-_SUREST * math.tanh(log_odds / _SUREST)))


def probabilities(points: float) -> list[float]:
    """In the order of `Label`. Near the border of a class, each point multiplies its odds by e."""
    pathogenic, benign = _probability(points - _EVEN_ODDS_OF_PATHOGENIC), _probability(_EVEN_ODDS_OF_BENIGN - points)
    return [pathogenic, 1 - pathogenic - benign, benign]
