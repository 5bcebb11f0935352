"""From a variant's names to the papers that report an assay of it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice, zip_longest
from typing import Any

from vuswatch_core.errors import OutageError
from vuswatch_core.literature import jats
from vuswatch_core.literature.classifier import AssayCode, PassageClassifier
from vuswatch_core.literature.europepmc import EuropePMC, Hit, NotServedError
from vuswatch_core.literature.synonyms import Names, Synonym
from vuswatch_core.progress import Progress

_KEYWORDS = """assay, assays, in vitro, in vivo, functional analysis, functional characterization, wild-type,
    transfected, mutagenesis, recombinant, complementation, rescue, knock-in, enzyme activity, residual activity,
    transactivation, luciferase, binding affinity, western blot, immunoblot, immunofluorescence, localization,
    protein stability, trafficking, patch clamp, current density, minigene, RT-PCR, exon skipping, fibroblasts, HEK293,
    yeast, zebrafish, mouse model"""
KEYWORDS = [keyword.strip() for keyword in _KEYWORDS.split(",")]
FILTERS = 'OPEN_ACCESS:y AND PUB_TYPE:"journal article" AND NOT PUB_TYPE:"retracted publication"'
_FAILURES_IN_A_ROW = 2


@dataclass(frozen=True)
class Paper:
    pmcid: str
    pmid: str | None
    title: str
    journal: str | None
    year: str | None
    code: AssayCode | None
    """None if no passage is positive; unclear if none is sure, or if they disagree."""
    probability: float
    passages: list[dict[str, Any]]
    """Each with `text`, `synonym`, `probability` and `code`; the likeliest first."""
    first_author: str | None = None


@dataclass(frozen=True)
class Findings:
    papers: list[Paper]
    """Those whose prose names the variant; the likeliest first."""
    read: list[str]
    failed: list[str]
    """PMCIDs whose text could not be fetched."""
    more: bool
    """There were more hits than the limit."""


def query(gene: str, synonym: Synonym) -> str:
    def any_of(terms: Iterable[str]) -> str:
        unquoted = (term.replace("\\", " ").replace('"', " ") for term in terms)
        return "(" + " OR ".join(f'BODY:"{term}"' for term in unquoted) + ")"

    return " AND ".join([any_of(synonym.spellings), any_of([gene]), any_of(KEYWORDS), FILTERS])


def search(
    client: EuropePMC, classifier: PassageClassifier, names: Names, limit: int, progress: Progress | None = None
) -> Findings:
    lists = [list(islice(client.search(query(names.gene, s)), limit + 1)) for s in names.synonyms] if names.gene else []
    # The synonyms' hits are interleaved, so that each synonym's best ones come before the limit.
    hits = list({hit.pmcid: hit for row in zip_longest(*lists) for hit in row if hit}.values())
    papers, read, failed = [], [], []
    in_a_row = 0
    for done, hit in enumerate(hits[:limit]):
        if progress:
            progress(done, min(len(hits), limit))
        try:
            article = client.article(hit)
        except OutageError as error:
            # An article that always fails must not hide the others. Only failures in a row show an outage.
            in_a_row = 0 if isinstance(error, NotServedError) else in_a_row + 1
            if in_a_row > _FAILURES_IN_A_ROW:
                raise
            failed.append(str(hit.pmcid))
            continue
        in_a_row = 0
        read.append(str(hit.pmcid))
        if article is not None and (passages := jats.passages(article, names.pattern)):
            papers.append(judge(classifier, hit, passages))
    papers.sort(key=lambda paper: -paper.probability)
    return Findings(papers=papers, read=read, failed=failed, more=len(hits) > limit)


def judge(classifier: PassageClassifier, hit: Hit, passages: Sequence[jats.Passage]) -> Paper:
    """A paper is positive if any passage is."""
    verdicts = {passage: classifier.classify(passage.text, passage.sentence) for passage in passages}
    codes = {verdict.code for verdict in verdicts.values() if verdict.code}
    sure = codes - {AssayCode.UNCLEAR}
    code = sure.pop() if len(sure) == 1 else AssayCode.UNCLEAR if codes else None
    rows: list[dict[str, Any]] = [
        {"text": passage.text, "synonym": passage.synonym, "probability": round(p, 3), "code": called}
        for passage, (p, called) in sorted(verdicts.items(), key=lambda item: -item[1].probability)
    ]
    return Paper(**hit.model_dump(), code=code, probability=rows[0]["probability"], passages=rows)
