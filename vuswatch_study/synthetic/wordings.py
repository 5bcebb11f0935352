"""Reads a file of sentences with choices in them."""

import re
from itertools import product
from pathlib import Path


def read_wordings(path: Path) -> dict[str, list[str]]:
    """After an opening comment come blocks: a topic, then lines in which `[a|b]` is a choice. Gives every wording."""
    _, *blocks = path.read_text("utf-8").strip().split("\n\n")
    topics = {}
    for block in blocks:
        topic, *lines = block.split("\n")
        choices = [[part.split("|") for part in re.split(r"[][]", line)] for line in lines]
        topics[topic] = ["".join(words) for line in choices for words in product(*line)]
    return topics
