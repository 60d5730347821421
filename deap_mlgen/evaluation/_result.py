"""What an evaluation returns."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from statistics import fmean, stdev
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._common.archive import plain_json
from .._version import __version__

RESULT_VERSION = 1
_SHARED = ("scores", "params", "fit_seconds", "predict_seconds")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Fold:
    """One fit and its test.

    Attributes:
        scores: as from `score`, and any further ones.
        params: the chosen settings.
        validation_scores: each setting that was tried, with its score by `tune_by` on the validation rows.
        test_rows: the numbers of the rows that were tested, from 0.
        predictions: a row of 0 and 1 for each of them.
        probabilities: the learner's, for the same rows, on a benchmark with uncertain labels.
        n_imputed: how many missing inputs were filled in, in the training and test rows.
        fit_seconds: the time to prepare the inputs, tune and fit, less any that goes on compiling or loading kernels.
            With `n_jobs` above 1, tuning a scikit-learn estimator includes starting joblib's processes.
        threshold: the cut that was used, or an array with each label's, in which NaN is the learner's own rule, and
            minus infinity predicts the label on every row.
        warnings: why scores are missing, or say little.
    """

    scores: dict[str, float]
    params: dict[str, Any]
    validation_scores: list[tuple[dict[str, Any], float]]
    test_rows: NDArray[np.int64]
    predictions: NDArray[np.int32]
    n_imputed: int
    fit_seconds: float
    predict_seconds: float
    threshold: float | NDArray[np.float64] | None = None
    warnings: tuple[str, ...] = ()
    probabilities: NDArray[np.float64] | None = None

    def __repr__(self) -> str:
        return (
            f"<Fold of {len(self.test_rows)} test rows, micro_f1={self.scores['micro_f1']:.4f}, params={self.params}>"
        )


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Result:
    """A learner's folds (one, from `holdout`), and the seed and the scoring rules that they were made with.

    On a benchmark with uncertain labels, `bounds` has the best scores that any learner can expect on the test inputs,
    and `regret` has how far this learner's expected scores are behind them.
    `truth` is "clean" or "given" if other labels than the test rows' own were scored against. `higher_is_better` holds
    the direction of each `Score` of your own that states one. `unused_inputs` names the inputs that were kept from the
    learner, each with what it holds: "row numbers" or "free text".
    """

    learner: str
    folds: list[Fold]
    seed: int
    beta: float
    undefined: str
    bounds: dict[str, float] | None = None
    regret: dict[str, float] | None = None
    tune_by: str = "micro_f1"
    threshold: float | str | None = None
    truth: str | None = None
    higher_is_better: dict[str, bool] | None = None
    unused_inputs: dict[str, str] | None = None

    @property
    def scores(self) -> dict[str, float]:
        """Each score's mean over the folds in which it is defined."""
        return self._over_folds(fmean, 1)

    @property
    def std(self) -> dict[str, float]:
        """Each score's sample standard deviation over those folds; NaN for fewer than two."""
        return self._over_folds(stdev, 2)

    @property
    def fold_scores(self) -> list[dict[str, float]]:
        return [fold.scores for fold in self.folds]

    @property
    def params(self) -> dict[str, Any]:
        """The chosen settings. Each fold chooses its own, and these are the ones chosen most often."""
        spelled = [repr(fold.params) for fold in self.folds]
        return self.folds[spelled.index(max(spelled, key=spelled.count))].params

    @property
    def fit_seconds(self) -> float:
        return sum(fold.fit_seconds for fold in self.folds)

    @property
    def predict_seconds(self) -> float:
        return sum(fold.predict_seconds for fold in self.folds)

    def to_dict(self) -> dict[str, Any]:
        """Return everything but the rows and the predictions, as strict JSON: an undefined score is None."""
        folds = [
            {"n_test": len(fold.test_rows), **_given(fold, *_SHARED, "n_imputed", "validation_scores", "threshold")}
            for fold in self.folds
        ]
        rules = _given(self, "learner", "seed", "beta", "undefined", "tune_by", "threshold", "truth")
        found = _given(self, *_SHARED, "std", "bounds", "regret", "higher_is_better", "unused_inputs")
        return plain_json({"format_version": RESULT_VERSION, "version": __version__, **rules, **found, "folds": folds})

    def _over_folds(self, statistic: Callable[[list[float]], float], fewest: int) -> dict[str, float]:
        found = {}
        for name in self.folds[0].scores:
            defined = [scores[name] for scores in self.fold_scores if not math.isnan(scores[name])]
            found[name] = statistic(defined) if len(defined) >= fewest else math.nan
        return found

    def __repr__(self) -> str:
        folds = f" over {len(self.folds)} folds" if len(self.folds) > 1 else ""
        return f"<Result of {self.learner}{folds}: micro_f1={self.scores['micro_f1']:.4f}, params={self.params}>"


def _given(source: Result | Fold, *names: str) -> dict[str, Any]:
    return {name: getattr(source, name) for name in names if getattr(source, name) is not None}
