"""What `deap-mlgen compare` prints and writes."""

import contextlib
from typing import TYPE_CHECKING, Any

from ..._common.archive import plain_json
from ..._common.files import PathLike
from ..._common.labels import as_typed
from ..spec._grid import check_known
from ..store._results import current_results
from ._learners import LearnerComparison, compare_learners
from ._searches import SearchComparison, compare_searches

if TYPE_CHECKING:
    from pandas import DataFrame

    from ._report import Report


class FolderComparison:
    """The learners or the searches of a folder, compared.

    Args:
        of: "learners" or "searches". None chooses searches if several of them have a budget.
        where: conditions on the rows, each as COLUMN=VALUE.
        judging: what the user gave of the options that only learners have.
    """

    def __init__(
        self, folder: PathLike, of: str | None, where: list[str], judging: dict[str, Any], **options: Any
    ) -> None:
        from ._learner_report import describe_learners

        self.results = current_results(folder)
        self.results.table = table = _select(self.results.table, where)
        searches = table.reindex(columns=["search", "max_evals"]).dropna(subset="search")
        is_operator_study = searches["search"].nunique() > 1 and not searches["max_evals"].hasnans
        if of == "searches" and judging:
            raise ValueError("--score, --better and --missed apply to learners, and not to searches")
        self.found: LearnerComparison | SearchComparison
        if of == "learners" or judging or (of is None and "learner" in table and not is_operator_study):
            self.found = compare_learners(self.results, **judging, **options)
            self.lines = describe_learners(self.found)
            test = self.found.friedman
            self.facts: dict[str, Any] = {
                "score": self.found.score,
                "higher_is_better": self.found.higher_is_better,
                "friedman": test and {name: getattr(test, name) for name in ("statistic", "p_value", "n_datasets")},
            }
        else:
            self.found = compare_searches(self.results, **options)
            self.lines = [f"A budget of {self.found.budget:,} evaluations."]
            if "learner" in table:
                self.lines.append("For the learners, add --of learners.")
            self.facts = {"budget": self.found.budget}
        self.shown = [self.found.summary, self.found.tests]
        self.stored = {"summary": self.found.summary, "tests": self.found.tests}
        paired = self.found.paired
        if paired:
            self.lines.append(f"Along each setting, the control is {paired.control}.")
            self.shown.append(paired.verdicts)
            self.stored.update(differences=paired.table, trends=paired.trends)

    def tables(self) -> list[list[list[str]]]:
        """Return the summary, and any tests and verdicts, as rows of text under a header."""
        return [text_rows(table) for table in self.shown if len(table)]

    def as_json(self) -> dict[str, Any]:
        rows = {name: table.to_dict("records") for name, table in self.stored.items()}
        return plain_json(self.facts | rows | {"notes": self.found.notes})

    def report(self) -> "Report":
        from ._learner_report import report_learners
        from ._report import Report
        from ._search_report import report_searches

        if isinstance(self.found, LearnerComparison):
            report = Report("A comparison of learners")
            report_learners(report, self.found, self.results)
        else:
            report = Report("An operator study")
            report_searches(report, self.found)
        return report


def text_rows(table: "DataFrame") -> list[list[str]]:
    from ._report import rounded

    return [list(table), *rounded(table).to_numpy().tolist()]


def _select(table: "DataFrame", where: list[str]) -> "DataFrame":
    """Return the rows that have one of the wanted values in each of the named columns."""
    matches: dict[str, Any] = {}
    for condition in where:
        name, equals, value = condition.partition("=")
        if not equals:
            raise ValueError(f"--where needs COLUMN=VALUE, as in noise=0, got {condition!r}")
        check_known(name, table.columns, "column")
        cells = table[name].map(as_typed)
        if value not in cells.array:
            cells = cells.map(_respelled)
            value = _respelled(value)
        check_known(value, cells.unique().tolist(), f"value of {name},")
        matches[name] = cells.eq(value) | matches.get(name, False)
    for rows in matches.values():
        table = table.loc[rows]
    if table.empty:
        raise ValueError(f"no row has all of {', '.join(where)}")
    return table.reset_index(drop=True)


def _respelled(typed: str) -> str:
    """Return one spelling for 1 and 1.0, for 0.3 and 0.1 + 0.2, and for true and True."""
    with contextlib.suppress(ValueError):
        return f"{float(typed):.12g}"
    return {"true": "True", "false": "False"}.get(typed, typed)
