import gzip
import json

import numpy as np
import pytest

from vuswatch_core.errors import UserError
from vuswatch_core.model import inputs
from vuswatch_core.model.clear_cut import CLEAR_CUT
from vuswatch_core.model.inputs import read_inputs
from vuswatch_core.model.scorer import TextScores
from vuswatch_core.model.summaries import score_summaries
from vuswatch_core.text.prepare import Preparer

PATHOGENIC, UNCERTAIN, BENIGN = (group[0] for group in CLEAR_CUT.values())
VERDICT = "For these reasons, this variant has been classified as Pathogenic."
TEXTS = ['Seen in 3 cases, "all" from Malmö; none since.', "In summary, text, and more."]
LINES = "".join(json.dumps({"text": text}, ensure_ascii=False) + "\r\n" for text in TEXTS)
TABLE = 'id;Text\r\n1;"Seen in 3 cases, ""all"" from Malmö; none since."\r\n2;In summary, text, and more.\r\n'


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", f"{LINES}\n\n".encode("utf-8-sig")),
        ("a.txt", LINES.encode("utf-16")),
        ("a.jsonl.gz", gzip.compress(LINES.encode())),
        ("a.json", json.dumps([{"Text": text} for text in TEXTS], indent=2).encode()),
        ("a.csv", TABLE.encode("cp1252")),
        ("a.txt", f"Exported today\n\n{TABLE}".encode()),
        ("a.txt", "\n\n".join(TEXTS).encode()),
    ],
)
def test_files_as_people_save_them(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    assert [item.text for item in read_inputs(tmp_path / name)] == TEXTS


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", '{"text": "a"}\n\n{"text": "b', "line 3 is not JSON"),
        ("a.jsonl", '{"comment": "a"}', "line 1 has no key `text`"),
        ("a.jsonl", '{"text": 5}', "must be a string"),
        ("a.json", "[" * 100_000, "too deep"),
        ("a.csv", "id,comment\n1,a", "column named text"),
        ("a.xml", "<?xml version='1.0'?><a/>", "vuswatch ingest"),
    ],
)
def test_bad_files_name_the_cause(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(UserError, match=message):
        read_inputs(tmp_path / name)


def test_a_large_file_is_read_as_it_is_needed(tmp_path, monkeypatch):
    monkeypatch.setattr(inputs, "STREAM_FROM_BYTES", 10)
    (path := tmp_path / "a.jsonl").write_text(LINES + "not JSON")
    assert next(iter(read_inputs(path))).text == TEXTS[0]


def test_identical_evidence_is_scored_once_and_a_bad_text_fails_alone():
    class Picky:
        def __init__(self):
            self.scored = []

        def score(self, texts):
            if BENIGN in texts:
                raise ArithmeticError
            self.scored += texts
            return TextScores(np.tile([0.5, 0.3, 0.2], (len(texts), 1)), [False] * len(texts))

    results = list(score_summaries([PATHOGENIC, BENIGN, UNCERTAIN] * 400, Preparer("raw"), scorer := Picky()))
    assert [(r.status, r.p_pathogenic) for r in results] == [("scored", 0.5), ("failed", None), ("scored", 0.5)] * 400
    assert scorer.scored == [PATHOGENIC, UNCERTAIN]


def test_the_command_gives_one_line_for_each_input(cli):
    texts = [f"{PATHOGENIC} {VERDICT}", None, "Too short \ud800", f"{VERDICT} {VERDICT}", BENIGN, f"{UNCERTAIN} " * 30]
    given = "".join(json.dumps({"id": number, "text": text}) + "\n" for number, text in enumerate(texts))
    done = cli("score", "-", "--model", "starter", input=given)
    rows = [json.loads(line) for line in done.stdout.splitlines()]

    assert [row["id"] for row in rows] == list(range(6))
    assert [row["status"] for row in rows] == ["scored", "no_summary", "too_short", "no_evidence", "scored", "scored"]
    assert [row["p_benign"] is None for row in rows] == [False, True, True, True, False, False]
    assert [row["cut"] for row in rows] == [False] * 5 + [True]
    assert min(rows[0]["p_pathogenic"], rows[4]["p_benign"]) > 0.5
    assert rows[0]["evidence"] == PATHOGENIC
    first, *_, last = rows[0]["sentences"]
    assert "loss_of_function" in first["types"]
    assert first["direction"] == "pathogenic"
    assert (last["text"], last["role"]) == (VERDICT, "conclusion")
    assert [sentence["role"] for sentence in rows[3]["sentences"]] == ["conclusion"] * 2


def test_a_text_that_gets_no_score_still_has_its_codes_and_points(cli, tmp_path):
    (path := tmp_path / "summaries.txt").write_text("PM2, PP3\nIt is absent from gnomAD.\n")
    stated, inferred = map(json.loads, cli("score", path, "--model", "starter").stdout.splitlines())
    assert (stated["status"], stated["points"]) == ("too_short", 3)
    assert stated["codes"][0] == {"code": "PM2", "strength": "moderate", "stated": True, "points": 2}
    assert inferred["codes"] == [{"code": "PM2", "strength": "supporting", "stated": False, "points": 1}]
    assert inferred["sentences"][0]["findings"][0]["codes"] == ["PM2_Supporting"]
