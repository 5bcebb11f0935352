import gzip
import io
import json
from datetime import date

import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.core.files.test_tables import workbook
from vuswatch_core import files
from vuswatch_core.clinvar.names import parse
from vuswatch_core.errors import UserError
from vuswatch_core.panels.entries import EntryKind, Holds, entry
from vuswatch_core.panels.lists import HowToRead, gene_symbols, read_argument, read_list


def read(data, **reading):
    return read_list(files.from_bytes("f", data.encode() if isinstance(data, str) else data), HowToRead(**reading))


def keys(data, **reading):
    """Of what was read, each once."""
    return list(
        dict.fromkeys(found.key for found in read(data, **reading).entries if found.kind != EntryKind.UNREADABLE)
    )


def rows(data, **reading):
    """Each row's line, and its key or else what could not be read."""
    return [
        (
            found.line,
            f"? {found.text}"
            if found.kind == EntryKind.UNREADABLE or (found.is_variant and parse(found.text).problem)
            else found.key,
        )
        for found in read(data, **{"holds": Holds.VARIANTS, **reading}).entries
    ]


def panelapp(number, *levels):
    symbols = ["BRCA1", "C9orf72", "TTN", "MYH7"]
    genes = [{"gene_data": {"gene_symbol": s}, "confidence_level": n} for s, n in zip(symbols, levels, strict=False)]
    return json.dumps({"id": number, "name": f"Panel {number}", "genes": genes})


THREE = {
    "lines": "BRCA1\nC9orf72\nTTN\n",
    "commas": "BRCA1, C9orf72, TTN",
    "spaces": "BRCA1 C9orf72  TTN",
    "wrapped": "BRCA1, C9orf72,\nTTN\n",
    "lower case, twice": "brca1\nc9ORF72\nttn\nBRCA1\n",
    "title case": "Brca1\nC9orf72\nTtn\n",
    "title and comments": "Our cardiac panel\n\n# checked in May\nBRCA1  # keep\nC9orf72\nTTN\n",
    "title in capitals": "CARDIO PANEL v2\nBRCA1\nC9orf72\nTTN\n",
    "export details": "Exported by,Ann\nDate,2024-01-31\n\nBRCA1\nC9orf72\nTTN\n",
    "bullets": "- BRCA1\n* C9orf72\n\u2022 TTN\n",
    "numbered": "1. BRCA1\n2. C9orf72\n3) TTN\n",
    "remarks": "BRCA1 (breast cancer, AD)\nC9orf72 - ALS\nTTN truncating only\n",
    "labels": "Cancer: BRCA1\nOthers: C9orf72, TTN\n",
    "one odd word": "BRCA1 C9orf72 Ttn",
    "pasted": "\u200bBRCA1\u00a0\n'C9orf72'\nTTN*\n",
    "header": "gene\nBRCA1\nC9orf72\nTTN\n",
    "unknown header": "Target,Condition\nBRCA1,Breast cancer\nC9orf72,Motor neuron disease\nTTN,Cardiomyopathy\n",
    "no header": "1\tAD\tBRCA1\tBreast cancer\n2\tAD\tC9orf72\tDementia\n3\tAR\tTTN\tMyopathy\n",
    "no header, last": "Values\nALL_PLP\tHIGH\tBRCA1\nALL_PLP\tHIGH\tC9orf72\nALL_PLP\tLOW\tTTN\n",
    "one-word title": "Cardiomyopathy\nBRCA1\nC9orf72\nTTN\n",
    "no header, ids": "BRCA1\tHBOC\tAD\nC9orf72\tALS\tAD\nTTN\tDCM\tAD\n",
    "column anywhere": "Note;Gene name;HGNC_Symbol\nx;breast cancer 1;BRCA1\ny;orf 72;C9orf72\nz;titin;TTN\nTotal;;3\n",
    "two in a cell": 'Condition,Genes\nA,"BRCA1, C9orf72"\nB,TTN\n',
    "utf-16": "Gène\r\nBRCA1\r\nC9orf72\r\nTTN\r\n".encode("utf-16"),
    "xlsx": workbook([["Our panel"], [], ["MIM", "Gene"], [1, "BRCA1"], [2, "C9orf72"], [3, "TTN"]]),
    "xlsx, no header": workbook([["BRCA1"], ["C9orf72"], ["TTN"]]),
    "BED": "track name=x\nchr17\t10\t20\tBRCA1_exon2\t0\t+\nchr9\t1\t2\tC9orf72\t0\t-\nchr2\t5\t9\tTTN\t0\t-\n",
    "array": '["BRCA1", "C9orf72", "TTN"]',
    "PanelApp JSON": panelapp(1, "3", "4", "3", "2"),
    "PanelApp TSV": "Entity Name\tEntity type\tGene Symbol\tGEL_Status\nBRCA1\tgene\tBRCA1\t3\n"
    "C9orf72\tgene\tC9orf72\t3\nTTN\tgene\tTTN\t3\nMYH7\tgene\tMYH7\t2\nDMPK_CTG\tstr\tDMPK\t3\nISCA-1\tregion\t\t3\n",
}


