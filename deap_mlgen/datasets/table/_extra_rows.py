"""Rows of a table that are no data: empty ones, the header once more, comments, and a spreadsheet's totals."""

from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ..._common.matrices import Integers
from .._cells import rough_number
from .._labels import convert
from .._messages import refusal, warn
from .._options import Options
from ._header import are_numbers
from ._table import Table, is_blank, is_text, matches

_N_NAMING_COLUMNS = 3  # a total is named in one of the first
_N_CHECKED = 10  # columns; a large table would take long, and a few sums are proof enough
_WORDS = "totals?|totale|totaal|sum|summe|somme|suma|gesamt\\w*|ergebnis|average|mean|all|итого|合[计計]|总计"
_SURE_TOTAL = "(?i)(grand |sub-? ?)totals?.*|zwischensumme.*|sous-total.*"
_TOTAL = rf"{_SURE_TOTAL}|({_WORDS})( general| général)?( \(.*\))? ?:?|\S+( \S+)? (sub)?total|(total|sum|summe):? \S+"
_COMMENT = "(#+|//|%+) .*"
_TIGHT_COMMENT = "#(?:[^A-Z].*|[A-Z]+(?:[^A-Z/!?].*)?)"  # and not an error, such as #N/A or #REF!
_FOOTNOTE = "(?i:source|note)s?:.*"


def without_empty_rows(table: Table) -> Table:
    rows = np.arange(len(table.lines))
    for cells in table.columns.values():
        if rows.size:  # even taking no rows would copy the column
            rows = rows[is_blank(cells.take(rows))]
    return table.without(rows)


def without_headers(table: Table) -> Table:
    """Leave out the header where it occurs again, as it does in files that were joined."""
    columns = {name.lower(): cells for name, cells in table.columns.items() if not name.startswith("column ")}
    names = list(columns)
    if len(names) < 2 or are_numbers(names) or not all(map(is_text, columns.values())):
        return table
    repeats: list[Any] = []
    for row in np.flatnonzero(pc.is_in(pc.utf8_lower(pc.utf8_trim_whitespace(columns[names[-1]])), pa.array(names))):
        found = [str(cells[row]).strip(' \ufeff"').lower() for cells in columns.values()]
        if found == names:
            repeats.append(row)
        elif set(found) == set(names):
            raise refusal("the header occurs again in another order; give the columns one order", table.lines[row])
    return table.without(repeats)


def without_totals(table: Table, options: Options) -> Table:
    """Leave out rows that both a word and their numbers mark as totals. Refuse those that may be totals or comments."""
    names = list(table.columns)
    naming = [(name, cells) for name, cells in table.columns.items() if cells.type != pa.float64()]
    for name, cells in naming[:_N_NAMING_COLUMNS]:
        if name in (options.nominal or ()):
            continue
        way_out = f"delete such rows, or if they are data, name {name!r} in nominal="
        rows = np.flatnonzero(matches(cells, _TOTAL))
        most_by_chance = 0.0
        if name == names[0]:
            is_bare = is_blank(table.columns.get(str(options.tags), table.columns[names[-1]]))
            for line in table.lines[_are_comments(cells) | (matches(cells, _FOOTNOTE) & is_bare)]:
                raise refusal(f"the row may be a comment; {way_out}", line)
            # A total may have no name. Unless it has no labels either, or comes last, all its numbers must add up.
            is_bare[-1:] = True
            if not rows.size:
                rows = np.flatnonzero(is_blank(cells) & is_bare)
            if not rows.size:
                rows = np.flatnonzero(is_blank(cells)[2:]) + 2
                most_by_chance = 0.99
        if not rows.size:
            continue
        shares = _shares_that_add_up(table, rows)
        line = table.lines[rows[0]]
        word = (cells[rows[0]].as_py() or "").strip()
        if min(shares) == 1 and word:
            warn(f"{word!r} holds the totals of other rows, and is left out ({len(rows)} in all)", line)
            return table.without(rows)
        has_gap = "total" in word.lower() and any(is_blank(each.take(rows)).all() for each in table.columns.values())
        if has_gap or np.median(shares) > most_by_chance or matches(cells, _SURE_TOTAL).any():
            raise refusal(f"the row {word!r} may hold a spreadsheet's totals; {way_out}", line)
    return table


def _are_comments(cells: pa.Array) -> NDArray[np.bool_]:
    """With no space after it, # may start a hashtag in a column of phrases, or be how all of a column's codes start."""
    is_usual = 2 * matches(cells, r"(?s)#.*|.*\S \S.*").sum() > len(cells)
    return matches(cells, _COMMENT if is_usual else f"{_COMMENT}|{_TIGHT_COMMENT}")


def _shares_that_add_up(table: Table, totals: Integers) -> list[float]:
    """Return the share of each total's numbers that are the sum of all other rows, or of those just above it."""
    columns = islice(table.columns.values(), _N_CHECKED)
    values = np.column_stack(
        [convert(cells, table.lines, rough_number) if is_text(cells) else cells.fill_null(0) for cells in columns]
    )
    stated = values[totals]
    values[totals] = 0
    overall = values.sum(axis=0)
    shares = []
    # Only closing rows may hold a mean, since "Average" is also a rating.
    mean = overall / max(totals[0], 1) if totals[0] + len(totals) == len(values) else overall
    for numbers, above in zip(stated, np.split(values, totals), strict=False):
        fits: Any = np.isclose(numbers, [overall, above.sum(axis=0), mean], rtol=1e-4, atol=0.005).any(axis=0)
        is_telling = ~np.isin(numbers, (0, 1))  # those add up by chance
        shares.append(fits[is_telling].sum() / max(is_telling.sum(), 1))
    return shares
