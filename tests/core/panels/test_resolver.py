"""Names against a small release of made-up variants, as lists and `show` resolve them."""

import json
import random
from datetime import date
from xml.sax.saxutils import escape, quoteattr

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.releases import sub, table
from vuswatch_core import files
from vuswatch_core.alerts import digests
from vuswatch_core.errors import UserError
from vuswatch_core.panels import editing, lists, matching
from vuswatch_core.panels.editing import Edit
from vuswatch_core.panels.entries import Holds, entry
from vuswatch_core.panels.gene_resolver import known_genes
from vuswatch_core.panels.panel import describe, get
from vuswatch_core.panels.resolver import find_id, resolve
from vuswatch_core.store.database import Store
from vuswatch_core.store.migrate import migrate
from vuswatch_producer.ingest import Options, ingest


def record(number, name, *places, genes=("ABC1=91",), hgvs=(), legacy=(), spdi="", rs="", submitted=""):
    listed = "".join(f'<Gene Symbol="{g.split("=")[0]}" HGNC_ID="HGNC:{g.split("=")[1]}"/>' for g in genes)
    locations = ""
    for place in places:
        build, chromosome, start, *rest = place.split()
        alleles = 'positionVCF="{}" referenceAlleleVCF="{}" alternateAlleleVCF="{}"'
        extent = alleles.format(start, *rest) if len(rest) == 2 else f'start="{start}" stop="{rest[0]}"'
        locations += f'<SequenceLocation Assembly="GRCh{build}" Chr="{chromosome}" {extent}/>'
    names = "".join(
        f"<HGVS><NucleotideExpression><Expression>{escape(n)}</Expression></NucleotideExpression></HGVS>" for n in hgvs
    )
    others = "".join(f"<Name>{escape(other)}</Name>" for other in legacy)
    return (
        f'<VariationArchive VariationID="{number}" VariationName={quoteattr(name)}><ClassifiedRecord>'
        f'<SimpleAllele AlleleID="{500 + number}"><GeneList>{listed}</GeneList><CanonicalSPDI>{spdi}</CanonicalSPDI>'
        f"<Location>{locations}</Location><OtherNameList>{others}</OtherNameList><HGVSlist>{names}</HGVSlist>"
        f'<XRefList><XRef DB="dbSNP" ID="{rs}"/><XRef DB="ClinGen" ID="CA{number:06}"/></XRefList></SimpleAllele>'
        f'<ClinicalAssertionList><ClinicalAssertion><ClinVarAccession Accession="SCV{number:09}" SubmitterName="Lab"/>'
        "<Classification><GermlineClassification>Benign</GermlineClassification></Classification><SimpleAllele>"
        f'<AttributeSet><Attribute Type="HGVS">{escape(submitted)}</Attribute></AttributeSet></SimpleAllele>'
        "</ClinicalAssertion></ClinicalAssertionList></ClassifiedRecord></VariationArchive>"
    )


