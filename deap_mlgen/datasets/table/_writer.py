"""CSV and TSV with a header."""

import csv
import re
from collections.abc import Collection, Iterable, Iterator
from functools import partial
from itertools import chain, islice

import numpy as np

from ..._text import escape_cell, is_formula, quote_cell
from .._blocks import Speller, code_speller, dense_blocks, spell_inputs
from .._dataset import Dataset
from .._dates import spell_iso
from .._labels import check_distinct
from .._layout import Layout
from .._numbers import parse_float
from ._cells import escape_name, escape_value, is_like_data, looks_numeric
from ._rows import Table, allow_long_cells


def table_lines(dataset: Dataset, layout: Layout) -> Iterator[str]:
    """Yield the inputs in the shortest form that reads back exactly, missing ones as empty cells, then the labels."""
    delimiter = "\t" if layout.format == "tsv" else ","
    check_distinct(dataset.feature_names, dataset.label_names)
    rows = _rows(dataset, delimiter)
    first = list(islice(rows, 1))
    allow_long_cells()
    header = _header([*dataset.feature_names, *dataset.label_names], next(csv.reader(first, delimiter=delimiter), None))
    yield from chain([delimiter.join(_quote(name, delimiter) for name in header) + "\n"], first, rows)


def own_cells(table: Table, text_columns: Collection[int], header_line: int) -> tuple[str, list[str], np.ndarray]:
    """Return a table's header and rows with the cells that it has, and how many of each row's had to be escaped."""

    needs_quotes = re.compile('^"|[\t\r\n]' if table.delimiter == "\t" else f'["\r\n{re.escape(table.delimiter)}]')

    def join(row: Iterable[str]) -> str:
        # Many programs take the quotes in a TSV file for text, so a cell gets them only if it needs them.
        cells = (quote_cell(cell, table.delimiter) if needs_quotes.search(cell) else cell for cell in row)
        return table.delimiter.join(cells if table.quoting else row) + "\n"

    lines: list[str] = []
    n_escaped = np.zeros(len(table.lines), int)
    for block in zip(*table.parts, strict=True):
        columns = [part.split("\0") for part in block]
        for cells in (columns[at] for at in text_columns):
            for row, cell in enumerate(cells):
                if is_formula(text := cell.strip()) and text[0] != "'" and not _is_numeral(text):
                    cells[row] = escape_cell(text)
                    n_escaped[len(lines) + row] += 1
        lines += map(join, zip(*columns, strict=True))
    n_escaped[:1] += sum(map(is_formula, table.names))
    header = join(_header(table.names, [parts[0].partition("\0")[0] for parts in table.parts]))
    return "\n" * (header_line - 1) + header, lines, n_escaped  # or the original's option would pass over rows


def _header(names: list[str], first_row: list[str] | None) -> list[str]:
    header = list(map(escape_name, names))
    return list(map(escape_value, names)) if is_like_data(header, first_row) else header


def _quote(text: str, delimiter: str) -> str:
    if "\0" in text:
        raise ValueError(f"a table cannot hold the zero byte in {text!r}; write ARFF")
    return quote_cell(text, delimiter)


def _rows(dataset: Dataset, delimiter: str) -> Iterator[str]:
    spellers = list(map(partial(_speller, dataset, delimiter), dataset.feature_names, dataset.feature_kinds))
    for X, Y in dense_blocks(dataset):
        # Labels are most of the cells, and NumPy spells them far faster than a loop does.
        labels = np.full((len(Y), 2 * Y.shape[1]), ord(delimiter), dtype=np.uint8)
        labels[:, 1::2] = Y + ord("0")
        is_plain = set(spellers) == {repr} and not np.isnan(X).any()
        rows = (map(repr, row) for row in X.tolist()) if is_plain else spell_inputs(X, spellers, "")
        for inputs, text in zip(rows, labels[:, not spellers :], strict=True):
            yield f"{delimiter.join(inputs)}{text.tobytes().decode()}\n"


def _is_numeral(text: str) -> bool:
    return text == text.strip() and looks_numeric(text) and parse_float(text) is not None


def _speller(dataset: Dataset, delimiter: str, name: str, kind: str) -> Speller:
    if name not in dataset.categories:
        return repr if kind == "numeric" else spell_iso
    texts = dataset.categories[name]
    are_numbers = all(map(_is_numeral, texts))  # which are never escaped
    return code_speller(texts if are_numbers else [_quote(escape_value(text), delimiter) for text in texts])
