import pytest

from vuswatch_core.errors import UserError
from vuswatch_study.validation.assays import Assay, AssayFile, read_assays, substitution
from vuswatch_study.validation.functional import pooled_damage


def read(tmp_path, content, *stated):
    (tmp_path / "screen.csv").write_text(content)
    return read_assays(AssayFile(tmp_path / "screen.csv", *stated))


@pytest.mark.parametrize("text", ["p.Arg12Ter", "p.(Arg12*)", "R12X", " NP_000001.2:p.Arg12Ter", "p.r12*"])
def test_spellings_of_one_change(text):
    assert substitution(text) == ("R", 12, "*")


@pytest.mark.parametrize("text", ["p.Arg12=", "R12R", "p.Arg12fs", "p.Arg12del", "p.[Arg12Cys;Ala13Gly]", "_wt", None])
def test_only_single_substitutions_join(text):
    assert substitution(text) is None


@pytest.mark.parametrize(
    "content",
    [
        "# Licence: CC0\nhgvs_pro,score\np.Met1Leu,-1\np.Met1Leu,-2\np.Ala2Gly,0.5\np.Ala2Val,NA",
        "gene,aapos,aaref,aaalt,raw_score,FUSE_score\nabc1,1,M,L,9,-1.5\nABC1,2,A,G,9,0.5\nABC1,2,A,A,0,0",
        "Gene;aa_ref;aa_pos;aa_alt;Score;damaging_is\nABC1;M;1;L;-1,5;Low\nABC1;A;2;G;0,5;low",
    ],
)
def test_layouts_give_the_same_assay(tmp_path, content):
    expected = Assay("ABC1", "screen", "low", {("M", 1, "L"): -1.5, ("A", 2, "G"): 0.5})
    assert read(tmp_path, content, "abc1", "low") == [expected]


@pytest.mark.parametrize(
    ("content", "stated", "message"),
    [
        ("hgvs_pro,score\nM1L,1", ["ABC1"], "--damaging-is"),
        ("hgvs_pro,score\nM1L,1", [None, "low"], "--gene"),
        ("hgvs_pro,score\nM1L,high", ["ABC1", "low"], "line 2.*not a number"),
        ("hgvs_pro,score\nNA,1", ["ABC1", "low"], "no score for a single"),
        ("hgvs_pro,score,damaging_is\nM1L,1,low\nM1V,1,high", ["ABC1"], "line 3.*both"),
    ],
)
def test_nothing_is_guessed(tmp_path, content, stated, message):
    with pytest.raises(UserError, match=message):
        read(tmp_path, content, *stated)


def test_pooling_respects_each_direction_and_leaves_out_gain_of_function():
    scores = {("M", 1, "L"): 0.0, ("A", 2, "G"): 1.0}
    flipped = {change: -100 * score for change, score in scores.items()}
    assays = [Assay("A", "a", "low", scores), Assay("A", "b", "high", flipped)]
    assert pooled_damage([*assays, Assay("B", "c", "high_is_activating", scores)]) == {
        ("A", ("M", 1, "L")): 0.75,
        ("A", ("A", 2, "G")): 0.25,
    }


def test_real_files_are_read(real_data):
    (fuse,) = read_assays(AssayFile(real_data / "dms/BRCA1_raw_scores.csv", damaging_is="low"))
    (mave,) = read_assays(AssayFile(real_data / "dms/urn_mavedb_00000093-a-1_scores.csv", "BRCA1", "low"))
    assert min(len(fuse.scores), len(mave.scores)) > 500
    assert len(read_assays(AssayFile(real_data / "dms/all_scores.tsv.gz"))) == 15