@pytest.mark.parametrize("form", THREE)
def test_a_list_as_people_keep_it(form):
    assert keys(THREE[form]) == ["BRCA1", "C9ORF72", "TTN"]


def test_a_long_pasted_line_is_read_to_its_end():
    symbols = [f"DEMO{number}" for number in range(2000)]
    assert keys(" ".join(symbols)) == keys(",".join(symbols)) == gene_symbols(",".join(symbols)) == symbols


def test_panelapp_ratings_and_the_choice_of_a_panel():
    both = f"{panelapp(1, '3')}\n{panelapp(2, '1', '2', '0')}\n"
    assert keys(both, panelapp="2", rating="amber") == ["C9ORF72"]
    assert read(both, panelapp="panel 2", rating="red").notes == ["left out 1 genes that PanelApp rates below red"]
    with pytest.raises(UserError, match=r"1 \(Panel 1\), 2 \(Panel 2\): choose one"):
        read(both)


@pytest.mark.parametrize(
    ("text", "kind", "key"),
    [
        ("VCV000012345.6", EntryKind.VARIANT, "VCV12345"),
        ("RS1", EntryKind.GENE, "RS1"),
        ("HGNC:1100", EntryKind.GENE, "HGNC:1100"),
        ("NM_007294.4(BRCA1):c.68_69delAG (p.Glu23fs)", EntryKind.VARIANT, "BRCA1 NM_007294.4:c.68_69del p.Glu23fs"),
        ("HFE H63D", EntryKind.VARIANT, "HFE p.His63Asp"),
        ("BRCA1 185delAG", EntryKind.VARIANT, "BRCA1 185DELAG"),
        ("HLA\u2013A", EntryKind.GENE, "HLA-A"),
    ],
)
def test_a_variant_among_genes_is_not_widened_to_its_gene(text, kind, key):
    (found,) = read(f"TTN\nMYH7\n{text}\n").entries[2:]
    assert (found.kind, found.key) == (entry(found.text).kind, entry(found.text).key) == (kind, key)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("HBOC: BRCA1, BRCA2", ["BRCA1", "? HBOC", "BRCA2"]),
        ("BRCA1/2", ["BRCA1", "BRCA2"]),
        ("SDHB/C/D and MLH1/MSH2", ["SDHB", "SDHC", "SDHD", "MLH1", "MSH2"]),
        ("TTN: truncating only", ["TTN"]),
        ("BRCA1 (FANCS, AD)", ["BRCA1"]),
        ("MYH7 (see also MYH6)", ["MYH7", "? MYH6"]),
        ("MYH7 but not MYH6 for now", ["MYH7", "? MYH6"]),
        ("S100P A2M C1R", ["S100P", "A2M", "C1R"]),
    ],
)
def test_each_word_that_could_be_a_symbol_is_accounted_for(text, expected):
    assert [key for _, key in rows(f"{text}\nTP53\n", holds=Holds.GENES)] == [*expected, "TP53"]


