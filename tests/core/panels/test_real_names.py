"""The names in real ClinVar XML, read by lxml, find the variants that list them. Run with -s for the counts."""

import gzip
from collections import Counter

import pytest
from lxml import etree

from vuswatch_core.panels.resolver import resolve
from vuswatch_producer.ingest import Options, ingest

ALLELE = "ReferenceClinVarAssertion/MeasureSet/Measure[last()=1]"
SHOWN = "ReferenceClinVarAssertion/*[self::MeasureSet or self::GenotypeSet]"
NAMES = {
    "listed": f"@VariationName | */*/HGVSlist/HGVS/*/Expression/text() | */*/CanonicalSPDI/text()"
    f" | {SHOWN}/Name/ElementValue[@Type='Preferred']/text() | {ALLELE}/CanonicalSPDI/text()"
    f" | {ALLELE}/AttributeSet/Attribute[starts-with(@Type, 'HGVS')]/text()",
    "submitted": "*/*/ClinicalAssertion/*/AttributeSet/Attribute[@Type='HGVS']/text()"
    " | ClinVarAssertion/MeasureSet/Measure[last()=1]/AttributeSet/Attribute[@Type='HGVS']/text()",
}
TARGETS = {"listed": 0.995, "submitted": 0.97}


def outcomes(db, path):
    """For each kind of name, how many found their variant, found another, or ended otherwise. Each name counts once."""
    genes = {row["variation_id"]: row["gene"] for row in db.execute("select variation_id, gene from variant")}
    data = path.read_bytes()
    root = etree.fromstring(gzip.decompress(data) if path.suffix == ".gz" else data)
    counts = {}
    for kind, query in NAMES.items():
        named = set()
        for record in root.iter("VariationArchive", "ClinVarSet"):
            variant = int(record.get("VariationID") or record.xpath(f"{SHOWN}/@ID")[0])
            # A bare change is given with its gene, as a person would.
            named |= {
                (f"{genes[variant]} {name}" if name[1] == "." else str(name), variant) for name in record.xpath(query)
            }
        found = resolve(db, [name for name, _ in sorted(named)])
        counts[kind] = Counter(
            "right" if each.variation_id == variant else "wrong" if each.variation_id else each.outcome.value
            for (_, variant), each in zip(sorted(named), found, strict=True)
        )
    return counts


@pytest.mark.parametrize(
    "name",
    ["rcv_2x/sample_2024-05.xml.gz", "vcv_2x/combined_15_records.xml.gz", "vcv_old/five_records_2023-10-07.xml.gz"],
)
def test_real_names_find_their_variant_and_no_other(store, db, real_data, name):
    ingest(store, path := real_data / "clinvar" / name, Options(partial=True))
    for kind, counted in outcomes(db, path).items():
        print(name, kind, dict(counted))
        assert not counted["wrong"]
        assert counted["right"] >= TARGETS[kind] * counted.total()
