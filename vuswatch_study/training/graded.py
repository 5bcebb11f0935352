"""Made-up sentences of evidence whose points are known, from `graded_phrases.toml`."""

import math
import tomllib
from functools import cache
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

import numpy as np

from vuswatch_core.text.prepared import EvidenceType
from vuswatch_study.training import made_up

_NUMBER_WORDS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen twenty"
)
_SAME_KIND = 0.4
"""How often the two sentences of a pair differ only in their number, where they have one."""

Kind = dict[str, Any]


class Graded(NamedTuple):
    text: str
    type: EvidenceType
    points: float


@cache
def _phrases() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("graded_phrases.toml").read_text(encoding="utf-8"))


def _kind(random: Random, of_type: str | None = None) -> Kind:
    kinds = [kind for kind in _phrases()["kinds"].values() if of_type in (None, kind["type"])]
    chosen: Kind = random.choices(kinds, [kind.get("weight", 1) for kind in kinds])[0]
    return chosen


def _number_slots(number: float, random: Random) -> dict[str, str]:
    """A number as a count, and as a frequency in percent with the alleles and homozygotes that would go with it."""
    count, words, alleles = round(number), _NUMBER_WORDS.split(), random.randint(20_000, 1_600_000)
    homozygotes = round(random.choice((30_000, 60_000, 140_000, 800_000)) * (number / 100) ** 2 * random.uniform(1, 2))
    separator = random.choice(("", ","))
    return {
        "number": str(count),
        "count": words[count] if count < len(words) and random.random() < 0.35 else str(count),
        "percent": np.format_float_positional(number, random.randint(1, 3), fractional=False, trim="-"),
        "fraction": np.format_float_positional(number / 100, random.randint(1, 3), fractional=False, trim="-"),
        "ratio": f"{math.ceil(alleles * number / 100):{separator}}/{alleles:{separator}}",
        "homozygotes": f"{homozygotes:{separator}}",
    }


def _write(kind: Kind, wording_seed: int, random: Random) -> Graded:
    slots = {**_phrases()["slots"], "who": kind.get("who")}
    if "steps" in kind:
        numbers, points = zip(*kind["steps"], strict=True)
        number = math.exp(random.uniform(math.log(numbers[0]), math.log(numbers[-1])))
        if kind["type"] != EvidenceType.POPULATION:
            number = round(number, -1 if number > 30 and random.random() < 0.4 else 0)
        worth = float(np.interp(math.log(number), np.log(numbers), points))
        slots |= _number_slots(number, random)
    else:
        worth = kind["points"]
    wording = Random(wording_seed)
    slots |= made_up.variant_names(wording)
    text = made_up.fill(wording.choice(kind["phrases"].splitlines()), slots, wording)
    text = text.replace(" ,", ",").replace(",,", ",").replace(",.", ".")
    return Graded(text=text, type=EvidenceType(kind["type"]), points=worth)


def sentence(random: Random) -> Graded:
    return _write(_kind(random), random.getrandbits(32), random)


def pair(random: Random) -> tuple[Graded, Graded]:
    """Two sentences on one type of evidence, worded as alike as their kinds allow."""
    first, wording_seed = _kind(random), random.getrandbits(32)
    second = first if "steps" in first and random.random() < _SAME_KIND else _kind(random, first["type"])
    would_repeat = second is first and "steps" not in first
    return _write(first, wording_seed, random), _write(second, wording_seed + would_repeat, random)
