"""The steps that `holdout` and `cross_validate` share: tune, fit, and only then read the test rows."""

import sys
import time
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

import numpy as np
from joblib import effective_n_jobs
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from .._checks import LABEL_DTYPE, check_choice, check_flag, check_integer, check_number
from .._random import resolve_seed
from ..datasets import Dataset
from ._estimator_learner import EstimatorLearner, Rows
from ._learners import make_learner
from ._preparation import Preparation
from ._result import Fold, Result
from .scores import UNDEFINED_RULES, score

_Item = TypeVar("_Item")


class Tuning(NamedTuple):
    """The rows that candidates are fitted on, and those that they are judged on."""

    train: Dataset
    validation: Dataset


@dataclass(frozen=True)
class Protocol:
    learner: EstimatorLearner
    seed: int
    beta: float
    undefined: str
    preprocess: bool

    @property
    def tunes(self) -> bool:
        return len(self.learner.candidates) > 1

    def run(
        self,
        train: Dataset,
        tuning: Tuning | None,
        test: Dataset,
        test_rows: np.ndarray,
        *,
        n_jobs: int = 1,
        progress: bool = False,
    ) -> Fold:
        # How BLAS and OpenMP round depends on their number of threads, and the scores must not.
        with threadpool_limits(1):
            self.learner.warm_up()
            start = time.perf_counter()
            best, model, scores = (0, None, []) if tuning is None else self._tune(tuning, n_jobs, progress)
            params, preparation = self.learner.candidates[best], self._preparation(train)
            if model is None or tuning is None or tuning.train is not train:
                model = self.learner.fit(params, _prepared(preparation, train), self.seed, n_jobs)
            fitted = time.perf_counter()
            predictions = self.learner.predict(model, _prepared(preparation, test), self.seed)
            predicted = time.perf_counter()
        return Fold(
            scores=score(test.Y, predictions, beta=self.beta, undefined=self.undefined),
            params=params,
            validation_scores=list(zip(self.learner.candidates, scores, strict=False)),
            test_rows=test_rows,
            predictions=predictions.astype(LABEL_DTYPE, copy=False),
            n_imputed=sum(map(preparation.count_imputed, (train, test))) if preparation else 0,
            fit_seconds=fitted - start,
            predict_seconds=predicted - fitted,
        )

    def result(self, folds: Iterable[Fold]) -> Result:
        return Result(
            learner=self.learner.name, folds=list(folds), seed=self.seed, beta=self.beta, undefined=self.undefined
        )

    def _tune(self, tuning: Tuning, n_jobs: int, progress: bool) -> tuple[int, Any, list[float]]:
        """Return the first candidate with the best micro-F1, its model if that was kept, and every micro-F1."""
        preparation, scores = self._preparation(tuning.train), [-1.0] * len(self.learner.candidates)
        train, validation = (_prepared(preparation, part) for part in tuning)
        best, model = 0, None
        trials = self.learner.trials(train, validation, self.seed, n_jobs)
        for trial in with_progress(trials, len(scores), self.learner.name, "setting", shown=progress):
            if (trial.micro_f1, -trial.candidate) > (scores[best], -best):
                best, model = trial.candidate, trial.model
            scores[trial.candidate] = trial.micro_f1
        return best, model, scores

    def _preparation(self, train: Dataset) -> Preparation | None:
        return Preparation(train, self.learner.tags) if self.preprocess else None


def _prepared(preparation: Preparation | None, dataset: Dataset) -> Rows:
    return Rows(dataset.X if preparation is None else preparation.transform(dataset), dataset.Y)


def check_protocol(
    learner: Any, param_grid: Any, random_state: Any, beta: Any, undefined: Any, preprocess: Any
) -> Protocol:
    return Protocol(
        make_learner(learner, param_grid),
        resolve_seed(random_state),
        check_number("beta", beta, 0),
        check_choice("undefined", undefined, UNDEFINED_RULES),
        check_flag("preprocess", preprocess),
    )


def check_jobs(n_jobs: Any) -> int:
    if n_jobs is None or (isinstance(n_jobs, int) and n_jobs == -1):
        return effective_n_jobs(n_jobs)
    return check_integer("n_jobs (unless -1, for every core)", n_jobs, 1)


def check_dataset(name: str, dataset: Any) -> None:
    if not isinstance(dataset, Dataset):
        raise ValueError(f"{name} must be a Dataset, such as Dataset(X, Y) or read_dataset(path), got {dataset!r:.80}")
    if not dataset.n_labels:
        raise ValueError(f"{name} has no labels")
    if np.isinf(dataset.X if isinstance(dataset.X, np.ndarray) else dataset.X.data).any():
        rows, columns = (abs(dataset.X) == np.inf).nonzero()
        raise ValueError(
            f"{name} has an infinite value for the input {dataset.feature_names[columns[0]]!r} in row {rows[0]}: "
            "replace it with a number, or with NaN for a missing one"
        )


def with_progress(items: Iterable[_Item], total: int, title: str, unit: str, *, shown: bool) -> Iterable[_Item]:
    return tqdm(items, total=total, desc=title, unit=unit, leave=False, file=sys.stderr) if shown else items
