"""Columns that each hold one label."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from .._common.matrices import Floats, Integers, Matrix, stored
from ._cells import parse_label, wrong_label
from ._messages import refusal


def distinct_cells(cells: pa.Array) -> tuple[list[str], Integers]:
    """Return a column's texts in the order in which they appear, and each row's place among them."""
    whole = cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells
    found = whole.dictionary_encode(null_encoding="encode")
    return found.dictionary.cast(pa.large_string()).fill_null("").to_pylist(), found.indices.to_numpy()


def convert(cells: pa.Array, lines: Integers, parse: Callable[[str], float]) -> Floats:
    """Parse each distinct cell once. If that raises a `ValueError`, name the cell's first line."""
    texts, places = distinct_cells(cells)
    values = np.empty(len(texts))
    for place, text in enumerate(texts):
        try:
            values[place] = parse(text)
        except ValueError as error:
            raise refusal(error, lines[np.argmax(places == place)]) from None
    return values[places]


def read_labels(columns: dict[str, pa.Array], lines: Integers, missing: str | None) -> tuple[Matrix, Integers]:
    codes = [convert(cells, lines, partial(parse_label, name)) for name, cells in columns.items()]
    return binary_labels(np.reshape(codes, (len(codes), len(lines))).T, list(columns), lines, missing)


def binary_labels(codes: Matrix, names: Sequence[object], lines: Any, missing: str | None) -> tuple[Matrix, Integers]:
    """Return labels of 0 and 1, or of -1 and 1, as truths, and the rows in which one is missing."""
    values = stored(codes)
    absent = 0 if np.count_nonzero(values) < len(lines) * len(names) else -1
    for value in values[~np.isin(values, (0, absent, 1)) & ~(np.isnan(values) & bool(missing))]:
        rows, columns = (codes == value if value == value else codes != codes).nonzero()
        raise refusal(wrong_label(names[columns[0]], f"{value:g}"), lines[rows[0]])
    return codes == 1, (codes != codes).nonzero()[0]
