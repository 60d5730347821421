"""Rows of a table that are no data: empty ones, the header once more, and a spreadsheet's totals."""

from itertools import islice, pairwise

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from .._cells import is_missing, parse_number
from .._labels import convert
from .._matrices import Integers
from .._messages import refusal, warn
from .._options import Options
from ._header import are_numbers
from ._table import Table, is_blank, matches

_N_NAMING_COLUMNS = 3  # a total is named in one of the first
_N_CHECKED = 10  # columns; a large table would take long, and a few sums are proof enough
_WORDS = "totals?|totale|totaal|sum|summe|somme|suma|gesamt\\w*|ergebnis|average|mean|итого|合[计計]|总计"
_SURE_TOTAL = "(?i)(grand |sub-? ?)totals?.*|zwischensumme.*|sous-total.*"
_TOTAL = rf"{_SURE_TOTAL}|({_WORDS})( general| général)?( \(.*\))? ?:?|\S+( \S+)? (sub)?total|total:? \S+"


def without_empty_rows(table: Table) -> Table:
    rows = np.arange(len(table.lines))
    for cells in table.columns.values():
        rows = rows[is_blank(cells.take(rows))]
    return table.without(rows)


def without_headers(table: Table) -> Table:
    """Leave out the header where it occurs again, as it does in files that were joined."""
    names = [name for name in table.strings() if not name.startswith("column ")]
    repeats = []
    for row in (
        np.flatnonzero(pc.is_in(table.columns[names[-1]], pa.array(names)))
        if names[1:] and not are_numbers(names)
        else ()
    ):
        cells = [str(table.columns[name][row]).strip(' \ufeff"') for name in names]
        if sorted(cells) == sorted(names):
            if cells != names:
                raise refusal("the header occurs again in another order; give the columns one order", table.lines[row])
            repeats.append(row)
    return table.without(repeats)


def without_totals(table: Table, options: Options) -> Table:
    """Leave out rows that both a word and their numbers mark as totals, and refuse those that may be totals."""
    for name, cells in list(table.strings().items())[:_N_NAMING_COLUMNS]:
        texts = cells.unique()
        rows = np.flatnonzero(pc.is_in(cells, texts.filter(matches(texts, _TOTAL))))
        if not len(rows) and name == next(iter(table.columns)) and is_blank(cells[-1:]).any():
            rows = np.array([len(cells) - 1])  # a total may have no name
        if name in (options.nominal or ()) or not len(rows):
            continue
        shares, word, line = _shares_that_add_up(table, rows), str(cells[rows[0]]).strip(), table.lines[rows[0]]
        if min(shares) == 1 and word:
            warn(f"{word!r} holds the totals of other rows, and is left out ({len(rows)} in all)", line)
            return table.without(rows)
        closes = word and line == table.lines[-1] and any(is_blank(each[-1:])[0] for each in table.columns.values())
        if closes or np.median(shares) > 0 or matches(cells, _SURE_TOTAL).any():
            raise refusal(
                f"the row {word!r} may hold a spreadsheet's totals; delete such rows, or if they are data, name {name!r} "
                "in nominal=",
                line,
            )
    return table


def _shares_that_add_up(table: Table, totals: Integers) -> list[float]:
    """Return the share of each total's numbers that are the sum or mean of all rows, or of those just above."""
    columns = islice(table.columns.values(), _N_CHECKED)
    values = np.column_stack([convert(cells, table.lines, _number, str) for cells in columns])
    numbers = pd.DataFrame(values).drop(totals)
    overall, shares = numbers.agg(["sum", "mean"]), []
    for start, row in pairwise([0, *totals[: 10 * _N_CHECKED]]):
        expected = np.vstack([overall, numbers.loc[start:row].agg(["sum", "mean"])])
        fits = np.isclose(values[row], expected, rtol=2e-3).any(axis=0)
        is_telling = ~np.isin(np.nan_to_num(values[row]), (0, 1))  # those add up by chance
        shares.append(fits[is_telling].sum() / max(is_telling.sum(), 1))
    return shares


def _number(cell: str) -> float:
    return parse_number(cell.strip(), ".") or parse_number(cell.strip(), ",") or (np.nan if is_missing(cell) else 0)
