"""Whether a table's column holds numbers, dates or text, and their values."""

from collections.abc import Collection
from contextlib import suppress
from math import nan

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..._common.matrices import Floats, Integers
from .._cells import (
    LIKE_NUMBER,
    MISSING,
    MISSING_NUMBER,
    is_missing,
    parse_iso,
    parse_number,
    unescape,
)
from .._columns import Input, date_input
from .._labels import convert, distinct_cells
from .._messages import refusal, show
from ._table import Table, is_text, matches

_ISO_DATE = r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d.{0,20})?"
# 01/02/2024 may be in January or in February.
_LOCAL_DATE = (
    r"((\d\d?|\d{4})[-./ ](\d\d?|[A-Za-z]{3,9})[-./ ](\d\d|\d{4})|[A-Za-z]{3,9}\.? \d\d?, \d{4})([ T,]+\d\d?:.*)?"
)
# Dashes and dots, a limit such as <0.5, or an error such as #DIV/0!. One repeated word also marks a gap in numbers.
_GAP = r"[^\pL\pN]*|[<>≤≥]=? ?[0-9.,]+|#[A-Z/0]+[!?]"
_N_SAMPLED = 200


def find_kind(cells: pa.Array) -> str:
    """Return "numeric", "date" or "nominal". In a column of numbers or dates, any other cell is then an error."""
    if not is_text(cells):
        return "numeric"
    filled = cells.filter(~matches(cells, MISSING_NUMBER))
    is_number = matches(filled, LIKE_NUMBER)
    others = filled.filter(~is_number)
    if not len(others):
        return "nominal" if _are_codes(filled) and matches(filled, "[0-9]+").all() else "numeric"
    has_gaps = is_number.any() and (len(others.unique()) == 1 or matches(others, _GAP).all())
    if has_gaps or is_number.mean() >= 0.5:
        return "numeric"
    return "date" if matches(filled, f"{_ISO_DATE}|{_LOCAL_DATE}").mean() >= 0.5 else "nominal"


def _are_codes(cells: pa.Array) -> bool:
    """Whether whole numbers would lose digits: leading zeros, but for those of months and hours, or the 16th."""
    values = cells.unique()
    is_padded = matches(values, "0[0-9]").any() and matches(values, "[1-9]").any()
    return bool(is_padded or matches(values, "0[0-9]{2,}|-?[0-9]{17,}|-?9[0-9]{15}").any())


def find_decimal(table: Table, names: Collection[str], likely: str | None) -> str | None:
    """Go by the numbers that read in one way only, as 1,5 and 0.25 do. Return None if nothing settles it."""
    proofs = {}
    doubts = []
    for name in names:
        cells = table.columns[name]
        if cells.type == pa.float64():
            proofs["."] = name
        if not is_text(cells):
            continue
        marks = "," if name in table.stored else "[.,]"  # a stored number says nothing of those typed as text
        marked = cells.filter(pc.match_substring_regex(cells, marks))[:_N_SAMPLED].to_pylist()
        texts = {mark: [text for text in marked if parse_number(text.strip(), mark) is not None] for mark in ".,"}
        if texts["."] == texts[","]:
            doubts += texts["."][:1]
        else:  # a number that disagrees is refused when the column is read
            mark = max(texts, key=lambda mark: len(texts[mark]))
            proofs[mark] = name
    if len(proofs) == 2:
        raise refusal(f"expected one decimal mark, found both: {proofs}; pass decimal=, or name text in nominal=")
    decimal = next(iter(proofs), likely)
    for text in doubts:
        # Among commas or tabs, 1.234 has a decimal point, unless another column's 1,2 is a number and not a list.
        is_usual = "," not in text and table.delimiter != ";"
        if "," in proofs if is_usual else not decimal:
            raise refusal(f"{text!r} may have a decimal mark or a thousands separator; pass decimal= as '.' or ','")
    return decimal


def read_values(column: Input, cells: pa.Array, lines: Integers, decimal: str) -> tuple[Input, Floats]:
    """Read numbers or dates. Arrow is far quicker with plain numbers, and Python reads all that people write."""
    if not is_text(cells):
        return column, cells
    is_date = column.kind == "date"
    with suppress(pa.ArrowInvalid):
        plain = cells if decimal == "." else pc.replace_substring(pc.replace_substring(cells, ".", "?"), ",", ".")
        return column, plain.cast(pa.float64())

    def parse(cell: str) -> float:
        value = parse_iso(cell.strip()) if is_date else parse_number(cell.strip(), decimal)
        if value is None and not is_missing(cell):
            raise ValueError(
                f"expected {'a date such as 2024-12-31' if is_date else 'a number'}, found {show(cell)}; correct it "
                f"(an empty cell is missing), set decimal=, or name the column {column.name!r} in nominal= or exclude="
            )
        return nan if value is None else value

    values = convert(cells, lines, parse)
    return date_input(column.name, values) if is_date else column, values


def read_texts(column: Input, cells: pa.Array) -> tuple[Input, Floats]:
    """The categories that the column is known to have keep their codes."""
    found, places = distinct_cells(cells)
    texts = {cell: unescape(cell) for cell in found if cell.strip() not in MISSING}
    categories = list(dict.fromkeys([*(column.categories or ()), *sorted(texts.values())]))
    codes = {text: code for code, text in enumerate(categories)}
    values = np.array([codes[texts[cell]] if cell in texts else nan for cell in found])
    return column._replace(categories=categories), values[places]