ONE, TWO = "ABC1 NM_1.2:c.10A>G", "ABC1 NM_1.2:c.20C>T"
TWO_VARIANTS = {
    "columns by header": ("Gene,Transcript,cDNA\nABC1,NM_1.2,c.10A>G\nABC1,NM_1.2,20C>T\n", ONE, TWO),
    "columns by content": ("Symbol;Isoform;Found\nABC1;NM_1.2;c.10A>G\nABC1;NM_1.2;c.20C>T\n", ONE, TWO),
    "no known header": ("Target,Finding\nTTN,c.10A>G\nMYH7,c.20C>T\n", "TTN c.10A>G", "MYH7 c.20C>T"),
    "no header": ("P1\tTTN\tc.10A>G\nP2\tMYH7\tc.20C>T\n", "TTN c.10A>G", "MYH7 c.20C>T"),
    "row numbers": ("Variant,HGVS\n1,NM_1.2(ABC1):c.10A>G\n2,NM_1.2(ABC1):c.20C>T\n", ONE, TWO),
    "an id is missing": ("ClinVar ID,HGVS\n7.0,NM_1.2(ABC1):c.10A>G\n,NM_1.2(ABC1):c.20C>T\n", f"{ONE} VCV7", TWO),
    "two in a cell": ('Gene,Transcript,cDNA\nABC1,NM_1.2,"c.10A>G; c.20C>T"\n', ONE, TWO),
    "a case number": ("Case,HGVS\n#12,NM_1.2(ABC1):c.10A>G\n#13,NM_1.2(ABC1):c.20C>T\nTotal,2\n", ONE, TWO),
    "a remark for a protein": (
        "Gene,cDNA,Protein\nTTN,c.1+1A>G,splice\nTTN,c.4C>T,R2X\n",
        "TTN c.1+1A>G",
        "TTN c.4C>T p.Arg2Ter",
    ),
    "allele ids": ("AlleleID\n7\n8\n", "AlleleID:7", "AlleleID:8"),
    "numbers alone": ("7\nVCV000000008\n", "VCV7", "VCV8"),
    "positions": (
        "Chr,Start,End,Ref,Alt,Build\n1,10,10,A,G,hg19\nX,20,21,CT,-,38\n",
        "GRCh37:1:10:1:A:G",
        "NC_000023.11:g.20_21del",
    ),
    "side by side": ("NM_1.2(ABC1):c.10A>G, NM_1.2(ABC1):c.20C>T", ONE, TWO),
    "one gene for two": ("NM_1.2(ABC1):c.10A>G; c.20C>T", ONE, TWO),
    "informal names": ("Gene,Found\nHFE,H63D\nBRAF,V600E\n", "HFE p.His63Asp", "BRAF p.Val600Glu"),
    "numbered": ("1 NM_1.2(ABC1):c.10A>G\n2 NM_1.2(ABC1):c.20C>T class 3\n", ONE, TWO),
    "ANNOVAR": (
        "Gene.refGene\tAAChange\nTTN\tTTN:NM_1:exon2:c.A5G,TTN:NM_2:exon1:c.A2G\nTTN\tTTN:NM_1:exon2:c.A9G\n",
        "TTN NM_1:c.5A>G NM_2:c.2A>G",
        "TTN NM_1:c.9A>G",
    ),
    "a second column": ("Gene,Variant 1,Variant 2\nTTN,c.1A>G,c.5C>T\n", "TTN c.1A>G", "? c.5C>T"),
    "thousands": ('VariationID\n12\n"55,407"\n', "VCV12", "? id 55,407"),
    "thousands, no header": ("12\n55.407\n", "VCV12", "? 55.407"),
    "with spaces": ("rs12 rs13", "rs12", "rs13"),
    "gene, change": ("TTN, c.10A>G, MYH7, c.20C>T", "TTN c.10A>G", "MYH7 c.20C>T"),
    "haplotypes": ("TTN c.[1A>G;5C>T]\nTTN c.[1A>G];[5C>T]\n", "TTN c.[1A>G;5C>T]", "TTN c.[1A>G];[5C>T]"),
    "a title": ("Reported in 2025\n\nNM_1.2(ABC1):c.10A>G\nNM_1.2(ABC1):c.20C>T\n", ONE, TWO),
}


