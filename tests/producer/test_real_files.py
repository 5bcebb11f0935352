import gzip
from datetime import date

from lxml import etree

from vuswatch_core.clinvar.calls import Call, aggregate
from vuswatch_core.clinvar.vocabulary import review, term
from vuswatch_producer.ingest import Options, ingest
from vuswatch_producer.releases import read_release


def xml_files(real_data):
    return sorted((real_data / "clinvar").glob("*/*.xml*"))


def tree(path):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as file:
        return etree.parse(file)


def test_the_two_releases_of_2020(store, real_data):
    reports = [ingest(store, path) for path in sorted((real_data / "clinvar/rcv_old").glob("release_2020-*"))]
    assert [(r.added, r.changed, r.removed, r.unchanged) for r in reports] == [(1646, 0, 0, 0), (9, 0, 0, 1646)]


def test_every_file_loads_with_all_of_its_scvs(store, real_data):
    assert len(xml_files(real_data)) > 40
    for path in xml_files(real_data):
        accessions = tree(path).xpath("//ClinVarAccession[@Type='SCV']/@*[name()='Acc' or name()='Accession']")
        dated = tree(path).getroot().xpath("boolean(@ReleaseDate | @Dated[. != 'x'])")
        report = ingest(store, path, Options(None if dated else date(2025, 1, 1), dry_run=True))
        assert report.added == len(set(accessions)), path.name
    tables = real_data / "clinvar/tab"
    for variants in tables.glob("variant_summary*"):
        options = Options(date(2024, 6, 1), variants, dry_run=True)
        assert ingest(store, tables / "submission_summary_2024_head100.txt", options).added == 82


def clinvars_own(archive):
    found = archive.xpath(
        "ClassifiedRecord/Classifications/GermlineClassification/*[self::Description or self::ReviewStatus]/text()"
        "| InterpretedRecord/ReviewStatus/text() | InterpretedRecord/Interpretations/Interpretation/Description/text()"
    )
    if not found:
        return None
    status, description = found
    stars = 2 if "multiple submitters" in status else 1 if "criteria provided," in status else review(status).stars
    if description.lower().startswith("conflicting"):
        return "conflicting", stars
    unclassified = description == "not provided" or description.startswith("no ")
    return term(description).label or ("unclassified" if unclassified else "other"), stars


def test_the_derived_status_is_clinvars_own(real_data):
    compared, different = 0, []
    for path in xml_files(real_data):
        calls = {}
        for _, s in read_release(path) if "rcv" not in path.parent.name else ():
            calls.setdefault(s.variation_id, {})[s.scv] = Call(*(getattr(s, name) for name in Call._fields[:9]))
        for archive in tree(path).iter("VariationArchive"):
            if theirs := clinvars_own(archive):
                ours = aggregate(calls[int(archive.get("VariationID"))].values())
                compared += 1
                different += [(path.name, archive.get("VariationID"), ours, theirs)] if ours != theirs else []
    assert compared > 90
    assert different == []
