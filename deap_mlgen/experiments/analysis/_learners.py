"""Learners compared over an experiment's datasets."""

import warnings
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..._common.checks import check_choice, check_number
from ..._common.files import PathLike
from ..spec._grid import check_known
from ..spec._learners import OPTIONS
from ..store._journal import DONE
from ..store._results import ExperimentWarning, Results, current_results
from ._paired import PairedDifferences
from ._rows import column, data_settings, describe_rows, differing, problem_of, varied, whole_means

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

    from ...evaluation import FriedmanResult

_PAIR = ["dataset_id", "learner"]


@dataclass(frozen=True, eq=False)
class LearnerComparison:
    """What `compare_learners` returns.

    Attributes:
        score, higher_is_better, alpha: what the learners were judged by.
        runs: a row for each learner on each dataset, with its `setting`, the independent `problem` that it is a
            variant of, and its score, which is NaN if it is missing.
        summary: a row for each learner, best first, with the `mean` and `std` over the problems and its `mean_rank`.
        friedman: Friedman's test, or None if there are two learners or no test.
        tests: a row for each pair of learners, as from `evaluation.post_hoc`; no rows if there is no test.
        notes: what limits the comparison, as the warnings gave it.
        paired: the differences from the control along each setting that varies, or None if none does or there is
            one learner.
    """

    score: str
    higher_is_better: bool
    alpha: float
    runs: "pd.DataFrame"
    summary: "pd.DataFrame"
    friedman: "FriedmanResult | None"
    tests: "pd.DataFrame"
    notes: tuple[str, ...]
    paired: PairedDifferences | None = None

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the critical difference diagram on `ax`, or on a new figure's axes, and return them."""
        from ...plots import plot_critical_difference

        problems = by_problem(self.runs, self.score)
        return plot_critical_difference(
            problems, self.score, alpha=self.alpha, higher_is_better=self.higher_is_better, ax=ax
        )


def compare_learners(
    folder: "Results | PathLike | pd.DataFrame",
    score: str = "micro_f1",
    *,
    control: str | None = None,
    alpha: float = 0.05,
    higher_is_better: bool | None = None,
    missed: str | None = None,
) -> LearnerComparison:
    """Compare the learners of an experiment. Each file counts once, and each generated problem with all its variants.

    Args:
        folder: an experiment's folder, what `load_results` gave for it, or some rows of its `table`.
        score: the column to judge by.
        control: a learner to test the others against; by default all pairs are tested, and the differences along
            a setting are from the first learner.
        alpha: the level at which a learner is called better, after Holm's correction.
        higher_is_better: None tells from the score, and refuses one of your own that does not say.
        missed: "drop" leaves out the datasets that missed their targets, and "keep" takes them as they are. None
            refuses them.

    Raises:
        ValueError: if there are no learners or no such score, the rows differ in how the score is defined or mix twins
            with real files, a dataset missed its targets, or a data file or a module has changed since the run.

    Warns:
        ExperimentWarning: if results are missing or the problems too few, so that there is no test.
    """
    import pandas as pd

    from ...evaluation import direction, friedman, post_hoc, settle_misses
    from ._differences import find_levels, paired_differences

    alpha = check_number("alpha", alpha, 0, 1)
    if not isinstance(folder, pd.DataFrame):
        results = current_results(folder)
        folder = results.table
        if higher_is_better is None:
            higher_is_better = results.higher_is_better.get(score)
    _check_comparable(folder, score)
    table, choices = settle_misses(folder, missed)
    try:
        higher = direction(score, higher_is_better) > 0
    except ValueError as error:
        raise ValueError(f"{error} (--better higher or lower)") from None
    runs = learner_runs(table, [score])
    if control is not None:
        check_choice("control", control, runs["learner"].unique().tolist())
    problems = by_problem(runs, score)
    summary = _summary(problems, score, higher)
    notes = []
    overall = None
    tests = pd.DataFrame(columns=["first", "second", "p_value", "p_holm", "better"])
    try:
        _check_no_gaps(problems, score)
        with warnings.catch_warnings(record=True, action="always", category=UserWarning) as caught:
            tests = post_hoc(problems, score, control=control, alpha=alpha, higher_is_better=higher)
        notes += [str(each.message) for each in caught if each.category is UserWarning]  # the report repeats them
        if len(summary) > 2:
            overall = friedman(problems, score, higher_is_better=higher)
    except ValueError as refusal:
        notes.append(f"there is no test, since {refusal}")
    for note in notes:
        warnings.warn(note, ExperimentWarning, stacklevel=2)
    paired = paired_differences(runs.assign(method=runs["learner"]), find_levels(folder), score, control, higher, alpha)
    return LearnerComparison(score, higher, alpha, runs, summary, overall, tests, (*choices, *notes), paired)


