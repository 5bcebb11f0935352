import csv
import io
from dataclasses import replace

import pytest
import xlsxwriter

from tests.support.releases import rcv, sub, table, table_rows, variant_table, vcv
from vuswatch_core.clinvar.calls import Call, aggregate
from vuswatch_core.errors import UserError
from vuswatch_producer import releases
from vuswatch_producer.readers import tabular
from vuswatch_producer.releases import open_release, read_release

SUBS = [
    sub(1, 10, summary='"Rare", said Müller; it is absent from controls.', day="2024-03-04"),
    sub(2, 20, "Likely pathogenic", day="2023-12-25"),
    sub(3, 30, "Benign", element="OncogenicityClassification", day=None),
]


def read(path):
    return [submission for _, submission in read_release(path)]


@pytest.mark.parametrize("name", ["a.xml", "a.xml.gz"])
@pytest.mark.parametrize("chunk_bytes", [700, 4096])
def test_a_file_of_many_chunks_is_read_whole_and_says_how_far_it_is(tmp_path, monkeypatch, name, chunk_bytes):
    path = vcv(tmp_path / name, "2025-01-01", [sub(number, number) for number in range(1, 400)])
    whole = read(path)
    monkeypatch.setattr(releases, "CHUNK_BYTES", chunk_bytes)
    assert read(path) == whole and len(whole) == 399
    with open_release(path) as file:
        assert sum(map(len, file.batches())) == 399 and file.position() == file.size > chunk_bytes


def test_the_formats_agree(tmp_path):
    paths = (
        vcv(tmp_path / "a", "2025-01-01", SUBS),
        rcv(tmp_path / "b.gz", "2025-01-01", SUBS),
        table(tmp_path / "c", SUBS),
    )
    for path in paths:
        assert [
            (s.scv, s.kind, s.label, s.summary, s.stars, s.last_evaluated and str(s.last_evaluated)) for s in read(path)
        ] == [
            ("SCV000000001", "germline", "VUS", SUBS[0].summary, 1, "2024-03-04"),
            ("SCV000000002", "germline", "P/LP", None, 1, "2023-12-25"),
            ("SCV000000003", "oncogenicity", None, None, 1, None),
        ]


def test_only_the_submitters_own_comments_are_a_summary(tmp_path):
    path = vcv(tmp_path / "release", "2025-01-01", [replace(SUBS[0], summary="HERE")])
    comments = (
        "<Comment>One <![CDATA[<b>]]> &undefined;</Comment><Comment>Converted during submission to Benign.</Comment>"
        '<Comment Type="ConvertedByNCBI">Was mut.</Comment><Comment Type="public">Two.</Comment>'
    )
    path.write_text(path.read_text().replace("<Comment>HERE</Comment>", comments))
    assert read(path)[0].summary == "One <b> &undefined;\nTwo."


def saved(rows, encoding="utf-8", **dialect):
    out = io.StringIO()
    csv.writer(out, **{"delimiter": "\t", "lineterminator": "\n", **dialect}).writerows(rows)
    return out.getvalue().encode(encoding)


def workbook(rows):
    out = io.BytesIO()
    with xlsxwriter.Workbook(out) as book:
        sheet = book.add_worksheet()
        for line, row in enumerate(rows):
            sheet.write_row(line, 0, [int(cell) if cell.isdecimal() else cell for cell in row])
    return out.getvalue()


def respelled(rows, march, december):
    return [[{"Mar 04, 2024": march, "Dec 25, 2023": december}.get(cell, cell) for cell in row] for row in rows]


@pytest.mark.parametrize(
    "save",
    [
        saved,
        workbook,
        lambda rows: saved([rows[0], *([f"{row[0]}.0", *row[1:]] for row in rows[1:])]),
        lambda rows: saved(rows, "cp1252", delimiter=";", lineterminator="\r\n"),
        lambda rows: saved(rows, "utf-8-sig", delimiter=","),
        lambda rows: saved(rows, "utf-16"),
        lambda rows: saved(rows, lineterminator="\r", quoting=csv.QUOTE_NONE, quotechar=None),
        lambda rows: saved([["My export"], [], [name.upper() for name in rows[0]], rows[1], [""] * 11, *rows[2:]]),
        lambda rows: saved(respelled(rows, "04/03/2024", "25/12/2023"), quoting=csv.QUOTE_NONE, quotechar=None),
        lambda rows: saved(respelled(rows, "4-Mar-24", "25-Dec-23"), delimiter=","),
    ],
)
def test_a_table_that_went_through_a_spreadsheet_reads_the_same(tmp_path, save):
    (path := tmp_path / "saved").write_bytes(save(list(table_rows(SUBS))))
    assert read(path) == read(table(tmp_path / "clean", SUBS))


