"""CSV and TSV with a header."""

import re
from collections.abc import Collection, Iterable, Iterator
from itertools import chain, islice

import numpy as np

from ..._common.text import escape_cell, is_formula, quote_cell
from .._dataset import Dataset, Input, check_distinct, described
from .._dates import spell_iso
from .._layout import Layout
from .._numbers import parse_float
from .._spelling import Speller, code_speller, dense_lines
from ._cells import escape_name, escape_value, is_like_data, looks_numeric
from ._rows import Table, split_cells


def table_lines(dataset: Dataset, layout: Layout) -> Iterator[str]:
    """Yield the inputs in the shortest form that reads back exactly, missing ones as empty cells, then the labels."""
    delimiter = "\t" if layout.format == "tsv" else ","
    check_distinct(dataset)
    rows = dense_lines(dataset, [_speller(each, delimiter) for each in described(dataset)], "", delimiter, False)
    first = list(islice(rows, 1))
    header = _header([*dataset.feature_names, *dataset.label_names], next(split_cells(first, delimiter), None))
    yield from chain([delimiter.join(_quote(name, delimiter) for name in header) + "\n"], first, rows)


def own_cells(table: Table, text_columns: Collection[int], header_line: int) -> tuple[str, list[str], np.ndarray]:
    """Return a table's header and rows with the cells that it has, and how many of each row's had to be escaped."""
    needs_quotes = re.compile('^"|[\t\r\n]' if table.delimiter == "\t" else f'["\r\n{re.escape(table.delimiter)}]')

    def join(row: Iterable[str]) -> str:
        # Many programs take the quotes in a TSV file for text, so a cell gets them only if it needs them.
        cells = (quote_cell(cell, table.delimiter) if needs_quotes.search(cell) else cell for cell in row)
        return table.delimiter.join(cells if table.quoting else row) + "\n"

    lines, n_escaped = list[str](), np.zeros(len(table.lines), int)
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


def _is_numeral(text: str) -> bool:
    return text == text.strip() and looks_numeric(text) and parse_float(text) is not None


def _speller(column: Input, delimiter: str) -> Speller:
    if (texts := column.categories) is None:
        return repr if column.kind == "numeric" else spell_iso
    are_numbers = all(map(_is_numeral, texts))  # which are never escaped
    return code_speller(texts if are_numbers else [_quote(escape_value(text), delimiter) for text in texts])
