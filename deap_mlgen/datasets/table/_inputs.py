"""Whether a table's column holds numbers, dates or text, and their values."""

import math
import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

import numpy as np

from .._dates import parse_iso
from .._labels import warn_of_lookalikes
from .._numbers import MISSING, MISSING_NUMBERS, parse_floats
from .._options import option
from .._source import Source, show, warn
from ._cells import looks_numeric, parse_number, unescape
from ._rows import Table

# 01/02/2024 may be in January or in February.
_LOCAL_DATE = re.compile(r"(\d\d?|\d{4})[-./ ](\d\d?|[A-Za-z]{3,9})[-./ ]\d{2,4}\b|[A-Za-z]{3,9}\.? \d\d?, \d{4}\b")


class Column(NamedTuple):
    kind: str
    values: np.ndarray
    categories: list[str] | None = None


class InputReader:
    def __init__(self, source: Source, table: Table, columns: list[int], texts: Collection[int], decimal: str | None):
        self._source, self._table, self._texts = source, table, texts
        self.decimal = decimal or self._find_decimal([column for column in columns if column not in texts])

    def read(self, column: int, listed: Sequence[str] = ()) -> Column:
        """`listed` are the values that a column of text is known to have, in the order of their codes."""
        cells = self._table.cells(column)
        if column not in self._texts:
            if self.decimal == "." and (values := parse_floats(cells)) is not None:
                return Column("numeric", values)
            filled = _filled(cells)
            if _mostly(filled, looks_numeric):
                return Column("numeric", self._convert(column, cells, "a number", self._parse_number))
            if _mostly(filled, lambda text: parse_iso(text) is not None):
                return Column("date", self._convert(column, cells, "a date", parse_iso))
        texts = {cell: unescape(cell) for cell in set(cells) if cell.strip() not in MISSING}
        categories = [*listed, *sorted(set(texts.values()).difference(listed))]
        if column not in self._texts:
            where = f"{self._source.path}: column {self._table.names[column]!r}"
            warn_of_lookalikes(categories, where)
            words = [text for text in filled if not looks_numeric(text)]
            if len(words) == 1 and len(filled) > 1:
                warn(
                    f"{where} is read as text, since most of it is {show(words[0])}; if that is a missing number, "
                    f"empty those cells, or else name the column in {option('nominal')}"
                )
            if _mostly(filled, lambda text: bool(_LOCAL_DATE.match(text))):
                warn(f"{where} is read as text; write dates as 2024-12-31, or name the column in {option('nominal')}")
        codes = {text: code for code, text in enumerate(categories)}
        values = np.array([codes[texts[cell]] if cell in texts else math.nan for cell in cells], dtype=np.float64)
        return Column("nominal", values, categories)

    def _parse_number(self, text: str) -> float | None:
        return parse_number(text, self.decimal)

    def _convert(
        self, column: int, cells: list[str], expected: str, parse: Callable[[str], float | None]
    ) -> np.ndarray:
        values = {}
        for cell in dict.fromkeys(cells):
            text = cell.strip()
            values[cell] = math.nan if text.lower() in MISSING_NUMBERS else parse(text)
            if values[cell] is None:
                other_mark = parse_number(text, "." if self.decimal == "," else ",") is not None
                way_out = f"set {option('decimal')}" if other_mark else "correct it"
                raise self._error(
                    column,
                    text,
                    f"expected {expected} in column {self._table.names[column]!r}, found {show(text)}; "
                    f"{way_out}, or name the column in {option('nominal')} to read it as text",
                )
        return np.fromiter(map(values.__getitem__, cells), np.float64, len(cells))

    def _find_decimal(self, columns: list[int]) -> str:
        """Go by the numbers that read in one way only, as 1,5 and 0.25 do. 1,234 reads in two."""
        semicolons = self._table.delimiter == ";"
        if not semicolons and not any("," in part for column in columns for part in self._table.parts[column]):
            return "."
        proofs: dict[str, tuple[int, str]] = {}
        doubt = None
        for column in columns:
            if not any("," in part or "." in part for part in self._table.parts[column]):
                continue
            filled = _filled(self._table.cells(column))
            if not _mostly(filled, looks_numeric):
                continue
            for text in filled:
                point, comma = parse_number(text, "."), parse_number(text, ",")
                if (point is None) != (comma is None):
                    proofs.setdefault("." if comma is None else ",", (column, text))
                    break  # a number that disagrees is refused when the column is read
                if point != comma and point == point and (semicolons or "," in text):
                    doubt = doubt or (column, text)
        if len(proofs) == 2:
            message = f"expected one decimal mark, found {proofs[','][1]!r} here and {proofs['.'][1]!r} elsewhere"
            raise self._error(*proofs[","], f"{message}; correct one, or name a column of text in {option('nominal')}")
        if doubt and not proofs:
            message = f"{doubt[1]!r} may have a decimal mark or a thousands separator"
            raise self._error(*doubt, f"{message}; pass {option('decimal')} as '.' or ','")
        if "," in proofs and self._table.delimiter in ",\t" and (points := self._points(columns)):
            message = f"{points[1]!r} may have a decimal point, although {proofs[','][1]!r} has a comma"
            raise self._error(*points, f"{message}; pass {option('decimal')}, or name text in {option('nominal')}")
        return next(iter(proofs), ".")

    def _points(self, columns: list[int]) -> tuple[int, str] | None:
        """Find a column of numbers like 1.234. Another column's 1,2 may be a list, and says too little about it."""
        for column in columns:
            if not any("," in part for part in self._table.parts[column]):
                filled = _filled(self._table.cells(column))
                if (texts := [text for text in filled if "." in text]) and _mostly(filled, looks_numeric):
                    return column, texts[0]
        return None

    def _error(self, column: int, text: str, message: str) -> ValueError:
        row = [cell.strip() for cell in self._table.cells(column)].index(text)
        return self._source.error(message, self._table.lines[row])


def _filled(cells: list[str]) -> dict[str, int]:
    return {
        text: count for text, count in Counter(map(str.strip, cells)).items() if text.lower() not in MISSING_NUMBERS
    }


def _mostly(counts: dict[str, int], test: Callable[[str], bool]) -> bool:
    """Whether at least half of the cells pass, which makes the others typing errors rather than text."""
    total = sum(counts.values())
    passed = failed = 0
    for text, count in counts.items():
        passed, failed = (passed + count, failed) if test(text) else (passed, failed + count)
        if 2 * passed >= total or 2 * failed > total:
            break
    return 2 * passed >= total
