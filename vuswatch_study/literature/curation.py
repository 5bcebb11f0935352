"""Builds a file to label, from ClinGen's PS3 and BS3 variants, as DAVI's sections 2.1 and 2.2 do."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from random import Random

from vuswatch_core.literature import jats
from vuswatch_core.literature.europepmc import EuropePMC, Hit, NotServedError
from vuswatch_core.literature.search import query
from vuswatch_core.literature.synonyms import Names
from vuswatch_study.literature.clingen import Curation
from vuswatch_study.literature.dataset import CODE_COLUMN, COLUMNS

_LOG = logging.getLogger(__name__)
SHEET = (*COLUMNS, CODE_COLUMN, "Cited by ClinGen")


def eligible(curations: Iterable[Curation]) -> list[Curation]:
    """Each variant once that met PS3 or BS3 and cites a paper. It may have been curated for several conditions."""
    merged: dict[str, Curation] = {}
    for curation in curations:
        if curation.codes and curation.pmids:
            earlier = merged.get(curation.variant, curation)
            merged[curation.variant] = replace(earlier, pmids=tuple(dict.fromkeys(earlier.pmids + curation.pmids)))
    return list(merged.values())


def quotas(retrieved: Sequence[int]) -> list[int]:
    """How many articles to draw from each query: R shared in proportion, with the largest remainders rounded up."""
    total = sum(retrieved)
    if total <= 30:
        return list(retrieved)
    wanted = 30 if total < 50 else 50
    shares = [divmod(count * wanted, total) for count in retrieved]
    by_remainder = sorted(range(len(shares)), key=lambda place: -shares[place][1])
    raised = by_remainder[: wanted - sum(whole for whole, _ in shares)]
    return [whole + (place in raised) for place, (whole, _) in enumerate(shares)]


def sample(lists: Sequence[Sequence[Hit]], cited: Sequence[str], random: Random) -> list[Hit]:
    """All of ClinGen's articles and a sample of the others; or nothing, if no query found one of ClinGen's."""
    chosen = {hit.pmcid: hit for hits in lists for hit in hits if hit.pmid in cited}
    if chosen:
        for hits, quota in zip(lists, quotas([len(hits) for hits in lists]), strict=True):
            others = sorted((hit for hit in hits if hit.pmcid not in chosen), key=lambda hit: str(hit.pmcid))
            chosen |= {hit.pmcid: hit for hit in random.sample(others, min(quota, len(others)))}
    return list(chosen.values())


def rows(client: EuropePMC, curation: Curation, names: Names, seed: int) -> Iterator[dict[str, object]]:
    """One for each passage, with the labels left empty."""
    lists = [list(client.search(query(curation.gene, synonym))) for synonym in names.synonyms]
    for hit in sample(lists, curation.pmids, Random(f"{seed} {curation.variant}")):
        try:
            article = client.article(hit)
        except NotServedError:
            _LOG.warning("Europe PMC does not serve the text of %s, so it has no passages here", hit.pmcid)
            continue
        for passage in jats.passages(article, names.pattern) if article is not None else ():
            cited = "yes" if hit.pmid in curation.pmids else "no"
            cells = (curation.variant, passage.synonym, hit.pmid or hit.pmcid, None, passage.text, None, None, cited)
            yield dict(zip(SHEET, cells, strict=True))
