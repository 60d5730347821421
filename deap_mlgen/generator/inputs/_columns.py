"""The columns that a benchmark shows: their names, and the redundant and irrelevant ones that are added."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._common.hierarchy import named_parents
from ..._common.matrices import is_sparse, stack_rows
from ..._common.random import stream
from .._settings import Settings

_MOST_SOURCES = 3


@dataclass(frozen=True)
class Mixture:
    """A redundant column: the weighted sum of some relevant ones."""

    column: int
    sources: list[int]
    weights: list[float]

    def apply(self, X: Any) -> Any:
        terms = [X[:, [source]] * weight for source, weight in zip(self.sources, self.weights, strict=True)]
        return sum(terms[1:], terms[0])


def draw_mixtures(is_relevant: NDArray[np.bool_], settings: Settings) -> list[Mixture]:
    scales = np.ones(settings.n_features) if settings.X is None else settings.X.ranges
    candidates = np.flatnonzero(is_relevant if is_relevant.any() else scales)
    mixtures = []
    for number in range(settings.n_redundant):
        rng = stream(settings.rows_seed, "redundant", number)
        sources = np.sort(rng.choice(candidates, min(_MOST_SOURCES, len(candidates)), replace=False))
        shares = rng.uniform(0.5, 1.5, len(sources))  # none so small that its column hardly counts
        weights = shares / shares.sum() / scales[sources]
        mixtures.append(Mixture(settings.n_features + number, sources.tolist(), weights.tolist()))
    return mixtures


def shuffled_columns(settings: Settings) -> dict[int, tuple[int, np.random.Generator]]:
    """Return, for each irrelevant column, the user's own column that it copies, and the generator that shuffles it.

    A shuffled column cannot be told from the others by its values alone.
    """
    if settings.X is None:
        return {}
    first = settings.n_features + settings.n_redundant
    varying = np.flatnonzero(settings.X.ranges)
    rngs = [stream(settings.rows_seed, "irrelevant", number) for number in range(settings.n_irrelevant)]
    return {column: (int(rng.choice(varying)), rng) for column, rng in enumerate(rngs, first)}


def add_columns(splits: dict[str, Any], mixtures: Sequence[Mixture], settings: Settings) -> dict[str, Any]:
    """Return the splits with the redundant and the irrelevant columns after their own."""
    if settings.n_columns == settings.n_features:
        return splits
    from scipy import sparse

    whole = stack_rows(list(splits.values()))
    n_rows = sum(settings.sizes)
    by_column = whole.tocsc() if is_sparse(whole) else whole
    added = [mixture.apply(by_column) for mixture in mixtures]
    added += [by_column[:, [source]][rng.permutation(n_rows)] for source, rng in shuffled_columns(settings).values()]
    for number in range(settings.n_irrelevant if settings.X is None else 0):
        added.append(settings.inputs.unrelated(stream(settings.rows_seed, "irrelevant", number), n_rows, number))
    whole = sparse.hstack([whole, *added], format="csr") if is_sparse(whole) else np.column_stack([whole, *added])
    ends = np.cumsum(settings.sizes)
    return {split: whole[end - size : end] for split, size, end in zip(splits, settings.sizes, ends, strict=True)}


def column_names(settings: Settings) -> list[str]:
    """Return the names of the columns that are shown. One of ours gives way to one of the user's."""
    given = settings.X.inputs.feature_names if settings.X is not None and settings.X.is_named else []
    clashes = set(given).intersection(settings.label_names)
    if clashes:
        raise ValueError(f"{min(clashes)!r} is the name of both a label and a column of X; rename or drop the column")
    return given + _free_names("x", range(len(given), settings.n_columns), {*given, *settings.label_names})


def describe_columns(settings: Settings) -> dict[str, Any]:
    """Return the names and kinds for each split's `Dataset`."""
    names = column_names(settings)
    label_names = list(settings.label_names) or _free_names("y", range(settings.n_labels), set(names))
    labels = {"label_names": label_names, "label_parents": named_parents(settings.rules.hierarchy, label_names)}
    if settings.X is None:
        return {"feature_names": names, **labels}
    own = settings.X.inputs
    kinds = own.feature_kinds + ["numeric"] * (settings.n_columns - settings.n_features)
    by_name: dict[str, Any] = {"categories": dict(own.categories), "date_formats": dict(own.date_formats)}
    for column, (source, _) in shuffled_columns(settings).items():
        kinds[column] = kinds[source]
        for known in by_name.values():
            if names[source] in known:
                known[names[column]] = known[names[source]]
    return {"feature_names": names, "feature_kinds": kinds, **labels, **by_name}


def _free_names(prefix: str, numbers: Iterable[int], taken: set[str]) -> list[str]:
    names = []
    for number in numbers:
        name = f"{prefix}{number}"
        while name in taken:
            name += "_"
        names.append(name)
    return names
