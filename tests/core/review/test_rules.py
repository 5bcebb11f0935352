import pytest

from vuswatch_core.evidence import novelty
from vuswatch_core.ranking.lof import lof_doubt, record_establishes_loss

SUFFICIENT = "Sufficient evidence for dosage pathogenicity"
KNOWN = "Loss-of-function variants in GENE1 are known to be pathogenic."


@pytest.mark.parametrize(
    ("consequence", "name", "rating", "summary", "doubt"),
    [
        ("missense variant", None, None, "Loss of function is not an established mechanism.", None),
        ("nonsense", None, SUFFICIENT, None, None),
        ("nonsense", None, "Gene associated with autosomal recessive phenotype", None, None),
        ("frameshift variant", None, "Little evidence for dosage pathogenicity", KNOWN, "gene"),
        ("splice donor variant", None, None, None, "unrated"),
        ("nonsense", None, None, KNOWN, None),
        ("nonsense", None, SUFFICIENT, "Loss of function is not a known mechanism for GENE1.", "submitter"),
        (
            "nonsense",
            None,
            None,
            "It is unclear whether loss-of-function variants in GENE1 cause disease.",
            "submitter",
        ),
        ("nonsense", None, None, "Haploinsufficiency has not been established as a cause of disease.", "submitter"),
        ("nonsense", None, SUFFICIENT, "This loss of function variant has not been identified in controls.", None),
        (None, "NM_1.1(GENE1):c.10C>T (p.Gln4Ter)", None, None, "unrated"),
        (None, "NM_1.1(GENE1):c.10del (p.Gln4fs)", None, None, "unrated"),
        (None, "NM_1.1(GENE1):c.10+1G>A", None, None, "unrated"),
        (None, "NM_1.1(GENE1):c.-19-2A>G", None, None, "unrated"),
        (None, "NM_1.1(GENE1):c.100_100+1del", None, None, "unrated"),
        (None, "NM_1.1(GENE1):c.101-3_101-2del", None, None, "unrated"),
        (None, "NM_1.1(GENE1):c.10+12G>A", None, None, None),
        (None, "NM_1.1(GENE1):c.10T>C (p.Ter4Gln)", None, None, None),
    ],
)
def test_loss_of_function_is_doubted_only_for_a_reason(consequence, name, rating, summary, doubt):
    assert lof_doubt(consequence, name, rating, [summary]) == doubt


def test_the_genes_record_outweighs_a_rating_but_not_a_submitters_doubt():
    assert record_establishes_loss(pathogenic=3, uncertain=6)
    assert not record_establishes_loss(pathogenic=2, uncertain=0)
    assert not record_establishes_loss(pathogenic=9, uncertain=238)
    assert lof_doubt("nonsense", None, "No evidence available", [], loss_established=True) is None
    denial = "Loss of function is not a known mechanism for GENE1."
    assert lof_doubt("nonsense", None, None, [denial], loss_established=True) == "submitter"


def submission(summary, **changes):
    return {
        "scv": "SCV1",
        "submitter": "Lab",
        "org_id": None,
        "kind": "germline",
        "review_status": "",
        "replaces": [],
        "label": "VUS",
        "term": "vus",
        "classification": "VUS",
        "pmids": [],
        "summary": summary,
        "sentences": [[0, len(summary), "evidence", True, ["functional"], "benign"]],
        **changes,
    }


def test_what_counts_as_new():
    seen = [submission("No effect was seen in cells.")]
    assert novelty.news(seen, [submission("no effect  was seen, in cells", submitter="Lab, renamed")]) == []
    assert novelty.news(seen, [submission("x", scv="SCV2", submitter="Other", kind="oncogenicity")]) == []
    assert novelty.news(seen, [submission("Effect was seen in cells.")]) == [
        "new evidence sentence from Lab: Effect was seen in cells."
    ]


def test_pmids_are_found_in_lists_and_years_are_not():
    summary = "Seen twice (PMID: 1234567, 23456789; PubMed 3456789, 2019), in 12345678 alleles."
    assert novelty.pmids(submission(summary, pmids=["1234567"])) == ["1234567", "23456789", "3456789"]
