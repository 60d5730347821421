"""Paired differences from a control, at each level of the settings along which an experiment's datasets differ.

The unit is the independent problem: its variants at one level are averaged, and give one difference.
"""

import numpy as np
import pandas as pd
from scipy import stats

from ..._common.labels import as_typed, rounded_apart
from ...evaluation import direction, holm
from ._paired import UNTESTED, VERDICTS, PairedDifferences
from ._rows import column, data_settings, whole_means

_MIN_PROBLEMS = 3
_DIGITS = 12  # what lies beyond these is rounding, which a t test would take for an effect
_POINT = ["factor", "level", "method"]


def find_levels(table: pd.DataFrame) -> pd.DataFrame:
    """Return each dataset's `level` of each `factor`: a setting that varies while all the others stay."""
    datasets = table.drop_duplicates("dataset_id").set_index("dataset_id")
    factors = _suite_factors(datasets) | _grid_factors(datasets[column(datasets, "problem_id").notna()])
    rows = []
    for name, levels in factors.items():
        ordered = levels.sort_values(key=_as_numbers, na_position="first", kind="stable")
        rows += [(dataset, name, as_typed(level)) for dataset, level in ordered.items()]
    return pd.DataFrame(rows, columns=["dataset_id", "factor", "level"])


def _suite_factors(datasets: pd.DataFrame) -> dict[str, pd.Series]:
    """A suite says in which factor a problem differs from its base, which is one level of every factor."""
    changed = column(datasets, "factor")
    factors = {name: datasets[name][changed.isin([name, "base"])] for name in changed.unique() if name in datasets}
    return factors or {"problem": changed.dropna()}


def _grid_factors(generated: pd.DataFrame) -> dict[str, pd.Series]:
    names = data_settings(generated)
    settings = generated.reindex(columns=[*names, "search"]).map(as_typed)
    factors = {}
    for name in names:
        counts = settings.groupby(list(settings.columns.drop(name)))[name].transform("nunique")
        levels = settings[name][counts == counts.max()]
        # Where two grids have different levels, more than this setting differs between those.
        if name != "vary" and levels.nunique() == counts.max() > 1:
            factors[name] = levels
    return factors


def paired_differences(
    runs: pd.DataFrame, levels: pd.DataFrame, score: str, control: str | None, higher_is_better: bool, alpha: float
) -> PairedDifferences | None:
    """Compare each `method` of `runs` with the control, which by default is the first that has the score."""
    control = control or runs[score].notna().groupby(runs["method"], sort=False).any().idxmax()
    controls = runs[runs["method"] == control].set_index("dataset_id")[score]
    gaps = runs[score] - runs["dataset_id"].map(controls)
    others = runs.assign(mean=runs[score].mask(gaps.isna()), difference=gaps)[runs["method"] != control]
    texts = levels.groupby("factor")["level"].transform(rounded_apart)
    placed = levels.assign(level=texts).merge(others, on="dataset_id")
    if placed.empty:
        return None
    problems = whole_means(placed, [*_POINT, "problem"], ["mean", "difference"]).round({"difference": _DIGITS})
    sign = direction(score, higher_is_better)
    table = _intervals(problems, sign, alpha)
    trends = _trends(problems, sign, alpha)
    return PairedDifferences(score, higher_is_better, control, alpha, table, trends)


def _intervals(problems: pd.DataFrame, sign: int, alpha: float) -> pd.DataFrame:
    """Student's intervals, with Bonferroni's correction for their number."""
    groups = problems.groupby(_POINT, sort=False)
    counts = groups["difference"].count()
    gaps = groups["difference"].mean()
    is_tested = counts >= _MIN_PROBLEMS
    tail = alpha / 2 / max(1, is_tested.sum())
    margins = groups["difference"].sem() * stats.t.isf(tail, counts.where(is_tested) - 1)
    verdicts = np.select([sign * gaps > margins, sign * gaps < -margins, is_tested], VERDICTS, UNTESTED)
    table = counts.to_frame("n_problems").join(groups[["mean", "difference"]].mean())
    return table.assign(low=gaps - margins, high=gaps + margins, verdict=verdicts).reset_index()


def _trends(problems: pd.DataFrame, sign: int, alpha: float) -> pd.DataFrame:
    rows = [key + _test_trend(line) for key, line in problems.groupby(["factor", "method"], sort=False)]
    trends = pd.DataFrame(rows, columns=["factor", "method", "slope", "p_value"])
    trends["p_holm"] = holm(trends["p_value"].dropna())
    trends["trend"] = [_in_words(sign * row.slope, row.p_holm, alpha) for row in trends.itertuples()]
    return trends


def _test_trend(line: pd.DataFrame) -> tuple[float, float]:
    """Return the least-squares slope of the difference over the ranks of the levels, and its two-sided p-value.

    A problem that meets several levels has a slope of its own, and those get a t test. If each level has other
    problems, the slope is a weighted sum of the levels' means, and gets Welch's test.
    """
    gaps = line.pivot_table("difference", "problem", _as_numbers(line["level"]).rank(method="dense"))
    if gaps.shape[1] < 2:
        return np.nan, np.nan
    slopes = [_weigh(own.dropna()).sum() for _, own in gaps.iterrows() if own.count() > 1]
    terms = pd.DataFrame(slopes or _weigh(gaps)).round(_DIGITS)
    slope, variances, counts = round(terms.mean().sum(), _DIGITS), terms.sem() ** 2, terms.count()
    if counts.min() < _MIN_PROBLEMS:
        return slope, np.nan
    if not variances.any():
        return slope, float(slope == 0)
    freedom = variances.sum() ** 2 / (variances**2 / (counts - 1)).sum()
    return slope, 2 * stats.t.sf(abs(slope) / np.sqrt(variances.sum()), freedom)


def _weigh(gaps: pd.DataFrame | pd.Series) -> pd.DataFrame | pd.Series:
    """Return the terms whose sum is the slope over the ranks, which label the last axis."""
    ranks = gaps.keys().to_numpy()
    centred = ranks - ranks.mean()
    return gaps * centred / (centred @ centred)


def _in_words(gain: float, p_value: float, alpha: float) -> str:
    if np.isnan(p_value):
        return "not tested"
    words = "none found" if p_value > alpha else "gains as it rises" if gain > 0 else "loses as it rises"
    return f"{words} (p < 0.001)" if p_value < 0.001 else f"{words} (p = {p_value:.2g})"


def _as_numbers(levels: pd.Series) -> pd.Series:
    """Return NaN for the levels that have no order, such as "ball" and "none"."""
    return pd.to_numeric(levels, errors="coerce")
