"""From a request to a finished benchmark."""

from ..evolution import correlation_error
from ._assembly import TargetMissedWarning
from ._benchmark import Benchmark
from ._build import build, draw_splits, label_own_rows
from ._derived import VARIED, check_rows, lookalike, problem_of
from ._generate import generate, make_multilabel
from ._population import PopulationJob
from ._problem import Problem
from ._progress import progress_bar
from ._request import CARDINALITY_SHARE, SETTINGS, Request, check_request
from ._runs import SEARCHING, LossStatistics, apply_configure, open_checkpoint
from ._search import SEARCH_SETTINGS, Search, check_search, is_given, penalties_of, settings_of
from ._twin import TWIN_SETTINGS, check_twin, twin
from .inputs._columns import describe_columns
from .inputs._own_rows import check_own_rows

__all__ = ["Benchmark", "Search", "TargetMissedWarning", "generate", "make_multilabel", "twin"]
