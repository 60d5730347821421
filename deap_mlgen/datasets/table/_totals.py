"""A spreadsheet's totals, which are no row of the data."""

import math
import re
from itertools import takewhile

from .._messages import show, warn
from ._cells import parse_number
from ._rows import Table

_MOST_ROWS = 4
_SUBTOTAL = re.compile(r"(?i:(grand |sub-?)?totals?:?)|\S+ Total")
_WORDS = r"totals?|totale|totaal|sum|summe|somme|suma|gesamt\w*|ergebnis|average|mean|итого|合[计計]|总计"
_TOTAL = re.compile(rf"(grand |sub-?)?({_WORDS})( general| général)?( \(.*\))? ?:?", re.IGNORECASE)


def without_totals(table: Table) -> Table:
    """Leave out the last rows if both a word and their numbers mark them as totals. Point out what may be one."""
    if len(table.lines) < 2 or not table.names:
        return table
    first, n_last = table.cells(0), min(len(table.lines) - 1, _MOST_ROWS)
    tails = ("\0".join(parts[-2:]).rsplit("\0", n_last)[-n_last:] for parts in table.parts)
    ending = [list(map(str.strip, row)) for row in zip(*tails, strict=True)][::-1]
    named = list(takewhile(lambda row: _name_of(row, table), ending))
    end = len(first) - max(len(named), 1)
    for row in [at for at, cell in enumerate(first[:end]) if _SUBTOTAL.fullmatch(cell)][:1]:
        warn(f"{show(first[row])} is read as a row; delete it if it is a total", table.lines[row])
    totals = [(at, total) for row in named or ending[:1] for at, total in enumerate(map(_number, row)) if total]
    sums = (_sums_up(table.cells(column)[:end], total, is_named=bool(named)) for column, total in totals)
    if named and any(sums):
        warn(f"{show(_name_of(named[-1], table))} holds the totals of the others, and is left out", table.lines[end])
        parts = [["\0".join(table.cells(column)[:end])] for column in range(len(table.names))]
        return table._replace(lines=table.lines[:end], parts=parts)
    if named or (end > (1 if "" in ending[0] else 3) and any(total != 1 for _, total in totals) and all(sums)):
        warn(f"line {table.lines[end]} looks like a spreadsheet's totals, and is read as a row; if so, delete it")
    return table


def _name_of(row: list[str], table: Table) -> str:
    """Return the word that marks a total. One that recurs in its column is a value, as "Average" is of a rating."""
    return next((cell for at, cell in enumerate(row) if _TOTAL.fullmatch(cell) and table.cells(at).count(cell) < 2), "")


def _number(cell: str) -> float:
    """Return the value, or 0 for what is no number."""
    number = parse_number(cell.strip(), ".") or parse_number(cell.strip(), ",") or 0.0
    return number if math.isfinite(number) else 0.0


def _sums_up(cells: list[str], total: float, is_named: bool) -> bool:
    """A row that is named as a total may hold a mean, or be rounded."""
    exact = sum(values := list(map(_number, cells)))
    if not is_named:
        return math.isclose(total, exact)
    # A value that the column has anyway, or a mean that is whole, is too likely by chance.
    expected = (exact,) if total.is_integer() else (exact, exact / len(cells))
    return total not in values and any(math.isclose(total, each, rel_tol=2e-3) for each in expected)
