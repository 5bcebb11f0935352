from itertools import permutations

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from vuswatch_core.errors import UserError
from vuswatch_core.model import sanity
from vuswatch_core.model.checkpoint import STARTER_FOLDER, resolve
from vuswatch_core.model.labels import observed_order
from vuswatch_core.model.scorer import open_scorer

BARE = {str(index): f"LABEL_{index}" for index in range(3)}


@pytest.mark.parametrize("outputs", [[0, 1, 2], [2, 1, 0], [1, 2, 0]])
def test_bare_names_in_any_order_give_the_scores_of_the_named_model(edited, texts, caplog, monkeypatch, outputs):
    monkeypatch.setenv("VUSWATCH_PRECISION", "fp32")  # a rounded score depends a little on the texts scored before it
    folder = edited(STARTER_FOLDER, id2label=BARE)
    weights = load_file(folder / "adapter_model.safetensors")
    shuffled = {name: value[outputs] for name, value in weights.items() if "classifier" in name}
    save_file(weights | shuffled, folder / "adapter_model.safetensors")

    sanity.check(scorer := open_scorer(resolve(str(folder))))
    starter = open_scorer(resolve("starter"))
    np.testing.assert_allclose(scorer.score(texts).probabilities, starter.score(texts).probabilities, atol=1e-5)
    assert (f"LABEL_{outputs.index(0)} is P/LP" in caplog.text) == (outputs != [0, 1, 2])


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_the_one_order_that_fits_is_taken(order):
    assert observed_order(np.eye(3)[list(order)] * 0.4 + 0.2) == order


@pytest.mark.parametrize(
    "means",
    [
        [[0.1, 0.1, 0.8], [0.45, 0.45, 0.1], [0.45, 0.45, 0.1]],
        [[0.1, 0.1, 0.8], [0.1, 0.8, 0.1], [0.3, 0.6, 0.1]],
        [[0.32, 0.33, 0.35], [0.32, 0.35, 0.33], [0.35, 0.33, 0.32]],
    ],
)
def test_no_order_is_guessed_when_none_fits(means):
    assert observed_order(np.array(means)) == (0, 1, 2)


def test_an_order_that_rounding_could_change_is_refused():
    with pytest.raises(UserError, match="id2label"):
        observed_order(np.array([[0.1, 0.1, 0.8], [0.1, 0.8, 0.1], [0.55, 0.4, 0.05]]))
