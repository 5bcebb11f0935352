"""Made-up sentences and summaries, which teach a model trained on little text the wordings that it has not met."""

import re
import tomllib
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from random import Random
from typing import Any

from vuswatch_core.clinvar.vocabulary import Label

_PREDICTED = "predicted_damaging/predicted_benign/predicted_unclear"
_STRONG = "assay_damaging/segregates/de_novo/in_trans"
# The evidence that earns each class under the ACMG/AMP rules. `a/b` is a choice, and `?` is there half the time.
_CASES = {
    Label.PATHOGENIC: (
        "null mechanism absent/rare? no_cases/one_case/many_cases? others_pathogenic?",
        f"many_cases assay_damaging {_STRONG}? absent/rare? predicted_damaging? same_residue? others_pathogenic?",
        f"many_cases segregates/de_novo/in_trans absent/rare {_PREDICTED}? same_residue? no_assay?",
        "one_case assay_damaging segregates/de_novo/in_trans absent predicted_damaging? same_residue?",
        "segregates/de_novo/in_trans assay_damaging absent predicted_damaging? same_residue?",
    ),
    Label.UNCERTAIN: (
        f"absent/rare {_PREDICTED} no_cases no_assay? domain?",
        f"absent/rare {_PREDICTED} {_PREDICTED}? others_uncertain? no_assay?",
        f"absent/rare {_PREDICTED} one_case/unclear_case no_assay? domain? others_uncertain?",
        "absent/rare predicted_damaging no_cases/unclear_case same_residue? no_assay?",
        "null no_mechanism absent/rare no_cases?",
        f"absent/rare one_case/unclear_case assay_normal {_PREDICTED}?",
    ),
    Label.BENIGN: (
        f"common healthy? {_PREDICTED}? others_benign? no_assay/no_cases/unclear_case?",
        "common predicted_benign/silent? assay_normal? other_cause/does_not_segregate?",
        "silent rare/common? no_cases? others_benign?",
        "assay_normal healthy/other_cause/does_not_segregate predicted_benign? rare/common? others_benign?",
    ),
}
_AMINO = ("alanine", "arginine", "cysteine", "glycine", "leucine", "proline", "serine", "threonine", "valine")
_CODONS = ("Ala", "Arg", "Cys", "Gly", "Leu", "Pro", "Ser", "Thr", "Val", "Asp", "Lys", "Trp")
_FILLS = {
    "activity": "{enzyme activity|DNA binding|channel function|protein stability|homology-directed repair|transport}",
    "ancestry": "{African|European|East Asian|South Asian|Latino|Ashkenazi Jewish}",
    "change": "{<cdna> (<protein>)|<protein>|<cdna>}",
    "cite": "{| (PMID: <id>)| (PMID: <id>, <id>)| ({Okafor|Lind|Sato|Moreau} et al., 20{09|14|18|21})}",
    "class": "{pathogenic|likely pathogenic|benign|likely benign|a variant of uncertain significance|a VUS"
    "|a disease-causing mutation|uncertain significance|a benign polymorphism}",
    "code": "{PVS1|PS3|PS4|PM1|PM2_Supporting|PM3|PP1|PP3|BA1|BS1|BS2|BP4|BP7}",
    "common": "{1|2|3|5|8|12|27}{.1|.4|.8|}%",
    "database": "{gnomAD|gnomAD|gnomAD v4|the Genome Aggregation Database|ExAC|1000 Genomes}",
    "disease": "{hypertrophic cardiomyopathy|long QT syndrome|breast and ovarian cancer|Lynch syndrome|hearing loss"
    "|epileptic encephalopathy|retinal dystrophy|Marfan syndrome|a neurodevelopmental disorder|<gene>-related disease}",
    "rare": "0.00{0|}{1|2|4|7}%",
    "side": "{pathogenic|benign}",
}
_CHOICE = re.compile(r"\{([^{}]*)\}")
_SLOT = re.compile(r"<([a-z]+)>")


@cache
def kinds() -> dict[str, dict[str, Any]]:
    return tomllib.loads(Path(__file__).with_name("phrases.toml").read_text(encoding="utf-8"))


def variant_names(random: Random) -> dict[str, str]:
    position = random.randint(20, 1500)
    return {
        "gene": "".join(random.choices("ABCDFGKLMNPRST", k=random.randint(3, 4))) + str(random.randint(1, 9)),
        "pos": str(position),
        "cdna": f"c.{position * 3 - 1}{'>'.join(random.sample('ACGT', 2))}",
        "protein": f"p.{str(position).join(random.sample(_CODONS, 2))}",
    }


def fill(phrase: str, variant: dict[str, str], random: Random) -> str:
    """Make a phrase's choices, and fill its slots: from `variant` where it has them."""
    numbers = {"n": (3, 30), "id": (10_000_000, 39_000_000), "alleles": (100_000, 1_600_000)}

    def slot(match: re.Match[str]) -> str:
        if (name := match[1]) in numbers:
            return str(random.randint(*numbers[name]))
        return random.choice(_AMINO) if name == "amino" else variant.get(name) or _FILLS[name]

    while (filled := _SLOT.sub(slot, _CHOICE.sub(lambda m: random.choice(m[1].split("|")), phrase))) != phrase:
        phrase = filled
    return phrase if phrase.startswith(("c.", "p.")) else phrase[0].upper() + phrase[1:]


def sentences(copies: int, random: Random) -> Iterator[tuple[str, dict[str, Any]]]:
    """Wordings of every phrase, each with its kind's labels."""
    for kind in kinds().values():
        for phrase in kind["phrases"].splitlines() * copies:
            yield fill(phrase, variant_names(random), random), kind


def evidence(label: Label, random: Random) -> list[str]:
    """The evidence sentences of one made-up summary of a class."""
    parts = [part for part in random.choice(_CASES[label]).split() if part[-1] != "?" or random.random() < 0.5]
    if "no_mechanism" not in parts:
        random.shuffle(parts)
    variant = variant_names(random)
    found = []
    for part in parts:
        phrases = kinds()[random.choice(part.rstrip("?").split("/"))]["phrases"].splitlines()
        if "no_mechanism" in parts:
            phrases = [phrase for phrase in phrases if part != "null" or "mechanism" not in phrase]
        sentence = fill(random.choice(phrases), variant, random)
        found.append(sentence if sentence.endswith(".") else sentence + random.choice(";."))
    return found
