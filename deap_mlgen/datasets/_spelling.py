"""A dataset's rows as text, some at a time: as a table, and as the other writers need them."""

import csv
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice

import numpy as np

from .._common.checks import as_matrix, row_chunks
from .._common.matrices import csr
from .._common.text import quote_cell
from ._cells import escape_name, escape_value, is_like_data, spell_iso
from ._columns import Input
from ._dataset import Dataset, check_distinct, described
from ._formats import Layout

Speller = Callable[[float], str]


def dense_lines(dataset: Dataset, spellers: Sequence[Speller], missing: str, gap: str, is_meka: bool) -> Iterator[str]:
    """Yield rows with `gap` between their cells. The labels come last, except in MEKA's."""
    for rows in row_chunks(dataset.n_samples, dataset.n_features + dataset.n_labels, cells=1 << 18):
        X = as_matrix("X", dataset.X[rows])
        Y = as_matrix("Y", dataset.Y[rows])
        # Labels are most of the cells, and NumPy spells them far faster than a loop does.
        for row, digits in zip(X.tolist(), (Y + ord("0")).astype(np.uint8), strict=True):
            cells = [spell(value) if value == value else missing for spell, value in zip(spellers, row, strict=True)]
            cells.insert(0 if is_meka else len(cells), gap.join(digits.tobytes().decode()))
            yield gap.join(cells) + "\n"


def sparse_rows(dataset: Dataset) -> Iterator[tuple[list[int], list[float], list[int]]]:
    """Yield each row's inputs that are not zero (their columns, and their values), and the labels that it has."""
    for rows in row_chunks(dataset.n_samples, 1, cells=1024):
        X = csr(dataset.X[rows]).tolil()
        yield from zip(X.rows, X.data, csr(dataset.Y[rows]).tolil().rows, strict=True)


def code_speller(texts: Sequence[str]) -> Speller:
    by_code: dict[float, str] = dict(enumerate(texts))
    return by_code.__getitem__


def spell_number(value: float) -> str:
    """Return the shortest text that reads back exactly, in Java too."""
    return repr(value).removesuffix(".0").replace("inf", "Infinity").replace("nan", "NaN")


def table_lines(dataset: Dataset, layout: Layout) -> Iterator[str]:
    """Yield the inputs in the shortest form that reads back exactly, missing ones as empty cells, then the labels."""
    delimiter = "\t" if layout.format == "tsv" else ","
    check_distinct(dataset)
    rows = dense_lines(dataset, [_cell_speller(each) for each in described(dataset)], "", delimiter, False)
    first = list(islice(rows, 1))
    names = header_cells(dataset.feature_names + dataset.label_names, next(csv.reader(first, delimiter=delimiter), []))
    yield from chain([delimiter.join(map(quote_cell, names)) + "\n"], first, rows)


def header_cells(names: list[str], first_row: list[str]) -> list[str]:
    """Escape the names, so that no spreadsheet runs them, and so that they cannot be taken for a row."""
    header = list(map(escape_name, names))
    return list(map(escape_value, names)) if is_like_data(header, first_row) else header


def _cell_speller(column: Input) -> Speller:
    texts = column.categories
    if texts is None:
        return repr if column.kind == "numeric" else spell_iso
    if "\0" in "".join(texts):
        raise ValueError(f"a table cannot hold the zero byte in the input {column.name!r}; write ARFF")
    are_numbers = all(re.fullmatch(r"-?[0-9]+(\.[0-9]+)?", text) for text in texts)  # which are never escaped
    return code_speller(texts if are_numbers else [quote_cell(escape_value(text)) for text in texts])
