"""The parameters of a series of synthetic releases, and the seeded chance that everything else derives from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from functools import cached_property
from hashlib import blake2b
from itertools import count
from math import gcd
from typing import NamedTuple, TypeVar

from vuswatch_core.clinvar.vocabulary import Label
from vuswatch_core.errors import UserError

T = TypeVar("T")

MAX_VARIANTS = 7_500_000
"""Beyond this, SCV accessions would outgrow their nine digits."""
MAX_WEEKS = 520
MAX_GENES = 20_000
NEW_VARIANT_SHARE = 0.4


class Shuffle(NamedTuple):
    """A permutation of range(size) that is computed in both directions, not stored."""

    size: int
    step: int
    inverse: int
    offset: int

    def item(self, place: int) -> int:
        return (place * self.step + self.offset) % self.size

    def place(self, item: int) -> int:
        return (item - self.offset) * self.inverse % self.size


@dataclass(frozen=True, eq=False)
class Plan:
    variants: int = 1000
    """How many week 0 has."""
    seed: int = 0
    weekly_change: float = 0.005
    """The share of `variants` that each later week adds or alters."""
    bulk_week: int = 1
    bulk_size: int = 0
    """How many summaries the largest lab rewords in `bulk_week`, on top of that week's changes."""
    texts: Mapping[Label, Sequence[str]] = field(default_factory=dict, repr=False)
    """Summaries to draw from, in place of made-up ones."""
    first_release: date = date(2026, 1, 3)

    def __post_init__(self) -> None:
        if not 1 <= self.variants <= MAX_VARIANTS:
            raise UserError(f"the number of variants must be between 1 and {MAX_VARIANTS:,}")
        if not 0 <= self.weekly_change <= 1:
            raise UserError("the weekly change is a share between 0 and 1, such as 0.005")
        if self.bulk_size < 0 or self.bulk_week < 1:
            raise UserError("the bulk week must be 1 or later, and its size can't be negative")

    @cached_property
    def genes(self) -> int:
        return min(max(self.variants // 50, 5), MAX_GENES)

    @cached_property
    def new_per_week(self) -> int:
        return round(self.variants * self.weekly_change * NEW_VARIANT_SHARE)

    @cached_property
    def altered_per_week(self) -> int:
        return round(self.variants * self.weekly_change) - self.new_per_week

    @cached_property
    def sites(self) -> Shuffle:
        """Gives each variant, present or future, a codon of its own."""
        return self.shuffle("sites", 2 * self.variants + 2000)

    def size(self, week: int) -> int:
        """How many variants have appeared by `week`, counting those since removed."""
        size = self.variants + week * self.new_per_week
        if not 0 <= week <= MAX_WEEKS or size > self.sites.size:
            raise UserError(f"week {week} is out of range: a series ends at week {MAX_WEEKS}, or once it has doubled")
        return size

    def release_date(self, week: int) -> date:
        return self.first_release + timedelta(weeks=week)

    def dice(self, subject: object) -> bytes:
        """64 random bytes that depend only on the seed and the subject, on every platform and version."""
        return blake2b(f"{self.seed} {subject}".encode()).digest()

    def shuffle(self, subject: str, size: int) -> Shuffle:
        dice = self.dice(subject)
        start = size // 4 + int.from_bytes(dice[:8]) % (size // 2 + 1)
        step = next(step for step in count(start) if gcd(step, size) == 1)
        return Shuffle(size=size, step=step, inverse=pow(step, -1, size), offset=int.from_bytes(dice[8:16]) % size)


def loaded_die(weights: Mapping[T, float]) -> tuple[T, ...]:
    """A loaded die with 256 faces: index it with a random byte."""
    total = sum(weights.values())
    die: list[T] = []
    reached = 0.0
    for value, weight in weights.items():
        reached += weight
        die += [value] * (round(256 * reached / total) - len(die))
    return tuple(die)
