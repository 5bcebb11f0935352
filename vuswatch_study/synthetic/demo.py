"""The demo's lab list and its two releases: a random background, and a few variants that show one thing each."""

from collections.abc import Iterator
from datetime import timedelta
from itertools import chain, product
from pathlib import Path

from vuswatch_study.synthetic import alleles
from vuswatch_study.synthetic.alleles import FRAMESHIFT, MISSENSE, NONSENSE
from vuswatch_study.synthetic.calls import EXPERT_PANEL, LB, LP, VUS, MadeUpCall, MadeUpRecord, P
from vuswatch_study.synthetic.history import entries
from vuswatch_study.synthetic.plan import Plan
from vuswatch_study.synthetic.releases import write_entries

PLAN = Plan(variants=300, seed=7, weekly_change=0.04)
GENES = ("DEMO1", "DEMO2", "DEMO3")
"""The demo panel's genes, which hold every variant named below. The releases have other genes too."""

GROWING = 100_401
"""Its one summary is thin in the first release. In the second it reads pathogenic, and is still VUS."""
TWO_HIGH_LABS = 100_402
ONE_HIGH_LAB = 100_403
HALVES = 100_404
"""One lab has the family, and another the assay."""
CONFLICT = 100_405
OLD_EXPERT_CALL = 100_406
OVERRULED = 100_407
TRUNCATING = 100_408
LAST_EXON = 100_409
LEANS_BENIGN = 100_410

_THIN = ("population0", "computational0", "observation0", "functional0")
_STRONG = ("population+", "observation+", "segregation+", "functional+", "computational+")
_GROWN = ("population+", "observation+", "segregation+", "de_novo+", "functional+", "residue_or_domain+")

# The consequence, then each call's lab, classification, evidence and age in days.
_STORIES: dict[int, tuple[str, list[tuple[int, str, tuple[str, ...], int]]]] = {
    GROWING: (MISSENSE, [(0, VUS, _THIN, 900)]),
    TWO_HIGH_LABS: (MISSENSE, [(0, VUS, _STRONG, 200), (1, VUS, (*_STRONG, "allelic+"), 420), (4, VUS, (), 1500)]),
    ONE_HIGH_LAB: (MISSENSE, [(2, VUS, _GROWN, 150), (1, VUS, _THIN, 1300)]),
    HALVES: (
        MISSENSE,
        [
            (0, VUS, ("population0", "segregation+", "computational0", "functional0"), 300),
            (1, VUS, ("population+", "functional+", "computational0", "observation0"), 120),
        ],
    ),
    CONFLICT: (MISSENSE, [(1, VUS, _STRONG, 700), (3, LP, _GROWN, 90)]),
    OLD_EXPERT_CALL: (MISSENSE, [(EXPERT_PANEL, VUS, _THIN, 1400), (0, VUS, _STRONG, 60)]),
    OVERRULED: (MISSENSE, [(2, VUS, _STRONG, 2400), (0, LB, ("population-", "functional-"), 100)]),
    TRUNCATING: (FRAMESHIFT, [(1, VUS, ("loss_of_function+", "population+", "observation+"), 250)]),
    LAST_EXON: (NONSENSE, [(0, VUS, ("loss_of_function-", "population0", "observation0"), 330)]),
    LEANS_BENIGN: (MISSENSE, [(3, VUS, ("population-", "computational-", "observation-", "functional-"), 500)]),
}
# Every mix of telling and neutral evidence, for scores between the extremes.
_STORIES |= {
    100_411 + n: (MISSENSE, [(n % 5, VUS, ("population+", *topics), 100 + 90 * n)])
    for n, topics in enumerate(
        product(("computational0", "computational+"), ("observation0", "observation+"), ("functional0", "functional+"))
    )
}


def demo_releases(folder: Path) -> tuple[Path, Path]:
    """Write two VCV releases, a week apart."""
    first, second = (
        write_entries(
            folder / f"synthetic_{PLAN.release_date(week)}.xml.gz",
            PLAN,
            chain(entries(PLAN, week), _stories(week)),
            PLAN.release_date(week),
        )
        for week in (0, 1)
    )
    return first, second


def demo_lab_list(folder: Path) -> Path:
    """Write a lab's export of its reports. One is to be amended: a VUS that ClinVar calls pathogenic."""
    stories = {entry.allele.variation_id: entry.allele for entry in _stories(1)}
    pathogenic = [
        entry.allele
        for entry in entries(PLAN, 1)
        if len(entry.calls) > 1 and all(call.classification in (P, LP) for call in entry.calls)
    ]
    growing, amended, confirmed = stories[GROWING], pathogenic[0], pathogenic[1]
    reports = [
        (growing.gene.symbol, growing.coding, "VUS", "2023-09-14"),
        (confirmed.gene.symbol, confirmed.coding, "likely path", "2022-11-02"),
        (amended.gene.symbol, amended.coding, "Class 3", "2019-03-18"),
        (growing.gene.symbol, growing.coding, "3", "2025-06-30"),
        (GENES[0], "c.88+99A>G", "VUS", "2025-10-07"),
    ]
    rows = [f"DEMO-{number},{','.join(report)}\n" for number, report in enumerate(reports, 101)]
    (path := folder / "reported.csv").write_text("".join(["Case,Gene,cDNA,Class,Report date\n", *rows]), "utf-8")
    return path


def _stories(week: int) -> Iterator[MadeUpRecord]:
    unused = range(PLAN.size(1), PLAN.sites.size)
    sites = (index for index in unused if alleles.allele(PLAN, index, MISSENSE, bytes(64)).gene.symbol in GENES)
    for (variation_id, (consequence, story)), index in zip(_STORIES.items(), sites, strict=False):
        allele = alleles.allele(PLAN, index, consequence, PLAN.dice(index))._replace(variation_id=variation_id)
        calls = [
            MadeUpCall(
                slot=slot,
                lab=lab,
                classification=classification,
                topics=topics,
                evaluated=PLAN.first_release - timedelta(days=age),
            )
            for slot, (lab, classification, topics, age) in enumerate(story)
        ]
        if variation_id == GROWING and week:
            calls = [calls[0]._replace(topics=_GROWN, evaluated=PLAN.first_release + timedelta(days=4), version=2)]
        yield MadeUpRecord(allele, calls)
