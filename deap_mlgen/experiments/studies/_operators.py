"""The report of the worked operator study."""

from collections.abc import Mapping

from ..analysis._report import Report
from ..analysis._search_report import report_searches
from ..analysis._searches import compare_searches
from ..store._results import Results


def add_to_report(report: Report, parts: Mapping[str, Results]) -> None:
    results = parts["searches"]
    report_searches(report, compare_searches(results, control=results.table["search"][0]))
