"""One evaluation, from labelled summaries to the report's content."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import Any

from vuswatch_core.errors import UserError
from vuswatch_core.files.export import NOTICE
from vuswatch_core.model.checkpoint import Checkpoint
from vuswatch_core.progress import Reporter
from vuswatch_core.text.prepare import Preparer
from vuswatch_core.text.prepared import Filter
from vuswatch_study.training.labelled import LABELS, Labelled
from vuswatch_study.training.split import SeenGenes, Side, group, side
from vuswatch_study.validation import behaviour, classification, embeddings, functional, predictors
from vuswatch_study.validation.assays import Assay
from vuswatch_study.validation.classification import Sample
from vuswatch_study.validation.predictors import TF_IDF, Predictor, Provenance

MOST_FOR_TF_IDF = 50_000
MOST_FOR_ROLES = 50_000
MOST_FOR_BEHAVIOUR = 50_000
FEWEST_LAB_SUMMARIES = 30


@dataclass(frozen=True)
class Study:
    checkpoints: Sequence[Checkpoint]
    filters: Sequence[Filter] = tuple(Filter)
    bases: Sequence[str] | None = None
    """Encoders to show untuned. None for those that the checkpoints name."""
    assays: Sequence[Assay] = ()
    shares: functional.Shares = field(default_factory=functional.Shares)
    sentence_model: Path | None = None
    experts: bool = False
    """Test on expert panels' summaries too. They don't vote in the table, and read unlike a laboratory's."""
    embeddings: bool = False
    limit: int = 5000
    resamples: int = 1000
    seed: int = 0

    @cached_property
    def preparers(self) -> dict[Filter, Preparer]:
        return {name: Preparer(name, self.sentence_model) for name in self.filters}

    def at_most(self, rows: Sequence[Labelled], most: int) -> list[Labelled]:
        return Random(self.seed).sample(rows, most) if len(rows) > most else list(rows)


def evaluate(rows: Sequence[Labelled], study: Study, reporter: Reporter) -> dict[str, Any]:
    origins = [predictors.provenance(checkpoint) for checkpoint in study.checkpoints]
    notes = [
        f"{checkpoint.name} has no record of its training: if it saw these summaries, its figures are too good."
        for checkpoint, origin in zip(study.checkpoints, origins, strict=True)
        if origin.seen is None
    ]
    unseen, rest = _split(rows, [origin.seen for origin in origins])
    sample, described = _sample(unseen, study)
    reporter.note(f"Testing on {len(sample.rows):,} summaries of {described['genes']:,} genes.")

    tuned = [
        predictors.from_checkpoint(checkpoint.name, checkpoint, origin.filter, reporter)
        for checkpoint, origin in zip(study.checkpoints, origins, strict=True)
    ]
    training = study.at_most(rest, MOST_FOR_TF_IDF)
    linear = [found for preparer in study.preparers.values() if (found := predictors.tf_idf(training, preparer))]
    if not linear:
        notes.append(f"There is no {TF_IDF} row: the genes outside the test do not give all three classes to fit it.")
    with TemporaryDirectory(prefix="vuswatch-") as scratch:
        bases = _untuned(study, origins, Path(scratch), notes)
        untuned = [predictors.from_checkpoint(name, checkpoint, None, reporter) for name, checkpoint in bases.items()]
        drawn = {**bases, **{checkpoint.name: checkpoint for checkpoint in study.checkpoints}}
        maps = _maps(sample, drawn, study, reporter) if study.embeddings else None

    for_roles = study.at_most([row for row in rows if described["experts"] or not row.expert], MOST_FOR_ROLES)
    roles = Preparer(Filter.EVIDENCE_ONLY, study.sentence_model).prepare(row.text for row in for_roles)
    leading = [*tuned, *linear[:1]]
    return {
        "notice": NOTICE,
        "models": [
            {"name": c.name, "revision": c.revision, "fingerprint": c.fingerprint, "trained_on": origin.filter}
            for c, origin in zip(study.checkpoints, origins, strict=True)
        ],
        "method": {"resamples": study.resamples, "seed": study.seed, "tf_idf_summaries": len(training)},
        "sample": {"summaries_in_file": len(rows), **described},
        "classification": list(classification.overall(sample, [*tuned, *linear, *untuned])),
        "by_lab": list(classification.by_lab(sample, leading)),
        "behaviour": _behaviour(unseen, leading, study, notes),
        "roles": classification.role_shares(for_roles, roles),
        "functional": _functional(unseen, [*leading, *untuned], study, notes) if study.assays else None,
        "embeddings": maps,
        "notes": notes,
    }


def _split(rows: Sequence[Labelled], records: Sequence[SeenGenes | None]) -> tuple[list[Labelled], list[Labelled]]:
    """The genes that no model has seen, and the rest. A model with no record gets the split that `train` would make."""
    unseen: list[Labelled] = []
    rest: list[Labelled] = []
    for row in rows:
        met = any(row in seen if seen else side(row) not in (Side.TEST, Side.HELD_OUT) for seen in records)
        (rest if met else unseen).append(row)
    return unseen, rest


