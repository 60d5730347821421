"""Studies of many datasets, searches and learners, from one small file, on a laptop or a cluster."""

from typing import TYPE_CHECKING

from .analysis._command import FolderComparison, text_rows
from .analysis._ladder import report_ladder
from .analysis._learners import LearnerComparison, compare_learners
from .analysis._paired import PairedDifferences
from .analysis._profile import report_profile
from .analysis._searches import SearchComparison, compare_searches
from .run._experiment import Experiment
from .run._run import run_experiment
from .spec._learners import read_learner
from .spec._references import look_in, pickled, pickled_entry, resolve_function
from .spec._suites import LEARNER_SUITES, SUITE_FOLDER, find_problems, frozen_uniform, load_problem, read_suite
from .store._results import ExperimentWarning, Results, load_results
from .studies._reproduce import reproduce, write_specs

if TYPE_CHECKING:  # it loads matplotlib
    from .analysis._report import Report

__all__ = [
    "ExperimentWarning",
    "LearnerComparison",
    "PairedDifferences",
    "Results",
    "SearchComparison",
    "compare_learners",
    "compare_searches",
    "load_results",
    "reproduce",
    "run_experiment",
]
