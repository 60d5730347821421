"""Learners compared over an experiment's datasets."""

import warnings
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ..._common.checks import check_choice, check_number
from ..._common.files import PathLike
from ..spec._grid import check_known
from ..spec._learners import DEFINING_THE_SCORE, OPTIONS
from ..store._journal import DONE
from ..store._results import SPLITTER, ExperimentWarning, Results, load_results
from ._settings import data_settings, describe_rows, varied

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

    from ...evaluation import FriedmanResult


@dataclass(frozen=True, eq=False)
class LearnerComparison:
    """What `compare_learners` returns.

    Attributes:
        score, higher_is_better, alpha: what the learners were judged by.
        runs: a row for each learner on each dataset, with its `setting` and its score, which is NaN if it is missing.
        summary: a row for each learner, best first, with the `mean` and `std` over the datasets and its `mean_rank`.
        friedman: Friedman's test, or None if there are two learners or no test.
        tests: a row for each pair of learners, as from `evaluation.post_hoc`; no rows if there is no test.
        notes: what limits the comparison, as the warnings gave it.
    """

    score: str
    higher_is_better: bool
    alpha: float
    runs: "pd.DataFrame"
    summary: "pd.DataFrame"
    friedman: "FriedmanResult | None"
    tests: "pd.DataFrame"
    notes: tuple[str, ...]

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the critical difference diagram on `ax`, or on a new figure's axes, and return them."""
        from ...plots import plot_critical_difference

        options: dict[str, Any] = {"alpha": self.alpha, "higher_is_better": self.higher_is_better}
        return plot_critical_difference(self.runs, self.score, **options, ax=ax)


def compare_learners(
    folder: "Results | PathLike | pd.DataFrame",
    score: str = "micro_f1",
    *,
    control: str | None = None,
    alpha: float = 0.05,
    higher_is_better: bool | None = None,
) -> LearnerComparison:
    """Compare the learners of an experiment. Each generated dataset counts once, and so does each file.

    Args:
        folder: an experiment's folder, what `load_results` gave for it, or some rows of its `table`.
        score: the column to judge by.
        control: a learner to test the others against; by default all pairs are tested.
        alpha: the level at which a learner is called better, after Holm's correction.
        higher_is_better: None tells from the score, and refuses one of your own that does not say.

    Raises:
        ValueError: if there are no learners or no such score, or the rows differ in how the score is defined.

    Warns:
        ExperimentWarning: if results are missing or the datasets too few, so that there is no test.
    """
    import pandas as pd

    from ...evaluation import direction, friedman, post_hoc

    alpha = check_number("alpha", alpha, 0, 1)
    if not isinstance(folder, pd.DataFrame):
        results = folder if isinstance(folder, Results) else load_results(folder)
        folder = results.table
        higher_is_better = results.higher_is_better.get(score) if higher_is_better is None else higher_is_better
    notes: list[str] = []
    runs = learner_runs(folder, [score], notes)
    try:
        higher = direction(score, higher_is_better) > 0
    except ValueError as error:
        raise ValueError(f"{error} (--better higher or lower)") from None
    if control is not None:
        check_choice("control", control, runs["learner"].unique().tolist())
    summary, overall = _summary(runs, score, higher), None
    tests = pd.DataFrame(columns=["first", "second", "p_value", "p_holm", "better"])
    if runs[score].isna().any():
        notes.append(_describe_gaps(runs, score, summary["n_datasets"].max()))
    else:
        try:
            with warnings.catch_warnings(record=True, action="always", category=UserWarning) as caught:
                tests = post_hoc(runs, score, control=control, alpha=alpha, higher_is_better=higher)
            notes += [str(each.message) for each in caught if each.category is UserWarning]  # the report repeats them
            overall = friedman(runs, score, higher_is_better=higher) if len(summary) > 2 else None
        except ValueError as refusal:
            notes.append(f"there is no test, since {refusal}")
    for note in notes:
        warnings.warn(note, ExperimentWarning, stacklevel=2)
    return LearnerComparison(score, higher, alpha, runs, summary, overall, tests, tuple(notes))


