import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from transformers import AutoTokenizer

from vuswatch_core.model.tokens import Packed, Tokenizer


@pytest.fixture(scope="module")
def pair(word_pieces):
    return Tokenizer(word_pieces, 16), AutoTokenizer.from_pretrained(word_pieces)


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.lists(st.text(max_size=6) | st.sampled_from([" ", "\u0301", "\n", "[SEP]", "c.68_69del", "Σ"])).map("".join))
def test_cached_words_give_the_tokens_of_transformers(pair, text):
    ours, theirs = pair
    packed, (cut,) = ours.encode([text])
    assert packed.ids.tolist() == theirs(text, truncation=True, max_length=16).input_ids
    assert cut == (len(theirs(text).input_ids) > 16)


def test_a_vocabulary_alone_will_do(tiny, edited, texts):
    (edited_folder := edited(tiny)).joinpath("tokenizer.json").unlink()
    assert Tokenizer(edited_folder).encode(texts)[0].ids.tolist() == Tokenizer(tiny).encode(texts)[0].ids.tolist()


@settings(derandomize=True)
@given(st.lists(st.integers(1, 20), min_size=1), st.integers(1, 50))
def test_splitting_keeps_every_text_whole_and_in_order(lengths, most):
    parts = list(Packed(np.arange(sum(lengths)), np.array(lengths)).split(most))
    assert np.concatenate([part.ids for part in parts]).tolist() == list(range(sum(lengths)))
    assert np.concatenate([part.lengths for part in parts]).tolist() == lengths
    assert all(len(p.ids) == p.lengths.sum() and (len(p.ids) <= most or len(p.lengths) == 1) for p in parts)
