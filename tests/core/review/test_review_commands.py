import csv
import io
import json

from tests.support.releases import sub, text
from vuswatch_core.files.export import NOTICE
from vuswatch_core.review import accounts
from vuswatch_core.review.terms import Secret


def test_deciding_and_exporting(cli, panel, week):
    week(sub(1, 1, summary=text(0.9)), sub(2, 2, summary=text(0.85)), sub(3, 3, summary=text(0.2)))
    done = cli("decide", "dismiss", "VCV000000001", "SCV000000003", "--panel", "heart", "--reason", "=Seen")
    assert done.stdout == "Action 1: dismissed 1, 3\n"
    exported = cli("queue", "--panel", "heart", "--state", "dismissed", "--min-labs", 1, "--format", "csv").stdout
    (row,) = csv.DictReader(io.StringIO(exported))
    assert (row["vcv"], row["dismissed_because"], row["notice"]) == ("VCV000000001", "'=Seen", NOTICE)
    cli("undo", "--panel", "heart")
    assert [row["verb"] for row in json.loads(cli("audit", 3, "--panel", "heart", "--format", "json").stdout)] == [
        "undo",
        "dismiss",
    ]
    assert cli("queue", "--min-score", 80, status=2).stderr.startswith("error: score: Input should be less")


def test_users(cli, db, panel):
    assert "no panel" in cli("user", "add", "ada", "--panel", "lung", status=2).stderr
    key = cli("user", "add", "ada", "--panel", "heart").stdout.strip().split("/sign-in?key=")[1]
    assert accounts.holder(db, key, Secret.LINK).roles == {"heart": "curator"}
    token = cli("user", "token", "ADA").stdout.strip()
    cli("user", "role", "ada", "--panel", "heart", "--role", "viewer")
    assert accounts.holder(db, token, Secret.TOKEN).roles == {"heart": "viewer"}
    cli("user", "revoke", "ada")
    assert not accounts.holder(db, token, Secret.TOKEN) and not accounts.holder(db, key, Secret.LINK)
