"""What a worker loads before its first task of each kind. Every worker pays for it, so it limits the speed-up."""

import gc
import importlib
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from ..._clock import untimed
from ...generator import Search, TargetMissedWarning, generate

_OBJECTS_BETWEEN_COLLECTIONS = 100_000


@contextmanager
def _loading() -> Iterator[None]:
    """Keep the garbage collector off what is loaded. It would slow the loading, and joblib runs it every second."""
    thresholds = gc.get_threshold()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    try:
        with untimed():
            yield
        gc.freeze()
    finally:
        gc.set_threshold(*thresholds)


@cache
def load_search(refine: bool) -> None:
    """Keep compiling and loading out of the first search's time."""
    with _loading(), warnings.catch_warnings(action="ignore", category=TargetMissedWarning):
        search = Search("tuned" if refine else "paper", population_size=4, ngen=1)
        generate(2, cardinality=1, dependency=0.3, n_train=20, n_validation=0, n_test=0, search=search, random_state=0)


@cache
def load_package(name: str) -> None:
    with _loading():
        importlib.import_module(f"deap_mlgen.{name}")