def _sample(unseen: Sequence[Labelled], study: Study) -> tuple[Sample, dict[str, Any]]:
    from_labs = [row for row in unseen if not row.expert]
    experts = study.experts or len(from_labs) < min(FEWEST_LAB_SUMMARIES, len(unseen))
    rows = study.at_most(unseen if experts else from_labs, study.limit)
    prepared = {name: preparer.prepare(row.text for row in rows) for name, preparer in study.preparers.items()}
    kept = [index for index in range(len(rows)) if all(found[index].status == "ready" for found in prepared.values())]
    if not kept:
        raise UserError(
            f"there is nothing to test on: {len(unseen):,} summaries are of genes that the models have not seen, "
            "and none of those has 100 characters and a sentence of evidence"
        )
    tested = [rows[index] for index in kept]
    texts = {name: [found[index].evidence for index in kept] for name, found in prepared.items()}
    return Sample(rows=tested, texts=texts, resamples=study.resamples, seed=study.seed), {
        "experts": experts,
        "considered": len(rows),
        "statuses": {name: Counter(summary.status for summary in found) for name, found in prepared.items()},
        "tested": len(tested),
        "genes": len({group(row) for row in tested}),
        "classes": {label: sum(row.label is label for row in tested) for label in LABELS},
    }


def _untuned(study: Study, origins: Sequence[Provenance], scratch: Path, notes: list[str]) -> dict[str, Checkpoint]:
    names = [origin.base for origin in origins if origin.base] if study.bases is None else study.bases
    found = {}
    for number, name in enumerate(dict.fromkeys(names)):
        try:
            found[f"{name}, untuned"] = predictors.untuned(name, study.seed, scratch / str(number))
        except UserError as error:
            if study.bases:
                raise
            notes.append(f"There is no row for the untuned base: {error}")
    if study.bases is None and not names:
        notes.append("There is no row for an untuned base, since no model names one: give it with --base.")
    return found


def _maps(sample: Sample, checkpoints: dict[str, Checkpoint], study: Study, reporter: Reporter) -> list[dict[str, Any]]:
    if len(sample.rows) < embeddings.FEWEST:
        raise UserError(f"`--embeddings` needs {embeddings.FEWEST} test summaries, and there are {len(sample.rows)}")
    texts = sample.texts[study.filters[0]]
    states = {name: embeddings.embed(checkpoint, texts, reporter) for name, checkpoint in checkpoints.items()}
    return [{"model": name, "points": embeddings.project(sample.rows, states[name], study.seed)} for name in states]


def _behaviour(
    unseen: Sequence[Labelled], compared: Sequence[Predictor], study: Study, notes: list[str]
) -> list[dict[str, Any]]:
    rows = Random(study.seed).sample(unseen, min(len(unseen), MOST_FOR_BEHAVIOUR))
    summaries = behaviour.choose_summaries(rows, Preparer(Filter.EVIDENCE_ONLY, study.sentence_model))
    wording = behaviour.added_sentences()
    results: list[dict[str, Any]] = []
    for predictor in compared:
        preparer = study.preparers[classification.own_filter(predictor, study.filters)]
        results += behaviour.run_checks(summaries, predictor, preparer, wording, study.resamples, study.seed)
    if missing := [name for name in behaviour.CHECKS if all(row["check"] != name for row in results)]:
        notes.append(f"The test genes lack the summaries for these checks of weighing evidence: {', '.join(missing)}.")
    return sorted(results, key=lambda row: list(behaviour.CHECKS).index(row["check"]))


def _functional(
    unseen: Sequence[Labelled], compared: Sequence[Predictor], study: Study, notes: list[str]
) -> dict[str, Any]:
    notes += [
        f"{assay.name} is left out: it measures gain of function in {assay.gene}, which is no scale of damage."
        for assay in study.assays
        if not assay.sign
    ]
    joined = functional.join(unseen, study.assays, Preparer(Filter.EVIDENCE_ONLY, study.sentence_model))
    if len({summary.variant for summary in joined.uncertain}) < functional.FEWEST_VARIANTS:
        notes.append(
            f"Only {len(joined.uncertain)} VUS summaries join a functional score, too few to compare. A summary "
            "joins by gene and amino-acid change, and only if no model was trained on its gene."
        )
    results, points = [], {}
    for predictor in compared:
        preparer = study.preparers[classification.own_filter(predictor, study.filters)]
        for subset, scored in functional.score_subsets(joined.uncertain, predictor.predict, preparer).items():
            rows = functional.table(scored, study.assays, study.shares, study.resamples, study.seed)
            results += [{"model": predictor.name, "subset": subset, **row} for row in rows]
            if subset == functional.ALL:
                points[predictor.name] = functional.points(scored, study.assays, study.shares)
    return {
        "shares": asdict(study.shares),
        "assays": [
            {"gene": a.gene, "assay": a.name, "damaging_is": a.damaging_is, "scores": len(a.scores)}
            for a in study.assays
        ],
        "results": results,
        "submitted": joined.submitted,
        "predicted": points,
    }
