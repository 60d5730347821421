"""Whether a table's column holds numbers, dates or text, and their values."""

import math
import re
from collections import Counter
from collections.abc import Callable
from functools import partial
from itertools import accumulate

import numpy as np

from .._dataset import Input
from .._dates import parse_iso, pattern_for
from .._labels import warn_of_lookalikes
from .._messages import option, refusal, show, warn
from .._numbers import MISSING, MISSING_NUMBERS, first_rounded, parse_floats
from ._cells import TO_PLAIN, looks_numeric, parse_number, unescape
from ._rows import Table

# 01/02/2024 may be in January or in February.
_LOCAL_DATE = re.compile(r"(\d\d?|\d{4})[-./ ](\d\d?|[A-Za-z]{3,9})[-./ ]\d{2,4}\b|[A-Za-z]{3,9}\.? \d\d?, \d{4}\b")


def read_input(name: str, cells: list[str], lines: np.ndarray, decimal: str) -> tuple[Input, np.ndarray]:
    as_text = f"name the column {name!r} in {option('nominal')}"

    def convert(expected: str, parse: Callable[[str], float | None]) -> np.ndarray:
        values: dict[str, float | None] = dict.fromkeys(cells)
        for cell in values:
            values[cell] = math.nan if (text := cell.strip()).lower() in MISSING_NUMBERS else parse(text)
            if values[cell] is None:
                has_other_mark = parse_number(text, "." if decimal == "," else ",") is not None
                fix = f"set {option('decimal')}" if has_other_mark else "correct it"
                raise refusal(f"expected {expected}, found {show(text)}; {fix}, or {as_text}", lines[cells.index(cell)])
        return np.fromiter(map(values.__getitem__, cells), np.float64, len(cells))

    values = parse_floats(cells) if decimal == "." else None
    if values is not None or _mostly(filled := _filled(cells), looks_numeric):
        values = convert("a number", partial(parse_number, decimal=decimal)) if values is None else values
        if rounded := first_rounded(values, lambda row: cells[row].strip().translate(TO_PLAIN[decimal])):
            warn(f"{rounded[1]}; {as_text} to keep it", lines[rounded[0]])
        return Input(name), values
    if _mostly(filled, lambda text: parse_iso(text) is not None):
        return Input(name, "date", date_format=pattern_for(values := convert("a date", parse_iso))), values
    column, values = read_texts(Input(name, "nominal"), cells)
    warn_of_lookalikes(column.categories or [], f"column {name!r}")
    if len(words := [text for text in filled if not looks_numeric(text)]) == 1 < len(filled):
        way_out = f"if that is a missing number, empty those cells, or else {as_text}"
        warn(f"column {name!r} is read as text, since most of it is {show(words[0])}; {way_out}")
    if _mostly(filled, _LOCAL_DATE.match):
        warn(f"column {name!r} is read as text; write dates as 2024-12-31, or {as_text}")
    return column, values


def read_texts(column: Input, cells: list[str]) -> tuple[Input, np.ndarray]:
    """The categories that the column is known to have keep their codes."""
    texts = {cell: unescape(cell) for cell in set(cells) if cell.strip() not in MISSING}
    categories = list(dict.fromkeys([*(column.categories or ()), *sorted(texts.values())]))
    codes = {text: code for code, text in enumerate(categories)}
    values = np.array([codes[texts[cell]] if cell in texts else math.nan for cell in cells], dtype=np.float64)
    return column._replace(categories=categories), values


def find_decimal(table: Table, columns: list[int]) -> str:
    """Go by the numbers that read in one way only, as 1,5 and 0.25 do. 1,234 reads in two."""
    if table.delimiter != ";" and not any(table.holds(column, ",") for column in columns):
        return "."
    proofs, doubts = dict[str, tuple[int, str]](), []
    for column in columns:
        filled = _filled(table.cells(column) if table.holds(column, ",.") else [])
        for text in filled if _mostly(filled, looks_numeric) else ():
            point, comma = parse_number(text, "."), parse_number(text, ",")
            if (point is None) != (comma is None):
                proofs.setdefault("." if comma is None else ",", (column, text))
                break  # a number that disagrees is refused when the column is read
            doubts += [(column, text)] * (point != comma and point == point)

    def refuse(column: int, text: str, problem: str) -> ValueError:
        line = table.lines[list(map(str.strip, table.cells(column))).index(text)]
        return refusal(f"{problem}; pass {option('decimal')} as '.' or ',', or name text in {option('nominal')}", line)

    if len(proofs) == 2:
        raise refuse(*proofs[","], f"expected one decimal mark, found {proofs[','][1]!r} and {proofs['.'][1]!r}")
    for column, text in doubts:
        if not proofs and (table.delimiter == ";" or "," in text):
            raise refuse(column, text, f"{text!r} may have a decimal mark or a thousands separator")
        if "," in proofs and table.delimiter in ",\t" and not table.holds(column, ","):  # that 1,2 may be a list
            raise refuse(column, text, f"{text!r} may have a decimal point, although {proofs[','][1]!r} has a comma")
    return next(iter(proofs), ".")


def _filled(cells: list[str]) -> dict[str, int]:
    return {text: n for text, n in Counter(map(str.strip, cells)).items() if text.lower() not in MISSING_NUMBERS}


def _mostly(counts: dict[str, int], test: Callable[[str], object]) -> bool:
    """Whether at least half of the cells pass, which makes the others typing errors rather than text."""
    total = sum(counts.values())
    return not total or any(2 * passed >= total for passed in accumulate(n for text, n in counts.items() if test(text)))