def test_in_a_whole_release_doubled_quotes_are_the_labs_own(tmp_path, monkeypatch):
    monkeypatch.setattr(tabular, "SURELY_NCBIS_BYTES", 0)
    pasted = '"Called ""rare"" by the authors."'
    assert read(table(tmp_path / "table", [sub(1, 1, summary=pasted)]))[0].summary == pasted


def test_an_ambiguous_date_is_refused(tmp_path):
    (path := tmp_path / "saved").write_bytes(saved(respelled(table_rows(SUBS), "04/03/2024", "01/12/2023")))
    with pytest.raises(UserError, match="could be 2024-03-04 or 2024-04-03"):
        read(path)


@pytest.mark.parametrize("lost", [3, 30])
def test_a_truncated_table_is_refused(tmp_path, lost):
    path = table(tmp_path / "table", SUBS[:2])
    path.write_bytes(path.read_bytes()[:-lost])
    with pytest.raises(UserError, match="truncated"):
        read(path)


@pytest.mark.parametrize(
    ("status", "stars", "beside_a_pathogenic_call"),
    [
        ("criteria provided, multiple submitters, no conflicts", 2, ("conflicting", 1)),
        ("classified by multiple submitters", 2, ("conflicting", 1)),
        ("criteria provided, conflicting classifications", 1, ("conflicting", 1)),
        ("classified by single submitter", 1, ("conflicting", 1)),
        ("reviewed by professional society", 4, ("VUS", 4)),
        ("not classified by submitter", 0, ("P/LP", 1)),
    ],
)
def test_the_older_review_statuses_have_their_stars(tmp_path, status, stars, beside_a_pathogenic_call):
    found = read(vcv(tmp_path / "a", "2025-01-01", [sub(1, 1, review=status), sub(2, 1, "Pathogenic", lab=2)]))
    assert found[0].stars == stars
    calls = [Call.from_row({**one._asdict(), "p_pathogenic": None, "p_benign": None}) for one in found]
    assert aggregate(calls) == beside_a_pathogenic_call


def test_replaces_names_the_merged_submissions(tmp_path):
    path = vcv(tmp_path / "a", "2025-01-01", SUBS[:1])
    merged = "<Replaces>SCV000000008.2</Replaces><Replaces> SCV000000007 </Replaces><Replaces>RCV000000001</Replaces>"
    path.write_text(path.read_text().replace("<Classification ", merged + "<Classification "))
    assert read(path)[0].replaces == ["SCV000000007", "SCV000000008"]


@pytest.mark.parametrize("form", [vcv, rcv])
@pytest.mark.parametrize("count", [1, 3])
@pytest.mark.parametrize(
    "around", ["{}", '\ufeff<?xml version="1.0"?>\n<!-- saved -->\n{}\n', "<ClinVarResult-Set>{}</ClinVarResult-Set>"]
)
def test_bare_records_and_eutils_results_are_excerpts(tmp_path, form, count, around):
    whole = form(tmp_path / "whole", "2025-01-01", SUBS[:count])
    records = "\n".join(whole.read_text().splitlines()[-count - 1 : -1])
    (path := tmp_path / "excerpt").write_text(around.format(records))
    assert read(path) == read(whole)
    with open_release(path) as file:
        assert (file.source.format, file.source.excerpt) == (form.__name__, True)
    path.write_text(around.format(records[:-40]))
    with pytest.raises(UserError, match="truncated"):
        read(path)


@pytest.mark.parametrize("summary", ["One line.\nAnother.", 'One "line".\n\nAnother.'])
@pytest.mark.parametrize("rows_before", [0, 40])
def test_a_quoted_cell_of_several_lines_is_one_summary(tmp_path, monkeypatch, summary, rows_before):
    monkeypatch.setattr(releases, "CHUNK_BYTES", 1000)
    subs = [*(sub(number, number) for number in range(1, rows_before + 1)), sub(99, 99, summary=summary), SUBS[1]]
    (path := tmp_path / "saved").write_bytes(saved(table_rows(subs)))
    assert [one.summary for one in read(path)] == [one.summary for one in subs]


def test_a_stray_space_hides_no_gene(tmp_path):
    submissions = table(tmp_path / "s", [sub(1, 1, genes=("GENE1 ",)), sub(2, 2)])
    variants = variant_table(tmp_path / "v", [sub(1, 1, genes=("GENE1", " GENE2 "))])
    variant, submission = next(read_release(submissions, variants))
    assert (submission.submitted_gene, variant.genes) == ("GENE1", ["GENE1", "GENE2"])
