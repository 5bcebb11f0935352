"""The evidence map, from made-up summaries that go through the reader and the store's packing."""

import json
from datetime import date

from vuswatch_core.evidence.matrix import evidence_map
from vuswatch_core.text.prepare import Preparer
from vuswatch_core.text.stored import pack_sentences, stored_sentences

PREPARER = Preparer()


def row(number, summary, observations=None):
    [prepared] = PREPARER.prepare([summary])
    return {
        "scv": f"SCV{number}",
        "submitter": f"Lab {number}",
        "org_id": number,
        "kind": "germline",
        "classification": "VUS",
        "term": "uncertain significance",
        "label": "VUS",
        "review_status": "criteria provided, single submitter",
        "stars": 1,
        "last_evaluated": date(2024, 1, 1),
        "p_pathogenic": None,
        "p_benign": None,
        "status": "scored",
        "summary": summary,
        "sentences": json.loads(json.dumps(pack_sentences(prepared.sentences))),
        "observations": observations,
    }


def test_findings_come_back_from_the_store_as_they_went_in():
    summary = "It is absent from gnomAD and segregated in five relatives (PMID: 90000001). It is pathogenic."
    [prepared] = PREPARER.prepare([summary])
    assert [s.findings for s in stored_sentences(row(1, summary))] == [s.findings for s in prepared.sentences]
    assert len(prepared.sentences[0].findings) == 2


def test_a_paper_counts_only_for_the_type_that_cites_it():
    summary = (
        "It was reported in four patients with ataxia (PMID: 90000001 (2018), 90000002 (2010)), "
        "and functional assays showed a loss of activity (PMID: 90000003)."
    )
    totals = evidence_map([row(1, summary)])["totals"]
    assert {kind: total["pieces"] for kind, total in totals.items()} == {"observation": 2, "functional": 1}


def test_labs_that_cite_one_paper_by_author_and_year_hold_one_piece():
    rows = [row(n, f"Functional assays showed a loss of activity ({cited}).") for n, cited in enumerate(CITED, 1)]
    total = evidence_map(rows)["totals"]["functional"]
    assert (total["pieces"], sorted(total["citations"]["Okafor 2019"])) == (1, ["Lab 1", "Lab 2"])


CITED = ("Okafor et al., 2019", "Okafor_2019", "PMID: 90000001")


def test_what_is_yet_to_be_done_or_is_no_case_leaves_its_gap_open():
    summary = "This has yet to be confirmed by functional studies. We saw it in a screen of ostensibly healthy adults."
    assert {"functional", "observation"} <= set(evidence_map([row(1, summary)])["gaps"])


def test_a_list_of_possible_reasons_is_unsure():
    summary = "It is considered benign based on one or more of the following: a high frequency in the population."
    assert evidence_map([row(1, summary)])["labs"][0]["cells"]["population"]["sure"] is False


def test_a_count_of_individuals_does_not_overrule_the_prose():
    found = evidence_map([row(1, "It has not been reported in affected individuals.", {"affected": 1})])
    cell = found["labs"][0]["cells"]["observation"]
    assert (cell["direction"], cell["internal"], found["ask_for_cases"]) == ("absent", True, ["Lab 1"])
