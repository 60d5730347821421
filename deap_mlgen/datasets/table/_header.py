"""Which row of a table is its header, if any. With no labels to go by, a row is easier to lose."""

from collections.abc import Iterator
from itertools import islice
from statistics import median_high
from typing import NamedTuple

import numpy as np

from .._cells import is_like_data, rough_number, sort_of, unescape
from .._messages import refusal, show
from .._options import Options

_N_FIRST_ROWS = 50  # the header is among these
_FEWEST_IN_A_SCALE = 4


class TableRow(NamedTuple):
    line: int
    last_line: int
    cells: list[str]


def find_header(all_rows: Iterator[TableRow], options: Options) -> tuple[list[str], list[TableRow]]:
    """Return the header's cells, which are empty if there is none, and the rows after it that were looked at."""
    start = list(islice(all_rows, _N_FIRST_ROWS))
    if not start or start[0].line != (options.header_line or start[0].line):
        raise refusal("expected the columns' names, found nothing", options.header_line or 1)
    rows = [row.cells for row in start]
    at, has_header, is_in_doubt = 0, options.header_line != 0, False
    if options.header_line is None:
        has_header = options.needs_labels or not are_numbers(rows[0])
        at, is_in_doubt = _skip_titles(rows, options) if has_header else (0, _may_be_names(rows))
    if is_in_doubt and options.doubts_header:
        problem = f"{show(', '.join(rows[at]))} may be the columns' names or a row"
        raise refusal(f"{problem}; pass the names' line as header_line=, or 0 for none", start[at].line)
    if not has_header:
        if rows[0][0] == "column 1":  # the folds of a table with no header
            raise refusal("expected data, found a header; leave out header_line=")
        return [""] * len(rows[0]), start
    if rows[at][0] == "#" and options.delimiter == " ":  # numpy.savetxt marks its header
        del rows[at][0]
    # A stray final comma, in the header alone or in every line, opens no column.
    used = max(column + 1 for row in rows[at:] for column, cell in enumerate(row) if cell.strip())
    return rows[at][:used], start[at + 1 :]


def are_numbers(row: list[str]) -> bool:
    return set(map(sort_of, row)) <= {"number", "missing"}


def _skip_titles(rows: list[list[str]], options: Options) -> tuple[int, bool]:
    """Return the header's place, and whether it may be a row of data.

    A title fills fewer cells than the header does, and a comment starts with #, % or //.
    """
    widths = [len(list(filter(str.strip, row))) for row in rows]
    wide = [at for at, width in enumerate(widths) if 2 * width > median_high(widths)]
    plain = [at for at in wide if not rows[at][0].startswith(("#", "%", "//"))] or wide
    wanted = set(map(str.lower, options.labels if isinstance(options.labels, list) else filter(None, [options.tags])))
    holders = [at for at in wide if wanted and wanted <= set(map(str.lower, map(unescape, rows[at])))]
    # The header is above the first row with a number.
    data = (at for at in plain if at > wide[0] and "number" in map(sort_of, rows[at]))
    end = next(data, plain[0] + 1)
    above = [at for at in wide if at < end]
    at = max(holders or above, key=lambda at: (at in plain, widths[at]))
    header, *below = rows[at:]
    is_in_doubt = is_like_data(header, below[0] if below else [])
    if not options.needs_labels:
        recurs = any(name and name == cell for row in below for name, cell in zip(header, row, strict=False))
        is_in_doubt |= recurs or "number" in map(sort_of, header)
    return at, is_in_doubt and not holders


def _may_be_names(rows: list[list[str]]) -> bool:
    """Whether a first row of numbers stands out by rising, as years, wavelengths and pandas' column numbers do."""
    first, *others = ([rough_number(cell) for cell in row if cell] for row in rows)
    if len(first) < 2 or not others or first != sorted(set(first)):
        return False
    if len(first) >= _FEWEST_IN_A_SCALE:
        return all(row != sorted(row) for row in others) or first[:3] == [0, 1, 2]
    return not np.mod(first, 1).any() and (first[:2] == [0, 1] or any(np.mod(others[0], 1)))
