"""With hidden inputs: each test row's label probabilities, and the best scores that a learner can expect."""

import math
from typing import Any

import numpy as np

from ..._common.random import stream
from ...hypothesis import N_DRAWS, Hypothesis, label_draws
from .._problem import Rows, redraw_unlabeled

_FEWEST_DRAWS = 256
_MOST_ERRORS = 3  # sampling errors by which luck may take a score past its bound
_MOST_CELLS = 1 << 28  # of rows, labels and draws together: some seconds of work


def bound_test(
    hypothesis: Hypothesis, X: Any, hidden: Rows, seed: int, *, is_fitted: bool
) -> tuple[np.ndarray, dict[str, Any] | None]:
    """Return the probabilities, and the report's entry. Their truth comes before the targets.

    So hidden inputs that the search has fitted until the labels beat the bounds are drawn again, in place.
    """
    probabilities, entry = _find_bounds(hypothesis, X, hypothesis.predict(X, hidden), stream(seed, "draws"))
    if entry is None or not (is_fitted and _is_beaten(entry)):
        return probabilities, entry and entry | {"drawn_again": False}
    rng = stream(seed, "free hidden")
    hidden[:] = rng.random(hidden.shape)
    if hypothesis.labeled_only:
        redraw_unlabeled(
            hidden,
            lambda drawn, places: hypothesis.predict(X[places], drawn),
            lambda places: rng.random((len(places), hypothesis.n_hidden)),
        )
    probabilities, entry = bound_test(hypothesis, X, hidden, seed, is_fitted=False)
    return probabilities, entry and entry | {"drawn_again": True}


def _find_bounds(
    hypothesis: Hypothesis, X: Any, Y: np.ndarray, source: np.random.Generator
) -> tuple[np.ndarray, dict[str, Any] | None]:
    """Return the probabilities, and the report's entry, which is None with no test rows.

    Choosing the best prediction and scoring it on the same draws flatters it, so the bound errs on the safe side.
    Scoring it on other draws does the opposite. The true value is expected between the two.
    """
    probabilities = np.zeros(Y.shape)
    if not len(Y):
        return probabilities, None
    n_draws = min(max(_MOST_CELLS // Y.size, _FEWEST_DRAWS), N_DRAWS)
    fewest, rows = n_draws, {score: np.empty((len(Y), 5)) for score in ("hamming_loss", "subset_accuracy")}
    for row, (draws, truth) in enumerate(zip(label_draws(hypothesis, X, n_draws, source), Y == 1, strict=True)):
        fewest = min(fewest, len(draws))
        if len(draws) < 2:  # nearly every draw left the row unlabelled; its own labels are the one draw that is known
            draws = np.array([truth, truth])
        probabilities[row] = np.count_nonzero(draws, axis=0) / len(draws)
        rows["hamming_loss"][row] = _hamming_loss(draws, truth)
        rows["subset_accuracy"][row] = _subset_accuracy(draws, truth)
    entry = {"n_draws": n_draws, "probability_error": 0.5 / math.sqrt(max(fewest, 1))}
    return probabilities, entry | {score: _summary(*columns.T) for score, columns in rows.items()}


def _is_beaten(entry: dict[str, Any]) -> bool:
    """Return whether the test labels are easier than the probabilities allow, as the search's fit can make them."""
    return any(
        sign * (entry[score]["achieved"] - entry[score]["best"])
        > _MOST_ERRORS * entry[score]["sampling_error"] + entry[score]["draw_error"] + 1e-12
        for score, sign in (("hamming_loss", -1), ("subset_accuracy", 1))
    )


def _hamming_loss(draws: np.ndarray, truth: np.ndarray) -> tuple[float, ...]:
    """The best prediction has each label that is likelier than not."""
    halves = draws[::2], draws[1::2]
    counts = [np.count_nonzero(half, axis=0) for half in halves]
    shares = [count / len(half) for count, half in zip(counts, halves, strict=True)]
    crossed = sum(np.abs((mine > 0.5) - other).mean() for mine, other in (shares, shares[::-1])) / 2
    best = 2 * (counts[0] + counts[1]) > len(draws)
    losses = np.count_nonzero(draws != best, axis=1) / len(best)
    return losses.mean(), crossed, losses.var(), np.mean(best != truth), len(draws)


def _subset_accuracy(draws: np.ndarray, truth: np.ndarray) -> tuple[float, ...]:
    """The best prediction is the likeliest labelset, which need not be made of the likeliest labels."""
    packed = np.ascontiguousarray(np.packbits(draws, axis=1))
    _, firsts, labelsets = np.unique(packed.view(f"V{packed.shape[1]}").ravel(), return_index=True, return_inverse=True)
    halves = [np.bincount(half, minlength=len(firsts)) for half in (labelsets[::2], labelsets[1::2])]
    crossed = sum(other[mine.argmax()] / other.sum() for mine, other in (halves, halves[::-1])) / 2
    counts = halves[0] + halves[1]
    share = counts.max() / len(draws)
    return share, crossed, share * (1 - share), np.array_equal(draws[firsts[counts.argmax()]], truth), len(draws)


def _summary(
    best: np.ndarray, crossed: np.ndarray, variances: np.ndarray, achieved: np.ndarray, n_draws: np.ndarray
) -> dict[str, float]:
    return {
        "best": float(best.mean()),
        "draw_error": abs(float(best.mean() - crossed.mean())) + math.sqrt((variances / n_draws).sum()) / len(best),
        "sampling_error": math.sqrt(variances.sum()) / len(best),
        "achieved": float(achieved.mean()),
    }