MANY_GENES = tuple(f"NEST{n}={200 + n}" for n in range(9))
RECORDS = {
    1: record(
        1,
        "NM_1.2(ABC1):c.100C>T (p.Arg34Trp)",
        "38 17 1100 C T",
        "37 17 9100 C T",
        hgvs=["NM_1.2:c.100C>T", "NP_1.1:p.Arg34Trp", "NM_2.1:c.64C>T", "NP_2.1:p.Arg22Trp", "NG_1.1:g.55100C>T"],
        legacy=["R33W"],
        rs="70",
        submitted="NM_8.1:c.7C>T",
    ),
    2: record(2, "NM_1.2(ABC1):c.100C>G (p.Arg34Gly)", "38 17 1100 C G", hgvs=["NM_2.1:c.202C>G"], rs="70"),
    3: record(3, "NM_1.2(ABC1):c.202A>T (p.Lys68Ter)", "38 17 1202 A T", rs="71"),
    4: record(
        4,
        "NM_1.2(ABC1):c.302AG[1] (p.Glu102fs)",
        "38 17 1309 CAG C",
        "37 17 9309 CAG C",
        spdi="NC_000017.11:1309:AGAG:AG",
        legacy=["423delAG"],
    ),
    5: record(5, "NM_3.1(PAR1):c.5A>G", "38 X 700 A G", "38 Y 600 A G", genes=["PAR1=92"]),
    6: record(6, "NC_012920.1(MT-TL1):m.3250T>A", "38 MT 3250 T A", genes=["MT-TL1=7490"]),
    7: record(7, "NM_000157.4(GBA1):c.9A>G (p.Ala3=)", "38 1 50 A G", genes=["GBA1=4177"]),
    8: record(8, "NM_4.1(NEST1):c.9A>G", "38 2 50 A G", genes=MANY_GENES),
    9: record(9, "GRCh38/hg38 3p1(chr3:1-9000000)x1", "38 3 1 9000000", genes=["FAR1A=93", "FAR2A=94"]),
    10: record(10, "NM_1.2(ABC1):c.[100C>T;950G>A]"),
    11: record(11, "ABC1, 4-KB DEL"),
}


def load(store, folder, day, records):
    release = f'<ClinVarVariationRelease ReleaseDate="2025-01-{day:02}">{"".join(records.values())}'
    (path := folder / f"{day}.xml").write_text(f"{release}</ClinVarVariationRelease>")
    ingest(store, path, Options(allow_removals=True))


@pytest.fixture(scope="module")
def loaded(new_database, tmp_path_factory):
    store = Store(new_database())
    load(store, tmp_path_factory.mktemp("names"), 1, RECORDS)
    with store.connect() as connection:
        yield connection


FOUND = {
    1: "VCV1|SCV000000001.2|AlleleID:501|CA000001|NM_2.1:c.64C>T|NP_2.1:p.R22W|NG_1.1:g.55100C>T|ABC1 R34W"
    "|abc1 c.100C>T|NM_1:p.Arg34Trp|HGNC:91 c.100C>T|chr17:g.1100C>T|NC_000017.10:g.9100C>T|NC_000017.11:1099:C:T"
    "|rs70 p.R34W|ABC1 c.64C>T p.Arg22Trp",
    2: "ABC1 c.202C>G",  # the main transcript has an A there, so the name can't be on it
    3: "rs71|ABC1 p.K68*|ABC1 K68X",
    4: "GRCh38:17-1309-CAG-C|GRCh38:17-1311-GAG-G|GRCh37:17-9310-AGA-A|NC_000017.10:g.9312_9313del"
    "|NM_1.2:c.304_305delAG|ABC1 p.Glu102Valfs*17|ABC1 423delAG",
    5: "GRCh38:X-700-A-G|GRCh38:Y-600-A-G|NC_000024.10:g.600A>G",
    6: "m.3250T>A|MT-TL1 m.3250T>A|chrM-3250-T-A",
    7: "GBA1 p.Ala3Ala",
    9: "GRCh38/hg38 3p1(chr3:1-9000000)x1",
    10: "ABC1 c.[950G>A;100C>T]",
    11: "ABC1, 4-KB DEL|abc1 4-kb del",
}
NOTED = {
    "NM_1.1:c.100C>T": (1, "matched on NM_1.2, another version of NM_1.1"),
    "17-9100-C-T": (1, "read on GRCh37"),
    "ABC1 R33W": (1, "legacy name"),
    "ABC1 p.Arg22Trp": (1, "matched on NP_2.1"),
    "NM_8.2:c.7C>T": (1, "a submitter gave"),
    "GBA c.9A>G": (7, "GBA was read as GBA1"),
    "ENST00000368373.8:c.9A>G": (7, "MANE twin, NM_000157"),
}
NOT_MATCHED = {
    "rs70": ("ambiguous", (1, 2)),
    "ABC1 c.64C>T": ("ambiguous", (1,)),
    "NM_1.2:c.100C>A rs70": ("not_in_clinvar", ()),
    "ABC1 c.102G>T p.Arg34Trp": ("not_in_clinvar", ()),
    "NM_2.1:c.100C>T": ("not_in_clinvar", ()),
    "NG_1.2:g.55100C>T": ("not_in_clinvar", ()),
    "GRCh37:17-1100-C-T": ("not_in_clinvar", ()),
    "GRCh38:17-1313-GTT-G": ("not_in_clinvar", ()),
    "GBA1 c.100C>T": ("not_in_clinvar", ()),
    "KLLN NM_000314.8:c.-5C>T NM_001126049.2:c.-9G>A": ("not_in_clinvar", ()),
    "VCV99999999999": ("not_in_clinvar", ()),
    "NM_1.2(GBA1):c.100C>T": ("not_understood", (1,)),
    "NM_000410.4(BRAF):c.1A>G": ("not_understood", ()),
    "ABC1 c.100C>T p.Arg34Gly": ("not_understood", (1, 2)),
    "VCV3 NM_1.2:c.100C>A": ("not_understood", (3,)),
    "GBA1 423delAG": ("not_understood", ()),
    "ABC1": ("not_understood", ()),
}