@pytest.mark.parametrize("form", TWO_VARIANTS)
@pytest.mark.parametrize("holds", [Holds.VARIANTS, Holds.EITHER])
def test_variants_as_labs_keep_them(form, holds):
    data, *expected = TWO_VARIANTS[form]
    assert [key for _, key in rows(data, holds=holds)] == expected


def test_every_row_of_a_table_is_kept_with_its_line_and_own_columns():
    table = "Case,Gene,cDNA,Class\nP1,TTN,c.1A>G,3\nP2,TTN,c.1A>G,4\nP3,TTN,,\nP4,TTN,exon 3 lost,5\n"
    assert rows(table) == [(2, "TTN c.1A>G"), (3, "TTN c.1A>G"), (4, "? TTN"), (5, "? TTN exon 3 lost")]
    assert read(table, holds=Holds.VARIANTS).entries[1].cells == {"Case": "P2", "Class": "4"}
    assert keys(table) == ["TTN"]


def test_a_bare_number_among_other_names_is_a_variation_id_only_if_typed():
    assert rows("12\nTTN c.1A>G\n") == [(1, "? 12"), (2, "TTN c.1A>G")]
    assert read_argument("12,TTN c.1A>G", HowToRead(holds=Holds.VARIANTS)).entries[0].key == "VCV12"


@pytest.mark.parametrize(
    ("data", "holds", "message"),
    [
        ("Gene,Finding\nTTN,a deletion\n", "variants", "no column of variants"),
        ("TTN\nMYH7\n", "variants", "lists no variants"),
        ("Position\n1100\n1202\n", "variants", "only under a header that says so"),
        ("3,1100\n4,1202\n", "variants", "a table of numbers"),
        ("id,DNA\n0071,c.1A>G\n0072,c.2A>G\n", "variants", "no row names a gene or a transcript"),
        ("Chr,Pos,Ref,Alt\n1,10,A,G\n", "variants", "does not say its genome build"),
        ("1\t10\t20\n2\t30\t40\n", "variants", "regions, but no alleles"),
        ("1\t10\t20\n2\t30\t40\n", "genes", "no column of genes"),
        ("1100\n1101\n", "genes", "a number among genes"),
    ],
)
def test_a_list_that_would_watch_the_wrong_thing_is_refused(data, holds, message):
    with pytest.raises(UserError, match=message):
        read(data, holds=Holds(holds))


def test_every_sheet_is_read_or_named():
    book = io.BytesIO()
    with xlsxwriter.Workbook(book) as written:
        sheets = {"About": ["Made by the lab"], "Heart": ["Gene", "TTN"], "Breast": ["BRCA1", "BRCA2"], "Old": ["TP53"]}
        for title, cells in sheets.items():
            written.add_worksheet(title).write_column(0, 0, cells)
        written.get_worksheet_by_name("Old").hide()
    listed = read(book.getvalue())
    assert [(row.key, row.source) for row in listed.entries[:2]] == [
        ("TTN", "f, sheet Heart"),
        ("BRCA1", "f, sheet Breast"),
    ]
    assert listed.notes[:2] == [
        "left out the hidden sheet 'Old'",
        "left out the sheet 'About', in which no list was found",
    ]


def test_clingens_export_loses_no_row(real_data):
    lines = gzip.decompress((real_data / "clingen_erepo_2024-04.tsv.gz").read_bytes()).split(b"\n")
    listed = read(b"\n".join(lines[:5001:10]), holds=Holds.VARIANTS)
    assert [row.line for row in listed.entries] == list(range(2, 502))
    assert not [row.text for row in listed.entries if parse(row.text).problem]


@pytest.mark.parametrize(
    "data",
    ["Gene\n9-Sep\nTTN\n", "Sep-09\nTTN\n", "09/09/2024\nTTN\nMYH7\n", "Gene\n45544\nTTN\n", "45544\nTTN\nMYH7\n",
     workbook([[date(2024, 9, 9)], ["TTN"]])],
    ids=range(6),
)  # fmt: skip
def test_a_symbol_that_became_a_date_is_kept_to_be_reported(data):
    assert read(data).entries[0].kind is EntryKind.UNREADABLE


