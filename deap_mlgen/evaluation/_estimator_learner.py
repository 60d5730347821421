"""Any scikit-learn estimator as a learner."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone
from sklearn.model_selection import ParameterGrid
from sklearn.utils import InputTags, get_tags
from sklearn.utils.parallel import Parallel, delayed
from threadpoolctl import threadpool_limits

from .._common.checks import check_labels
from .._common.random import Stream, seeded_globals, stream
from ..classifiers import gives_only_votes, input_tags, seeded_clone
from .scores import check_confidences

Params = dict[str, Any]


class Rows(NamedTuple):
    X: Any
    Y: np.ndarray


class Trial(NamedTuple):
    """One candidate's score on the validation rows, the cuts chosen there, and its model if that was kept."""

    candidate: int
    value: float
    cuts: Any
    model: Any = None


Judge = Callable[[Any], tuple[float, Any]]  # from a model to a trial's value and cuts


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

    def trials(self, train: Rows, judge: Judge, seed: int, n_jobs: int, *, confidences: bool) -> Iterator[Trial]:
        """Yield a trial for each candidate, in any order. `confidences` says whether the judge will ask for them."""
        return Parallel(n_jobs, return_as="generator")(
            delayed(self._trial)(index, train, judge, seed) for index in range(len(self.candidates))
        )

    def fit(self, params: Params, train: Rows, seed: int, n_jobs: int) -> Any:
        """Return a model with `predict`."""
        model = seeded_clone(self._configured(params), stream(seed, Stream.LEARNER))
        if spreads := self._own and "n_jobs" in model.get_params():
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
        # A forest's threads would add up its probabilities in no fixed order.
        return model.set_params(n_jobs=1) if spreads else model

    def predict(self, model: Any, rows: Rows, seed: int) -> np.ndarray:
        with seeded_globals(seed, Stream.LEARNER, 1):
            predicted = model.predict(rows.X.copy())
        if getattr(predicted, "shape", None) == (len(rows.Y),) and rows.Y.shape[1] == 1:
            predicted = np.reshape(np.asarray(predicted), rows.Y.shape)
        predicted = check_labels(f"what {self.name} predicts", predicted)
        if predicted.shape != rows.Y.shape:
            raise ValueError(f"what {self.name} predicts must have the shape {rows.Y.shape}, got {predicted.shape}")
        return predicted

    def confidences(self, model: Any, rows: Rows, seed: int) -> tuple[Any, str]:
        """Return the model's probabilities, or else its margins, or else None; and which need of a score they meet."""
        method = next((name for name in ("predict_proba", "decision_function") if hasattr(model, name)), None)
        if method is None or gives_only_votes(model):
            return None, "labels"
        with seeded_globals(seed, Stream.LEARNER, 1):
            values = getattr(model, method)(rows.X.copy())
        if rows.Y.shape[1] == 1 and isinstance(values, np.ndarray):
            values = values.reshape(len(values), -1)
        if method == "predict_proba":
            values = _of_presence(values, getattr(model, "classes_", None), rows.Y.shape[1])
        values, gives = check_confidences(f"what {self.name}'s {method} gives", values, rows.Y.shape)
        return values, gives if method == "predict_proba" else "ranking"

    def _trial(self, index: int, train: Rows, judge: Judge, seed: int) -> Trial:
        with threadpool_limits(1):
            return Trial(index, *judge(self.fit(self.candidates[index], train, seed, 1)))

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


def _of_presence(values: Any, classes: Any, n_labels: int) -> Any:
    """Return P(present), where a model gives a column for each of the classes that a label had in training."""
    if n_labels == 1 and isinstance(values, np.ndarray):
        if values.shape[1] == 2:
            return values[:, 1:]
        if np.shape(classes) == (1,):
            values, classes = [values], [classes]
    if (
        isinstance(values, list)
        and isinstance(classes, list)
        and len(values) == len(classes)
        and np.ndim(values[0]) == 2
    ):
        pairs = zip(values, classes, strict=True)
        return np.column_stack([np.asarray(each)[:, np.equal(seen, 1)].sum(axis=1) for each, seen in pairs])
    return values


def _takes_one_label(estimator: Any) -> bool:
    try:
        return not get_tags(estimator).target_tags.multi_output
    except AttributeError:
        return False
