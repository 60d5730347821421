"""What `deap-mlgen compare` prints and writes."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

from ..spec._grid import check_known
from ..store._results import Results, load_results
from ._learners import compare_learners
from ._searches import compare_searches
from ._settings import as_typed

if TYPE_CHECKING:
    import pandas as pd

    from ._report import Report


class Output(NamedTuple):
    lines: list[str]
    tables: list["pd.DataFrame"]  # of text
    json: dict[str, Any]
    report: Callable[[], "Report"]


def compare(folder: str, of: str | None, where: list[str], judging: dict[str, Any], **options: Any) -> Output:
    """`of` is "learners" or "searches". `judging` holds what the user gave of the options that only learners have."""
    results = load_results(folder)
    results.table = table = _select(results.table, where)
    if of is None:
        budgets = table.reindex(columns=["search", "max_evals"]).dropna(subset="search")
        is_operator_study = budgets["search"].nunique() > 1 and budgets["max_evals"].notna().all()
        of = "learners" if judging or ("learner" in table and not is_operator_study) else "searches"
    if of == "searches" and judging:
        raise ValueError("--score and its direction apply to learners, and not to searches")
    return _of_learners(results, judging | options) if of == "learners" else _of_searches(results, options)


def _select(table: "pd.DataFrame", where: list[str]) -> "pd.DataFrame":
    wanted: dict[str, set[str]] = {}
    for condition in where:
        name, equals, value = condition.partition("=")
        if not equals:
            raise ValueError(f"--where needs COLUMN=VALUE, as in noise=0, got {condition!r}")
        check_known(name, table.columns, "column")
        values = list(dict.fromkeys(map(as_typed, table[name])))
        value = next((each for each in values if _same(each, value)), value)
        check_known(value, values, f"value of {name},")
        wanted.setdefault(name, set()).add(value)
    for name, chosen in wanted.items():
        table = table[table[name].astype(object).map(as_typed).isin(chosen)]
    if table.empty:
        raise ValueError(f"no row has all of {', '.join(where)}")
    return table.reset_index(drop=True)


def _same(cell: str, typed: str) -> bool:
    try:
        return cell == typed or (cell in ("True", "False") and cell.lower() == typed) or float(cell) == float(typed)
    except ValueError:
        return False


def _of_learners(results: Results, options: dict[str, Any]) -> Output:
    from ._learner_report import describe_friedman, learner_tables, report_learners

    comparison = compare_learners(results, **options)
    test, way = comparison.friedman, "more" if comparison.higher_is_better else "less"
    json = {
        "score": comparison.score,
        "higher_is_better": comparison.higher_is_better,
        "friedman": test and {"statistic": test.statistic, "p_value": test.p_value, "n_datasets": test.n_datasets},
    }
    lines = [f"Learners by {comparison.score}, where {way} is better.", *describe_friedman(comparison)]
    return Output(
        lines,
        learner_tables(comparison),
        json | _as_json(comparison),
        lambda: report_learners(comparison, results.table, results.higher_is_better),
    )


def _of_searches(results: Results, options: dict[str, Any]) -> Output:
    from ._report import Report
    from ._search_report import report_searches, search_tables

    comparison = compare_searches(results, **options)

    def report() -> Report:
        report_searches(made := Report("An operator study"), comparison, results.curves())
        return made

    lines = [f"A budget of {comparison.budget:,} evaluations."]
    lines += ["For the learners, add --of learners."] * ("learner" in results.table)
    return Output(lines, search_tables(comparison), {"budget": comparison.budget} | _as_json(comparison), report)


def _as_json(comparison: Any) -> dict[str, Any]:
    tables = {"summary": comparison.summary, "tests": comparison.tests}
    rows = {name: table.astype(object).where(table.notna(), None).to_dict("records") for name, table in tables.items()}
    return rows | {"notes": list(comparison.notes)}
