"""Squares the model that a command asks for with the one that the store remembers."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from vuswatch_core.errors import UserError
from vuswatch_core.model.checkpoint import STARTER
from vuswatch_core.priority import models
from vuswatch_core.priority.models import Model
from vuswatch_core.store.sql import Connection

if TYPE_CHECKING:
    from vuswatch_workers.context import Context


@dataclass(frozen=True)
class Scoring:
    model: str | None = None
    filter: str | None = None
    sentence_model: Path | None = None
    score: bool = True
    """Without it, no model is loaded and the jobs stay pending."""
    wait: bool = True
    """For the workers, where there is a broker."""

    def applied_to(self, stored: Model) -> Model:
        """What is asked for, with the store's choices for the rest. It has no fingerprints yet."""
        folder = Path(self.model).expanduser() if self.model and self.model != STARTER else None
        return Model(
            name=str(folder.resolve()) if folder and folder.is_dir() else self.model or stored.name,
            revision=None if self.model else stored.revision,
            filter=self.filter or stored.filter,
            sentence_model=str(self.sentence_model.resolve()) if self.sentence_model else stored.sentence_model,
        )


@dataclass(frozen=True)
class Choice:
    """What to record once a release is accepted."""

    stored: Model
    active: Model
    upcoming: Model | None = None

    def record(self, connection: Connection) -> None:
        model_id = models.id_of(connection, "active")
        assert model_id is not None
        if self.active != self.stored and not models.replace(connection, model_id, self.stored, self.active):
            now = models.active(connection)
            if _identity(now) != _identity(self.active):
                raise UserError(f"another command has just set this store's model to {now.name}: run this one again")
        if self.upcoming and not models.upcoming(connection):
            models.start_change(connection, self.upcoming)


def _identity(model: Model) -> tuple[str | None, ...]:
    return model.checkpoint_fingerprint, model.filter, model.sentence_model


def _named(model: Model) -> tuple[str | None, ...]:
    return model.name, model.filter, model.sentence_model


def _may_follow(stored: Model, wanted: Model) -> bool:
    """An upgrade may move the fingerprints of what vuswatch ships: the filter and `starter`. Nothing else may."""
    return _identity(wanted) == _identity(stored) or (_named(wanted) == _named(stored) and stored.name == STARTER)


def _mismatch(stored: Model, wanted: Model) -> UserError:
    return UserError(
        f"this store is scored with {stored.name} (filter {stored.filter}), and a table never mixes models: "
        f"leave the model out, or change it with `vuswatch model use {wanted.name} --filter {wanted.filter}`"
    )


def with_files(context: "Context", wanted: Model) -> Model:
    """`wanted` with its files found. Where this command runs the jobs, it is loaded and checked too."""
    from vuswatch_workers.models import checkpoint_of, pinned

    return pinned(wanted, checkpoint_of(wanted)) if context.settings.broker_url else context.load(wanted).model


def choose_unloaded(connection: Connection, scoring: Scoring) -> Choice:
    stored = models.active(connection)
    wanted = scoring.applied_to(stored)
    if _named(wanted) == _named(stored):
        return Choice(stored, stored)
    if stored.fingerprint:
        raise _mismatch(stored, wanted)
    return Choice(stored, wanted)


def choose(context: "Context", scoring: Scoring) -> Choice:
    """A fingerprint that has moved, and may, starts a change of model."""
    from vuswatch_workers.models import changed_files, checkpoint_of, pinned, preparer_of

    stored, upcoming = models.active(context.connection), models.upcoming(context.connection)
    wanted = scoring.applied_to(stored)
    if not stored.fingerprint:
        return Choice(stored, with_files(context, wanted))
    if upcoming and scoring.applied_to(upcoming).name == upcoming.name and scoring.filter in (None, upcoming.filter):
        return Choice(stored, stored)
    if wanted.name == stored.name:
        wanted = replace(wanted, revision=stored.revision)
    wanted = pinned(wanted, checkpoint_of(wanted))
    if not _may_follow(stored, wanted):
        raise changed_files(stored) if _named(wanted) == _named(stored) else _mismatch(stored, wanted)
    moved = replace(wanted, filter_fingerprint=preparer_of(wanted).fingerprint).fingerprint != stored.fingerprint
    renamed = replace(stored, name=wanted.name, revision=wanted.revision)
    return Choice(stored=stored, active=renamed, upcoming=wanted if moved and not upcoming else None)