@pytest.mark.parametrize("variation_id", FOUND)
def test_every_name_finds_its_variant(loaded, variation_id):
    names = FOUND[variation_id].split("|")
    found = {name: each.variation_id for name, each in zip(names, resolve(loaded, names), strict=True)}
    assert found == dict.fromkeys(names, variation_id)


@pytest.mark.parametrize("name", NOTED)
def test_a_translation_is_told(loaded, name):
    (found,) = resolve(loaded, [name])
    assert found.variation_id == NOTED[name][0]
    assert NOTED[name][1] in found.note


@pytest.mark.parametrize("name", NOT_MATCHED)
def test_no_variant_is_guessed(loaded, name):
    (found,) = resolve(loaded, [name])
    assert (found.variation_id, found.outcome, found.candidates) == (None, *NOT_MATCHED[name])


GENES = ["", "ABC1 ", "abc1:", "GBA ", "MLL2 "]
CHANGES = ["c.100C>T", "c.64C>T", "c.9A>G", "c.304_305del", "c.[100C>T;950G>A]", "p.R34W", "K68*", "423delAG"]
REMARKS = ["", " het", " (p.Arg34Trp)", "; p.Arg34Gly", " rs70", " GRCh38:17-1100-C-T"]
NAMES = st.sampled_from([*"|".join(FOUND.values()).split("|"), *NOTED, *NOT_MATCHED]) | st.tuples(
    *map(st.sampled_from, (GENES, ["", "NM_1.2:", "NM_1.1:", "NM_2.1:"], CHANGES, REMARKS))
).map("".join)


@settings(derandomize=True, max_examples=40, deadline=None, database=None)
@given(st.lists(NAMES, min_size=1, max_size=12))
def test_a_list_entry_and_show_agree(loaded, names):
    def shown(name):
        try:
            return {find_id(loaded, name)}
        except UserError:
            return set()

    text = "\n".join(["VCV1", *names]).encode()
    listed = lists.read_list(files.from_bytes("list", text), lists.HowToRead(holds=Holds.VARIANTS))
    with loaded.transaction(force_rollback=True):
        panel = editing.save(loaded, "p", Edit(listed.entries), create=True)
        rows = loaded.execute("select * from listed_row where line > 1 order by position").fetchall()
        described = describe(loaded, panel)
    assert sum(described["outcomes"].values()) == described["rows"] == len(rows) + 1
    for line, name in enumerate(names, 2):
        own = [row for row in rows if row["line"] == line]
        assert own
        # A line that names two variants gives a row for each.
        asked = [name] if len(own) == 1 else [row["text"] for row in own]
        assert [set(row["variation_ids"]) for row in own] == list(map(shown, asked))


