"""The time of each page and API call, over HTTP, on the store that VUSWATCH_HOME names.

python -m benchmarks.pages [--requests 20] [--only TEXT]

It makes its own panels, decisions and user, and removes them. The panels hold the genes with the most rows.
"""

import argparse
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from statistics import median, quantiles

import httpx

from vuswatch_core.alerts import history
from vuswatch_core.panels import editing, entries
from vuswatch_core.panels.panel import Panel
from vuswatch_core.priority import status
from vuswatch_core.priority.filters import Sort
from vuswatch_core.review import accounts, decisions, panel_edits, queue
from vuswatch_core.review.terms import Secret, Verb
from vuswatch_core.store.database import connected
from vuswatch_core.store.sql import Connection

TARGET_MS = 150
NAME = "benchmark"
# Which genes, counted from the one with the most rows, and the threshold.
PANELS = {
    "10": (slice(100, 110), 0.8),
    "80": (slice(0, 800, 10), 0.8),
    "200-rare": (slice(2000, 2200), 0.7),
    "1500": (slice(1500), 0.8),
    "1500-strict": (slice(1500), 0.9),
}
FILTERS = (
    "",
    "page=10",
    "direction=benign",
    "labs=1",
    "labs=2",
    "score=0.5",
    "pooled=0.8",
    "outlook=0.01",
    "points=5",
    "consequence=nonsense",
    "status=conflicting",
    "stars=3",
    "stars=3&sort=outlook",
    "status=conflicting&sort=outlook",
    "reason=pathogenic_call",
    "reason=expert_call_old",
    "lof=hide",
    "lof=only",
    "labs=1&lof=hide&status=VUS",
    "changed_since={day}",
    "flagged_since={day}",
    "gene={gene}",
    *(f"sort={sort}" for sort in Sort if sort is not Sort.PRIORITY),
)


def make_panels(db: Connection, genes: list[str], cleanup: ExitStack) -> Iterator[Panel]:
    """Each with the top of its queue decided, as after some months of use."""
    for label, (chosen, threshold) in PANELS.items():
        edit = editing.Edit([entries.gene(gene) for gene in genes[chosen] or genes[-200:]], threshold=threshold)
        panel = panel_edits.save(db, f"{NAME}-{label}", edit, create=True)
        cleanup.callback(editing.remove, db, panel.name)
        history.record(db, panel.id, kind="notice", key=NAME, headline="made by the benchmark", notes=[])
        top = [row["variation_id"] for row in queue.page(db, panel, queue.QueueFilters(), 900).rows]
        for number, variant in enumerate(top[: len(top) // 3]):
            verb = (Verb.DISMISS, Verb.DISMISS, Verb.TAKE, Verb.SNOOZE)[number % 4]
            decisions.decide(db, panel.id, NAME, decisions.Decision(verb, [variant], "a made-up reason"))
        yield panel


def paths(db: Connection, panels: list[Panel], gene: str, rare: str) -> Iterator[str]:
    day = status.provenance(db)["release_date"]
    variant = queue.page(db, None, queue.QueueFilters(), 1).rows[0]["variation_id"]
    filters = [each.format(day=day, gene=gene) for each in FILTERS]
    yield from (f"/queue?{each}" for each in filters)
    yield from ("/panels", "/scores", f"/genes/{gene}", f"/variants/{variant}", f"/search?q={variant}", "/releases")
    for release in status.releases(db):
        yield from (f"/releases/{release['release_date']}{only}" for only in ("", f"?gene={gene}", f"?gene={rare}"))
    yield from ("/users", "/account", "/new-panel", "/docs")
    yield from ("/api/queue", "/api/queue?limit=500", f"/api/variants/{variant}", "/api/releases", "/api/panels")
    for panel in panels:
        base, digest = f"/panels/{panel.name}", history.digests(db, panel.id)[0]["id"]
        yield from (f"{base}?{each}" for each in (*filters, "state=taken", "state=dismissed", "assignee=nobody"))
        shared = (f"/variants/{variant}", "/digests")
        pages = ("/scores", "/audit", "/settings", f"/genes/{gene}", f"/digests/{digest}", f"/next?after={variant}")
        yield from (base + page for page in (*shared, *pages))
        yield from (f"/api{base}{call}" for call in (*shared, "", "/queue", "/actions", f"/digests/{digest}/alerts"))


@contextmanager
def served() -> Iterator[str]:
    command = [sys.executable, "-m", "vuswatch", "serve", "--port", "0", "--no-jobs"]
    settings = {"VUSWATCH_REQUESTS_PER_MINUTE": "1000000", "VUSWATCH_PUBLIC_URL": "", "VUSWATCH_LOG_LEVEL": "warning"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=os.environ | settings) as server:
        assert server.stdout
        try:
            yield server.stdout.readline().partition("/sign-in")[0]
        finally:
            server.terminate()


def measure(label: str, send: Callable[[], httpx.Response], requests: int) -> float:
    """Prints the first time, which may read from disk, apart from the percentiles of those after it."""
    times = []
    for _ in range(requests + 1):
        started = time.perf_counter()
        if (reply := send()).is_error:
            sys.exit(f"{label}: {reply.status_code} {reply.text[:300]}")
        times.append(1000 * (time.perf_counter() - started))
    p95 = quantiles(times[1:], n=20, method="inclusive")[-1]
    over = "  over the target" if p95 > TARGET_MS else ""
    print(f"{times[0]:7.0f}{median(times[1:]):7.0f}{p95:7.0f}  {label}{over}", flush=True)
    return p95


def main(requests: int, only: str) -> None:
    with connected() as db, ExitStack() as cleanup:
        counted = db.execute("select gene, count(*) from candidate group by gene order by 2 desc, 1").fetchall()
        if not (genes := [row["gene"] for row in counted if row["gene"]]):
            sys.exit("The store has no ranked variants: see benchmarks.scale.")
        account = accounts.add(db, NAME, admin=True)
        cleanup.callback(accounts.remove, db, account)
        panels = list(make_panels(db, genes, cleanup))
        client = httpx.Client(
            base_url=cleanup.enter_context(served()),
            headers={"Authorization": f"Bearer {accounts.replace_token(db, account)}"},
            timeout=120,
            trust_env=False,
        )
        cleanup.enter_context(client).get("/sign-in", params={"key": accounts.issue(db, account, Secret.LINK)})
        ids = [row["variation_id"] for row in queue.page(db, panels[-1], queue.QueueFilters(), 50).rows]
        decide = f"/api/panels/{panels[-1].name}/decisions"
        calls = {path: partial(client.get, path) for path in paths(db, panels, genes[0], genes[len(genes) // 10])}
        calls[f"POST {decide}, 50 variants"] = partial(client.post, decide, json={"verb": "take", "variation_ids": ids})
        print(f"{sum(row['count'] for row in counted):,} rows, {requests} requests each\n  first    p50    p95  (ms)")
        times = [measure(label, send, requests) for label, send in calls.items() if only in label]
    within = sum(each <= TARGET_MS for each in times)
    print(
        f"{within} of {len(times)} within {TARGET_MS} ms at p95; median {median(times):.0f}, slowest {max(times):.0f}"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--requests", type=int, default=20, help="at least 2")
    parser.add_argument("--only", default="", help="only the paths that hold this text")
    main(**vars(parser.parse_args()))
