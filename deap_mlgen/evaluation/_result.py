"""What an evaluation returns."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._common.archive import plain_json
from .._version import __version__

RESULT_VERSION = 1


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Fold:
    """One fit and its test.

    Attributes:
        scores: as from `score`, and any further ones.
        params: the chosen settings.
        validation_scores: each setting that was tried, with its score by `tune_by` on the validation rows.
        test_rows: the numbers of the rows that were tested, from 0.
        predictions: a row of 0 and 1 for each of them.
        n_imputed: how many missing inputs were filled in, in the training and test rows.
        fit_seconds: the time to prepare the inputs, tune and fit, less any that goes on compiling or loading kernels.
        threshold: the cut that was used, or an array with each label's, in which NaN is the learner's own rule.
        warnings: why scores are missing, or say little.
    """

    scores: dict[str, float]
    params: dict[str, Any]
    validation_scores: list[tuple[dict[str, Any], float]]
    test_rows: np.ndarray
    predictions: np.ndarray
    n_imputed: int
    fit_seconds: float
    predict_seconds: float
    threshold: Any = None
    warnings: tuple[str, ...] = ()

    def __repr__(self) -> str:
        return (
            f"<Fold of {len(self.test_rows)} test rows, micro_f1={self.scores['micro_f1']:.4f}, params={self.params}>"
        )


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Result:
    """A learner's folds (one, from `holdout`), and the seed and the scoring rules that they were made with.

    `bounds` has the best Hamming loss and subset accuracy that a learner can expect, if inputs are hidden.
    `truth` is "clean" or "given" if other labels than the test rows' own were scored against. `higher_is_better` holds
    the direction of each `Score` of your own that states one.
    """

    learner: str
    folds: list[Fold]
    seed: int
    beta: float
    undefined: str
    bounds: dict[str, float] | None = None
    tune_by: str = "micro_f1"
    threshold: float | str | None = None
    truth: str | None = None
    higher_is_better: dict[str, bool] | None = None

    @property
    def scores(self) -> dict[str, float]:
        """Each score's mean over the folds in which it is defined."""
        return {name: float(np.mean(values)) if values else math.nan for name, values in self._defined().items()}

    @property
    def std(self) -> dict[str, float]:
        """Each score's sample standard deviation over those folds; NaN for fewer than two."""
        return {
            name: float(np.std(values, ddof=1)) if len(values) > 1 else math.nan
            for name, values in self._defined().items()
        }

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
        shared = ("scores", "params", "fit_seconds", "predict_seconds")
        return plain_json(
            {
                "format_version": RESULT_VERSION,
                "version": __version__,
                **{name: getattr(self, name) for name in ("learner", "seed", "beta", "undefined", *shared, "std")},
                **_not_default(self, "bounds", "tune_by", "threshold", "truth", "higher_is_better"),
                "folds": [
                    {
                        "n_test": len(fold.test_rows),
                        **{name: getattr(fold, name) for name in (*shared, "n_imputed", "validation_scores")},
                        **({} if fold.threshold is None else {"threshold": fold.threshold}),
                    }
                    for fold in self.folds
                ],
            }
        )

    def _defined(self) -> dict[str, list[float]]:
        return {
            name: [scores[name] for scores in self.fold_scores if not math.isnan(scores[name])]
            for name in self.folds[0].scores
        }

    def __repr__(self) -> str:
        folds = f" over {len(self.folds)} folds" if len(self.folds) > 1 else ""
        return f"<Result of {self.learner}{folds}: micro_f1={self.scores['micro_f1']:.4f}, params={self.params}>"


def _not_default(result: Result, *names: str) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(result, name)) != getattr(Result, name)}
