"""From a request to a finished benchmark."""

from ._benchmark import Benchmark
from ._build import TargetMissedWarning
from ._generate import generate
from ._search import Search
from ._twin import twin

__all__ = ["Benchmark", "Search", "TargetMissedWarning", "generate", "twin"]
