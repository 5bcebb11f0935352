import hashlib
import random
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vuswatch_core.errors import UserError
from vuswatch_core.text import classifier, prepare, rules
from vuswatch_core.text.prepare import Preparer
from vuswatch_core.text.prepared import MAX_CHARACTERS, Filter
from vuswatch_study.training.labelled import read_labelled

NAMING = "The c.35G>A change replaces glycine with serine at codon 12 of the ABC1 protein."
EVIDENCE = "It was seen in nine unrelated patients with ataxia (Lef&egrave;vre 2019)."
CLEANED = EVIDENCE.replace("&egrave;", "e")
VERDICT = "For these reasons, we classify this change as pathogenic."
SUMMARY = f" {NAMING}  {EVIDENCE}\n{VERDICT}"


@pytest.fixture(scope="module")
def preparer():
    return Preparer()


@pytest.fixture(scope="module")
def lab_texts(real_data):
    return [row.text for row in read_labelled(real_data / "summaries.jsonl.gz") if not row.expert]


@pytest.mark.parametrize(
    ("filter", "evidence"),
    [
        (Filter.EVIDENCE_ONLY, CLEANED),
        (Filter.RULE_BASED, f"{NAMING} {CLEANED}"),
        (Filter.RAW, f"{NAMING} {CLEANED} {VERDICT}"),
    ],
)
def test_each_filter_keeps_its_sentences(filter, evidence):
    [prepared] = Preparer(filter).prepare([SUMMARY])
    assert (prepared.status, prepared.evidence) == ("ready", evidence)
    assert [sentence.text for sentence in prepared.sentences] == [NAMING, EVIDENCE, VERDICT]


def test_unscored_texts_have_a_reason_and_their_sentences(preparer):
    found = preparer.prepare([None, " \n", EVIDENCE, f"{NAMING} {VERDICT}"])
    assert [(p.status, p.evidence, [s.role for s in p.sentences]) for p in found] == [
        ("no_summary", "", []),
        ("no_summary", "", []),
        ("too_short", "", ["evidence"]),
        ("no_evidence", "", ["description", "conclusion"]),
    ]


def test_the_floor_is_100_cleaned_characters():
    found = Preparer(Filter.RAW).prepare(["a" * 99, "a" * 100, "a" * 50 + " " * 60 + "a"])
    assert [prepared.status for prepared in found] == ["too_short", "ready", "too_short"]


def test_a_verdict_gives_up_its_grounds_unless_they_were_given_already(preparer):
    grounds = "it is carried by 4% of healthy adults in gnomAD, including many homozygotes."
    verdict = f"This change is classified as benign because {grounds}"
    empty = "This change is classified as pathogenic based on the ACMG/AMP criteria that our laboratory applied to it."
    opening, closing, bare = preparer.prepare([verdict, f"I{grounds[1:]} {verdict}", empty])
    assert opening.evidence == "I" + grounds[1:]
    assert opening.sentences[0].role == "conclusion" and "population" in opening.sentences[0].types
    assert closing.sentences[1].types == ()
    assert closing.evidence == opening.evidence
    assert bare.status == "no_evidence"


@pytest.mark.parametrize(
    ("sentence", "verdict"),
    [
        ("It is classified as benign because it co-occurs with a causal allele in published families.", True),
        ("In ClinVar, it is classified as benign because of its frequency in gnomAD.", False),
        ("PM3: found in a proband with a variant, and it is classified as pathogenic.", False),
        ("None of them is classified as pathogenic, so PM5 is not met.", False),
    ],
)
def test_the_verdict_rule_takes_only_the_submitters_own_on_this_variant(sentence, verdict):
    assert rules.states_verdict(sentence) is verdict


def test_the_tagger_cannot_read_which_code_is_cited():
    logits = classifier.load(classifier.SHIPPED).logits(
        [f"It meets {code}." for code in ("PS3", "BA1", "PM2_Supporting")]
    )
    assert (logits == logits[0]).all()


