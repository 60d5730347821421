"""Learners: any scikit-learn estimator with a grid of settings, and the SVMs of Luaces et al. (5.2)."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.model_selection import ParameterGrid
from sklearn.utils import InputTags, get_tags
from sklearn.utils.parallel import Parallel, delayed
from threadpoolctl import threadpool_limits

from .._common.checks import check_choice, check_labels, check_number
from .._common.learners import NAMED_LEARNERS
from .._common.random import seeded_globals, stream
from ..classifiers import (
    N_CHAINS,
    EnsembleOfChains,
    check_estimator,
    draw_orders,
    fit_svm_path,
    gives_only_votes,
    input_tags,
    seeded_clone,
)
from ._preparation import Inputs
from ._thresholds import Cuts
from .scores import check_confidences

LEARNERS = tuple(NAMED_LEARNERS)
# A matrix of this many rows takes 256 MB, and each running chain has a copy. Past it, LibSVM and its cache take over.
MAX_SHARED_ROWS = 8_000
_STREAM = 9  # a stored experiment goes on with the learners that it began with


class Examples(NamedTuple):
    X: Inputs
    Y: NDArray[np.int32]


class Validated(NamedTuple):
    """One candidate's score on the validation rows, the cuts chosen there, and its model if that was kept."""

    candidate: int
    value: float
    cuts: Cuts
    model: Any = None


Judge = Callable[[Any], tuple[float, Cuts]]  # from a model to a trial's value and cuts


class EstimatorLearner:
    """Fits a seeded copy of the estimator for each candidate of a grid.

    Only our `own` estimators are given `n_jobs`, since a user's could change its result with it.
    """

    def __init__(self, name: str, estimator: Any, param_grid: Any, *, own: bool = False) -> None:
        self.name = name
        self._estimator = estimator
        self._own = own
        self.candidates = expand_grid(param_grid)
        tags = [input_tags(self._configured(params)) for params in self.candidates]
        self.tags = InputTags(
            sparse=all(tag.sparse for tag in tags),
            allow_nan=all(tag.allow_nan for tag in tags),
            positive_only=any(tag.positive_only for tag in tags),
        )

    def trials(self, train: Examples, judge: Judge, seed: int, n_jobs: int, confidences: bool) -> Iterator[Validated]:
        """Yield a trial for each candidate, in any order. `confidences` says whether the judge will ask for them."""
        return Parallel(n_jobs, return_as="generator")(
            delayed(self._trial)(index, train, judge, seed) for index in range(len(self.candidates))
        )

    def fit(self, params: dict[str, Any], train: Examples, seed: int, n_jobs: int) -> Any:
        """Return a model with `predict`."""
        model = seeded_clone(self._configured(params), stream(seed, _STREAM))
        spreads = self._own and "n_jobs" in model.get_params()
        if spreads:
            model.set_params(n_jobs=n_jobs)
        try:
            with seeded_globals(seed, _STREAM):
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

    def predict(self, model: Any, rows: Examples, seed: int) -> NDArray[np.integer]:
        with seeded_globals(seed, _STREAM, 1):
            predicted = model.predict(rows.X.copy())
        if rows.Y.shape[1] == 1 and np.ndim(predicted) == 1:
            predicted = np.asarray(predicted)[:, None]
        predicted = check_labels(f"what {self.name} predicts", predicted)
        if predicted.shape != rows.Y.shape:
            raise ValueError(f"what {self.name} predicts must have the shape {rows.Y.shape}, got {predicted.shape}")
        return predicted

    def confidences(self, model: Any, rows: Examples, seed: int) -> tuple[Any, str]:
        """Return the model's probabilities, or else its margins, or else None; and which need of a score they meet."""
        method = next((name for name in ("predict_proba", "decision_function") if hasattr(model, name)), None)
        if method is None or gives_only_votes(model):
            return None, "labels"
        with seeded_globals(seed, _STREAM, 1):
            values = getattr(model, method)(rows.X.copy())
        if rows.Y.shape[1] == 1 and isinstance(values, np.ndarray):
            values = values.reshape(len(values), -1)
        if method == "predict_proba":
            values = _of_presence(values, getattr(model, "classes_", None), rows.Y.shape[1])
        values, gives = check_confidences(f"what {self.name}'s {method} gives", values, rows.Y.shape)
        return values, gives if method == "predict_proba" else "ranking"

    def _trial(self, index: int, train: Examples, judge: Judge, seed: int) -> Validated:
        with threadpool_limits(1):
            return Validated(index, *judge(self.fit(self.candidates[index], train, seed, 1)))

    def _configured(self, params: dict[str, Any]) -> Any:
        try:
            estimator = clone(self._estimator, safe=False)
        except (AttributeError, RuntimeError) as error:
            raise ValueError(
                f"{self.name} cannot be copied ({error}): its __init__ must store each argument under its own name"
            ) from error
        if params:
            try:
                estimator.set_params(**clone(params, safe=False))
            except (AttributeError, ValueError) as error:
                raise ValueError(f"param_grid does not suit {self.name}: {error}") from None
        return estimator


