"""Columns that each hold one label."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ._cells import is_missing, label_code
from ._matrices import Floats, Integers, Matrix, csr
from ._messages import refusal, show


def distinct_cells(cells: pa.Array) -> tuple[list[str], Integers]:
    """Return a column's texts in the order in which they appear, and each row's place among them."""
    found = cells.unique()
    texts = found.cast(pa.large_string()).fill_null("")
    return texts.to_pylist(), np.asarray(pc.index_in(cells, found))


def convert(
    cells: pa.Array, lines: Integers, parse: Callable[[str], float | None], explain: Callable[[str], str]
) -> Floats:
    """Parse each distinct cell once, and refuse the first for which `parse` gives None."""
    texts, places = distinct_cells(cells)
    values = list(map(parse, texts))
    if None in values:
        place = values.index(None)
        raise refusal(explain(texts[place]), lines[np.argmax(places == place)])
    return np.array(values, dtype=np.float64)[places]


def wrong_label(name: object, text: str) -> str:
    if is_missing(text):
        way_out = "pass missing_labels= as 'zero' to read it as 0, or as 'drop' to leave out its row"
        return f"label {name!r} has a missing value; a label must be 0 or 1, so {way_out}"
    rule = "labels are 0 and 1, or -1 and 1, and these have all three" if text == "-1" else "a label must be 0 or 1"
    return f"label {name!r} has the value {show(text)}; {rule}"


def read_labels(columns: dict[str, pa.Array], lines: Integers, allows_missing: bool) -> tuple[Matrix, Integers]:
    codes = [convert(cells, lines, label_code, partial(wrong_label, name)) for name, cells in columns.items()]
    return binary_labels(np.reshape(codes, (len(codes), len(lines))).T, list(columns), lines, allows_missing)


def binary_labels(codes: Matrix, names: Sequence[object], lines: Any, allows_missing: bool) -> tuple[Matrix, Integers]:
    """Return labels of 0 and 1, or of -1 and 1, as CSR, and the rows in which one is missing."""
    marks = csr(codes).tocoo()
    absent = 0 if marks.count_nonzero() < len(lines) * len(names) else -1
    is_unknown = np.isnan(marks.data)
    for at in np.flatnonzero(~np.isin(marks.data, (absent, 1)) & ~(is_unknown & allows_missing)):
        raise refusal(wrong_label(names[marks.col[at]], f"{marks.data[at]:g}"), lines[marks.row[at]])
    return marks == 1, marks.row[is_unknown]
