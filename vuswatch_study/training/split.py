"""Which genes a model trains on, and the record of that in its folder."""

import json
from collections.abc import Collection
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from xxhash import xxh3_64_intdigest

from vuswatch_core.errors import UserError
from vuswatch_study.training.labelled import Labelled
from vuswatch_study.training.recipe import SCREEN_GENES

RECORD = "training.json"
TEST_SHARE = 0.2
CALIBRATION_SHARE = 0.1


class Side(StrEnum):
    TRAIN = "train"
    CALIBRATION = "calibration"
    TEST = "test"
    HELD_OUT = "held out"


def group(row: Labelled) -> str:
    """What stays on one side: the gene, which holds whole template groups too, or failing that the variant."""
    if row.gene:
        return row.gene.upper()
    return f"variant {row.variation_id or xxh3_64_intdigest(row.text.encode(errors='replace'))}"


def position(name: str, seed: int = 0) -> float:
    """A group's place from 0 to 1. It is the same in every file, so a later release keeps an earlier split."""
    return xxh3_64_intdigest(name.encode(errors="replace"), seed) / 2**64


def side(row: Labelled, seed: int = 0, held_out: Collection[str] = SCREEN_GENES) -> Side:
    if (name := group(row)) in held_out:
        return Side.HELD_OUT
    place = position(name, seed)
    return Side.TEST if place < TEST_SHARE else Side.CALIBRATION if place >= 1 - CALIBRATION_SHARE else Side.TRAIN


@dataclass(frozen=True)
class SeenGenes:
    """The groups that a model has met. `row in seen` is false for the rows that may test it."""

    trained: frozenset[str]
    calibrated: frozenset[str]

    def __contains__(self, row: Labelled) -> bool:
        return (name := group(row)) in self.trained or name in self.calibrated


def read_seen_genes(folder: Path) -> SeenGenes | None:
    """None for a checkpoint that `vuswatch train` did not write."""
    if not (path := folder / RECORD).is_file():
        return None
    try:
        groups = json.loads(path.read_bytes())["groups"]
        return SeenGenes(frozenset(groups[Side.TRAIN].split("|")), frozenset(groups[Side.CALIBRATION].split("|")))
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise UserError(f"{path} does not list the genes that the model was trained on") from error