def test_size_decides_whether_a_variant_is_on_its_genes_lists(loaded):
    genes = {row["variation_id"]: row for row in loaded.execute("select * from variant")}
    assert (len(genes[8]["genes"]), genes[8]["gene"], genes[8]["spanned_genes"]) == (9, "NEST1", None)
    assert (genes[9]["genes"], genes[9]["gene"], genes[9]["spanned_genes"]) == ([], None, ["FAR1A", "FAR2A"])


def test_a_filters_genes_are_translated_or_refused(loaded):
    assert known_genes(loaded, ["abc1", "GBA", "HGNC:92", "TTN"]) == ["ABC1", "GBA1", "PAR1", "TTN"]
    for word, message in (("ACB1", "Did you mean ABC1"), ("MLL2", "KMT2B or KMT2D")):
        with pytest.raises(UserError, match=message):
            known_genes(loaded, [word])


def notes(db):
    digests.raise_digests(db)
    return " ".join(db.execute("select notes from digest order by id desc limit 1").fetchone()["notes"])


def test_a_watch_lasts_through_what_clinvar_does_next(store, db, tmp_path):
    load(store, tmp_path, 1, RECORDS)
    panel = editing.save(db, "p", Edit([entry(text) for text in ("PAR1", "rs71", "ABC1 423delAG")]), create=True)
    later = RECORDS | {5: RECORDS[5].replace("PAR1", "NEW1"), 12: record(12, "NM_1.2(ABC1):c.202A>C", rs="71")}
    del later[4]
    load(store, tmp_path, 8, later)
    shown = describe(db, panel)
    assert (shown["genes"], [row["variation_ids"] for row in shown["variants"]]) == (["NEW1"], [[4], [3]])
    assert db.execute("select gene from watched_gene").fetchall() == [{"gene": "NEW1"}]
    told = notes(db)
    assert "PAR1 is now NEW1" in told
    assert "variants that are not watched: rs71" in told
    gone = db.execute("select name, gene from known_variant where withdrawn").fetchall()
    assert gone == [{"name": "NM_1.2(ABC1):c.302AG[1] (p.Glu102fs)", "gene": "ABC1"}]
    load(store, tmp_path, 15, later | {4: RECORDS[4]})
    assert not db.execute("select from withdrawn_variant").rowcount
    assert "NEW1" not in notes(db)


def test_a_release_leaves_no_entry_that_matching_afresh_would_change(store, db, tmp_path):
    def entries():
        return db.execute("select * from panel_entry order by kind, key").fetchall()

    names = [name for listed in FOUND.values() for name in listed.split("|")] + [*NOTED, *NOT_MATCHED]
    chance = random.Random(3)
    twins = {12: record(12, "NM_1.2(ABC1):c.202A>C", rs="71"), 13: record(13, "NM_1.2(ABC1):c.100C>A", rs="70")}
    load(store, tmp_path, 1, {3: RECORDS[3]})
    panel = editing.save(db, "p", Edit([entry(name) for name in names]), create=True)
    for day in range(2, 12):
        records = {number: xml for number, xml in (RECORDS | twins).items() if chance.random() < 0.75}
        if day % 4 == 0:
            records = {
                number: xml.replace("NM_2.1", "NM_9.1").replace("GBA1", "NEW1") for number, xml in records.items()
            }
        load(store, tmp_path, day, records)
        after_release = entries()
        matching.match(db, [panel.id])
        assert entries() == after_release, day


def test_a_store_from_before_names_were_kept_still_resolves(store, db, tmp_path):
    load(store, tmp_path, 1, RECORDS)
    db.execute("update variant set names = null, name_keys = null")
    names = ["NM_1.2:c.100C>T", "ABC1 R34W", "rs71", "GRCh38:17-1309-CAG-C", "GRCh37:17-9100-C-T", "NM_2.1:c.64C>T"]
    found = resolve(db, names)
    assert [each.variation_id for each in found] == [1, 1, 3, 4, 1, None]
    assert "vuswatch update" in found[-1].note