VCF = "##fileformat=VCFv4.2\n{}#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\tPATIENT7\nchr1\t10\t.\tCAA\tC,CA,*\t.\t.\t.\tGT\t0/1\n"  # noqa: E501


def test_a_vcf_needs_its_build_and_gives_only_alleles():
    listed = read(VCF.format("##contig=<ID=chr1,length=248956422>\n"))
    assert [found.text for found in listed.entries] == ["GRCh38:1-10-CAA-C", "GRCh38:1-10-CAA-CA"]
    assert keys(VCF.format(""), build="hg38") == [found.key for found in listed.entries]
    for header in ("##contig=<ID=chr17,length=83257441>\n", "##reference=file:///Homo_sapiens_assembly38.fasta\n"):
        assert read(VCF.format(header)) == listed
    assert keys(VCF.format("").replace("chr1", "NC_000001.11")) == keys(VCF.format(""), build="hg38")
    with pytest.raises(UserError, match="does not say its genome build"):
        read(VCF.format(""))
    with pytest.raises(UserError, match="says that it is on GRCh37, not GRCh38"):
        read(VCF.format("##reference=file:///hs37d5.fa\n"), build="GRCh38")


@pytest.mark.parametrize(
    "argument", ["gens.txt", "lists/cardio", "my_genes", "GENES.CSV", "genes", "my genes.xlsx", "."]
)
def test_a_mistyped_file_name_is_no_gene(argument):
    with pytest.raises(UserError, match=r"there is no file|lists no genes"):
        gene_symbols(argument)


def test_gene_symbols_come_from_a_file_or_the_argument(tmp_path):
    (path := tmp_path / "list").write_text("Gene\nbrca1\nTP53\n")
    assert gene_symbols(str(path)) == gene_symbols("brca1, TP53") == ["BRCA1", "TP53"]
    path.write_text("Gene\nBRCA1\n1-Mar\n")
    with pytest.raises(UserError, match=r"'1-Mar'.*into a date"):
        gene_symbols(str(path))


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("ACMG_SF_v3.3.tsv", 84),
        ("acmg_sf_v3.2.txt", 81),
        ("panelapp_intellectual_disability.tsv", 1269),
        ("panelapp_panels.jsonl", 52),
        ("vcep_genes_from_erepo_2024-04.tsv", 109),
    ],
)
def test_real_lists(real_data, name, count):
    listed = read_argument(str(real_data / "genes" / name), HowToRead(panelapp="1141"))
    assert ({found.kind for found in listed.entries}, len({found.key for found in listed.entries})) == ({"gene"}, count)


PIECES = [
    "BRCA1",
    "gene",
    "9-Sep",
    "12",
    "c.1A>G",
    *' \t\n,;|"#([{}]):/-',
    "genes",
    "null",
    "HGVS",
    "chr1\t5\t6\t",
    "A\tT",
    "\u00b2",
    "##fileformat=VCF",
]


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES)).map("".join), st.sampled_from(Holds))
def test_any_text_gives_entries_or_a_message(text, holds):
    try:
        listed = read(text, build="GRCh38", holds=holds).entries
        assert listed
        assert holds is not Holds.VARIANTS or EntryKind.GENE not in {found.kind for found in listed}
    except UserError as error:
        assert "\n" not in str(error)


@pytest.mark.parametrize("levels", [("High", "Low"), ("0.99", "0.5"), ("5", "1"), ("3", "1"), ("High", "")])
def test_a_labs_own_confidence_level_costs_it_no_variant(levels):
    table = "VariationID,Confidence level\n11,{}\n12,{}\n".format(*levels)
    assert [found.cells["Confidence level"] for found in read(table, holds=Holds.VARIANTS).entries] == list(levels)


def test_only_a_gene_that_panelapp_rates_too_low_is_left_out():
    assert keys("Gene,Confidence level\nBRCA1,Definitive\nTTN,Limited\n") == ["BRCA1", "TTN"]
    assert keys("Gene Symbol,GEL_Status\nBRCA1,3\nTTN,1\nMYH7,\n") == ["BRCA1", "MYH7"]
