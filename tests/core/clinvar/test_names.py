import gzip

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vuswatch_core.clinvar import genes, genome
from vuswatch_core.clinvar.build_gene_table import build
from vuswatch_core.clinvar.hgvs import protein_change, repeat_as_indel, standard
from vuswatch_core.clinvar.names import parse

SPELLINGS = {
    "ABC1 NM_1.2:c.100C>T": [
        "NM_1.2(ABC1):c.100C>T",
        "ABC1(NM_1.2):c.100C>T",
        "ABC1:NM_1.2:exon2:c.C100T",
        "abc1 nm_1.2: c. 100 c > t",
        "ABC1 c.100C>T (NM_1.2) het",
        "NM_1.2 ABC1 c.[100C->T], maternal",
        "\u201cNM_1.2(ABC1):c.100C&gt;T (p.?)\u201d",
    ],
    "ABC1 c.100C>T p.Arg34Trp": ["ABC1 c.100C>T(p.Arg34Trp)", "ABC1 c.100C>T (R34W)", "ABC1:c.100C>T; p.(R34W)"],
    "ABC1 p.Arg68Ter": ["ABC1 p.Arg68*", "ABC1 R68X", "ABC1 R68*", "ABC1, ARG68TER", "ABC1 p. Arg 68 Ter", "R68X ABC1"],
    "ABC1 p.Glu102fs": ["ABC1 p.Glu102Valfs*17", "ABC1 p.(Glu102ValfsTer17)", "ABC1 E102Vfs*17", "ABC1 p.E102fsX17"],
    "ABC1 p.Leu234=": ["ABC1 p.Leu234Leu", "ABC1 L234L", "ABC1 p.(Leu234=)"],
    "ABC1 p.Phe508del": ["ABC1 F508del", "ABC1 \u0394F508", "ABC1 p.Phe508delPhe", "ABC1 deltaF508"],
    "ABC1 p.Arg27_Ile28delinsLeuAla": ["ABC1 p.R27_I28delinsLA"],
    "ABC1 c.68_69del": ["ABC1 c.68_69delAG", "ABC1 c.68_69del2", "ABC1 c.68delAG", "ABC1 c.68_69 del AG"],
    "ABC1 c.5+1dup": ["ABC1 c.5+1dupC", "ABC1 c.5 + 1 dup"],
    "ABC1 c.5_6delinsT": ["ABC1 c.5_6delAGinsT", "ABC1 c.5_6AG>T"],
    "ABC1 c.[100C>T;950G>A]": ["ABC1 c.[950G>A; 100C>T]"],
    "ABC1 c.(?_-1)_(80+1_81-1)del": ["ABC1:c.(?_-1)_(80+1_81-1)del"],
    "ABC1 c.432CAA[2]": ["ABC1 c.432_434CAA[2]"],
    "C1R p.Cys282Tyr": ["C1R C282Y", "C1R p.C282Y"],
    "NC_000017.11:g.100C>T": ["GRCh38:chr17:g.100C>T", "Chr17(hg38):g.100C>T"],
    "NC_012920.1:m.3250T>A": ["m.3250T>A", "chrM:g.3250T>A", "NC_012920:m.3250T>A"],
    "GRCh38:17:100:1:C:T": ["GRCh38:17-100-C-T", "chr17:100C>T (hg38)", "NC_000017.11:99:C:T", "hg38 17 99 AC AT"],
    "VCV12": ["12", "VCV000000012.3", "Variation ID: 12"],
    "AlleleID:7 CA123456 rs12": ["RS12 CA123456 Allele ID 7"],
}


@pytest.mark.parametrize("key", SPELLINGS)
def test_spellings_of_one_name_have_one_key(key):
    assert {text: parse(text).key for text in SPELLINGS[key]} == dict.fromkeys(SPELLINGS[key], key)


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("ABC1", "names no variant"),
        ("c.100C>T", "needs its gene or transcript"),
        ("ABC1 g.100C>T", "needs its chromosome"),
        ("ABC1 c.100C>", "not a valid HGVS change"),
        ("ABC1 c.68_70delAG", "not a valid HGVS change"),
        ("ABC1 c.100C>T c.200G>A", "more than one variant"),
        ("ABC1 R34W R68X", "more than one variant"),
        ("ABC1 NM_1.2(XYZ2):c.100C>T", "XYZ2 is neither"),
        ("ABC1 304delAG", "304delAG is neither"),
        ("GRCh37 NC_000017.11:99:C:T", "is on GRCh38, not on GRCh37"),
        ("GRCh38:77-100-C-T", "not a chromosome"),
        ("ABC1 c.1insA" + "A" * 5000, "at most 5,000"),
    ],
    ids=lambda value: value[:30],
)
def test_what_is_not_understood_says_why(text, problem):
    assert problem in parse(text).problem


PIECES = [
    "ABC1",
    "NM_1.2",
    "NC_000017.11",
    "chr17",
    "c.",
    "p.",
    "g.",
    "12",
    "del",
    "ins",
    "Arg",
    "rs",
    *"CT>:()[];_ *-²",
]


@settings(derandomize=True, max_examples=500, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES)).map("".join))
def test_any_text_gives_parts_or_a_problem(text):
    name = parse(text)
    assert bool(name.parts) != bool(name.problem)


def test_the_protein_change_of_a_name():
    assert protein_change("NM_1.2(ABC1):c.472C>T (p.Arg158Trp)") == ("Arg", 158, "Trp")
    assert protein_change("p.(E102Vfs*17)") == ("Glu", 102, "fs")
    assert protein_change("NM_1.2:c.80_83delinsT (p.Arg27_Ile28delinsLeu)") == ("Arg", 27, "delins")
    assert protein_change("NM_1.2(ABC1):c.600+1G>A") is protein_change("p.[Arg1Trp;Gly5Ala]") is None


@pytest.mark.parametrize(
    ("repeat", "growth", "indel"),
    [
        ("c.356_359CAAA[1]", -4, "c.360_363del"),
        ("c.12GGC[6]", 6, "c.18_23dup"),
        ("c.50-20AT[2]", -2, "c.50-16_50-15del"),
    ],
)
def test_a_repeat_is_also_a_deletion_or_duplication(repeat, growth, indel):
    assert repeat_as_indel(standard(repeat), growth) == indel


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.text("AC", min_size=4, max_size=9), st.data())
def test_two_edits_are_one_allele_just_when_they_make_the_same_sequence(sequence, data):
    def edit():
        start = data.draw(st.integers(0, len(sequence) - 1))
        ref, alt = sequence[start : start + data.draw(st.integers(1, 3))], data.draw(st.text("AC", max_size=3))
        return genome.from_vcf(None, "1", start + 1, ref, alt), sequence[:start] + alt + sequence[start + len(ref) :]

    (allele, made), (_, other) = edit(), edit()
    assert allele.gives(genome.from_vcf("GRCh38", "1", 1, sequence, other)) == (made == other)


def test_the_gene_table():
    assert genes.approved("c9ORF72")[1:] == ("C9orf72", "HGNC:28337")
    assert [meaning[:2] for meaning in genes.meanings("C12orf65")] == [("former", "MTRFR")]
    assert genes.mane("ENST00000357654.9")[1:] == ("BRCA1", "NM_007294.4")
    assert genes.meanings("NOSUCH1") == ()


def test_the_gene_table_is_what_its_command_builds(real_data):
    sources = [next((real_data / "genes").glob(pattern)) for pattern in ("hgnc_symbols*", "MANE*")]
    assert build(*sources) == gzip.decompress(genes.TABLE.read_bytes())
