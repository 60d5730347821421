"""Multilabel benchmark data with the cardinality and label dependency that you ask for, as a DEAP plugin."""

from . import datasets, fitness, measures, operators
from ._version import __version__
from .datasets import Dataset
from .evolution import evolve, make_toolbox
from .generator import Benchmark, Search, TargetMissedWarning, generate
from .hypothesis import Hypothesis, Region, Stage

__all__ = [
    "Benchmark",
    "Dataset",
    "Hypothesis",
    "Region",
    "Search",
    "Stage",
    "TargetMissedWarning",
    "__version__",
    "datasets",
    "evolve",
    "fitness",
    "generate",
    "make_toolbox",
    "measures",
    "operators",
]
