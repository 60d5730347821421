"""The columns that a benchmark shows: what each is to the labels, and the redundant and irrelevant ones added."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from ..._random import Stream, stream
from ...datasets import stack_rows
from ...hypothesis import Hypothesis
from .._request import Request
from ._own_rows import OwnRows

_MOST_SOURCES = 3


def add_columns(
    splits: list[Any], hypothesis: Hypothesis, request: Request, seed: int, ranges: np.ndarray | None
) -> tuple[list[Any], dict[str, Any]]:
    """Return the splits with the new columns after their own, and the record of every column's role.

    `ranges` are those of the user's columns, or None for uniform ones.
    """
    width, relevant = request.n_features, _columns_read(hypothesis, request)
    scales = np.ones(width) if ranges is None else ranges
    varying = np.flatnonzero(scales)
    sources = np.array(relevant) if relevant else varying
    mixtures = [_mixture(sources, scales, stream(seed, Stream.REDUNDANT, n)) for n in range(request.n_redundant)]
    added = list(range(width, width + request.n_redundant + request.n_irrelevant))
    mixed, unrelated = added[: request.n_redundant], added[request.n_redundant :]
    record: dict[str, Any] = {
        "relevant": relevant,
        "redundant": mixed if relevant else [],
        "irrelevant": sorted({*range(width), *unrelated, *([] if relevant else mixed)}.difference(relevant)),
        "mixtures": [{"column": column, **mixture} for column, mixture in zip(mixed, mixtures, strict=True)],
        "shuffled": [],
    }
    if not added:
        return splits, record
    whole = stack_rows(splits)
    by_column = whole if isinstance(whole, np.ndarray) else whole.tocsc()
    columns = [_mix(by_column, **mixture) for mixture in mixtures]
    for n, column in enumerate(unrelated):
        source = stream(seed, Stream.IRRELEVANT, n)
        if ranges is None:
            columns.append(source.random(whole.shape[0]))
        else:  # a shuffled column cannot be told from the others by its values alone
            copied = int(source.choice(varying))
            record["shuffled"].append({"column": column, "source": copied})
            columns.append(by_column[:, [copied]][source.permutation(whole.shape[0])])
    whole, ends = _append(whole, columns), np.cumsum(request.sizes)
    return [whole[end - size : end] for size, end in zip(request.sizes, ends, strict=True)], record


def describe_columns(request: Request, own: OwnRows | None, label_names: list[str] | None) -> dict[str, Any]:
    """Return the names and kinds for each split's `Dataset`. A name of ours gives way to one of the user's."""
    given = own.inputs.feature_names if own is not None and own.is_named else []
    if clashes := set(given).intersection(label_names or ()):
        raise ValueError(f"{min(clashes)!r} is the name of both a label and a column of X; rename or drop the column")
    taken, width = {*given, *(label_names or ())}, request.n_features + request.n_redundant + request.n_irrelevant
    names: dict[str, Any] = {
        "feature_names": given + _free_names("x", range(len(given), width), taken),
        "label_names": label_names or _free_names("y", range(request.n_labels), taken),
    }
    if own is not None:
        names["feature_kinds"] = own.inputs.feature_kinds + ["numeric"] * (width - request.n_features)
        names |= {"categories": dict(own.inputs.categories), "date_formats": dict(own.inputs.date_formats)}
    return names


def describe_shuffled(columns: dict[str, Any], record: dict[str, Any]) -> None:
    """Give each shuffled copy the kind of its source."""
    names = columns["feature_names"]
    for copy in record["shuffled"]:
        columns["feature_kinds"][copy["column"]] = columns["feature_kinds"][copy["source"]]
        for by_name in (columns["categories"], columns["date_formats"]):
            if names[copy["source"]] in by_name:
                by_name[names[copy["column"]]] = by_name[names[copy["source"]]]


def _free_names(prefix: str, numbers: Iterable[int], taken: set[str]) -> list[str]:
    names = []
    for number in numbers:
        name = f"{prefix}{number}"
        while name in taken:
            name += "_"
        names.append(name)
    return names


def _columns_read(hypothesis: Hypothesis, request: Request) -> list[int]:
    """Return the columns that have a weight in a face of any label that is not meant to be constant."""
    read, first, width, frequencies = set[int](), 0, request.n_features, request.wanted_frequencies
    for stage in hypothesis.stages:
        features = np.array(stage.features)
        for label in range(first, first + stage.n_labels):
            if frequencies is None or 0 < frequencies[label] < 1:
                read.update(features[hypothesis[label].normals[:, : len(features)].any(axis=0)].tolist())
        first += stage.n_labels
    inputs = range(width) if hypothesis.input_scaling is None else hypothesis.input_scaling.groups[:width].tolist()
    return [column for column, each in enumerate(inputs) if each in read]


def _mixture(sources: np.ndarray, scales: np.ndarray, source: np.random.Generator) -> dict[str, Any]:
    chosen = np.sort(source.choice(sources, min(_MOST_SOURCES, len(sources)), replace=False))
    shares = source.uniform(0.5, 1.5, len(chosen))  # none so small that its column hardly counts
    return {"sources": chosen.tolist(), "weights": (shares / shares.sum() / scales[chosen]).tolist()}


def _mix(X: Any, sources: list[int], weights: list[float]) -> Any:
    terms = [X[:, [column]] * weight for column, weight in zip(sources, weights, strict=True)]
    return sum(terms[1:], terms[0])


def _append(X: Any, columns: list[Any]) -> Any:
    if isinstance(X, np.ndarray):
        return np.column_stack([X, *columns])
    from scipy import sparse

    return sparse.hstack([X, *columns], format="csr")