class SVMLearner(EstimatorLearner):
    """Its candidates have `C`, and `gamma` if Gaussian. All labels and all values of C share one kernel matrix."""

    def __init__(self, name: str, estimator: Any, param_grid: Any, paper: Mapping[str, Any]) -> None:
        super().__init__(name, estimator, None, own=True)
        self._chained = isinstance(estimator, EnsembleOfChains)
        grids = param_grid if isinstance(param_grid, list) and param_grid else [param_grid or {}]
        self.candidates = [
            _check_candidate(name, params, paper)
            for params in expand_grid([{**paper, **grid} if isinstance(grid, Mapping) else grid for grid in grids])
        ]

    def trials(self, train: Examples, judge: Judge, seed: int, n_jobs: int, confidences: bool) -> Iterator[Validated]:
        if len(train.Y) > MAX_SHARED_ROWS:
            yield from super().trials(train, judge, seed, n_jobs, confidences)
            return
        for gamma in dict.fromkeys(params.get("gamma") for params in self.candidates):
            group = {index: params["C"] for index, params in enumerate(self.candidates) if params.get("gamma") == gamma}
            costs = sorted(set(group.values()))
            path = self._fit_path(train, costs, gamma, seed, n_jobs, confidences)
            for index, cost in group.items():
                model = path.at(costs.index(cost))
                yield Validated(index, *judge(model), model)
            del path

    def fit(self, params: dict[str, Any], train: Examples, seed: int, n_jobs: int) -> Any:
        if len(train.Y) <= MAX_SHARED_ROWS:
            return self._fit_path(train, [params["C"]], params.get("gamma"), seed, n_jobs)
        settings = {f"estimator__{name}": value for name, value in params.items()}
        return super().fit(settings | ({"random_state": seed} if self._chained else {}), train, seed, n_jobs)

    def _fit_path(
        self, train: Examples, costs: list[float], gamma: float | None, seed: int, n_jobs: int, calibrated: bool = False
    ) -> Any:
        orders = draw_orders(train.Y.shape[1], N_CHAINS, seed) if self._chained else None
        path = fit_svm_path(train.X, train.Y, costs, gamma, orders, n_jobs, calibrated=calibrated)
        return replace(path, chain_method=self._estimator.chain_method) if self._chained else path


def _check_candidate(learner: str, params: dict[str, Any], known: Mapping[str, Any]) -> dict[str, Any]:
    for name, value in params.items():
        if name not in known:
            raise ValueError(f"param_grid for {learner!r} may set {' and '.join(known)}, got {name!r}")
        if check_number(f"{name} in param_grid", value, 0) == 0:
            raise ValueError(f"{name} in param_grid must be above 0, got {value}")
    return {name: float(params[name]) for name in known}


def make_learner(learner: Any, param_grid: Any = None) -> EstimatorLearner:
    """Check the learner and its grid, and fit nothing."""
    if not isinstance(learner, str):
        check_estimator("learner", learner)
        return EstimatorLearner(type(learner).__name__, learner, param_grid)
    named = NAMED_LEARNERS[check_choice("unless it is an estimator, learner", learner, LEARNERS)]
    if named.svm_grid:
        return SVMLearner(learner, named.make(), param_grid, named.svm_grid)
    made = EstimatorLearner(learner, named.make(), param_grid, own=True)
    for params in made.candidates:
        for name in params.keys() & named.checks.keys():
            named.checks[name](name, params[name])
    return made


def expand_grid(param_grid: Any) -> list[dict[str, Any]]:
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
            values = [values]
            classes = [classes]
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
