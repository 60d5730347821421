"""The report on one learner over a suite, whose other learners are stored baselines."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from ..._common.checks import check_choice
from ..store._journal import DONE
from ._learners import LearnerComparison, compare_learners, learner_runs
from ._rows import column

if TYPE_CHECKING:
    import pandas as pd

    from ._report import Report


def report_profile(
    table: "pd.DataFrame",
    levels: "pd.DataFrame",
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
        levels: the `dataset_id`s at each `level` of each `factor`, in the order to draw.
        opening: paragraphs to go first.
    """
    from ...plots import off_screen
    from ._differences import paired_differences
    from ._learner_report import add_every_score, add_ranks, add_verdicts, describe_differences
    from ._report import Report, formatted

    check_choice("control", control, [name for name in table["learner"].unique() if name != learner])
    failed = table[(table["learner"] == learner) & (table["status"] != DONE)]
    rest = table[~table["dataset_id"].isin(failed["dataset_id"])]
    errors = failed["dataset"].groupby(column(failed, "error").fillna("no result"))
    if rest.empty:
        raise ValueError(f"{learner} failed on every dataset: {min(errors.groups)}")
    notes = [f"{learner} failed on {len(failed)} of the datasets, and is judged on the rest"] if len(failed) else []
    comparison = compare_learners(rest, score, control=learner)
    pair = table[table["learner"].isin([learner, control])]
    runs = learner_runs(pair, [score])
    paired = paired_differences(runs, levels, score, control, comparison.higher_is_better, comparison.alpha)

    report = Report(f"Where {learner} gains and loses against {control}")
    report.say(*opening, *map("Warning: {}.".format, notes))
    with off_screen():
        report.figure("figure-profile", paired.plot()[0].figure, describe_differences(paired))
        add_verdicts(report, paired)
        regrets = rest[rest["learner"].isin([learner, control])].set_index("learner").filter(regex="_regret$")
        means = regrets.groupby("learner").mean().unstack().dropna()
        if len(means):
            report.say("The mean regret, where it is known: how far the expected score is behind the best possible.")
            report.wide_table(
                "table-regret",
                means.rename_axis(["score", "learner"]).rename("mean"),
                means,
                formatted(means, ".4f"),
                -1,
            )
        report.say(citation)
        if len(failed):
            report.section("Failures")
            for error, names in errors:
                report.say(f"On {', '.join(names)}: {error}")
        report.section("Each level")
        report.table("table-differences", paired.table[paired.table["learner"] == learner].drop(columns="learner"))
        add_ranks(report, comparison)
    add_every_score(report, comparison, rest, {})
    return replace(comparison, paired=paired, notes=(*notes, *comparison.notes)), report
