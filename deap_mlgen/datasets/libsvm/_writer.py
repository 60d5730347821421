"""Multilabel LIBSVM, and the Extreme Classification Repository's format, which adds a header to it."""

from typing import TextIO

import numpy as np

from .._blocks import sparse_rows
from .._dataset import Dataset
from .._layout import Layout
from .._numbers import parse_float, spell_number
from .._source import warn


def write_libsvm(dataset: Dataset, file: TextIO, layout: Layout) -> None:
    _warn_of_losses(dataset, layout.format)
    has_header = layout.format == "xmc"
    first = 0 if has_header or layout.zero_based else 1
    # Readers learn the width and the first index from the indices that occur, so the first row may get explicit zeros.
    edges = {dataset.n_features - 1, 0 if layout.zero_based else dataset.n_features - 1} - {-1}
    # Nothing of the kind can show a last label that never occurs. LIBSVM's own tools refuse comments, so only then.
    needs_note = not (dataset.Y[:, -1].any() and dataset.n_features)
    note = f" # {dataset.n_features} inputs, {dataset.n_labels} labels" if needs_note else ""
    if has_header:
        file.write(f"{dataset.n_samples} {dataset.n_features} {dataset.n_labels}\n")
        edges, note = set(), ""
    elif not dataset.n_samples:
        file.write(f"{note.lstrip()}\n")
    for columns, values, labels in sparse_rows(dataset):
        inputs = dict(zip(columns, values, strict=True))
        if edges:
            inputs = dict(sorted((dict.fromkeys(edges, 0.0) | inputs).items()))
        if not inputs and not labels and dataset.n_features:  # other readers pass over a blank line
            inputs = {0: 0.0}
        pairs = " ".join(f"{column + first}:{spell_number(value)}" for column, value in inputs.items())
        file.write(f"{','.join(map(str, labels))} {pairs}{note}\n")
        if note and not labels and not inputs:
            raise ValueError("LIBSVM cannot start with a row that has no label where there are no inputs; write 'xmc'")
        edges, note = set(), ""


def _warn_of_losses(dataset: Dataset, format: str) -> None:
    coded = [
        name
        for name, kind in zip(dataset.feature_names, dataset.feature_kinds, strict=True)
        if kind == "date"
        or any(parse_float(text) != code for code, text in enumerate(dataset.categories.get(name, ())))
    ]
    if coded:
        warn(
            f"{format} holds only numbers, so texts are written as their codes and dates as milliseconds, "
            f"in {len(coded)} of the inputs (the first is {coded[0]!r}); ARFF keeps them"
        )
    if np.isnan(dataset.X if isinstance(dataset.X, np.ndarray) else dataset.X.data).any():
        warn(f"{format} has no missing values, so they are written as NaN, which other tools may refuse")
