import csv
import gzip
import io
from datetime import date

import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from vuswatch_core import files
from vuswatch_core.errors import UserError
from vuswatch_core.files.values import dates, numbers

CLEAN = "Gene,Note\nBRCA1,Sjögren\nTP53,Zoé\n"
ROWS = [["BRCA1", "Sjögren"], ["TP53", "Zoé"]]


def table(data, names=("gene", "note"), **options):
    return files.read_table(files.from_bytes("f", data.encode() if isinstance(data, str) else data), names, **options)


def cells(found):
    return [row.cells for row in found.rows]


def workbook(*sheets):
    out = io.BytesIO()
    with xlsxwriter.Workbook(out, {"default_date_format": "d-mmm"}) as book:
        for rows in sheets:
            sheet = book.add_worksheet()
            for line, row in rows.items() if isinstance(rows, dict) else enumerate(rows):
                sheet.write_row(line, 0, row)
    return out.getvalue()


FORMS = {
    **{name: CLEAN.encode(name) for name in ("utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252")},
    **{f"separator {s!r}": CLEAN.replace(",", s) for s in ("\t", ";", "|", ", ")},
    **{f"line end {end!r}": CLEAN.replace("\n", end) for end in ("\r\n", "\r", "\n\n", ",\n,,\n")},
    "gzip": gzip.compress(CLEAN.encode()),
    "title": "Gene\nExported, by us\n\n# gene; comment\n" + CLEAN,
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "fence": f"```csv\n{CLEAN}```\n",
    "case": CLEAN.replace("Gene,Note", "#GENE ,note"),
    "comment below": CLEAN + "# the end\n",
    "xlsx": workbook([["Read me"]], [["Our genes"], [], ["Gene", "Note"], *ROWS]),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_file_as_people_save_it_gives_the_clean_rows(form):
    found = table(FORMS[form])
    assert [[row.cells[found.require(name)] for name in ("gene", "note")] for row in found.rows] == ROWS


def test_rows_carry_the_line_on_which_they_begin():
    assert [row.line for row in table('title\ngene,note\nA,"two\nlines"\n\nB,x\n').rows] == [3, 6]


def test_the_header_of_a_submission_summary_is_not_the_line_that_explains_it():
    text = '##Overview\n#VariationID:\tthe identifier\n#VariationID\tDescription\n2\t"Quoted" at first\n3\t"Whole"\n'
    assert cells(table(text, ["VariationID"], quoted=False)) == [["2", '"Quoted" at first'], ["3", '"Whole"']]
    assert cells(table(text, ["VariationID"])) == cells(table(text, ["VariationID"], quoted=False))


def test_a_single_column_keeps_its_commas():
    assert cells(table('text\nOne, two; three\n"Four, five"\n', ["text"])) == [["One, two; three"], ["Four, five"]]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "is empty"),
        (b"a,b\n1,2\n", "no header row with a column named gene"),
        (b"gene,note\nA,b,c\n", "line 2: 3 cells under a header of 2"),
        (b'gene,note\nA,b\nB,"open\nC,d\n', "line 3: a quoted cell"),
        (gzip.compress(CLEAN.encode())[:-9], "truncated gzip"),
        (b"PK\x03\x04 broken", "not a workbook"),
        (bytes(range(256)) * 4, "neither plain text nor a workbook"),
        (workbook({0: [None] * 9999 + ["x"], 999_999: ["gene"]}), "1,000,000 rows by 10,000 columns"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_with_its_cause(data, message):
    with pytest.raises(UserError, match=message):
        table(data)


@pytest.mark.parametrize("pack", [bytes, gzip.compress, lambda data: workbook([[data.decode()[:30000]]])])
def test_the_size_limit_counts_what_a_file_inflates_to(pack):
    with pytest.raises(UserError, match=r"limit of 0\.02 MB"):
        files.from_bytes("f", pack(b"a" * 50_000), limit=20_000)


def column(read, separator, *values):
    return read(table("".join(f"x{separator}{v}\n" for v in values).join([f"gene{separator}note\n", ""])), 1)


@pytest.mark.parametrize(
    ("separator", "values", "expected"),
    [
        (",", ["1.234", "-2e-3", "NA", '"1,234.5"'], [1.234, -0.002, None, 1234.5]),
        ("\t", ["1.234", "\u22125"], [1.234, -5]),
        (";", ["1.234", "0.5"], [1.234, 0.5]),
        (";", ["1.234", "0,5", "1\xa0234,5"], [1234, 0.5, 1234.5]),
        (";", ["0,123", "1,234"], [0.123, 1.234]),
    ],
)
def test_numbers(separator, values, expected):
    assert column(numbers, separator, *values) == expected


@pytest.mark.parametrize(
    "values",
    [
        ["2024-02-01", "2024/03/15 00:00:00"],
        ["Feb 01, 2024", "15-Mar-24"],
        ["01/02/2024", "15/03/2024"],
        ["2/1/24", "3/15/24"],
        ["45323", "20240315"],
    ],
)
def test_dates(values):
    assert column(dates, ";", *values, "-") == [date(2024, 2, 1), date(2024, 3, 15), None]


@pytest.mark.parametrize(
    ("read", "values", "message"),
    [
        (numbers, ["7", "1.234"], "line 3, column 'note': '1.234' could be 1.234 or 1234.0: write"),
        (numbers, ["0.5", "0,5"], "line 3.*another way"),
        (numbers, ["#DIV/0!"], "line 2.*is not a number"),
        (dates, ["01/02/2024"], "line 2.*could be 2024-01-02 or 2024-02-01: write dates as YYYY-MM-DD"),
        (dates, ["13/01/2024", "01/13/2024"], "line 3.*another way"),
    ],
)
def test_an_ambiguous_value_is_refused_with_its_line_and_the_fix(read, values, message):
    with pytest.raises(UserError, match=message):
        column(read, ";", *values)


CELL = st.text('ab é“,;\t|"\n', min_size=1, max_size=8).map(lambda text: f"x{text}x")


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(
    st.lists(st.lists(CELL, min_size=2, max_size=2), min_size=1, max_size=4),
    st.sampled_from("\t;,|"),
    st.sampled_from(["utf-8", "utf-16", "cp1252"]),
)
def test_what_a_csv_writer_wrote_is_read_back(rows, separator, encoding):
    out = io.StringIO()
    csv.writer(out, delimiter=separator).writerows([["gene", "note"], *rows])
    assert cells(table(out.getvalue().encode(encoding))) == rows


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(
    st.sampled_from([b"", b"gene,note\n", b"\xff\xfe", b"\xef\xbb\xbf", b"\x1f\x8b", b"\xd0\xcf\x11\xe0"]), st.binary()
)
def test_any_bytes_give_a_table_or_a_message(start, rest):
    try:
        found = table(start + rest)
    except UserError as error:
        assert "\n" not in str(error)
    else:
        assert all(len(row.cells) == len(found.header.cells) for row in found.rows)
