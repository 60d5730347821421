"""What a worker loads before its first task of each kind. Every worker pays for it, so it limits the speed-up."""

import gc
import importlib
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from ..._common.clock import untimed
from ..._common.collector import collecting_rarely
from ...generator import Search, TargetMissedWarning, generate


@contextmanager
def _loading() -> Iterator[None]:
    """Keep the garbage collector off what is loaded. It would slow the loading, and joblib runs it every second."""
    with collecting_rarely(), untimed():
        yield
        gc.freeze()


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
