"""Significance tests and correlations over a table of results."""

import math
import warnings
from dataclasses import dataclass
from itertools import combinations, pairwise
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from .._common.checks import check_number
from ._paired import Columns, pair_up
from .scores import direction

# Values this close, as a share of their size, differ only by rounding.
_ROUNDING = 1e-12
# On five datasets the smallest two-sided p-value is 2 / 2**5, which is above 0.05.
MIN_WILCOXON_DATASETS = 6


@dataclass(frozen=True, eq=False, repr=False)
class FriedmanResult:
    """Friedman's chi-squared, its p-value, and each learner's mean rank, best first. The best possible rank is 1."""

    statistic: float
    p_value: float
    n_datasets: int
    mean_ranks: pd.Series

    def __repr__(self) -> str:
        heading = f"Friedman's test on {self.n_datasets} datasets: chi-squared {self.statistic:.2f}"
        ranks = self.mean_ranks.reset_index().to_string(index=False, float_format="{:.2f}".format)
        return f"{heading}, p = {self.p_value:.3g}\n{ranks}"


def wins_ties_losses(
    results: pd.DataFrame,
    score: str = "micro_f1",
    *,
    control: Any = None,
    compare: str = "learner",
    pair_by: Columns = "dataset_id",
    average_over: Columns | None = None,
    higher_is_better: bool | None = None,
) -> pd.DataFrame:
    """Count the datasets on which `first` does better than `second`, as well, and worse, for each pair of learners.

    Args:
        results: a row for each dataset and learner.
        score: the column to judge by.
        control: one learner to be `second` to each of the others; None gives all pairs.
        compare: the column that names the learners, or whatever else competes.
        pair_by: the column, or columns, that tell one dataset from another.
        average_over: the column, or columns, that number the folds or reruns of one dataset. Their mean counts once.
        higher_is_better: None tells from the name of a score, a loss, an error or a time, and refuses any other.

    Raises:
        ValueError: if a column is absent, a result is missing, repeated or not finite, or there is one learner.
    """
    table = pair_up(results, score, compare, pair_by, average_over)
    sign = direction(score, higher_is_better)
    return pd.DataFrame([_tally(pair, sign * _differences(table, *pair)) for pair in _pairs(table, control)])


def wilcoxon(
    results: pd.DataFrame,
    score: str = "micro_f1",
    *,
    control: Any = None,
    alpha: float = 0.05,
    compare: str = "learner",
    pair_by: Columns = "dataset_id",
    average_over: Columns | None = None,
    higher_is_better: bool | None = None,
) -> pd.DataFrame:
    """Run the two-sided Wilcoxon signed-rank test on each pair of learners, with Holm's correction over the pairs.

    It takes the arguments of `wins_ties_losses`, and adds to its columns `median_difference` (first minus second),
    `statistic`, `p_value`, `p_holm` and `better`: the learner that the ranks favour if `p_holm <= alpha`, or None.

    Raises:
        ValueError: as `wins_ties_losses` does, or if there are fewer than 6 datasets.
    """
    alpha = check_number("alpha", alpha, 0, 1)
    table = pair_up(results, score, compare, pair_by, average_over)
    sign, pairs = direction(score, higher_is_better), _pairs(table, control)
    _require_datasets("Wilcoxon's test", table, MIN_WILCOXON_DATASETS)
    rows, favoured = [], []
    for first, second in pairs:
        differences = _differences(table, first, second)
        rows.append(_tally((first, second), sign * differences) | _signed_rank_test(differences))
        untied = differences[differences != 0]
        lead = sign * np.sign(untied) @ stats.rankdata(np.abs(untied))
        favoured.append(first if lead > 0 else second if lead < 0 else None)
    tests = pd.DataFrame(rows)
    tests["p_holm"] = _holm(tests["p_value"].to_numpy())
    tests["better"] = pd.Series(favoured, dtype=object).where(tests["p_holm"] <= alpha, None)
    return tests