PIECES = st.sampled_from([NAMING, EVIDENCE, VERDICT, " ", "\n", "(", ")", ". ", "; ", "_x000D_", "PM2: ", "1/0", "not"])


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.lists(PIECES | st.text(max_size=8)).map("".join), max_size=4))
def test_sentences_are_ordered_slices_of_the_submitted_text(preparer, texts):
    for text, prepared in zip(texts, preparer.prepare(texts), strict=True):
        edges = [edge for sentence in prepared.sentences for edge in (sentence.start, sentence.end)]
        assert edges == sorted(edges)
        assert all(sentence.text == text[sentence.start : sentence.end] != "" for sentence in prepared.sentences)
        if prepared.status == "ready":
            assert prepared.evidence == " ".join(s.evidence for s in prepared.sentences if s.kept)


def test_a_result_depends_on_neither_neighbours_nor_the_cache(lab_texts, monkeypatch):
    texts = random.Random(0).sample(lab_texts, 300)
    together = Preparer().prepare(texts)
    monkeypatch.setattr(prepare, "_CACHED_SENTENCES", 0)
    alone = Preparer()
    assert [alone.prepare([text])[0] for text in texts] == together


@pytest.mark.parametrize(
    "unit",
    [
        "(",
        "(a(b)",
        "[",
        ".",
        ". ",
        "; ",
        "\n",
        "\n ",
        "1,",
        "a-",
        "&amp;",
        "because ",
        "\xc3",
        "PM2 and ",
        "not PS3 x ",
        "5% ",
        "an assay showed 5% of normal ",
    ],
)
def test_degenerate_text_is_read_up_to_the_limit(preparer, unit):
    [prepared] = preparer.prepare([f"{SUMMARY} " + unit * MAX_CHARACTERS])
    assert prepared.cut and prepared.evidence.startswith(CLEANED)
    assert prepared.sentences[-1].end <= MAX_CHARACTERS


def test_nearly_every_real_summary_over_the_floor_is_scored(preparer, lab_texts):
    statuses = [prepared.status for prepared in preparer.prepare(lab_texts)]
    assert statuses.count("ready") / (len(statuses) - statuses.count("too_short")) >= 0.93


def test_the_fingerprint_follows_the_filter_and_the_weights(tmp_path):
    shipped = classifier.load(classifier.SHIPPED)
    (tmp_path / classifier.FILE_NAME).write_bytes(replace(shipped, bias=shipped.bias + 1).to_bytes())
    preparers = [*map(Preparer, Filter), Preparer(sentence_model=tmp_path), Preparer(sentence_model=classifier.SHIPPED)]
    assert len({preparer.fingerprint for preparer in preparers}) == 4
    assert preparers[0].fingerprint == preparers[-1].fingerprint


def test_output_does_not_change_without_a_new_revision(lab_texts):
    """If the code changed the digest, raise `REVISION`, or stores will mix old and new evidence. Then update both."""
    evidence = [(p.evidence, p.codes) for filter in Filter for p in Preparer(filter).prepare(lab_texts)]
    assert (prepare.REVISION, hashlib.sha256(repr(evidence).encode()).hexdigest()[:12]) == (6, "698cefb8bd0c")


@pytest.mark.parametrize("content", [None, b"", b"not a model", b"\x02\0\0\0\0\0\0\0{}"])
def test_a_bad_sentence_model_is_named(tmp_path, content):
    if content is not None:
        (tmp_path / classifier.FILE_NAME).write_bytes(content)
    with pytest.raises(UserError, match="train-sentences"):
        Preparer(sentence_model=tmp_path)


def test_a_classifier_trained_by_version_0_1_still_gives_the_roles(tmp_path):
    shipped = classifier.load(classifier.SHIPPED)
    columns = classifier.CODE_COLUMNS.start
    bias = shipped.bias[:columns].copy()
    bias[classifier.ROLES.index("evidence")] += 100
    old = replace(shipped, weights=shipped.weights[:, :columns], bias=bias)
    (tmp_path / classifier.FILE_NAME).write_bytes(old.to_bytes())
    [prepared] = Preparer(sentence_model=tmp_path).prepare([f"{NAMING} It is absent from gnomAD."])
    assert [sentence.role for sentence in prepared.sentences] == ["evidence"] * 2 and prepared.points == 1
