"""From settings to a finished benchmark."""

from ..evolution import correlation_error
from ._benchmark import (
    Benchmark,
    LearnerTarget,
    TargetMissedWarning,
    build,
    check_rows,
    label_own_rows,
    like_splits,
    origin_of,
)
from ._file import unpack_benchmark
from ._fit import CONFIRMING_ROWS, sample_objective
from ._generate import generate, make_multilabel
from ._problem import Problem
from ._runs import SEARCHING, Runs, open_checkpoint
from ._search import SEARCH_SETTINGS, Search, check_search, is_given, penalties_of, settings_of
from ._settings import SETTINGS, Settings, resolve_settings
from ._splits import draw_splits, shown_problem
from ._twin import TWIN_SETTINGS, check_twin, twin
from ._unexplained import measure_unexplained, solve_jitter
from ._vary import VARIED, check_correlation_is_free, moves_only_correlation, style_of
from .inputs._columns import describe_columns
from .report._bounds import bounds_and_regret, reported_bounds

__all__ = ["Benchmark", "Search", "TargetMissedWarning", "generate", "make_multilabel", "twin"]