def friedman(
    results: pd.DataFrame,
    score: str = "micro_f1",
    *,
    compare: str = "learner",
    pair_by: Columns = "dataset_id",
    average_over: Columns | None = None,
    higher_is_better: bool | None = None,
) -> FriedmanResult:
    """Test whether any of the learners ranks differently from the rest. The arguments are those of `wins_ties_losses`.

    Raises:
        ValueError: as `wins_ties_losses` does, or if there are fewer than 3 learners or 3 datasets.
    """
    table = pair_up(results, score, compare, pair_by, average_over)
    ranks = _ranks(table, direction(score, higher_is_better))
    if table.shape[1] < 3:
        found = list(table.columns)
        raise ValueError(f"Friedman's test needs at least 3 values of {compare!r}, got {found}; for two, use wilcoxon")
    _require_datasets("Friedman's test", table, 3)
    # With nothing but ties SciPy's correction for them is 0/0.
    statistic, p_value = stats.friedmanchisquare(*ranks.T) if np.ptp(ranks) else (0, 1)
    return FriedmanResult(float(statistic), float(p_value), len(table), _best_first(ranks, table))


def mean_ranks(
    results: pd.DataFrame,
    score: str = "micro_f1",
    *,
    compare: str = "learner",
    pair_by: Columns = "dataset_id",
    average_over: Columns | None = None,
    higher_is_better: bool | None = None,
) -> pd.Series:
    """Return each learner's mean rank over the datasets, best first. The arguments are those of `wins_ties_losses`."""
    table = pair_up(results, score, compare, pair_by, average_over)
    return _best_first(_ranks(table, direction(score, higher_is_better)), table)


def post_hoc(
    results: pd.DataFrame,
    score: str = "micro_f1",
    *,
    control: Any = None,
    alpha: float = 0.05,
    compare: str = "learner",
    pair_by: Columns = "dataset_id",
    average_over: Columns | None = None,
    higher_is_better: bool | None = None,
) -> pd.DataFrame:
    """Tell which learners differ: Friedman's test, and then Wilcoxon's on each pair, with Holm's correction.

    It takes the arguments of `wilcoxon`, and adds to its columns `rank_difference` (the mean rank of first minus that
    of second). Among three learners or more, `better` is None throughout unless Friedman's test also rejects at
    `alpha`. Unlike a test on mean ranks, a pair's `p_value` does not depend on which other learners were run.

    Raises:
        ValueError: as `wilcoxon` does.
    """
    options: dict[str, Any] = {"compare": compare, "pair_by": pair_by, "average_over": average_over}
    options["higher_is_better"] = higher_is_better
    tests = wilcoxon(results, score, control=control, alpha=alpha, **options)
    ranks = mean_ranks(results, score, **options).to_dict()
    # A learner that wins on every dataset has the p-value 2 / 2 ** datasets, which Holm multiplies by the pairs.
    n_datasets = len(pair_up(results, score, compare, pair_by, average_over))
    if alpha and n_datasets < (needed := math.ceil(math.log2(2 * len(tests) / alpha))):
        warnings.warn(
            f"no pair can differ significantly on {n_datasets} datasets, whatever the scores: {len(tests)} pairs need "
            f"at least {needed}",
            stacklevel=2,
        )
    if len(ranks) > 2 and friedman(results, score, **options).p_value > alpha:
        tests["better"] = None
    pairs = zip(tests["first"], tests["second"], strict=True)
    return tests.assign(rank_difference=[ranks[first] - ranks[second] for first, second in pairs])


