import csv
import io
import json
import unicodedata

import pytest

from vuswatch_core.files import export

CONTROLS = "".join(c for c in map(chr, range(256)) if unicodedata.category(c) == "Cc" and c not in "\t\n")


def written(rows, form):
    out = io.BytesIO()
    export.write(rows, list(rows[0]), form, out)
    return out.getvalue().decode()


@pytest.mark.parametrize("form", ["csv", "tsv", "json"])
def test_no_format_passes_a_control_character_to_the_terminal(form):
    assert not set(written([{f"note{CONTROLS}": CONTROLS, "labs": [CONTROLS]}], form)) & set(CONTROLS)


@pytest.mark.parametrize(("form", "delimiter"), [("csv", ","), ("tsv", "\t")])
def test_a_cell_keeps_its_words_and_lines_and_never_becomes_a_formula(form, delimiter):
    row = {"lab": "Génétique\x1b[2JLab", "note": "one\ntwo\tthree", "hidden": "\x00=1+1", "score": -0.5}
    assert list(csv.DictReader(io.StringIO(written([row], form)), delimiter=delimiter)) == [
        {"lab": "Génétique [2JLab", "note": "one\ntwo\tthree", "hidden": "' =1+1", "score": "-0.5"}
    ]


def test_json_loses_nothing():
    rows = [{"note": f"é\\{CONTROLS}Ā"}]
    assert json.loads(written(rows, "json")) == rows
