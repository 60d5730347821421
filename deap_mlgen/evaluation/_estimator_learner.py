"""Any scikit-learn estimator as a learner."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone
from sklearn.model_selection import ParameterGrid
from sklearn.utils import InputTags, get_tags
from sklearn.utils.parallel import Parallel, delayed
from threadpoolctl import threadpool_limits

from .._checks import check_labels
from .._random import Stream, seeded_globals, stream
from ..classifiers import input_tags, seeded_clone
from .scores import score

Params = dict[str, Any]


class Rows(NamedTuple):
    X: Any
    Y: np.ndarray


class Trial(NamedTuple):
    """One candidate's micro-F1 on the validation rows, and its model if that was kept."""

    candidate: int
    micro_f1: float
    model: Any = None


class EstimatorLearner:
    """Fits a seeded copy of the estimator for each candidate of a grid.

    Only our `own` estimators are given `n_jobs`, since a user's could change its result with it.
    """

    def __init__(self, name: str, estimator: Any, param_grid: Any, *, own: bool = False) -> None:
        self.name, self._estimator, self._own = name, estimator, own
        self.candidates = expand_grid(param_grid)
        tags = [input_tags(self._configured(params)) for params in self.candidates]
        self.tags = InputTags(
            sparse=all(tag.sparse for tag in tags),
            allow_nan=all(tag.allow_nan for tag in tags),
            positive_only=any(tag.positive_only for tag in tags),
        )

    def warm_up(self) -> None:
        """Do what should not be timed."""

    def trials(self, train: Rows, validation: Rows, seed: int, n_jobs: int) -> Iterator[Trial]:
        """Yield a trial for each candidate, in any order."""
        return Parallel(n_jobs, return_as="generator")(
            delayed(self._trial)(index, train, validation, seed) for index in range(len(self.candidates))
        )

    def fit(self, params: Params, train: Rows, seed: int, n_jobs: int) -> Any:
        """Return a model with `predict`."""
        model = seeded_clone(self._configured(params), stream(seed, Stream.LEARNER))
        if self._own and "n_jobs" in model.get_params():
            model.set_params(n_jobs=n_jobs)
        try:
            with seeded_globals(seed, Stream.LEARNER):
                model.fit(train.X.copy(), train.Y.copy())  # copies, since some estimators write to their inputs
        except ValueError as error:
            if _takes_one_label(model) and any(words in str(error) for words in ("1d array", "label type")):
                raise ValueError(
                    f"{self.name} could not be fitted ({str(error).rstrip('.')}). It learns one label at a time: "
                    "wrap it in BinaryRelevance or EnsembleOfChains"
                ) from error
            raise
        return model

    def predict(self, model: Any, rows: Rows, seed: int) -> np.ndarray:
        with seeded_globals(seed, Stream.LEARNER, 1):
            predicted = model.predict(rows.X.copy())
        if getattr(predicted, "shape", None) == (len(rows.Y),) and rows.Y.shape[1] == 1:
            predicted = np.reshape(np.asarray(predicted), rows.Y.shape)
        predicted = check_labels(f"what {self.name} predicts", predicted)
        if predicted.shape != rows.Y.shape:
            raise ValueError(f"what {self.name} predicts must have the shape {rows.Y.shape}, got {predicted.shape}")
        return predicted

    def _trial(self, index: int, train: Rows, validation: Rows, seed: int) -> Trial:
        with threadpool_limits(1):
            predicted = self.predict(self.fit(self.candidates[index], train, seed, 1), validation, seed)
        return Trial(index, score(validation.Y, predicted)["micro_f1"])

    def _configured(self, params: Params) -> Any:
        try:
            estimator = clone(self._estimator, safe=False)
        except (AttributeError, RuntimeError) as error:
            raise ValueError(
                f"{self.name} cannot be copied ({error}): its __init__ must store each argument under its own name"
            ) from error
        if params:
            if not hasattr(estimator, "set_params"):
                raise ValueError(f"param_grid needs a learner with set_params, which {self.name} lacks")
            try:
                estimator.set_params(**clone(params, safe=False))
            except ValueError as error:
                raise ValueError(f"param_grid does not suit {self.name}: {error}") from None
        return estimator


def expand_grid(param_grid: Any) -> list[Params]:
    """Return every combination, in the order of scikit-learn's `GridSearchCV`."""
    try:
        candidates = list(ParameterGrid({} if param_grid is None else param_grid))
    except (TypeError, ValueError) as error:
        raise ValueError(f"param_grid must be a dict of lists of values, or a list of such dicts: {error}") from None
    return candidates or [{}]


def _takes_one_label(estimator: Any) -> bool:
    try:
        return not get_tags(estimator).target_tags.multi_output
    except AttributeError:
        return False
