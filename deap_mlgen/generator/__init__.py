"""From a request to a finished benchmark."""

from ._benchmark import Benchmark
from ._generate import TargetMissedWarning, generate
from ._search import Search

__all__ = ["Benchmark", "Search", "TargetMissedWarning", "generate"]
