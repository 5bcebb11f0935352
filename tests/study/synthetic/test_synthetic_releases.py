import csv
import gzip
import json
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree

from vuswatch_core.errors import UserError
from vuswatch_producer.ingest import Options, ingest
from vuswatch_study.synthetic import demo
from vuswatch_study.synthetic.calls import VUS, overall
from vuswatch_study.synthetic.history import Differences, entries, expected
from vuswatch_study.synthetic.plan import Plan
from vuswatch_study.synthetic.releases import write_tables, write_vcv
from vuswatch_study.synthetic.summaries import read_texts


def submissions_in_xml(path):
    return {
        assertion.find("ClinVarAccession").get("Accession"): (
            record.get("VariationID"),
            assertion.findtext("Classification/GermlineClassification"),
            assertion.findtext("Classification/Comment", "-"),
            assertion.find("ClinVarAccession").get("SubmitterName"),
        )
        for record in etree.parse(path).getroot()
        for assertion in record.iter("ClinicalAssertion")
    }


def rows(path):
    lines = path.read_text().splitlines()
    header = next(n for n, line in enumerate(lines) if "\t" in line)
    return list(csv.DictReader(lines[header:], delimiter="\t", quoting=csv.QUOTE_NONE, restkey="extra"))


def difference(old, new):
    same = len(old.items() & new.items())
    return Differences(len(new.keys() - old), len(new.keys() & old) - same, len(old.keys() - new), same)


def test_the_xml_is_valid_against_clinvars_schema(tmp_path, real_data):
    schema = etree.XMLSchema(etree.parse(real_data / "clinvar" / "ClinVar_VCV_2.6.xsd"))
    busy = write_vcv(tmp_path / "release.xml.gz", Plan(400, weekly_change=0.3), week=3)
    for path in (busy, *demo.demo_releases(tmp_path)):
        schema.assertValid(etree.parse(gzip.open(path)))  # noqa: SIM115


@settings(max_examples=15, deadline=None, derandomize=True, database=None)
@given(st.integers(0, 999), st.integers(1, 60), st.floats(0, 1), st.integers(-1, 4), st.integers(1, 3))
def test_expected_counts_are_those_of_the_files(tmp_path_factory, seed, variants, share, since, gap):
    plan, path = Plan(variants, seed, share), tmp_path_factory.mktemp("weeks") / "release.xml"
    old = submissions_in_xml(write_vcv(path, plan, since)) if since >= 0 else {}
    new = submissions_in_xml(write_vcv(path, plan, since + gap))
    assert expected(plan, since + gap, since) == difference(old, new)


def test_a_bulk_week_rewords_exactly_that_many_of_one_lab(tmp_path):
    plan = Plan(600, weekly_change=0, bulk_size=50)
    old, new = (submissions_in_xml(write_vcv(tmp_path / "release.xml", plan, week)) for week in (0, 1))
    assert Counter(new[scv][3] for scv in new if new[scv] != old[scv]) == {"Example Lab A": 50}
    assert expected(plan, 1) == difference(old, new)
    assert expected(plan, 2).changed == 0
    with pytest.raises(UserError, match="lower the bulk size"):
        expected(Plan(600, bulk_size=600), 1)


def test_the_tables_hold_what_the_xml_does(tmp_path):
    plan = Plan(200, weekly_change=0.2)
    submissions = rows(write_tables(tmp_path / "submissions.txt", tmp_path / "variants.txt", plan, 2))
    variants = rows(tmp_path / "variants.txt")
    assert {
        row["SCV"].split(".")[0]: (
            row["#VariationID"],
            row["ClinicalSignificance"],
            row["Description"],
            row["Submitter"],
        )
        for row in submissions
    } == submissions_in_xml(write_vcv(tmp_path / "release.xml", plan, 2))
    assert Counter(row["VariationID"] for row in variants) == {row["#VariationID"]: 2 for row in submissions}
    for table, columns in ((submissions, 16), (variants, 43)):
        assert all(len(row) == columns and None not in row.values() for row in table)


@pytest.mark.parametrize("layout", ["vcv", "table"])
def test_ingest_reports_the_expected_counts(store, tmp_path, layout):
    plan = Plan(300, weekly_change=0.2, bulk_size=10)
    for week in (0, 1):
        if layout == "vcv":
            report = ingest(store, write_vcv(tmp_path / "release.xml.gz", plan, week), Options())
        else:
            path = write_tables(tmp_path / "submissions.txt.gz", variants := tmp_path / "variants.txt.gz", plan, week)
            report = ingest(store, path, Options(release_date=plan.release_date(week), variants=variants))
        assert Differences(report.added, report.changed, report.removed, report.unchanged) == expected(plan, week)
        assert not report.unknown_terms


def test_a_release_has_clinvars_shape(tmp_path):
    release = list(entries(Plan(20_000), 0))
    calls = [call for entry in release for call in entry.calls]
    assert len(calls) / len(release) == pytest.approx(6.9 / 4.5, rel=0.05)
    assert sum(bool(call.topics) for call in calls) / len(release) == pytest.approx(2.4 / 4.5, rel=0.05)
    assert sum(overall(entry.calls)[1] == VUS for entry in release) / len(release) == pytest.approx(0.5, abs=0.03)
    assert max(len(entry.calls) for entry in release) > 30
    assert len({entry.allele.name for entry in release}) == len(release)
    genes = sorted(Counter(entry.allele.gene.symbol for entry in release).values())
    assert genes[-1] > 10 * genes[len(genes) // 2]

    packed = write_vcv(tmp_path / "release.xml.gz", Plan(1000)).read_bytes()
    size = len(gzip.decompress(packed))
    assert 12_000 < size / 1000 < 14_000
    assert 7 < size / len(packed) < 13


def test_the_seed_alone_decides_the_content(tmp_path, cli):
    made = [
        Path(cli("synth", tmp_path / name, "--variants", 40, "--week", 2, "--seed", seed).stdout.strip())
        for name, seed in (("a", 1), ("b", 1), ("c", 2))
    ]
    first, again, other = (gzip.decompress(path.read_bytes()) for path in made)
    assert first == again != other
    assert all("made up" in text for _, _, text, _ in submissions_in_xml(made[0]).values() if text != "-")


def test_a_pool_supplies_the_text_by_label(tmp_path):
    pool = tmp_path / "pool.jsonl"
    pool.write_text(
        "".join(
            json.dumps({"label": label, "text": f"{label} <&>\x1a\ttext."}) + "\n" for label in ("P/LP", "VUS", "B/LB")
        )
    )
    release = submissions_in_xml(write_vcv(tmp_path / "release.xml", Plan(100, texts=read_texts(pool))))
    assert {text.split(" This")[0] for _, said, text, _ in release.values() if said == VUS} == {"-", "VUS <&> text."}


@pytest.mark.parametrize(
    ("options", "cause"),
    [(("--variants", 0), "number of variants"), (("--week", -1), "week -1"), (("--texts", __file__), "JSON Lines")],
)
def test_bad_options_write_nothing(tmp_path, cli, options, cause):
    assert cause in cli("synth", tmp_path / "out", *options, status=2).stderr
    assert not (tmp_path / "out").exists()
