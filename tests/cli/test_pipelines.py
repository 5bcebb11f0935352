"""The table as pipelines take it: from the command line, through the real bcftools, and from Python."""

import csv
import gzip
import io
import json
import os
import re
import subprocess
import sys
from datetime import date
from pathlib import Path

import pysam
import pytest

import vuswatch
from deploy.stack import SEARCH_PATH
from tests.support.releases import EXPERT, FLAGGED, sub, text, vcv
from tests.support.review import Weeks, add_panel
from tests.support.scoring import load
from vuswatch_core.priority import vcf

MANUAL = (Path(__file__).parents[2] / "docs" / "pipelines.md").read_text()
SAMPLE = """\
##fileformat=VCFv4.2
##contig=<ID=1>
##INFO=<ID=DP,Number=1,Type=Integer,Description="Depth">
#CHROM POS ID REF ALT QUAL FILTER INFO
1 1001 . A T,G . . DP=30
1 1002 . A C . . DP=31
1 1003 . A G . . DP=32
"""


@pytest.fixture
def loaded(store, db, tmp_path):
    add_panel(db)
    Weeks(store, tmp_path)(
        sub(1, 1, summary=text(0.9), pmids=(10000001, 999), condition="Syndrome B"),
        sub(2, 1, "Likely pathogenic", lab=2, day="2024-05-01", pmids=(999,), condition="Syndrome A"),
        sub(3, 1, "Benign", lab=3, review=FLAGGED, pmids=(5,)),
        sub(4, 2, summary=text(0.85)),
        sub(5, 3, day=None),
        sub(6, 4, summary=text(0.95), genes=("GENE2",)),
    )
    db.execute("update variant set grch37 = '1-501-AT-A', clingen_id = 'CA123' where variation_id = 1")
    db.execute("update variant set grch38 = '1:100-9000' where variation_id = 4")


def test_the_manuals_commands_annotate_the_right_allele(loaded, tmp_path):
    def shell(script):
        path = os.pathsep.join([str(Path(sys.executable).parent), SEARCH_PATH])
        command = ["bash", "-ec", script]
        done = subprocess.run(command, cwd=tmp_path, env={**os.environ, "PATH": path}, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done

    (tmp_path / "sample.vcf").write_text(re.sub(r" (?!Type)", "\t", SAMPLE))
    pysam.tabix_index(str(tmp_path / "sample.vcf"), preset="vcf")
    done = shell(re.search(r"```sh\n(.*?)```", MANUAL, re.S)[1])
    assert done.stdout == "1 1001 A T,G .,1 .,0.9\n"
    assert "no VCF alleles on GRCh38: 1 of" in done.stderr
    assert "[W::" not in done.stderr
    fields = shell(r"bcftools query -f '%DP %VW_NO_SCORE %VW_REASONS\n' annotated.vcf.gz").stdout
    assert fields.splitlines() == ["30 . .,pathogenic_call", "31 . .", "32 no_summary ."]


def test_the_manual_names_every_field_and_code():
    assert [name for name in (*map(vcf.info_key, vcf.FIELDS), *vcf.NO_SCORE) if f"`{name}`" not in MANUAL] == []


def test_a_vcf_takes_the_options_of_rank(loaded, cli, tmp_path):
    def places(*options):
        lines = cli("rank", "--format", "vcf", *options).stdout.splitlines()
        return [line.split("\t")[:2] for line in lines if not line.startswith("#")]

    assert places("--build", "hg19", "--chr-prefix", "--panel", "heart") == [["chr1", "501"]]
    assert places("--gene", "gene1", "--limit", 2) == [["1", "1001"], ["1", "1002"]]
    assert "GRCh37 or GRCh38" in cli("rank", "--format", "vcf", "--build", "T2T", status=2).stderr
    assert "--format json" in cli("rank", "-o", tmp_path / "table.txt", status=2).stderr


def test_exports_have_the_alleles_and_what_labs_said(loaded, cli, tmp_path):
    cli("rank", "-o", tmp_path / "table.json.gz")
    rows = {row["variation_id"]: row for row in json.loads(gzip.decompress((tmp_path / "table.json.gz").read_bytes()))}
    expected = {
        "chromosome": "1",
        "position": 1001,
        "ref": "A",
        "alt": "G",
        "grch37_position": 501,
        "grch37_ref": "AT",
        "clingen_id": "CA123",
        "conditions": ["Syndrome A", "Syndrome B"],
        "lab_calls": [
            "Example Lab 2: Likely pathogenic (2024-05-01)",
            "Example Lab 1: Uncertain significance (2024-01-01)",
        ],
        "pmids": ["999", "10000001"],
    }
    assert {column: rows[1][column] for column in expected} == expected
    assert rows[3]["lab_calls"] == ["Example Lab 1: Uncertain significance (undated)"]
    assert (rows[4]["position"], rows[4]["grch38"]) == (None, "1:100-9000")

    header = next(csv.reader(io.StringIO(cli("queue", "--format", "csv").stdout)))
    assert header[29:32] == ["release_date", "model", "notice"], "the first release's columns keep their places"
    assert set(expected) < set(header)


@pytest.mark.parametrize("command", ["submissions", "changes"])
def test_a_panel_chooses_the_rows(loaded, cli, command):
    rows = json.loads(cli(command, "--panel", "heart", "--format", "json").stdout)
    assert [row["variation_id"] for row in rows] == [1, 1, 1, 2, 3]


def test_python_gives_what_the_commands_print(loaded, store, cli, tmp_path):
    def same(result, *command):
        return result and json.loads(json.dumps(result, default=str)) == json.loads(cli(*command).stdout)

    assert same(vuswatch.show(1), "show", "1", "--json")
    assert vuswatch.show("GENE1 c.3A>G")["variation_id"] == 1
    assert same(vuswatch.changes(release="2025-01-11", panel="heart"), "changes", "--panel=heart", "--format=json")
    assert [row["variation_id"] for row in vuswatch.changes(genes="gene2")] == [4]

    upgraded = sub(4, 2, "Pathogenic", review=EXPERT, day="2025-01-12")
    load(store, vcv(tmp_path / "next.xml", "2025-01-18", [upgraded]), allow_removals=True)
    assert vuswatch.alerts(panel="heart", limit=1)[0]["release_date"] == date(2025, 1, 18)
    assert 2 in [row["variation_id"] for row in vuswatch.alerts()]


@pytest.mark.parametrize(
    ("function", "arguments", "cause"),
    [
        ("show", {"name": 99}, "not in the store"),
        ("changes", {"release": "last week"}, "a date such as"),
        ("changes", {"limit": -1}, "number of rows"),
        ("alerts", {"panel": "lung"}, "no panel named"),
        ("rank", {"direction": "up"}, "pathogenic, benign"),
    ],
)
def test_python_names_bad_input(store, function, arguments, cause):
    with pytest.raises(vuswatch.UserError, match=cause):
        getattr(vuswatch, function)(**arguments)


def test_importing_the_package_loads_no_function_of_the_api():
    script = "import sys, vuswatch; print('psycopg' in sys.modules); vuswatch.rank; print('nltk' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["False", "False"]
