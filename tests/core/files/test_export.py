import csv
import io
import json
import unicodedata
import zipfile

import pytest
from lxml import etree
from python_calamine import CalamineWorkbook

from vuswatch_core.errors import UserError
from vuswatch_core.files import export, xlsx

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


def test_a_workbook_keeps_each_value_and_has_no_formula_or_link():
    texts = ["=1+1", "{=A1}", "https://example.org", "<r><t>x</r>", " a & b\n", "_x0041_", "007", "é\U0001f9ec"]
    values = [*texts, 3, 1e-9, True, None, ["a", "b"], "x" * 40_000, f"{CONTROLS}\uffff"]
    row = dict(zip([*texts, *"abcdefg"], values, strict=True))
    export.write([row], list(row), "xlsx", out := io.BytesIO(), about=["About"])
    with zipfile.ZipFile(out) as archive:
        tags = {element.tag for name in archive.namelist() for element in etree.fromstring(archive.read(name)).iter()}
    assert not {"f", "hyperlink"} & {tag.partition("}")[2] for tag in tags}
    book = CalamineWorkbook.from_filelike(io.BytesIO(out.getvalue()))
    header, cells = book.get_sheet_by_name("vuswatch", load_merged_cells=False).to_python()
    assert header == list(row)
    assert cells[:-1] == [*texts, 3, 1e-9, True, "", "a; b", "x" * (xlsx.LONGEST_TEXT - 1) + "…"]
    assert cells[-1].startswith(CONTROLS)
    assert book.get_sheet_by_name("about", load_merged_cells=False).to_python() == [["About"]]


def test_too_many_rows_for_a_worksheet_are_refused(monkeypatch):
    monkeypatch.setattr(xlsx, "MOST_ROWS", 2)
    export.write([{"n": 1}] * 2, ["n"], "xlsx", io.BytesIO())
    with pytest.raises(UserError, match="export it as CSV"):
        export.write([{"n": 1}] * 3, ["n"], "xlsx", io.BytesIO())
