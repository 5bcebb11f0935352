"""The cheap sentence classifier: one linear model for a text's role, evidence types, direction and ACMG codes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load_file, save
from scipy.sparse import csr_array

from vuswatch_core.errors import UserError
from vuswatch_core.text.acmg import CODE_NAMES
from vuswatch_core.text.features import BITS, features
from vuswatch_core.text.prepared import EvidenceDirection, EvidenceType, Role
from vuswatch_core.text.rules import bears_code, lists_codes, may_judge, states_verdict

FILE_NAME = "sentences.safetensors"
SHIPPED = Path(__file__).with_name(FILE_NAME)
ROLES, TYPES, DIRECTIONS = tuple(Role), tuple(EvidenceType), tuple(EvidenceDirection)
CODES = tuple(code for code in CODE_NAMES if code not in ("PM6", "BA1", "PP5", "BP6", "BP1", "BP3"))
"""PS2 stands for PM6 too, and BS1 for BA1. ClinGen advises against PP5 and BP6; BP1 and BP3 are too rare to learn."""
ROLE_COLUMNS = slice(0, len(ROLES))
TYPE_COLUMNS = slice(ROLE_COLUMNS.stop, ROLE_COLUMNS.stop + len(TYPES))
DIRECTION_COLUMNS = slice(TYPE_COLUMNS.stop, TYPE_COLUMNS.stop + len(DIRECTIONS))
CODE_COLUMNS = slice(DIRECTION_COLUMNS.stop, DIRECTION_COLUMNS.stop + len(CODES))
OWN_DIRECTION_COLUMNS = {
    kind: slice(CODE_COLUMNS.stop + place * len(DIRECTIONS), CODE_COLUMNS.stop + (place + 1) * len(DIRECTIONS))
    for place, kind in enumerate(TYPES[:4])
}
"""The commonest types have a direction model of their own too: "absent" means one thing of gnomAD, another of cases."""
COLUMNS = CODE_COLUMNS.stop + len(OWN_DIRECTION_COLUMNS) * len(DIRECTIONS)
_EVIDENCE, _CONCLUSION = ROLES.index(Role.EVIDENCE), ROLES.index(Role.CONCLUSION)
_MARGIN = 1.2
"""How far evidence must lead if it has a verdict's words: a verdict that slips through hands the model its answer."""
_NO_VERDICT = -0.8
"""Under this score as a conclusion, a sentence is none, however weak it is as evidence."""

Logits = NDArray[np.float32]


def roles_from(sentences: Sequence[str], logits: Logits) -> list[Role]:
    scores = logits[:, ROLE_COLUMNS].copy()
    # A sentence that is plainly of some type is likelier to be evidence, and one of no type less so.
    scores[:, _EVIDENCE] += 0.6 * (logits[:, TYPE_COLUMNS].max(1).clip(-1, 1) - 0.3)
    close = scores[:, _CONCLUSION] > np.maximum(scores[:, _EVIDENCE] - _MARGIN, _NO_VERDICT)
    return [
        Role.CONCLUSION
        if states_verdict(sentence) or lists_codes(sentence) or (near and role == _EVIDENCE and may_judge(sentence))
        else Role.EVIDENCE
        if ROLES[role] is Role.DESCRIPTION and bears_code(sentence)
        else ROLES[role]
        for sentence, role, near in zip(sentences, scores.argmax(1).tolist(), close.tolist(), strict=True)
    ]


@dataclass(frozen=True)
class Classifier:
    """Holds hashes and numbers only: no text that it was trained on, and nothing that can run."""

    keys: NDArray[np.int32]
    scales: NDArray[np.float16]
    """Each feature's value, before a sentence's vector is brought to unit length."""
    weights: NDArray[np.float16]
    bias: NDArray[np.float32]

    @cached_property
    def _table(self) -> NDArray[np.float32]:
        """Row 0 is for unknown features. The last column sums to a sentence's squared length."""
        scales = self.scales.astype(np.float32)[:, None]
        return np.pad(np.hstack([self.weights * scales, scales**2]), ((1, 0), (0, 0)))

    @cached_property
    def _row_of(self) -> NDArray[np.int32]:
        rows = np.zeros(1 << BITS, np.int32)
        rows[self.keys] = np.arange(1, len(self.keys) + 1)
        return rows

    def logits(self, sentences: Sequence[str]) -> Logits:
        rows, keys = features(sentences)
        starts = np.searchsorted(rows, np.arange(len(sentences) + 1)).astype(np.int32)
        present = (np.ones(len(keys), np.float32), self._row_of[keys], starts)
        sums = csr_array(present, shape=(len(sentences), len(self._table))) @ self._table
        return np.asarray(sums[:, :-1] / np.sqrt(np.maximum(sums[:, -1:], 1e-6)) + self.bias)

    def roles(self, sentences: Sequence[str]) -> list[Role]:
        return roles_from(sentences, self.logits(sentences))

    @property
    def reads_codes(self) -> bool:
        """False for a file from version 0.1, which has no columns for codes."""
        return len(self.bias) == COLUMNS

    def to_bytes(self) -> bytes:
        return save({name: np.ascontiguousarray(getattr(self, name)) for name in self.__dataclass_fields__})


def load(path: Path) -> Classifier:
    try:
        model = Classifier(**load_file(path))
        columns = COLUMNS if model.reads_codes else CODE_COLUMNS.start
        shapes = (model.scales.shape, model.weights.shape, model.bias.shape)
        if shapes == (model.keys.shape, (len(model.keys), columns), (columns,)) and model._row_of.any():
            return model
    except (OSError, SafetensorError, TypeError, IndexError) as error:
        raise UserError(f"{path} is not a sentence classifier from `vuswatch train-sentences`: {error}") from error
    raise UserError(f"{path} is not a sentence classifier from `vuswatch train-sentences`: its shapes are wrong")
