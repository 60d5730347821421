"""Multilabel benchmark data with the cardinality and label dependency that you ask for, as a DEAP plugin."""

import importlib as _importlib
from typing import TYPE_CHECKING as _TYPE_CHECKING
from typing import Any as _Any

from . import datasets, fitness, measures, noise, operators
from ._version import __version__
from .datasets import Dataset
from .evolution import Target, evolve, make_pareto_toolbox, make_toolbox
from .generator import Benchmark, Search, TargetMissedWarning, generate, make_multilabel, twin
from .hypothesis import Ball, Box, Hypothesis, Jitter, Region, Rules, Shape, Stage

if _TYPE_CHECKING:
    from . import challenges, classifiers, evaluation, experiments, plots, splitters, streams, suites

__all__ = [
    "Ball",
    "Benchmark",
    "Box",
    "Dataset",
    "Hypothesis",
    "Jitter",
    "Region",
    "Rules",
    "Search",
    "Shape",
    "Stage",
    "Target",
    "TargetMissedWarning",
    "__version__",
    "challenges",
    "classifiers",
    "datasets",
    "evaluation",
    "evolve",
    "experiments",
    "fitness",
    "generate",
    "make_multilabel",
    "make_pareto_toolbox",
    "make_toolbox",
    "measures",
    "noise",
    "operators",
    "plots",
    "splitters",
    "streams",
    "suites",
    "twin",
]


def __getattr__(name: str) -> _Any:
    """Load, on first use, the parts that need scikit-learn or pandas."""
    if name in __all__:
        return _importlib.import_module(f"{__name__}.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