def _check_comparable(table: "pd.DataFrame", score: str) -> None:
    if column(table, "learner").isna().all():
        raise ValueError("the experiment has no learners to compare: give its spec an [evaluate] table")
    if not (column(table, "status") == DONE).any():
        raise ValueError("no learner has a result yet; run the experiment again")
    numbers = table.select_dtypes("number")
    if score not in numbers:
        scores = numbers.loc[:, "micro_precision" if "micro_precision" in numbers else None :]
        check_known(score, scores.columns, "score", "; the spec's `scores` adds more")
    for name in varied(table, ["beta", "undefined"]):
        raise ValueError(
            f"the rows differ in {name}, so their scores are not on one scale; compare one value at a time, "
            f"with --where {name}=VALUE or by passing those rows of the table"
        )
    is_twin = column(table, "original").notna()
    if is_twin.any() and column(table, "dataset")[~is_twin].count():
        raise ValueError(
            "a twin is not independent of a real file, so they cannot be in one test; leave out the twins with "
            "--where original=none, or the files with --where dataset=none, or pass those rows of the table"
        )


def learner_runs(table: "pd.DataFrame", scores: list[str]) -> "pd.DataFrame":
    """Return a row for each dataset and learner. A file's scores are means over its repeats and ways to split."""
    rows = table.assign(learner=_competitors(table), setting=_settings(table), problem=problem_of(table))
    datasets = rows[["setting", "problem", "dataset_id"]].drop_duplicates("dataset_id")
    every_pair = datasets.merge(rows["learner"].drop_duplicates(), how="cross")
    return every_pair.merge(whole_means(rows, _PAIR, scores), how="left", on=_PAIR)


def by_problem(runs: "pd.DataFrame", score: str) -> "pd.DataFrame":
    """Return each learner's mean over the variants of each problem, which then stands as one dataset."""
    return whole_means(runs.assign(dataset_id=runs["problem"]), _PAIR, [score])


def _competitors(table: "pd.DataFrame") -> "pd.Series":
    """Return each row's learner, with the options of `[evaluate]` if one learner was run under several."""
    options = differing(table, "learner", OPTIONS)
    return table["learner"].str.cat(describe_rows(table, options), sep=" ") if options else table["learner"]


def _settings(table: "pd.DataFrame") -> "pd.Series":
    """Return a file's name, or what a generated dataset shares with its repeats."""
    settings = column(table, "dataset").astype(object)
    is_ambiguous = table.groupby(settings)["dataset_id"].transform("nunique") > 1
    generated = table[settings.isna()]
    names = data_settings(generated) + varied(generated, ["search"])
    settings[settings.isna()] = describe_rows(generated, names)
    return settings.mask(is_ambiguous, table["dataset_id"])


def complete_part(runs: "pd.DataFrame", score: str) -> "pd.DataFrame":
    """Return the learners that have the score at all, on the datasets where each of them has it."""
    runs = runs[runs.groupby("learner")[score].transform("count") > 0]
    return runs[runs[score].notna().groupby(runs["dataset_id"]).transform("all")]


def _summary(problems: "pd.DataFrame", score: str, higher: bool) -> "pd.DataFrame":
    from ...evaluation import mean_ranks

    part = complete_part(problems, score)
    scores = part[score].reindex(problems.index).groupby(problems["learner"], sort=False)
    summary = scores.agg(n_datasets="count", mean="mean", std="std")
    summary["mean_rank"] = mean_ranks(part, score, higher_is_better=higher) if len(part) else float("nan")
    return summary.sort_values("mean_rank", kind="stable").reset_index()


def _check_no_gaps(problems: "pd.DataFrame", score: str) -> None:
    gaps = problems.loc[problems[score].isna(), "learner"].value_counts()
    if len(gaps):
        places = ", ".join(f"{learner} on {count}" for learner, count in gaps.items())
        raise ValueError(
            f"{score} is missing for {places} of the {problems['dataset_id'].nunique()} problems. The means and ranks "
            "leave out a learner that never has it, and then each problem with a gap. Run again if tasks are pending "
            "or failed, or choose the learners with --where"
        )
