import pysam
import pytest

from tests.support.releases import EXPERT, sub, text, vcv
from vuswatch_core.files.output import open_output
from vuswatch_core.priority import listing, vcf
from vuswatch_core.ranking.rules import Direction
from vuswatch_producer.ingest import Options, ingest


def written(db, tmp_path, layout=None, **options):
    """The header's lines and the records, as htslib reads them."""
    with open_output(path := tmp_path / "table.vcf.gz", is_vcf=True) as out:
        left_out = vcf.write(db, out, layout or vcf.VcfLayout(), **options)
    with pysam.VariantFile(path) as file:
        about = {record.key: record.value for record in file.header.records}
        records = list(file.fetch())
    assert int(about["vuswatch_left_out"]) == len(left_out)
    return about, records


def info(record):
    return {key.removeprefix("VW_").lower(): value for key, (value,) in record.info.items()}


def test_both_directions_have_the_figures_of_the_table(db, week, tmp_path):
    week(
        sub(1, 1, summary=text(0.95, 0.01)),
        sub(2, 1, summary=text(0.85, 0.05), lab=2),
        sub(3, 2, summary=text(0.05, 0.9)),
        sub(4, 2, "Likely benign", lab=2, day="2024-06-01"),
        sub(5, 3, "Pathogenic"),
    )
    about, records = written(db, tmp_path)
    assert (about["vuswatch_release"], about["vuswatch_model"], about["reference"]) == (
        "2025-01-11",
        "stated",
        "GRCh38",
    )
    found = {int(record.id): info(record) for record in records}
    assert list(found) == [1, 2]
    for direction, prefix in [(Direction.PATHOGENIC, ""), (Direction.BENIGN, "benign_")]:
        for row in listing.ranked(db, direction):
            fields = found[row["variation_id"]]
            for column in ("score", "outlook", "labs_high", "ratio", "set_by"):
                assert fields[prefix + column] == pytest.approx(row[column]), column
            assert fields["points"] == row["points"]
            assert fields.get(f"{prefix}pooled") == pytest.approx(row["pooled_score"])
            assert (fields["status"], fields["stars"], fields["gene"]) == (row["status"], row["stars"], "GENE1")
    assert (found[1]["labs_high"], found[2]["benign_reasons"]) == (2, "benign_call")
    assert found[2]["overruled_by"] == "SCV000000004"
    assert "no_score" not in found[1]
    _, (only,) = written(db, tmp_path, chosen=[1, 3], threshold=0.9)
    assert info(only)["labs_high"] == 1


def test_an_absent_score_says_why(db, store, week, tmp_path):
    subs = [
        *(sub(1, 1), sub(2, 1, summary="Too short.", lab=2), sub(3, 1, "Pathogenic", lab=3)),
        *(sub(4, 2, "Pathogenic"), sub(5, 2, "Benign", lab=2)),
        sub(6, 3, summary=text(0.9), review=EXPERT, day="2019-01-01"),
        sub(7, 4, "Likely pathogenic", review=EXPERT, day="2019-01-01"),
    ]
    week(*subs)
    waiting = [sub(8, 5, summary=text(0.9)), sub(9, 5, "Pathogenic", lab=2)]
    ingest(store, vcv(tmp_path / "next.xml", "2025-02-01", subs + waiting), Options())
    about, records = written(db, tmp_path)
    reasons = [info(record)["no_score"] for record in records]
    assert reasons == ["no_summary&too_short", "no_vus_call", "no_vote", "not_uncertain", "pending"]
    assert about["vuswatch_scoring"] == "unfinished"


@pytest.mark.parametrize("batch", [2, 5_000])
def test_records_are_sorted_and_the_rest_are_named(db, week, tmp_path, monkeypatch, batch):
    monkeypatch.setattr(vcf, "_BATCH", batch)
    good = ["MT-5-A-G", "X-7-AT-A", "10-3-A-G", "2-100-A-G", "2-99-C-CTT"]
    bad = [None, "2:100-900", "2-5-A-R", "2-5-A-A", "Un-5-A-G", "2--1-na-na"]
    week(*(sub(n, n, summary=text(0.9)) for n in range(1, 12)))
    for number, place in enumerate(good + bad, 1):
        db.execute("update variant set grch37 = %s, gene = 'A;B=C, D' where variation_id = %s", [place, number])
    about, records = written(db, tmp_path, vcf.VcfLayout(build="GRCh37"))
    assert [f"{r.chrom}-{r.pos}-{r.ref}-{r.alts[0]}" for r in records] == good[::-1]
    assert about["vuswatch_left_out_ids"] == "6,7,8,9,10,11"
    assert info(records[0])["gene"] == "A%3BB%3DC%2C%20D"
    _, records = written(db, tmp_path, vcf.VcfLayout(build="GRCh37", chr_prefix=True))
    assert [record.chrom for record in records] == ["chr2", "chr2", "chr10", "chrX", "chrM"]
    assert written(db, tmp_path)[0]["vuswatch_left_out_ids"] == "none"
    assert written(db, tmp_path, vcf.VcfLayout(build="GRCh37"), chosen=[6, 7])[1] == []


def test_a_failure_leaves_the_former_file(tmp_path):
    (path := tmp_path / "out" / "table.vcf.gz").parent.mkdir()
    path.write_text("last week's")
    with pytest.raises(KeyboardInterrupt), open_output(path, is_vcf=True) as out:
        out.write(b"half")
        raise KeyboardInterrupt
    assert [file.read_text() for file in path.parent.iterdir()] == ["last week's"]
