"""Loads a store's model, and refuses files that are no longer that model."""

from dataclasses import replace
from pathlib import Path

from vuswatch_core.errors import UserError
from vuswatch_core.model.checkpoint import DEFAULT_MODEL, Checkpoint, resolve
from vuswatch_core.priority.models import Model
from vuswatch_core.text.prepare import Preparer
from vuswatch_core.text.prepared import Filter


def changed_files(model: Model) -> UserError:
    return UserError(
        f"the files of {model.name} are not those that this store was scored with: "
        f"put those back, or score it anew with `vuswatch model use {model.name}`"
    )


def checkpoint_of(model: Model) -> Checkpoint:
    checkpoint = resolve(model.name or DEFAULT_MODEL, model.revision)
    if model.checkpoint_fingerprint not in (None, checkpoint.fingerprint):
        raise changed_files(model)
    return checkpoint


def preparer_of(model: Model) -> Preparer:
    preparer = Preparer(Filter(model.filter), Path(model.sentence_model) if model.sentence_model else None)
    if model.filter_fingerprint not in (None, preparer.fingerprint):
        raise UserError(
            "the sentence filter is not the one that this store was scored with: "
            f"score it anew with `vuswatch model use {model.name}`"
        )
    return preparer


def pinned(model: Model, checkpoint: Checkpoint) -> Model:
    return replace(
        model, name=checkpoint.name, revision=checkpoint.revision, checkpoint_fingerprint=checkpoint.fingerprint
    )