def learner_runs(table: "pd.DataFrame", scores: list[str], notes: list[str]) -> "pd.DataFrame":
    """Return a row for each dataset and learner. A file's scores are means over its repeats and ways to split."""
    import pandas as pd

    if not {"learner", "dataset_id", "status"} <= set(table) or table["learner"].isna().all():
        raise ValueError("the experiment has no learners to compare: give its spec an [evaluate] table")
    if not (table["status"] == DONE).any():
        raise ValueError("no learner has a result yet; run the experiment again")
    numeric = [name for name in table if table[name].dtype.kind in "fiu" and name not in ("params", "error")]
    for score in scores:
        if score not in numeric:
            first = numeric.index("micro_precision") if "micro_precision" in numeric else 0
            check_known(score, numeric[first:], "score", "; the spec's `scores` adds more")
    if differing := varied(table, DEFINING_THE_SCORE):
        raise ValueError(
            f"the rows differ in {differing[0]}, so their scores are not on one scale; compare one value at a time, "
            f"with --where {differing[0]}=VALUE or by passing those rows of the table"
        )
    rows = table.assign(learner=_competitors(table), setting=_settings(table))
    generated = rows["problem_id"].notna() if "problem_id" in rows else pd.Series(False, rows.index)
    if differing := varied(rows[~generated & rows.reindex(columns=SPLITTER).notna().any(axis=1)], SPLITTER):
        notes.append(f"a file's score is its mean over the values of {' and '.join(differing)}")
    if rows[generated].drop_duplicates("dataset_id")["seed"].duplicated().any():
        notes.append(
            "some datasets are variants of one problem, with the same seed, yet the tests count each as independent; "
            "to be strict, compare one variant at a time (--where)"
        )
    groups = rows.groupby(["dataset_id", "learner"], sort=False)[scores]
    means = groups.mean().where(groups.count().eq(groups.size(), axis=0))  # a mean that lacks a repeat is missing
    every = pd.MultiIndex.from_product([rows[name].unique() for name in means.index.names], names=means.index.names)
    runs = means.reindex(every).reset_index()
    runs.insert(0, "setting", runs["dataset_id"].map(rows.groupby("dataset_id")["setting"].first()))
    return runs


def _competitors(table: "pd.DataFrame") -> list[str]:
    """Return each row's learner, with the options of `[evaluate]` if one learner was run under several."""
    names = [name for name in OPTIONS if name in table]
    names = [name for name in names if table.groupby("learner")[name].nunique(dropna=False).max() > 1]
    return [" ".join(filter(None, pair)) for pair in zip(table["learner"], describe_rows(table, names), strict=True)]


def _settings(table: "pd.DataFrame") -> "pd.Series":
    """Return a file's name, or what a generated dataset shares with its repeats."""
    settings = table.reindex(columns=["dataset"])["dataset"].astype(object)
    if (ambiguous := table.groupby(settings)["dataset_id"].transform("nunique") > 1).any():
        settings = settings.mask(ambiguous, table["dataset_id"])
    generated = table[settings.isna()]
    names = data_settings(generated) + varied(generated, ["search"])
    settings[settings.isna()] = [each or "generated" for each in describe_rows(generated, names)]
    return settings


def complete_part(runs: "pd.DataFrame", score: str) -> "pd.DataFrame":
    """Return the learners that have the score at all, on the datasets where each of them has it."""
    runs = runs[runs.groupby("learner")[score].transform("count") > 0]
    return runs[runs[score].notna().groupby(runs["dataset_id"]).transform("all")]


def _summary(runs: "pd.DataFrame", score: str, higher: bool) -> "pd.DataFrame":
    from ...evaluation import mean_ranks

    part = complete_part(runs, score)
    summary = part.groupby("learner", sort=False)[score].agg(n_datasets="size", mean="mean", std="std")
    summary["mean_rank"] = mean_ranks(part, score, higher_is_better=higher) if len(part) else float("nan")
    summary = summary.reindex(runs["learner"].unique()).fillna({"n_datasets": 0}).astype({"n_datasets": int})
    return summary.sort_values("mean_rank", kind="stable").rename_axis("learner").reset_index()


def _describe_gaps(runs: "pd.DataFrame", score: str, n_complete: int) -> str:
    gaps, n_datasets = runs[runs[score].isna()].groupby("learner", sort=False).size(), runs["dataset_id"].nunique()
    places = ", ".join(f"{learner} on {count}" for learner, count in gaps.items())
    words = [f"there is no test, since {score} is missing for {places} of the {n_datasets} datasets."]
    if (gaps == n_datasets).any():
        words.append("A learner that never has it gets no mean or rank.")
    if (gaps < n_datasets).any():
        words.append(f"The means and ranks leave out each dataset with a gap, and {n_complete} remain.")
    return " ".join([*words, "Run again if tasks are pending or failed, or choose the learners with --where"])
