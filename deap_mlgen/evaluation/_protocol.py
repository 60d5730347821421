"""The steps that `holdout` and `cross_validate` share: tune, fit, and only then read the test rows."""

import math
import sys
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

import numpy as np
from joblib import effective_n_jobs
from sklearn.model_selection import GroupShuffleSplit
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from .._common.checks import LABEL_DTYPE, check_choice, check_flag, check_integer, check_number
from .._common.clock import working_seconds
from .._common.random import resolve_seed
from ..datasets import Dataset
from ..splitters import StratifiedHoldout
from ._estimator_learner import EstimatorLearner, Rows, Trial
from ._learners import make_learner
from ._preparation import Preparation
from ._result import Fold, Result
from ._thresholds import CHOSEN_THRESHOLDS, apply_cuts, check_threshold, choose_cuts
from .scores import (
    LABEL_SCORES,
    UNDEFINED_RULES,
    MissingScoreWarning,
    Prediction,
    Score,
    check_scores,
    compute,
    direction,
)

_VALIDATION_SHARE = 1 / 3
_LACKS = {"labels": "neither probabilities nor margins", "ranking": "scores that are not probabilities"}
_Item = TypeVar("_Item")


@dataclass(frozen=True)
class Protocol:
    learner: EstimatorLearner
    seed: int
    beta: float
    undefined: str
    preprocess: bool
    scores: dict[str, Score]  # those beyond LABEL_SCORES
    tune_by: str
    threshold: float | str | None

    @property
    def tunes(self) -> bool:
        return len(self.learner.candidates) > 1

    def _hold_out(self, train: Dataset, groups: Any) -> list[Dataset]:
        """Return the rows to fit on, and a third to judge on, in whole groups if there are any."""
        if (count := train.n_samples if groups is None else len(np.unique(groups))) < 2:
            raise ValueError(
                f"a split has {count} training {'row' if groups is None else 'group'}, which leaves no validation rows "
                f"to tune {self.learner.name} on: use larger training parts, or "
                + ("a param_grid with one value each" if self.tunes else "a number as the threshold")
            )
        if groups is None:
            splitter = StratifiedHoldout(_VALIDATION_SHARE, random_state=self.seed)
        else:
            splitter = GroupShuffleSplit(1, test_size=_VALIDATION_SHARE, random_state=self.seed % 2**32)
        return [train.take(rows) for rows in next(splitter.split(train.X, train.Y, groups))]

    def run(
        self,
        train: Dataset,
        validation: Dataset | None,
        test: Dataset,
        test_rows: np.ndarray,
        truth: np.ndarray,
        *,
        groups: Any = None,
        n_jobs: int = 1,
        progress: bool = False,
    ) -> Fold:
        """Tune, fit and test. Without `validation` rows, any that are needed are held out of the training rows."""
        tuning = []
        if self.tunes or self.threshold in CHOSEN_THRESHOLDS:
            tuning = self._hold_out(train, groups) if validation is None else [train, validation]
        # How BLAS and OpenMP round depends on their number of threads, and the scores must not.
        with threadpool_limits(1):
            start, untuned = working_seconds(), Trial(0, math.nan, self.threshold)
            best, values = self._tune(tuning, train.Y, n_jobs, progress) if tuning else (untuned, [])
            params, preparation, model = self.learner.candidates[best.candidate], self._preparation(train), best.model
            if model is None or validation is None:
                model = self.learner.fit(params, _prepared(preparation, train), self.seed, n_jobs)
            fitted = working_seconds()
            rows = Rows(_prepared(preparation, test).X, truth)
            prediction = _cut(self._predict(model, rows, train.Y, self.scores), best.cuts)
            predicted = working_seconds()
            scores = compute(LABEL_SCORES | self.scores, prediction)
        return Fold(
            scores=scores,
            params=params,
            validation_scores=list(zip(self.learner.candidates, values, strict=False)) if self.tunes else [],
            test_rows=test_rows,
            predictions=prediction.labels.astype(LABEL_DTYPE, copy=False),
            n_imputed=sum(map(preparation.count_imputed, (train, test))) if preparation else 0,
            fit_seconds=fitted - start,
            predict_seconds=predicted - fitted,
            threshold=best.cuts,
            warnings=tuple(self._warnings(prediction)),
        )

    def result(self, folds: Iterable[Fold], truth: Any) -> Result:
        folds = list(folds)
        for message in dict.fromkeys(message for fold in folds for message in fold.warnings):
            warnings.warn(message, MissingScoreWarning, stacklevel=3)
        stated = {name: each.higher_is_better for name, each in self.scores.items() if type(each) is Score}
        return Result(
            learner=self.learner.name,
            folds=folds,
            **{name: getattr(self, name) for name in ("seed", "beta", "undefined", "tune_by", "threshold")},
            truth=truth if truth is None or isinstance(truth, str) else "given",
            higher_is_better={name: bool(way) for name, way in stated.items() if way is not None} or None,
        )

    @property
    def _criterion(self) -> dict[str, Score]:
        return {self.tune_by: (LABEL_SCORES | self.scores)[self.tune_by]} if self.tunes else {}

    def _tune(self, parts: list[Dataset], Y_train: Any, n_jobs: int, progress: bool) -> tuple[Trial, list[float]]:
        """Return the first of the best trials, and every trial's score."""
        preparation, values = self._preparation(parts[0]), [math.nan] * len(self.learner.candidates)
        train, validation = (_prepared(preparation, part) for part in parts)
        sign = direction(self.tune_by, self._criterion[self.tune_by].higher_is_better) if self.tunes else 1

        def merit(trial: Trial) -> tuple[float, int]:
            values[trial.candidate] = trial.value
            return -math.inf if math.isnan(trial.value) else sign * trial.value, -trial.candidate

        judge, confidences = partial(self._judge, validation, Y_train), self._wants_confidences(self._criterion)
        trials = self.learner.trials(train, judge, self.seed, n_jobs, confidences=confidences)
        best = max(with_progress(trials, len(values), self.learner.name, "setting", shown=progress), key=merit)
        if self.tunes and math.isnan(best.value):
            raise ValueError(f"{self.tune_by} is undefined on the validation rows: tune by another score, or add rows")
        return best, values

    def _judge(self, validation: Rows, Y_train: np.ndarray, model: Any) -> tuple[float, Any]:
        prediction = self._predict(model, validation, Y_train, self._criterion)
        if not all(prediction.meets(each.needs) for each in self._criterion.values()):
            raise ValueError(
                f"{self.learner.name} gives {_LACKS[prediction.gives]}, so it cannot be tuned by {self.tune_by}"
            )
        if self.tune_by == "micro_f1":  # it is 0/0 only where no validation row has a label, and then all are equal
            prediction = replace(prediction, undefined="zero")
        cuts = choose_cuts(self.threshold, validation.Y, prediction.confidences, Y_train)
        return compute(self._criterion, _cut(prediction, cuts)).get(self.tune_by, math.nan), cuts

    def _wants_confidences(self, scores: dict[str, Score]) -> bool:
        return self.threshold is not None or any(each.needs != "labels" for each in scores.values())

    def _predict(self, model: Any, rows: Rows, Y_train: np.ndarray, scores: dict[str, Score]) -> Prediction:
        labels = self.learner.predict(model, rows, self.seed)
        wanted = self._wants_confidences(scores)
        confidences, gives = self.learner.confidences(model, rows, self.seed) if wanted else (None, "labels")
        prediction = Prediction(rows.Y, labels, confidences, gives, Y_train, self.beta, self.undefined)
        need = "ranking" if self.threshold in CHOSEN_THRESHOLDS else "probabilities"
        if self.threshold is not None and not prediction.meets(need):
            way_out = "'cardinality' or 'per_label'" if gives == "ranking" else "None"
            raise ValueError(
                f"{self.learner.name} gives {_LACKS[gives]}, so threshold={self.threshold!r} cannot cut them; "
                f"use {way_out}"
            )
        return prediction

    def _warnings(self, prediction: Prediction) -> Iterator[str]:
        name, confidences = self.learner.name, prediction.confidences
        if missing := [score for score, each in self.scores.items() if not prediction.meets(each.needs)]:
            yield f"{name} gives {_LACKS[prediction.gives]}, so these scores are missing: {', '.join(missing)}"
        elif self.scores and confidences is not None and ((confidences == 0) | (confidences == 1)).all():
            yield f"every probability of {name} is 0 or 1, so its ranking of the labels is mostly ties"

    def _preparation(self, train: Dataset) -> Preparation | None:
        return Preparation(train, self.learner.tags) if self.preprocess else None