def test_the_tables_have_fewer_names_and_say_so(store, db, tmp_path):
    header = "#AlleleID Name GeneSymbol Assembly Chromosome Start Stop VariationID PositionVCF"
    header += " ReferenceAlleleVCF AlternateAlleleVCF"
    rows = [
        "51 NM_1.2(ABC1):c.304_305del ABC1 GRCh38 17 1304 1305 1 1301 CAG C",
        "52 NM_3.1(PAR1):c.5A>G PAR1 GRCh38 X 700 700 2 700 A G",
        "52 NM_3.1(PAR1):c.5A>G PAR1 GRCh38 Y 600 600 2 600 A G",
    ]
    (variants := tmp_path / "v.txt").write_text("\n".join([header, *rows, ""]).replace(" ", "\t"))
    options = Options(variants=variants, release_date=date(2025, 1, 1))
    ingest(store, table(tmp_path / "s.txt", [sub(1, 1), sub(2, 2)]), options)
    found = resolve(db, ["NC_000017.11:g.1304_1305del", "AlleleID:51", "GRCh38:Y-600-A-G", "NM_2.1:c.64C>T"])
    assert [each.variation_id for each in found] == [1, 1, 2, None]
    assert "XML has the others" in found[-1].note


def test_replacing_a_list_replaces_all_that_it_brought(store, db, cli, tmp_path):
    load(store, tmp_path, 1, RECORDS)
    (first := tmp_path / "first.csv").write_text("Case,Variant\nP7,rs71\nP8,rs71\nP9,ABC1\nP10,\n")
    cli("panel", "add", "p", "--genes", "GBA,1-Mar", "--variants", first)
    rows = db.execute("select line, outcome, cells from listed_row where list = 'variants' order by position")
    assert [(row["line"], row["outcome"], row["cells"]["Case"]) for row in rows] == [
        (2, "matched", "P7"),
        (3, "matched", "P8"),
        (4, "not_understood", "P9"),
        (5, "not_understood", "P10"),
    ]
    assert "P7" not in json.dumps(describe(db, get(db, "p")))
    assert db.execute("select gene from watched_gene").fetchall() == [{"gene": "GBA1"}]
    cli("panel", "edit", "p", "--variants", "1,2")
    cli("panel", "edit", "p", "--drop", "ABC1 R34G,GBA1")
    assert [row["text"] for row in db.execute("select text from listed_row order by position")] == ["1-Mar", "1"]


def test_a_mistyped_gene_in_the_scope_refuses_the_load(store, db, tmp_path):
    (path := tmp_path / "1.xml").write_text(
        f'<ClinVarVariationRelease ReleaseDate="2025-01-01">{RECORDS[1]}</ClinVarVariationRelease>'
    )
    with pytest.raises(UserError, match=r"ACB1 in --genes.* Did you mean ABC1"):
        ingest(store, path, Options(genes=frozenset({"ACB1"})))
    ingest(store, path, Options(genes=frozenset(lists.gene_symbols("abc1,GBA"))))
    assert {"ABC1", "GBA1"} <= set(db.execute("select genes from scope").fetchone()["genes"])


def test_a_list_from_the_first_release_keeps_its_matches_and_is_told_once_to_check(store, db, tmp_path):
    db.execute("drop schema public cascade; create schema public")
    migrate(db, up_to=7)
    db.execute("insert into panel (name) values ('p')")
    db.execute(
        "insert into panel_entry (panel_id, kind, key, text, since, variation_ids)"
        " values (1, 'rsid', 'rs70', 'rs70', 0, '{1,2}'), (1, 'hgvs', 'ABC1:P.K68X', 'ABC1 p.K68X', 0, '{}')"
    )
    migrate(db)
    load(store, tmp_path, 1, RECORDS)
    assert [row["variation_ids"] for row in describe(db, get(db, "p"))["variants"]] == [[3], [1, 2]]
    assert "check this panel's list" in notes(db)
    load(store, tmp_path, 8, RECORDS)
    assert "check this panel's list" not in notes(db)
    editing.save(db, "p", Edit(drop=[entry("RS70")]))
    assert db.execute("select variation_id from watched_variant").fetchall() == [{"variation_id": 3}]
