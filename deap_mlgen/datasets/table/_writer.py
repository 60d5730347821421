"""CSV and TSV with a header: the inputs, then the labels."""

import csv
import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain, islice
from typing import TextIO

import numpy as np

from ..._text import quote_cell
from .._blocks import Speller, code_speller, dense_blocks, spell_inputs
from .._dataset import Dataset
from .._dates import spell_iso
from .._labels import check_distinct
from .._layout import Layout, column_order
from .._numbers import parse_float
from .._tags import split_tags
from ._cells import escape_name, escape_value, is_like_data, looks_numeric
from ._rows import allow_long_cells


def write_table(dataset: Dataset, file: TextIO, layout: Layout) -> None:
    """Write numbers in the shortest form that reads back exactly, missing values as empty cells, labels as 0 and 1."""
    delimiter = layout.delimiter or ("\t" if layout.format == "tsv" else ",")
    label_names = dataset.label_names if layout.tags is None else [layout.tags]
    check_distinct(dataset.feature_names, label_names)
    names = [*dataset.feature_names, *label_names]
    order = column_order(dataset.n_features, layout.label_columns or tuple(range(dataset.n_features, len(names))))
    rows = _rows(dataset, layout, order, delimiter)
    first = list(islice(rows, 1))
    allow_long_cells()
    header = [escape_name(names[column]) for column in order]
    if is_like_data(header, next(csv.reader(first, delimiter=delimiter), None)):
        header = [escape_value(names[column]) for column in order]
    file.write("\n" * (layout.header_line - 1))  # or the original's option would pass over rows
    file.write(delimiter.join(_quote(name, delimiter) for name in header) + "\n")
    file.writelines(chain(first, rows))


def _quote(text: str, delimiter: str) -> str:
    if "\0" in text:
        raise ValueError(f"a table cannot hold the zero byte in {text!r}; write ARFF")
    return quote_cell(text, delimiter)


def _rows(dataset: Dataset, layout: Layout, order: list[int], delimiter: str) -> Iterator[str]:
    quote = partial(_quote, delimiter=delimiter)
    spellers = _spellers(dataset, layout.decimal, quote)
    is_plain = order == sorted(order) and layout.tags is None and dataset.n_features and delimiter.isascii()
    for X, Y in dense_blocks(dataset):
        if is_plain and set(spellers) == {repr} and not np.isnan(X).any():
            yield from _plain_rows(X, Y, delimiter)
            continue
        for cells, labels in zip(spell_inputs(X, spellers, ""), Y.tolist(), strict=True):
            if layout.tags is None:
                cells += map("01".__getitem__, labels)
            else:
                tags = [name for name, value in zip(dataset.label_names, labels, strict=True) if value]
                cells.append(quote(_join_tags(tags, layout.tag_separator, any(cells))))
            yield delimiter.join(map(cells.__getitem__, order)) + "\n"


def _plain_rows(X: np.ndarray, Y: np.ndarray, delimiter: str) -> Iterator[str]:
    # Labels are most of the cells, and NumPy spells them far faster than a loop does.
    labels = np.full((len(Y), 2 * Y.shape[1]), ord(delimiter), dtype=np.uint8)
    labels[:, 1::2] = Y + ord("0")
    for inputs, text in zip(X.tolist(), labels, strict=True):
        yield f"{delimiter.join(map(repr, inputs))}{text.tobytes().decode()}\n"


def _join_tags(tags: list[str], separator: str, has_inputs: bool) -> str:
    text = separator.join(tags)
    if split_tags(text, separator) != tags or not (tags or has_inputs):  # a row of empty cells would be passed over
        return repr(tags)
    return text and escape_name(text)


def _is_numeral(text: str) -> bool:
    return text == text.strip() and looks_numeric(text) and parse_float(text) is not None


def _spellers(dataset: Dataset, decimal: str, quote: Callable[[str], str]) -> list[Speller]:
    def with_comma(value: float) -> str:
        # 1,234 alone would be ambiguous, and a fourth decimal is not.
        return quote(re.sub(r"(?<=,\d{3})$", "0", repr(value).replace(".", ",")))

    spellers: list[Speller] = []
    for name, kind in zip(dataset.feature_names, dataset.feature_kinds, strict=True):
        if kind == "numeric":
            spellers.append(repr if decimal == "." else with_comma)
        elif kind == "date":
            spellers.append(spell_iso)
        elif all(map(_is_numeral, dataset.categories[name])):
            spellers.append(code_speller(dataset.categories[name]))  # numbers are never escaped
        else:
            spellers.append(code_speller([quote(escape_value(text)) for text in dataset.categories[name]]))
    return spellers
