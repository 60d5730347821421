"""The steps that `holdout` and `cross_validate` share: tune, fit, and only then read the test rows."""

import math
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from statistics import fmean
from typing import Any, TypeVar

import numpy as np
from joblib import effective_n_jobs
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from .._common.checks import LABEL_DTYPE, check_choice, check_flag, check_integer, check_number
from .._common.clock import working_seconds
from .._common.hierarchy import Groups, Hierarchy, check_hierarchy
from .._common.random import resolve_seed
from ..classifiers import count_missing
from ..datasets import Dataset
from ..generator import bounds_and_regret
from ..hypothesis import Hypothesis
from ..splitters import StratifiedHoldout
from ._learners import EstimatorLearner, Examples, Validated, make_learner
from ._preparation import Preparation
from ._result import Fold, Result
from ._thresholds import CHOSEN_THRESHOLDS, Cuts, apply_cuts, check_threshold, choose_cuts
from .scores import (
    LABEL_SCORES,
    RULE_SCORES,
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
    """A learner, and the checked rules by which it is tuned and scored."""

    learner: EstimatorLearner
    seed: int
    beta: float
    undefined: str
    preprocess: bool
    scores: dict[str, Score]  # all that a result has, `tune_by` among them
    tune_by: str
    sign: int  # 1 if a higher `tune_by` is better, and otherwise -1
    threshold: float | str | None
    n_jobs: int
    progress: bool
    hypothesis: Hypothesis | None = None  # of a benchmark whose uncertain labels are scored against
    hierarchy: Hierarchy = field(default_factory=dict)
    exclusive: Groups = ()

    @property
    def tunes(self) -> bool:
        return len(self.learner.candidates) > 1

    def under_rules(self, dataset: Dataset, exclusive: Groups) -> "Protocol":
        """Return the protocol for data with this dataset's hierarchy and these groups."""
        hierarchy = check_hierarchy("label_parents", dataset.label_parents, dataset.label_names)
        scores = self.scores | RULE_SCORES if hierarchy or exclusive else self.scores
        return replace(self, scores=scores, hierarchy=hierarchy, exclusive=exclusive)

    def run(
        self,
        train: Dataset,
        validation: Dataset | None,
        test: Dataset,
        test_rows: NDArray[np.int64],
        truth: NDArray[np.int32],
    ) -> Fold:
        """Tune, fit and test. Without `validation` rows, any that are needed are held out of the training rows."""
        best = Validated(0, math.nan, self.threshold)
        values: list[float] = []
        tuning = None
        if self.tunes or self.threshold in CHOSEN_THRESHOLDS:
            tuning = self._hold_out(train) if validation is None else [train, validation]
        # How BLAS and OpenMP round depends on their number of threads, and the scores must not.
        with threadpool_limits(1):
            start = working_seconds()
            if tuning:
                best, values = self._tune(tuning, train.Y)
            params = self.learner.candidates[best.candidate]
            fitted_on, tested_on = self._prepared(train, test)
            model = best.model
            if model is None or validation is None:
                model = self.learner.fit(params, fitted_on, self.seed, self.n_jobs)
            fitted = working_seconds()
            prediction = apply_cuts(best.cuts, self._predict(model, Examples(tested_on.X, truth), train.Y, self.scores))
            predicted = working_seconds()
            scores = compute(self.scores, prediction)
            probabilities = None
            if self.hypothesis is not None:  # every score that has a bound is given, if only as NaN
                stated = self._with_confidences(prediction, model, tested_on)
                scores |= compute(check_scores("", ["log_loss", "brier"]), stated)
                probabilities = stated.confidences if stated.meets("probabilities") else None
        imputes = self.preprocess and not self.learner.tags.allow_nan
        return Fold(
            scores=scores,
            params=params,
            validation_scores=list(zip(self.learner.candidates, values, strict=True)) if self.tunes else [],
            test_rows=test_rows,
            predictions=prediction.labels.astype(LABEL_DTYPE),
            n_imputed=count_missing(train.X) + count_missing(test.X) if imputes else 0,
            fit_seconds=fitted - start,
            predict_seconds=predicted - fitted,
            threshold=best.cuts,
            warnings=tuple(self._warnings(prediction)),
            probabilities=probabilities,
        )

    def result(self, folds: Iterable[Fold], truth: object, unused: dict[str, str], X: Any) -> Result:
        """Return the result of folds whose `test_rows` are rows of `X`."""
        folds = list(folds)
        for message in dict.fromkeys(message for fold in folds for message in fold.warnings):
            warnings.warn(message, MissingScoreWarning, stacklevel=3)
        stated = {name: each.higher_is_better for name, each in self.scores.items() if type(each) is Score}
        bounds, regret = self._bounds_and_regret(folds, X)
        return Result(
            learner=self.learner.name,
            folds=folds,
            seed=self.seed,
            beta=self.beta,
            undefined=self.undefined,
            bounds=bounds or None,
            regret=regret or None,
            tune_by=self.tune_by,
            threshold=self.threshold,
            truth=truth if isinstance(truth, str | None) else "given",
            higher_is_better={name: way for name, way in stated.items() if way is not None} or None,
            unused_inputs=unused or None,
        )

    def shown(self, items: Iterable[_Item], total: int, unit: str) -> Iterable[_Item]:
        """Return the items, behind a progress bar if that was asked for."""
        return tqdm(items, total=total, desc=self.learner.name, unit=unit, leave=False) if self.progress else items

    def _with_confidences(self, prediction: Prediction, model: Any, rows: Examples) -> Prediction:
        if prediction.confidences is not None:
            return prediction
        confidences, gives = self.learner.confidences(model, rows, self.seed)
        return replace(prediction, confidences=confidences, gives=gives)

    def _bounds_and_regret(self, folds: list[Fold], X: Any) -> list[dict[str, float]]:
        """Return the means of both over the folds."""
        if self.hypothesis is None:
            return [{}, {}]
        found = [
            bounds_and_regret(self.hypothesis, X[fold.test_rows], fold.predictions, fold.probabilities)
            for fold in folds
        ]
        # The best F1 is known only where an empty prediction of an empty row counts as 1.
        unknown = "example_f1" if self.undefined in ("zero", "skip") else None
        return [
            {name: fmean(each.get(name, math.nan) for each in by_fold) for name in by_fold[0] if name != unknown}
            for by_fold in zip(*found, strict=True)
        ]

    def _hold_out(self, train: Dataset) -> list[Dataset]:
        """Return the rows to fit on, and a third to judge on, in whole groups if there are any."""
        splitter = StratifiedHoldout(_VALIDATION_SHARE, random_state=self.seed)
        try:
            return list(map(train.take, next(splitter.split(train.X, train.Y, train.groups))))
        except ValueError as error:
            raise ValueError(
                f"a training part leaves no validation rows to tune {self.learner.name} on ({error}): use larger "
                "training parts, or a param_grid with one value each and no threshold to choose"
            ) from None

    def _prepared(self, train: Dataset, other: Dataset) -> list[Examples]:
        """Return both sets as the learner takes them, by what is learned from the first."""
        prepare = Preparation(train, self.learner.tags).transform if self.preprocess else lambda X: X
        return [Examples(prepare(each.X), each.Y) for each in (train, other)]

    def _tune(self, parts: list[Dataset], Y_train: NDArray[np.integer]) -> tuple[Validated, list[float]]:
        """Return the first of the best candidates, and every candidate's score."""
        train, validation = self._prepared(*parts)
        criterion = {self.tune_by: self.scores[self.tune_by]} if self.tunes else {}
        judge = partial(self._judge, criterion, validation, Y_train)
        trials = self.learner.trials(train, judge, self.seed, self.n_jobs, self._wants_confidences(criterion))
        values = [math.nan] * len(self.learner.candidates)

        def merit(trial: Validated) -> tuple[float, int]:
            values[trial.candidate] = trial.value
            return -math.inf if math.isnan(trial.value) else self.sign * trial.value, -trial.candidate

        best = max(self.shown(trials, len(values), "setting"), key=merit)  # one by one, since models are large
        if self.tunes and math.isnan(best.value):
            raise ValueError(f"{self.tune_by} is undefined on the validation rows: tune by another score, or add rows")
        return best, values

    def _judge(
        self, criterion: dict[str, Score], validation: Examples, Y_train: NDArray[np.integer], model: Any
    ) -> tuple[float, Cuts]:
        prediction = self._predict(model, validation, Y_train, criterion)
        if self.tunes and not prediction.meets(criterion[self.tune_by].needs):
            raise ValueError(
                f"{self.learner.name} gives {_LACKS[prediction.gives]}, so it cannot be tuned by {self.tune_by}"
            )
        if self.tune_by == "micro_f1":  # it is 0/0 only where no validation row has a label, and then all are equal
            prediction = replace(prediction, undefined="zero")
        cuts = choose_cuts(self.threshold, prediction)
        return compute(criterion, apply_cuts(cuts, prediction)).get(self.tune_by, math.nan), cuts

    def _wants_confidences(self, scores: dict[str, Score]) -> bool:
        return self.threshold is not None or any(each.needs != "labels" for each in scores.values())

    def _predict(
        self, model: Any, rows: Examples, Y_train: NDArray[np.integer], scores: dict[str, Score]
    ) -> Prediction:
        labels = self.learner.predict(model, rows, self.seed)
        confidences = None
        gives = "labels"
        if self._wants_confidences(scores):
            confidences, gives = self.learner.confidences(model, rows, self.seed)
        prediction = Prediction(
            rows.Y, labels, confidences, gives, Y_train, self.beta, self.undefined, self.hierarchy, self.exclusive
        )
        need = "ranking" if self.threshold in CHOSEN_THRESHOLDS else "probabilities"
        if self.threshold is not None and not prediction.meets(need):
            way_out = "'cardinality' or 'per_label'" if gives == "ranking" else "None"
            raise ValueError(
                f"{self.learner.name} gives {_LACKS[gives]}, so threshold={self.threshold!r} cannot cut them; "
                f"use {way_out}"
            )
        return prediction

    def _warnings(self, prediction: Prediction) -> Iterator[str]:
        name = self.learner.name
        missing = [score for score, each in self.scores.items() if not prediction.meets(each.needs)]
        if missing:
            yield f"{name} gives {_LACKS[prediction.gives]}, so these scores are missing: {', '.join(missing)}"
        elif (
            self.scores != LABEL_SCORES
            and prediction.meets("ranking")
            and np.isin(prediction.confidences, (0, 1)).all()
        ):
            yield f"every probability of {name} is 0 or 1, so its ranking of the labels is mostly ties"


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
    n_jobs: Any = 1,
    progress: Any = False,
) -> Protocol:
    """Check the arguments that `holdout` and `cross_validate` share, and fit nothing."""
    scores = LABEL_SCORES | check_scores("scores", scores)
    if not isinstance(tune_by, str) or tune_by == "ranking":
        raise ValueError(f"tune_by must be the name of one score, ours or one in scores, got {tune_by!r}")
    if tune_by not in scores:
        scores |= check_scores("tune_by", tune_by)
    try:
        sign = direction(tune_by, scores[tune_by].higher_is_better)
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
        scores,
        tune_by,
        sign,
        check_threshold(threshold),
        effective_n_jobs(n_jobs)
        if n_jobs in (None, -1)
        else check_integer("n_jobs (unless -1, for every core)", n_jobs, 1),
        check_flag("progress", progress),
    )
