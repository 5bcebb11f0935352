"""What a process needs to run jobs. Make one after any fork."""

import random
from collections.abc import Callable
from dataclasses import dataclass, replace

import psycopg

from vuswatch_core.errors import OutageError, UserError
from vuswatch_core.metrics.instruments import PRECISION_MISSES
from vuswatch_core.model.sanity import check
from vuswatch_core.model.scorer import Scorer, open_scorer
from vuswatch_core.priority import models
from vuswatch_core.priority.models import Model
from vuswatch_core.settings import Settings
from vuswatch_core.store.database import Store
from vuswatch_core.store.sql import Connection
from vuswatch_core.text.prepare import Preparer
from vuswatch_core.text.split import load_punkt_quickly
from vuswatch_workers.models import checkpoint_of, pinned, preparer_of

Commit = Callable[[Connection], None]
"""Stores a job's results. It runs in a transaction that shares Lock.CONTENT, and only if the job is still ours."""

_MODELS_KEPT = 2
_KNOWN_GOOD_TEXT = "This missense change segregates with disease in {families} families, and abolishes enzyme activity."


class UnusableModelError(OutageError):
    """This process can't load or run the model, whatever the text."""


@dataclass(frozen=True)
class Loaded:
    model: Model
    """With its fingerprints."""
    preparer: Preparer
    scorer: Scorer


class Context:
    def __init__(self, store: Store, settings: Settings | None = None) -> None:
        self.store = store
        self.settings = settings or Settings()
        self._connection: Connection | None = None
        self._loaded: dict[Model, Loaded] = {}

    @property
    def connection(self) -> Connection:
        if self._connection is None or self._connection.closed:
            self._connection = self.store.connect()
        return self._connection

    def close(self) -> None:
        if self._connection:
            self._connection.close()

    def load(self, model: Model) -> Loaded:
        """Open a model; one that the store has not used yet must pass its check."""
        if model not in self._loaded:
            checkpoint, preparer = checkpoint_of(model), preparer_of(model)
            scorer = open_scorer(checkpoint, self.settings.triton_url, on_miss=PRECISION_MISSES.inc)
            load_punkt_quickly()  # the engine calibrates meanwhile
            if not model.fingerprint:
                check(scorer)
            model = replace(pinned(model, checkpoint), filter_fingerprint=preparer.fingerprint)
            if model not in self._loaded and len(self._loaded) == _MODELS_KEPT:
                del self._loaded[next(iter(self._loaded))]
            self._loaded[model] = Loaded(model=model, preparer=preparer, scorer=scorer)
        return self._loaded[model]

    def _load_stored(self, model_id: int) -> Loaded:
        stored = models.get(self.connection, model_id)
        try:
            loaded = self.load(stored)
        except UserError as error:
            raise UnusableModelError(str(error)) from error
        if loaded.model != stored and not models.replace(self.connection, model_id, stored, loaded.model):
            return self._load_stored(model_id)
        return loaded

    def preparer(self, model_id: int) -> Preparer:
        return self._load_stored(model_id).preparer

    def scorer(self, model_id: int) -> Scorer:
        return self._load_stored(model_id).scorer

    def check_model_works(self, model_id: int) -> None:
        """Raise an outage if even a known-good text can't be prepared and scored."""
        text = _KNOWN_GOOD_TEXT.format(families=random.randrange(2, 1_000_000))  # Triton remembers what it has scored
        try:
            self.preparer(model_id).prepare([text])
            self.scorer(model_id).score([text])
        except (OutageError, psycopg.OperationalError):
            raise
        except Exception as error:
            self._loaded.clear()  # loading it again may mend it
            cause = f"{type(error).__name__}: {error}"
            raise UnusableModelError(f"the model fails even on a known-good text ({cause})") from error
