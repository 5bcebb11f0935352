import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.europepmc import article
from vuswatch_core.literature import jats
from vuswatch_core.literature.synonyms import names

PAH = names("NM_000277.3(PAH):c.472C>T (p.Arg158Trp)", rsid="rs75166491")


def texts(found):
    return [synonym.text for synonym in found.synonyms]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("NM_1.1(G):c.793G>T (p.Glu265Ter)", ["c.793G>T", "G793T", "Glu265Ter", "E265X"]),
        ("NM_1.1(G):c.806delT (p.Ile269ThrfsTer12)", ["c.806del", "Ile269fs", "I269fs"]),
        ("NM_1.1(G):c.1521_1523del (p.Phe508del)", ["c.1521_1523del", "Phe508del", "F508del"]),
        ("NM_1.1(G):c.1095T>C (p.Ser365=)", ["c.1095T>C", "T1095C", "Ser365=", "S365S"]),
        ("NM_1.1(G):c.1315+1G>A", ["c.1315+1G>A"]),
        ("NM_1.1(G):c.80_83delinsTG (p.Arg27_Ile28delinsLeu)", ["c.80_83delinsTG"]),
        ("NC_012920.1(MT-TL1):m.3243A>G", ["m.3243A>G", "A3243G"]),
        ("NM_1.1(G):c.[472C>T;500A>G]", []),
        ("GRCh38/hg38 1p36(chr1:1-500)x1", []),
    ],
)
def test_synonyms(name, expected):
    assert texts(names(name)) == expected


def test_legacy_names_are_searched_for_too():
    listed = "NP_1.1:p.Glu7Val|=E6V|=ABC1, GLU6VAL|=139delAG|=Hb Example|=NM_2.1:c.5A>T"
    assert texts(names("NM_1.1(ABC1):c.20A>T (p.Glu7Val)", listed=listed))[4:] == ["Glu6Val", "E6V", "139delAG"]


def test_the_five_synonyms():
    assert (PAH.gene, texts(PAH)) == ("PAH", ["c.472C>T", "C472T", "Arg158Trp", "R158W", "rs75166491"])


@pytest.mark.parametrize("typed", ["PAH R158W", " PAH  p.Arg158Trp", "PAH:p.(R158W)", "PAH Arg158Trp"])
def test_names(typed):
    assert (names(typed).gene, texts(names(typed))) == ("PAH", ["Arg158Trp", "R158W"])


@pytest.mark.parametrize(
    "spelling",
    [
        "R158W",
        "p.R158W",
        "pR158W",
        "PAH-R158W",
        "R158W/R408W",
        "p.(Arg158Trp)",
        "c.472C>T",
        "472C>T",
        "c. 472 C > T",
        "c.472C\u2192T",
        "nt c472t",
        "(rs75166491)",
    ],
)
def test_spellings_that_match(spelling):
    assert PAH.pattern.search(f"We tested {spelling} here.")


@pytest.mark.parametrize(
    "spelling",
    [
        "R158WX",
        "R1158W",
        "R1580W",
        "R158Q",
        "AR158W",
        "Arg158TrpfsX5",
        "R158W fs",
        "c.1472C>T",
        "c.-472C>T",
        "c.*472C>T",
        "c.100+472C>T",
        "c.100 + 472C>T",
        "c.100\u2212472C>T",
        "g.472C>T",
        "m. 472C>T",
        "c.472C>TA",
        "p.C472T",
        "rs751664910",
    ],
)
def test_other_variants_do_not(spelling):
    assert not PAH.pattern.search(f"We tested {spelling} here.")


def test_a_deletion_is_not_a_delins():
    pattern = names("NM_1.1(G):c.806del (p.Ile269fs)").pattern
    found = [bool(pattern.search(text)) for text in ("806delT", "p.I269Tfs*3", "806delinsA", "805_806del", "I269T")]
    assert found == [True, True, False, False, False]


@settings(max_examples=100, derandomize=True, database=None, deadline=None)
@given(st.integers(1, 200), st.integers(1, 2000))
def test_only_the_same_position_matches(ours, other):
    pattern = names(f"c.{ours}C>T (p.Arg{ours}Trp)").pattern
    for place in (ours, other, f"1{ours}", f"{ours}1"):
        assert len(pattern.findall(f"c.{place}C>T, C{place}T, Arg{place}Trp, R{place}W")) == 4 * (place == ours)


def test_a_passage_is_a_sentence_with_its_neighbours():
    xml = article(
        "First came one. Then came two.",
        "The PAH<sup>R158W</sup> cells grew <italic>slowly</italic>.<sup>12</sup> Then came four. Then came five."
        "<table-wrap><table><tr><td><p>R158W 2%</p></td></tr></table></table-wrap>",
        "We end with R158W<xref>3</xref>.",
    ).replace(b"</article>", b"<back><ack><p>Thanks for R158W.</p></ack></back></article>")
    assert [passage.text for passage in jats.passages(jats.parse(xml), PAH.pattern)] == [
        "Then came two. The PAH R158W cells grew slowly. Then came four.",
        "Then came five. We end with R158W 3.",
    ]


def test_entities_are_neither_fetched_nor_expanded(tmp_path, epmc):
    (tmp_path / "private.txt").write_text("PRIVATE")
    declared = (
        f'<!DOCTYPE article SYSTEM "{epmc.url}/a.dtd" [<!ENTITY file SYSTEM "{(tmp_path / "private.txt").as_uri()}">'
        f'<!ENTITY web SYSTEM "{epmc.url}/b"><!ENTITY inner "INNER">]>'
    )
    xml = declared.encode() + article("R158W &lsqb;&file;&web;&inner;&rsqb; &lt; 5.")
    (passage,) = jats.passages(jats.parse(xml), PAH.pattern)
    assert passage.text == "R158W [&file;&web;&inner;] < 5."
    assert not epmc.requests


def test_every_real_article_gives_passages(real_data):
    for path in (real_data / "europepmc" / "jats").iterdir():
        assert len(jats.passages(jats.parse(path.read_bytes()), re.compile("the"))) > 50
