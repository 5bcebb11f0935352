import json
import subprocess
import sys

import pytest

from vuswatch_core.logs import redact

SECRETS = [
    "postgresql://me:HUSH@db:5432/name",
    "postgresql://me:a/HUSH@db/name",
    "postgresql://me:HUSH@HUSH@db/name",
    "postgresql://me:12#HUSH@db/name",
    "postgresql://db/name?password=HUSH",
    "host=db password='two HUSH' user=me",
    "PGPASSWORD=HUSH",
    "rediss://:HUSH@redis:6379/0",
    "https://chat.example/services/T0/HUSH",
    "https://chat.example/hook/a@HUSH/b",
    "https://chat.example?sig=HUSH",
    "slack://HUSH/HUSH/HUSH",
    "mailtos://me:HUSH@mail.example?to=you@mail.example",
    "Max retries exceeded with url: /services/HUSH (Caused by a refusal)",
]


@pytest.mark.parametrize("text", SECRETS)
def test_a_secret_is_hidden(text):
    assert "HUSH" not in redact(f"could not use {text}, so gave up")


def test_what_an_operator_needs_is_kept():
    assert redact("cannot reach redis://:HUSH@redis:6379/0: refused.") == "cannot reach redis://redis:6379: refused."
    assert redact("job 7 had tokens=512 for NM_1.1:c.1A>G") == "job 7 had tokens=512 for NM_1.1:c.1A>G"


def test_our_lines_and_a_librarys_are_json_without_secrets():
    program = """
import logging, sys, structlog
from vuswatch_core import logs
logs.configure()
structlog.contextvars.bind_contextvars(job_id=7)
structlog.get_logger("ours").info("sent", to={"urls": sys.argv[1:]}, api_key="HUSH", note="two\\nlines")
logging.getLogger("httpx").info("POST /HUSH")
try:
    raise OSError(sys.argv[1])
except OSError:
    logging.getLogger("celery").exception("lost %s", sys.argv[8])
"""
    done = subprocess.run([sys.executable, "-c", program, *SECRETS], capture_output=True, text=True, check=True)
    ours, theirs = map(json.loads, done.stderr.splitlines())
    assert done.stdout == "" and "HUSH" not in done.stderr
    assert (ours["event"], ours["level"], ours["job_id"], ours["note"]) == ("sent", "info", 7, "two\nlines")
    assert (theirs["event"], theirs["job_id"]) == ("lost rediss://redis:6379", 7)
    assert theirs["exception"].endswith("OSError: postgresql://db:5432")
