"""Further scores in a spec: by name, as `module:function`, or as a table from names to `module:function`."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ... import measures
from ...datasets import SPLITS, Dataset
from ._references import check_reference, resolve_function

# The columns of results.csv that are neither settings nor measures of a file.
_RESERVED = {
    *("dataset_id", "problem_id", "repeat", "seed", "status", "error", "tasks", "params", "fold", "n_test"),
    *("converged", "best_loss", "generations", "evaluations", "moves", "setting"),
    *("size_error", "label_distribution_error", "empty_pairs", "unavoidable_empty_pairs", "problem_cases"),
}


def read_scores(entry: Any) -> dict[str, str | None]:
    """Return each score's reference by its name. Ours have none."""
    scores: dict[str, str | None] = {}
    for item in entry if isinstance(entry, list) else [entry]:
        named: dict[str, str | None]
        if isinstance(item, dict):
            named = {name: check_reference(reference) for name, reference in item.items()}
        elif not isinstance(item, str):
            raise ValueError(f"expected a name, module:function, or a table of those by name, got {item!r}")
        else:
            named = {check_reference(item).partition(":")[2]: item} if ":" in item else {item: None}
        for name, reference in named.items():
            if scores.setdefault(name, reference) != reference:
                raise ValueError(f"two different scores are both called {name!r}; write {{ name = 'module:function' }}")
    return scores


def build_scores(scores: Mapping[str, str | None]) -> list[Any]:
    """Return the argument `scores` of `holdout`."""
    return [name if reference is None else {name: resolve_function(reference)} for name, reference in scores.items()]


def check_score_names(names: set[str], settings: set[str]) -> None:
    """Refuse a score of the user's that another column of results.csv would hide."""
    taken = {*_RESERVED, *settings, *measures.describe(Dataset(np.eye(2), np.eye(2)))} if names else set()
    for name in sorted(names):
        if name in taken or name.partition("_")[0] in SPLITS or name.endswith(("_seconds", "_bound")):
            raise ValueError(f"results.csv keeps the name {name!r} for itself; give the score another")
