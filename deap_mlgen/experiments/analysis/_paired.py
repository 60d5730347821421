"""The result of comparing learners or searches with a control, along the settings that vary."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

VERDICTS = ["ahead", "behind", "not told apart"]
UNTESTED = "too few results"


@dataclass(frozen=True, eq=False)
class PairedDifferences:
    """Each learner's or search's score minus the control's, on the same datasets. A `factor` is a varied setting.

    Attributes:
        score, higher_is_better, control, alpha: what they were judged by.
        table: a row for each `factor`, `level` and `method`, with its `mean` score over `n_problems`, its
            `difference`, the `low` and `high` ends of that one's interval, and the `verdict`. All the intervals hold
            together with probability `1 - alpha`.
        trends: a row for each `factor` and `method`, with the `slope` of the difference from one level to the next,
            its `p_value`, Holm's correction `p_holm` over all the rows, and the `trend` in words.
    """

    score: str
    higher_is_better: bool
    control: str
    alpha: float
    table: "pd.DataFrame"
    trends: "pd.DataFrame"

    @property
    def verdicts(self) -> "pd.DataFrame":
        """In words: the levels of each factor at which each method is ahead, behind or not told apart."""
        levels = self.table.pivot_table("level", ["factor", "method"], "verdict", ", ".join)
        shown = levels.reindex(columns=[*VERDICTS, *levels.filter([UNTESTED])]).add_suffix(" at")
        words = self.trends[["factor", "method"]].join(shown, on=["factor", "method"]).join(self.trends["trend"])
        words = words.astype(object).fillna("-")
        return words if words["method"].nunique() > 1 else words.drop(columns="method")

    def plot(self, factor: str | None = None) -> list["Axes"]:
        """Draw the differences on a new figure, with a panel for each factor or for this one."""
        from ...evaluation import find_score
        from ...plots import plot_levels

        rows = self.table.groupby("factor").get_group(factor) if factor else self.table
        name = self.score.replace("_f1", "-F1").replace("_", " ") if find_score(self.score) else self.score
        way = "" if self.higher_is_better else " (less is better)"
        return plot_levels(rows, self.control, f"difference in {name}{way}")
