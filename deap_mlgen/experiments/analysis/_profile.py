"""The report on one learner over a suite, whose other learners are stored baselines."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from ..store._journal import DONE
from ._learners import LearnerComparison, compare_learners, learner_runs

if TYPE_CHECKING:
    import pandas as pd

    from ._report import Report


def report_profile(
    table: "pd.DataFrame",
    titles: dict[str, str],
    learner: str,
    control: str,
    *,
    score: str = "micro_f1",
    opening: Sequence[str] = (),
    citation: str = "",
) -> tuple[LearnerComparison, "Report"]:
    """Compare `learner` with the control along each factor, and with all the baselines over the datasets that it did.

    Args:
        table: the results of the learner and of the baselines.
        titles: what to call the factors.
        opening: sentences to go first.
    """
    from ._differences import find_levels, paired_differences
    from ._learner_report import add_every_score, add_ranks, add_scores
    from ._paired_report import add_differences, add_verdicts
    from ._report import Report, csv_text

    failed = table[(table["learner"] == learner) & (table["status"] != DONE)]
    rest = table[~table["dataset_id"].isin(failed["dataset_id"])]
    comparison = compare_learners(rest, score, control=learner)
    runs = learner_runs(table, [score]).rename(columns={"learner": "method"})
    pair = runs[runs["method"].isin([learner, control])]
    levels = find_levels(table).replace({"factor": titles})
    paired = paired_differences(pair, levels, score, control, comparison.higher_is_better, comparison.alpha)
    assert paired

    report = Report(f"Where {learner} gains and loses against {control}")
    report.say(" ".join(opening))
    if len(failed):
        report.say(f"{learner} failed on {len(failed)} of the datasets, named below, and is judged on the rest.")
    add_differences(report, "figure-profile", paired)
    add_verdicts(report, paired)
    both = rest[rest["learner"].isin([learner, control])]
    regrets = both.filter(regex="_regret$")
    if regrets.count().any():
        report.say("The regret is how far the expected score is behind the best: its mean and standard deviation.")
        add_scores(report, "table-regret", both, dict.fromkeys(regrets, -1))
    report.say(f"To cite: {citation}")
    if len(failed):
        report.section("Failures")
        for error, names in failed.groupby("error", dropna=False)["dataset"]:
            report.say(f"On {', '.join(names)}: {error}")
    report.section("Each level")
    report.table("table-differences", paired.table.drop(columns="method"))
    add_ranks(report, comparison)
    add_every_score(report, both, {})
    report.files["scores.csv"] = csv_text(table)
    return replace(comparison, paired=paired), report