def _prepared(preparation: Preparation | None, dataset: Dataset) -> Rows:
    return Rows(dataset.X if preparation is None else preparation.transform(dataset), dataset.Y)


def _cut(prediction: Prediction, cuts: Any) -> Prediction:
    if cuts is None:
        return prediction
    return replace(prediction, labels=apply_cuts(cuts, prediction.confidences, prediction.labels))


def check_protocol(
    learner: Any,
    param_grid: Any,
    random_state: Any,
    beta: Any,
    undefined: Any,
    preprocess: Any,
    scores: Any = (),
    tune_by: Any = "micro_f1",
    threshold: Any = None,
) -> Protocol:
    scores = check_scores("scores", scores)
    if not isinstance(tune_by, str) or tune_by == "ranking":
        raise ValueError(f"tune_by must be the name of one score, ours or one in scores, got {tune_by!r}")
    if tune_by not in scores:
        scores |= check_scores("tune_by", tune_by)
    try:
        direction(tune_by, scores[tune_by].higher_is_better)
    except ValueError:
        raise ValueError(
            f"tune_by cannot tell whether a higher {tune_by!r} is better: end its name in _loss or _accuracy, or give "
            "the function as Score(function, higher_is_better=...)"
        ) from None
    return Protocol(
        make_learner(learner, param_grid),
        resolve_seed(random_state),
        check_number("beta", beta, 0),
        check_choice("undefined", undefined, UNDEFINED_RULES),
        check_flag("preprocess", preprocess),
        {name: each for name, each in scores.items() if name not in LABEL_SCORES},
        tune_by,
        check_threshold(threshold),
    )


def check_jobs(n_jobs: Any) -> int:
    if n_jobs is None or (isinstance(n_jobs, int) and n_jobs == -1):
        return effective_n_jobs(n_jobs)
    return check_integer("n_jobs (unless -1, for every core)", n_jobs, 1)


def with_progress(items: Iterable[_Item], total: int, title: str, unit: str, *, shown: bool) -> Iterable[_Item]:
    return tqdm(items, total=total, desc=title, unit=unit, leave=False, file=sys.stderr) if shown else items
