"""`demo`."""

import shlex

from vuswatch.choosing import Scoring
from vuswatch.cli.commands.reconcile import print_reconciliation
from vuswatch.cli.output import Format, print_rows
from vuswatch.cli.reports import print_release, provenance
from vuswatch.pipeline import Pipeline
from vuswatch.web.pictures import score_distribution
from vuswatch_core.alerts import history, message
from vuswatch_core.alerts.settings import AlertSettings
from vuswatch_core.panels import editing, entries
from vuswatch_core.panels.lists import HowToRead, read_argument
from vuswatch_core.priority import listing
from vuswatch_core.priority.row import TABLE_COLUMNS
from vuswatch_core.review import panel_edits
from vuswatch_core.review.reconcile import reconcile
from vuswatch_core.settings import Settings
from vuswatch_core.store.database import open_store
from vuswatch_core.store.migrate import migrate
from vuswatch_producer.ingest import Options
from vuswatch_study.synthetic.demo import GENES, demo_lab_list, demo_releases

_PANEL = "demo"
_LAB = "demo-lab"
_ROWS = 12


def demo() -> None:
    """Load two made-up releases into a home of their own, and show the table, an alert, a lab's list and a plot."""
    home = Settings().home.expanduser().resolve() / "demo"
    settings = Settings(home=home, database_url=None, broker_url=None, triton_url=None)
    print("Everything below is synthetic: the genes, the labs and their summaries are made up.\n", flush=True)
    with (
        open_store(settings, migrated=False) as store,
        store.connect() as connection,
        Pipeline(store, Scoring("starter"), settings) as steps,
    ):
        connection.execute("drop schema public cascade; create schema public")
        migrate(connection)
        panel = panel_edits.save(connection, _PANEL, editing.Edit([entries.gene(gene) for gene in GENES]), create=True)
        for release in demo_releases(home):
            print_release(report := steps.diff(release, Options()), as_json=False)
            steps.finish()
        rows = list(listing.ranked(connection))
        digest = history.digest(connection, panel.id, history.digests(connection, panel.id)[0]["id"])
        reported = read_argument(str(demo_lab_list(home)), HowToRead(holds=entries.Holds.VARIANTS))
        lab = reconcile(connection, panel_edits.save(connection, _LAB, editing.Edit(reported.entries), create=True))

    print(f"\nThe top of the prioritization table, of {len(rows)} rows:\n")
    print_rows(rows[:_ROWS], Format.TABLE, (*TABLE_COLUMNS[:6], "outlook", "outlook_reason"))
    print(f"\n{provenance(report.release_date, 'starter')}\n\nThe digest for the panel of {', '.join(GENES)}:\n")
    print(message.text(message.payload(digest, AlertSettings().public_url)))
    print(f"A lab's reports beside ClinVar, from `reconcile --panel {_LAB}`. The first is one to amend:\n")
    print_reconciliation(lab, lab.compared, Format.TABLE)
    print()
    (plot := home / "scores.svg").write_text(score_distribution([row["score"] for row in rows]), "utf-8")
    print(f"The scores, plotted:  {plot}")
    print(f"Open the review app:  vuswatch --home {shlex.quote(str(home))} serve")
