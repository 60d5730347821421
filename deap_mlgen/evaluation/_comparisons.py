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
from .._common.matrices import Floats
from ._paired import Columns, pair_up
from .scores import direction

# On five datasets the smallest two-sided p-value is 2 / 2**5, which is above 0.05.
MIN_WILCOXON_DATASETS = 6


@dataclass(frozen=True, eq=False, repr=False)
class FriedmanResult:
    """Friedman's chi-squared, its p-value, and each learner's mean rank, best first. The best possible rank is 1."""

    statistic: float
    p_value: float
    n_datasets: int
    mean_ranks: pd.Series

    @property
    def heading(self) -> str:
        """The result in a line."""
        test = f"Friedman's test on {self.n_datasets} datasets"
        return f"{test}: chi-squared {self.statistic:.2f}, p = {self.p_value:.3g}"

    def __repr__(self) -> str:
        return f"{self.heading}\n{self.mean_ranks.to_string(header=False, float_format='{:.2f}'.format)}"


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
    contest = _Contest(results, score, compare, pair_by, average_over, higher_is_better)
    return pd.DataFrame([contest.tally(*pair) for pair in contest.pairs(control)])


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
    contest = _Contest(results, score, compare, pair_by, average_over, higher_is_better)
    return contest.wilcoxon(control, alpha)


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
    contest = _Contest(results, score, compare, pair_by, average_over, higher_is_better)
    return contest.friedman()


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
    contest = _Contest(results, score, compare, pair_by, average_over, higher_is_better)
    return contest.mean_ranks()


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
    contest = _Contest(results, score, compare, pair_by, average_over, higher_is_better)
    tests = contest.wilcoxon(control, alpha)
    ranks = contest.mean_ranks().to_dict()
    # A learner that wins on every dataset has the p-value 2 / 2 ** datasets, which Holm multiplies by the pairs.
    needed = math.ceil(math.log2(2 * len(tests) / alpha)) if alpha else 0
    if len(contest.table) < needed:
        warnings.warn(
            f"no pair can differ significantly on {len(contest.table)} datasets, whatever the scores: {len(tests)} "
            f"pairs need at least {needed}",
            stacklevel=2,
        )
    if len(ranks) > 2 and contest.friedman().p_value > alpha:
        tests["better"] = None
    return tests.assign(rank_difference=tests["first"].map(ranks) - tests["second"].map(ranks))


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
        if _is_constant(measures, learner):
            raise ValueError(f"{measure} is the same on every dataset, so nothing correlates with it; add others")
        if _is_constant(scores, learner):
            warnings.warn(f"{learner!r} has the same {score} on every dataset, so its correlation is NaN", stacklevel=2)
            r = p_value = math.nan
        else:
            r, p_value = stats.pearsonr(measures[learner], scores[learner])
        rows.append({compare: learner, "n_datasets": len(scores), "r": r, "p_value": p_value})
    return pd.DataFrame(rows)


