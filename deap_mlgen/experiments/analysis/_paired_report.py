"""What a report says of the paired differences from a control."""

import re

from ...plots import off_screen
from ._paired import PairedDifferences
from ._report import Report, csv_text


def add_factors(report: Report, paired: PairedDifferences) -> None:
    report.section("Along each setting")
    add_verdicts(report, paired)
    for factor, rows in paired.table.groupby("factor", sort=False):
        name = re.sub(r"\W", "_", factor)  # a target may have any name
        report.section(f"{paired.score} by {factor}")
        add_differences(report, f"figure-{name}", paired, factor)
        report.table(f"table-{name}", rows.drop(columns="factor"))


@off_screen()
def add_differences(report: Report, name: str, paired: PairedDifferences, factor: str | None = None) -> None:
    caption = (
        f"The difference in {paired.score} from {paired.control} on the same datasets, as a mean over independent "
        f"problems. All the intervals of this report hold together at {100 - 100 * paired.alpha:g}% (Student's t, with "
        "Bonferroni's correction). A mark is filled if its interval excludes 0, and hollow if not."
    )
    report.figure(name, paired.plot(factor)[0].figure, caption)


def add_verdicts(report: Report, paired: PairedDifferences) -> None:
    methods = " or ".join(paired.table["method"].unique())
    report.say(
        f"The levels at which {methods} is ahead of {paired.control}, behind it, or not told apart from it. A trend is "
        "a t test of the difference's slope over the order of the levels, with Holm's correction over the table."
    )
    report.table("table-verdicts", paired.verdicts)
    report.files["table-trends.csv"] = csv_text(paired.trends)
