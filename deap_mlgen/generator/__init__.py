"""From a request to a finished benchmark."""

from ._benchmark import Benchmark
from ._build import TargetMissedWarning
from ._generate import generate
from ._progress import progress_bar
from ._request import Request, check_request
from ._search import Search
from ._twin import check_twin, twin
from .inputs._columns import describe_columns
from .inputs._own_rows import check_own_rows
from .report._likeness import correlation_error

__all__ = ["Benchmark", "Search", "TargetMissedWarning", "generate", "twin"]