class _Contest:
    """The learners' scores, as `pair_up` gives them, and 1 if a higher one is better, or else -1."""

    def __init__(
        self,
        results: pd.DataFrame,
        score: str,
        compare: str,
        pair_by: Columns,
        average_over: Columns | None,
        higher_is_better: bool | None,
    ) -> None:
        self.table = pair_up(results, score, compare, pair_by, average_over)
        self.sign = direction(score, higher_is_better)

    def pairs(self, control: Any) -> list[tuple[Any, Any]]:
        learners = list(self.table)
        if len(learners) < 2:
            raise ValueError(f"a comparison needs at least 2 values of {self.table.columns.name!r}, got {learners}")
        if control is None:
            return list(combinations(learners, 2))
        if control not in learners:
            raise ValueError(f"control must be one of {', '.join(map(repr, learners))}, got {control!r}")
        return [(learner, control) for learner in learners if learner != control]

    def tally(self, first: Any, second: Any) -> dict[str, Any]:
        gains = self.sign * differences(self.table, first, second)
        return {
            "first": first,
            "second": second,
            "wins": sum(gains > 0),
            "ties": sum(gains == 0),
            "losses": sum(gains < 0),
        }

    def wilcoxon(self, control: Any, alpha: float) -> pd.DataFrame:
        check_number("alpha", alpha, 0, 1)
        pairs = self.pairs(control)
        _require_datasets("Wilcoxon's test", self.table, MIN_WILCOXON_DATASETS)
        rows = []
        favoured = []
        for first, second in pairs:
            gaps = differences(self.table, first, second)
            # SciPy would drop the ties too, but only after they had turned it to the normal approximation.
            untied = gaps[gaps != 0]
            statistic, p_value = stats.wilcoxon(untied) if len(untied) else (0.0, 1.0)
            test = {"median_difference": np.median(gaps), "statistic": statistic, "p_value": p_value}
            rows.append(self.tally(first, second) | test)
            lead = self.sign * np.sign(untied) @ stats.rankdata(abs(untied))
            favoured.append(first if lead > 0 else second if lead < 0 else None)
        tests = pd.DataFrame(rows)
        tests["p_holm"] = holm(tests["p_value"])
        tests["better"] = pd.Series(favoured, dtype=object).where(tests["p_holm"] <= alpha, None)
        return tests

    def friedman(self) -> FriedmanResult:
        learners = self.table.columns
        if len(learners) < 3:
            raise ValueError(
                f"Friedman's test needs at least 3 values of {learners.name!r}, got {list(learners)}; "
                "for two, use wilcoxon"
            )
        _require_datasets("Friedman's test", self.table, 3)
        ranks = self._ranks()
        # With nothing but ties SciPy's correction for them is 0/0.
        statistic, p_value = stats.friedmanchisquare(*ranks.T) if np.ptp(ranks) else (0, 1)
        return FriedmanResult(float(statistic), float(p_value), len(ranks), self.mean_ranks())

    def mean_ranks(self) -> pd.Series:
        return pd.Series(self._ranks().mean(axis=0), self.table.columns, name="mean_rank").sort_values(kind="stable")

    def _ranks(self) -> Floats:
        """Return a row for each dataset, in which 1 is best and tied learners share their ranks."""
        rounding = self.table.attrs["rounding"]
        rows = [_merge_near_ties(-self.sign * row, rounding * abs(row)) for row in self.table.to_numpy()]
        return stats.rankdata(rows, axis=1)


def differences(table: pd.DataFrame, first: Any, second: Any) -> Floats:
    """Return first minus second, free of the rounding that makes 0.3 - 0.2 rank below 0.2 - 0.1."""
    left = table[first].to_numpy()
    right = table[second].to_numpy()
    errors = table.attrs["rounding"] * np.maximum(abs(left), abs(right))
    gaps = left - right
    untied = abs(gaps) > errors
    gaps[untied] = np.sign(gaps[untied]) * _merge_near_ties(abs(gaps[untied]), errors[untied])
    return np.where(untied, gaps, 0)


def _require_datasets(test: str, table: pd.DataFrame, minimum: int) -> None:
    if len(table) < minimum:
        raise ValueError(
            f"{test} needs at least {minimum} datasets, got {len(table)} (told apart by "
            f"{', '.join(map(repr, table.index.names))}); add datasets, or report the scores without a test"
        )


def _merge_near_ties(values: Floats, errors: Floats) -> Floats:
    """Give the same value, in place, to those that differ by no more than their rounding errors."""
    for lower, upper in pairwise(np.argsort(values, kind="stable")):
        if values[upper] - values[lower] <= max(errors[lower], errors[upper]):
            values[upper] = values[lower]
    return values


def _is_constant(table: pd.DataFrame, learner: Any) -> bool:
    return np.ptp(table[learner]) <= table.attrs["rounding"] * abs(table[learner]).max()


def holm(p_values: pd.Series) -> pd.Series:
    return (p_values.sort_values() * np.arange(len(p_values), 0, -1)).cummax().clip(upper=1)
