"""What a process counts as it works. Every label takes its values from a short, fixed list."""

from functools import partial

from prometheus_client import CollectorRegistry, Counter, Histogram

from vuswatch_core.model.triton import MISSES_HELP, MISSES_METRIC

REGISTRY = CollectorRegistry()
_SECONDS = (0.005, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 180, 600)
_TENTHS = [tenth / 10 for tenth in range(1, 10)]
_counter, _histogram = partial(Counter, registry=REGISTRY), partial(Histogram, registry=REGISTRY, buckets=_SECONDS)

JOBS = _counter(
    "vuswatch_jobs_total",
    "Attempts at jobs, by result: done, postponed (an outage), failed, or superseded (the lease was lost).",
    ["stage", "result"],
)
JOB_SECONDS = _histogram("vuswatch_job_duration_seconds", "Time from claim to commit.", ["stage"])
SUMMARIES = _counter("vuswatch_summaries_total", "Summaries finished, by status: scored, or why not.", ["status"])
SCORES = _counter("vuswatch_scores_total", "Scores given, by origin: the model, or reused.", ["origin"])
VUS_SCORES = _histogram("vuswatch_vus_score", "P(P/LP) of the VUS summaries scored.", buckets=_TENTHS)
INFERENCE_SECONDS = _histogram("vuswatch_inference_duration_seconds", "Time to score a job's new texts.")
TRITON_ERRORS = _counter("vuswatch_triton_errors_total", "Calls to Triton that failed.")
PRECISION_MISSES = _counter(MISSES_METRIC, MISSES_HELP)
DOWNLOADED_BYTES = _counter("vuswatch_downloaded_bytes_total", "Bytes of releases downloaded.")
HTTP_SECONDS = _histogram(
    "vuswatch_http_request_duration_seconds",
    "Time to answer a request to the review app, by route template and class of status.",
    ["route", "status"],
    buckets=_SECONDS[:9],
)

# Prometheus sees no increase in a series that first appears above zero.
for _result in ("done", "postponed", "failed", "superseded"):
    JOBS.labels("score", _result)
JOB_SECONDS.labels("score")
for _status in ("scored", "no_summary", "too_short", "no_evidence"):
    SUMMARIES.labels(_status)
for _origin in ("model", "reused"):
    SCORES.labels(_origin)
