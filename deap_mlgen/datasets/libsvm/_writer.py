"""Writes LIBSVM and xmc."""

from collections.abc import Iterable, Iterator

import numpy as np

from .._dataset import Dataset, described
from .._layout import Layout
from .._matrices import stored
from .._messages import warn
from .._numbers import parse_float
from .._spelling import sparse_rows, spell_number


def libsvm_lines(dataset: Dataset, layout: Layout, own_rows: Iterable[str] | None = None) -> Iterator[str]:
    """`own_rows` are the rows as a file spelled them."""
    first = 1 - layout.settled.get("zero_based", layout.format == "xmc" and own_rows is None)
    # Readers learn the width and the first index from the indices that occur, so the first row may get explicit zeros.
    edges = {dataset.n_features - 1 + first, *[0] * (not first)} if dataset.n_features else set()
    # Nothing of the kind can show a last label that never occurs. LIBSVM's own tools refuse comments, so only then.
    needs_note = not (dataset.Y[:, -1].sum() and dataset.n_features)
    note = f" # {dataset.n_features} inputs, {dataset.n_labels} labels" if needs_note else ""
    if layout.format == "xmc":
        yield f"{dataset.n_samples} {dataset.n_features} {dataset.n_labels}\n"
        edges, note = set(), ""
    elif note or not first:
        cause = "counts its inputs from 0" if not note else "needs a comment, since its last label is on no row"
        warn(f"LibMultiLabel will refuse a LIBSVM file that {cause}; scikit-learn reads it")
    if not dataset.n_samples and note:
        yield f"{note.lstrip()}\n"
    for row in _spelled(dataset, layout.format, first) if own_rows is None else own_rows:
        text = row.partition("#")[0].rstrip("\r\n\x1a")
        if not text.strip() and dataset.n_features:  # other readers pass over a blank line
            text = f" {first}:0"
        if edges:
            pairs = {int(word.partition(":")[0]): word for word in text.split() if ":" in word}
            pairs = {index: f"{index}:0" for index in edges} | pairs
            text = " ".join(["".join(word for word in text.split() if ":" not in word), *map(pairs.get, sorted(pairs))])  # type: ignore[list-item]
        if note and not text.strip():
            raise ValueError("LIBSVM cannot start with a row that has no label where there are no inputs; write 'xmc'")
        yield f"{text}{note}\n"
        edges, note = set(), ""


def _spelled(dataset: Dataset, format: str, first: int) -> Iterator[str]:
    for name, kind, texts, _ in described(dataset):
        if kind == "date" or any(parse_float(text) != code for code, text in enumerate(texts or ())):
            loss = f"texts are written as their codes and dates as milliseconds (the first such input is {name!r})"
            warn(f"{format} holds only numbers, so {loss}; ARFF keeps them")
            break
    if np.isnan(stored(dataset.X)).any():
        warn(f"{format} has no missing values, so they are written as NaN, which other tools may refuse")
    for columns, values, labels in sparse_rows(dataset):
        pairs = (f"{column + first}:{spell_number(value)}" for column, value in zip(columns, values, strict=True))
        yield f"{','.join(map(str, labels))} {' '.join(pairs)}"
