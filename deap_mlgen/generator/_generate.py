"""`generate`: a benchmark with the measures that are asked for."""

from typing import Any

import numpy as np

from .._common.checks import check_integer
from .._common.random import RandomState
from .._common.settings import refuse_unknown, takes_settings
from ._benchmark import Benchmark, build
from ._search import Search, check_search
from ._settings import SETTINGS, resolve_settings


@takes_settings(SETTINGS)
def generate(
    n_labels: int,
    *,
    cardinality: float | None,
    dependency: float | None,
    search: Search | None = None,
    random_state: RandomState = None,
    progress: bool = False,
    **settings: Any,
) -> Benchmark:
    """Return training, validation and test sets of a problem that has the given cardinality and dependency.

    Args:
        search: the recipe, its settings and its operators.
        random_state: the seed. With None one is drawn, or taken from the checkpoint; the report has it.
        progress: show a progress bar on standard error.

    Raises:
        ValueError: for an argument outside its range, targets that contradict each other, missing values in `X`, or a
            checkpoint that is damaged or has other settings.

    Warns:
        TargetMissedWarning: if the result, which then has `converged=False`, is not on target.
    """
    refuse_unknown("generate", settings, SETTINGS)
    search = check_search(search)
    resolved = resolve_settings(search, n_labels=n_labels, cardinality=cardinality, dependency=dependency, **settings)
    return build(resolved, search, random_state, progress)


def make_multilabel(
    n_samples: int,
    n_labels: int,
    *,
    cardinality: float | None,
    dependency: float | None,
    random_state: RandomState = None,
    **settings: Any,
) -> tuple[np.ndarray, np.ndarray]:
    """Return `X` and `Y`: independent rows of a problem that has the given cardinality and dependency.

    It is `generate` with a single split, and takes that function's other settings.

    Warns:
        TargetMissedWarning: if the problem is not on target.
    """
    for name in {"n_train", "n_validation", "n_test"}.intersection(settings):
        raise TypeError(f"make_multilabel() makes one set of n_samples rows, and takes no {name}; use generate")
    sizes = {"n_train": check_integer("n_samples", n_samples, 1), "n_validation": 0, "n_test": 0}
    settings = {"fit": "population", **sizes, **settings}
    train = generate(
        n_labels, cardinality=cardinality, dependency=dependency, random_state=random_state, **settings
    ).train
    return train.X, train.Y
