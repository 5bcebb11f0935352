from datasketch import MinHash

from vuswatch_core.text.templates import bands, signatures, similar

TEMPLATE = (
    "This change swaps {} for serine at codon {} of the ABC1 protein ({}). Prediction tools disagree about its effect. "
    "No assay has tested it, and it has never been seen in a patient or in population databases."
)
ONE, TWIN = TEMPLATE.format("glycine", 120, "p.Gly120Ser"), TEMPLATE.format("proline", 745, "p.Pro745Ser")
OTHER = ONE.replace("has never been seen in a patient or in", "segregates with disease but is missing from")


def test_a_template_matches_itself_within_its_scope_only():
    one, twin, other = signatures([ONE, TWIN, OTHER])
    assert similar(one, twin) and not similar(one, other)
    assert set(bands(one, "lab|ABC1")) & set(bands(twin, "lab|ABC1"))
    assert not set(bands(one, "lab|ABC1")) & set(bands(twin, "lab|ABC2"))
    assert all(-(2**63) <= key < 2**63 for key in bands(one, ""))


def test_a_signature_ignores_its_neighbours():
    texts = ["", "rare", ONE, "two words", OTHER]
    assert signatures(texts) == [signatures([text])[0] for text in texts]


def test_similarity_turns_at_the_threshold():
    def sketch(numbers):
        minhash = MinHash()
        minhash.update_batch(str(number).encode() for number in numbers)
        return minhash.hashvalues.astype("<u4").tobytes()

    assert similar(sketch(range(1000)), sketch(range(990)))
    assert not similar(sketch(range(1000)), sketch(range(880)))