def pearson(
    results: pd.DataFrame,
    score: str = "micro_f1",
    *,
    measure: str,
    compare: str = "learner",
    pair_by: Columns = "dataset_id",
    average_over: Columns | None = None,
) -> pd.DataFrame:
    """Correlate a score with the column `measure` across datasets, for each learner (Charte et al., Table 2).

    The columns are `compare`, `n_datasets`, `r` and the two-sided `p_value`. A learner whose score never varies gets
    NaN and a warning. The other arguments are those of `wins_ties_losses`.

    Raises:
        ValueError: as `wins_ties_losses` does, or if there are fewer than 3 datasets or the measure never varies.
    """
    scores = pair_up(results, score, compare, pair_by, average_over)
    measures = pair_up(results, measure, compare, pair_by, average_over)
    _require_datasets("Pearson's test", scores, 3)
    rows = []
    for learner in scores.columns:
        if _is_constant(measures[learner]):
            raise ValueError(f"{measure} is the same on every dataset, so nothing correlates with it; add others")
        if _is_constant(scores[learner]):
            warnings.warn(f"{learner!r} has the same {score} on every dataset, so its correlation is NaN", stacklevel=2)
            r = p_value = math.nan
        else:
            r, p_value = stats.pearsonr(measures[learner], scores[learner])
        rows.append({compare: learner, "n_datasets": len(scores), "r": r, "p_value": p_value})
    return pd.DataFrame(rows)


def _ranks(table: pd.DataFrame, sign: int) -> np.ndarray:
    """Return a row for each dataset, in which 1 is best and tied learners share their ranks."""
    return stats.rankdata([_merge_near_ties(-sign * row, np.abs(row)) for row in table.to_numpy()], axis=1)


def _best_first(ranks: np.ndarray, table: pd.DataFrame) -> pd.Series:
    return pd.Series(ranks.mean(axis=0), index=table.columns, name="mean_rank").sort_values(kind="stable")


def _pairs(table: pd.DataFrame, control: Any) -> list[tuple[Any, Any]]:
    learners = list(table.columns)
    if len(learners) < 2:
        raise ValueError(f"a comparison needs at least 2 values of {table.columns.name!r}, got {learners}")
    if control is None:
        return list(combinations(learners, 2))
    if control not in learners:
        raise ValueError(f"control must be one of {', '.join(map(repr, learners))}, got {control!r}")
    return [(learner, control) for learner in learners if learner != control]


def _require_datasets(test: str, table: pd.DataFrame, minimum: int) -> None:
    if len(table) < minimum:
        raise ValueError(
            f"{test} needs at least {minimum} datasets, got {len(table)} (told apart by "
            f"{', '.join(map(repr, table.index.names))}); add datasets, or report the scores without a test"
        )


def _differences(table: pd.DataFrame, first: Any, second: Any) -> np.ndarray:
    """Return first minus second, free of the rounding that makes 0.3 - 0.2 rank below 0.2 - 0.1."""
    left, right = table[first].to_numpy(), table[second].to_numpy()
    gaps, sizes = np.abs(left - right), np.maximum(np.abs(left), np.abs(right))
    untied = gaps > _ROUNDING * sizes
    differences = np.zeros(len(table))
    differences[untied] = np.sign(left - right)[untied] * _merge_near_ties(gaps[untied], sizes[untied])
    return differences


def _merge_near_ties(values: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Give the same value to those that differ only by the rounding of numbers as large as `sizes`."""
    merged, order = values.copy(), np.argsort(values, kind="stable")
    for lower, upper in pairwise(order):
        if values[upper] - merged[lower] <= _ROUNDING * max(sizes[lower], sizes[upper]):
            merged[upper] = merged[lower]
    return merged


def _is_constant(values: pd.Series) -> bool:
    return bool(values.max() - values.min() <= _ROUNDING * values.abs().max())


def _tally(pair: tuple[Any, Any], gains: np.ndarray) -> dict[str, Any]:
    counts = {"wins": np.sum(gains > 0), "ties": np.sum(gains == 0), "losses": np.sum(gains < 0)}
    return {"first": pair[0], "second": pair[1], **counts}


def _signed_rank_test(differences: np.ndarray) -> dict[str, float]:
    # SciPy would drop the ties too, but only after they had turned it to the normal approximation.
    untied = differences[differences != 0]
    statistic, p_value = stats.wilcoxon(untied) if len(untied) else (0, 1)
    median = float(np.median(differences))
    return {"median_difference": median, "statistic": float(statistic), "p_value": float(p_value)}


def _holm(p_values: np.ndarray) -> np.ndarray:
    order, adjusted = np.argsort(p_values), np.empty(len(p_values))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)
