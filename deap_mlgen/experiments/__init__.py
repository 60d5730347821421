"""Studies of many datasets, searches and learners, from one small file, on a laptop or a cluster."""

from ._experiment import Experiment
from ._references import check_reference, look_in, resolve_function
from ._results import ExperimentWarning, Results, load_results
from ._run import run_experiment
from ._search_comparison import SearchComparison, compare_searches
from ._studies._operators import add_comparison, rounded
from ._studies._report import Report
from ._studies._reproduce import reproduce, write_specs
from ._workers import choose_workers, run_on_workers, tell

__all__ = [
    "ExperimentWarning",
    "Results",
    "SearchComparison",
    "compare_searches",
    "load_results",
    "reproduce",
    "run_experiment",
]
