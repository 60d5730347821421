"""With uncertain labels: the best scores that a learner can expect, and how far its own are behind them."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from threadpoolctl import threadpool_limits

from ..._common.random import stream
from ...hypothesis import BEST_SCORES, N_DRAWS, DrawnLabelsets, Hypothesis, Labelsets
from .._problem import Rows

_FEWEST_DRAWS = 256
_MOST_ERRORS = 3  # sampling errors by which luck may take a score past its bound
_MOST_CELLS = 1 << 28  # of rows, labels and draws together: some seconds of work
_EPSILON = np.finfo(float).eps  # where the score `log_loss` clips
_REPORTED = ("hamming_loss", "subset_accuracy")


def bounds_and_regret(
    hypothesis: Hypothesis, X: Any, predicted: NDArray[np.integer] | None = None, stated: Rows | None = None
) -> tuple[dict[str, float], dict[str, float]]:
    """Return these rows' best expected scores, and the regret of any `predicted` labels and `stated` probabilities.

    A row's best prediction and the learner's are judged by one distribution, even where that comes from draws. So
    only rounding could make a regret negative.
    """
    if not (hypothesis.is_uncertain and hypothesis.can_label and X.shape[0]):
        return {}, {}
    true = np.empty((X.shape[0], len(hypothesis)))
    best, own = np.zeros((2, len(true), len(BEST_SCORES)))
    with threadpool_limits(1):  # how BLAS rounds depends on its threads
        for rows, labelsets in _blocks(hypothesis, X, _n_draws(true.size)):
            true[rows] = labelsets.probabilities
            best[rows].T[:] = [labelsets.expected(score, labelsets.best(score)) for score in BEST_SCORES]
            if predicted is not None:
                own[rows].T[:] = [labelsets.expected(score, predicted[rows] == 1) for score in BEST_SCORES]
    bounds = dict(zip(BEST_SCORES, best.mean(axis=0).tolist(), strict=True)) | _expected_losses(true, true)
    expected = {} if predicted is None else dict(zip(BEST_SCORES, own.mean(axis=0).tolist(), strict=True))
    if stated is not None:
        expected |= _expected_losses(true, stated)
    signs = {score: BEST_SCORES.get(score, -1) for score in expected}
    return bounds, {score: max(0.0, sign * (bounds[score] - expected[score])) for score, sign in signs.items()}


def _blocks(hypothesis: Hypothesis, X: Any, n_draws: int) -> Iterator[tuple[slice, Labelsets]]:
    rows = slice(0)
    for labelsets in hypothesis.labelsets(X, n_draws):
        rows = slice(rows.stop, rows.stop + len(labelsets.probabilities))
        yield rows, labelsets


def reported_bounds(report: dict[str, Any]) -> dict[str, float]:
    """Return the bounds that a report has. They stand, though a stored benchmark's draws would be others today."""
    return {score: report["bounds"][score]["best"] for score in _REPORTED} if report.get("bounds") else {}


def _expected_losses(true: Rows, stated: Rows) -> dict[str, float]:
    present, absent = np.log(np.clip([stated, 1 - stated], _EPSILON, 1 - _EPSILON))
    return {
        "log_loss": float(-np.mean(true * present + (1 - true) * absent)),
        "brier": float(np.mean((stated - true) ** 2 + true * (1 - true))),
    }


def _n_draws(n_cells: int) -> int:
    return min(max(_MOST_CELLS // n_cells, _FEWEST_DRAWS), N_DRAWS)


def bound_test(
    hypothesis: Hypothesis, X: Any, hidden: Rows, seed: int, *, is_fitted: bool
) -> tuple[Rows, dict[str, Any] | None]:
    """Return the probabilities, and the report's entry. Their truth comes before the targets.

    So hidden inputs that the search has fitted until the labels beat the bounds are drawn again, in place. Exact
    probabilities of rows that it never saw need no such check, and get no entry: their bounds wait until asked for.
    """
    if hypothesis.has_plain_jitter and not is_fitted:
        return hypothesis.predict_proba(X), None
    probabilities, entry = _find_bounds(hypothesis, X, hypothesis.predict(X, hidden))
    if entry is None or not (is_fitted and _is_beaten(entry)):
        return probabilities, entry and entry | {"drawn_again": False}
    hidden[:] = hypothesis.with_unseen(hypothesis.visible_inputs(X), stream(seed, "free hidden"))[:, -hidden.shape[1] :]
    probabilities, entry = bound_test(hypothesis, X, hidden, seed, is_fitted=False)
    return probabilities, entry and entry | {"drawn_again": True}


def _find_bounds(hypothesis: Hypothesis, X: Any, Y: NDArray[np.integer]) -> tuple[Rows, dict[str, Any] | None]:
    """Return the probabilities, and the report's entry, which is None with no test rows."""
    probabilities = np.zeros(Y.shape)
    if not len(Y):
        return probabilities, None
    n_draws = _n_draws(Y.size)
    fewest = math.inf
    figures = {score: np.empty((5, len(Y))) for score in _REPORTED}
    for rows, labelsets in _blocks(hypothesis, X, n_draws):
        probabilities[rows] = labelsets.probabilities
        fewest = min(fewest, labelsets.n_draws)
        for score in _REPORTED:
            figures[score][:, rows] = np.broadcast_arrays(*_row_figures(labelsets, score, Y[rows] == 1))
    entry = {"n_draws": n_draws if fewest < math.inf else 0, "probability_error": 0.5 / math.sqrt(fewest)}
    return probabilities, entry | {score: _summary(*each) for score, each in figures.items()}


def _row_figures(labelsets: Labelsets, score: str, truth: NDArray[np.bool_]) -> tuple[ArrayLike, ...]:
    """Return the arguments of `_summary` for a block of rows.

    Choosing the best prediction and scoring it on the same draws flatters it, so the bound errs on the safe side.
    Scoring it on other draws does the opposite. The true value is expected between the two.
    """
    prediction = labelsets.best(score)
    crossed = best = labelsets.expected(score, prediction)
    if isinstance(labelsets, DrawnLabelsets):
        first, second = labelsets.halves()
        crossed = (first.expected(score, second.best(score)) + second.expected(score, first.best(score))) / 2
    achieved = np.mean(prediction != truth, axis=1) if score == "hamming_loss" else np.all(prediction == truth, axis=1)
    return best, crossed, labelsets.variance(score, prediction), achieved, labelsets.n_draws


def _is_beaten(entry: dict[str, Any]) -> bool:
    """Return whether the test labels are easier than the probabilities allow, as the search's fit can make them."""
    return any(
        BEST_SCORES[score] * (entry[score]["achieved"] - entry[score]["best"])
        > _MOST_ERRORS * entry[score]["sampling_error"] + entry[score]["draw_error"] + 1e-12
        for score in _REPORTED
    )


def _summary(best: Rows, crossed: Rows, variances: Rows, achieved: Rows, n_draws: Rows) -> dict[str, float]:
    return {
        "best": float(best.mean()),
        "draw_error": abs(float(best.mean() - crossed.mean())) + math.sqrt((variances / n_draws).sum()) / len(best),
        "sampling_error": math.sqrt(variances.sum()) / len(best),
        "achieved": float(achieved.mean()),
    }
