"""The columns that a benchmark shows: what each is to the labels, and the redundant and irrelevant ones added."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from ..._common.random import Stream, stream
from ...datasets import stack_rows
from ...hypothesis import Hypothesis, label_inputs
from .._request import Request
from ._own_rows import OwnRows

_MOST_SOURCES = 3


def column_roles(hypothesis: Hypothesis, request: Request, seed: int) -> dict[str, Any]:
    """Return the record of every column's role, and of how the added ones are made."""
    constant = constant_labels_of(request.wanted_frequencies)
    reads = label_inputs(hypothesis, constant, in_unit_cube=request.distribution == "uniform")
    width, relevant = request.n_features, np.flatnonzero(reads.any(axis=0)).tolist()
    ranges = None if request.X is None else request.X.ranges
    scales = np.ones(width) if ranges is None else ranges
    varying = np.flatnonzero(scales)
    sources = np.array(relevant) if relevant else varying
    mixtures = [_mixture(sources, scales, stream(seed, Stream.REDUNDANT, n)) for n in range(request.n_redundant)]
    added = list(range(width, width + request.n_redundant + request.n_irrelevant))
    mixed, unrelated = added[: request.n_redundant], added[request.n_redundant :]
    return {
        "relevant": relevant,
        "redundant": mixed if relevant else [],
        "irrelevant": sorted({*range(width), *unrelated, *([] if relevant else mixed)}.difference(relevant)),
        "mixtures": [{"column": column, **mixture} for column, mixture in zip(mixed, mixtures, strict=True)],
        "shuffled": [],
    }


def constant_labels_of(frequencies: Any) -> list[int]:
    return [label for label, share in enumerate(frequencies or ()) if share in (0, 1)]


def add_columns(splits: dict[str, Any], record: dict[str, Any], request: Request, seed: int) -> dict[str, Any]:
    """Return the splits with the new columns after their own. The record gains the sources of any shuffled copies."""
    if not (request.n_redundant or request.n_irrelevant):
        return splits
    whole = stack_rows(list(splits.values()))
    by_column = whole if isinstance(whole, np.ndarray) else whole.tocsc()
    columns = [mix(by_column, mixture) for mixture in record["mixtures"]]
    for n in range(request.n_irrelevant):
        source = stream(seed, Stream.IRRELEVANT, n)
        if request.X is None:
            columns.append(request.inputs.unrelated(source, whole.shape[0], n))
        else:  # a shuffled column cannot be told from the others by its values alone
            copied = int(source.choice(np.flatnonzero(request.X.ranges)))
            record["shuffled"].append({"column": request.n_features + len(columns), "source": copied})
            columns.append(by_column[:, [copied]][source.permutation(whole.shape[0])])
    whole, ends = _append(whole, columns), np.cumsum(request.sizes)
    return {split: whole[end - size : end] for split, size, end in zip(splits, request.sizes, ends, strict=True)}


def describe_columns(
    request: Request, own: OwnRows | None, label_names: list[str] | None, shuffled: Iterable[Any] = ()
) -> dict[str, Any]:
    """Return the names and kinds for each split's `Dataset`. A name of ours gives way to one of the user's."""
    given = own.inputs.feature_names if own is not None and own.is_named else []
    if clashes := set(given).intersection(label_names or ()):
        raise ValueError(f"{min(clashes)!r} is the name of both a label and a column of X; rename or drop the column")
    taken, width = {*given, *(label_names or ())}, request.n_features + request.n_redundant + request.n_irrelevant
    names = given + _free_names("x", range(len(given), width), taken)
    columns = {"feature_names": names, "label_names": label_names or _free_names("y", range(request.n_labels), taken)}
    if own is None:
        return columns
    kinds = own.inputs.feature_kinds + ["numeric"] * (width - request.n_features)
    by_name: dict[str, Any] = {"categories": dict(own.inputs.categories), "date_formats": dict(own.inputs.date_formats)}
    for copy in shuffled:  # which is of its source's kind
        kinds[copy["column"]] = kinds[copy["source"]]
        for known in by_name.values():
            if names[copy["source"]] in known:
                known[names[copy["column"]]] = known[names[copy["source"]]]
    return {**columns, "feature_kinds": kinds, **by_name}


def _free_names(prefix: str, numbers: Iterable[int], taken: set[str]) -> list[str]:
    names = []
    for number in numbers:
        name = f"{prefix}{number}"
        while name in taken:
            name += "_"
        names.append(name)
    return names


def _mixture(sources: np.ndarray, scales: np.ndarray, source: np.random.Generator) -> dict[str, Any]:
    chosen = np.sort(source.choice(sources, min(_MOST_SOURCES, len(sources)), replace=False))
    shares = source.uniform(0.5, 1.5, len(chosen))  # none so small that its column hardly counts
    return {"sources": chosen.tolist(), "weights": (shares / shares.sum() / scales[chosen]).tolist()}


def mix(X: Any, mixture: dict[str, Any]) -> Any:
    terms = [X[:, [column]] * weight for column, weight in zip(mixture["sources"], mixture["weights"], strict=True)]
    return sum(terms[1:], terms[0])


def _append(X: Any, columns: list[Any]) -> Any:
    if isinstance(X, np.ndarray):
        return np.column_stack([X, *columns])
    from scipy import sparse

    return sparse.hstack([X, *columns], format="csr")
