"""Which row of a table is its header, if any. With no labels to go by, a row is easier to lose."""

import re

from .._dates import parse_iso
from .._messages import option, refusal, show, warn
from .._options import Options
from ._cells import are_numbers, is_like_data, parse_number, sort_of, unescape

Row = tuple[int, list[str]]  # the line that it starts on, and its cells
_FEWEST_IN_A_SCALE = 4


def find_header(start: list[Row], delimiter: str, options: Options) -> tuple[int | None, list[str], list[Row]]:
    """Return the header's line and cells, and the rows after it. With no header, the cells are empty."""
    if not start or start[0][0] != (options.header_line or start[0][0]):
        expected = f"the header, as {option('header_line')} says" if options.header_line else "a table"
        raise refusal(f"expected {expected}, found nothing", options.header_line or 1)
    named = {options.tags} if options.tags else set(options.labels) if isinstance(options.labels, list) else set()
    rows, is_open = [row for _, row in start], options.header_line is None
    is_matrix = is_open and not options.needs_labels and are_numbers(rows[0])
    at = _skip_titles(rows, named) if is_open and not is_matrix else 0
    (line, first), below = start[at], rows[at + 1 :]
    if is_open and (is_matrix or not _holds(first, named)):
        is_wrong, is_doubtful = _judge_row(first, below) if is_matrix else _judge_header(first, below, options)
        cells, way_out = show(", ".join(first)), f"pass the names' line as {option('header_line')}, or 0 for none"
        if is_wrong:
            raise refusal(f"expected the columns' names, found {cells}, which may be a row; {way_out}", line)
        if is_doubtful:
            warn(f"{cells} is read as {'a row' if is_matrix else 'the header'}; if in doubt, {way_out}", line)
    if is_matrix or options.header_line == 0:
        if all(re.fullmatch("column [0-9]+", cell) for cell in first):  # the folds of a table with no header
            raise refusal(f"expected data, found a header; leave out {option('header_line')}", line)
        return None, [""] * len(first), start
    if not options.needs_labels and delimiter == " " and first[0] == "#" and first[1:]:  # numpy.savetxt's mark
        first = first[1:]
    # A stray final comma, in the header alone or in every line, opens no column.
    used = max(column + 1 for row in (first, *below) for column, cell in enumerate(row) if cell.strip())
    return line, first[:used], start[at + 1 :]


def _skip_titles(rows: list[list[str]], named: set[str]) -> int:
    """Return the header's place. A title fills fewer cells than the header does."""
    widths = [sum(bool(cell.strip()) for cell in row) for row in rows]
    for at, row in enumerate(rows):
        # Under a line as wide as itself, it may be a row of data that happens to hold the name.
        if _holds(row, named) and (widths[at] > max(widths[:at], default=0) or (at == 1 and len(rows[0]) > len(row))):
            return at
    usual = sorted(widths)[len(widths) // 2] if len(widths) > 4 else max(widths)
    at = next(at for at, width in enumerate(widths) if 2 * width > usual)
    # A row of data holds its labels, so a wider row with no number and no truth value in it is the header.
    data = (later for later in range(at + 1, len(rows)) if {"number", "truth"} & set(map(sort_of, rows[later])))
    return max(range(at, next(data, at + 1)), key=widths.__getitem__)


def _holds(row: list[str], named: set[str]) -> bool:
    return bool(named) and named <= set(map(unescape, row))


def _judge_header(header: list[str], rows: list[list[str]], options: Options) -> tuple[bool, bool]:
    """Return whether it holds values, and whether nothing tells it from a row."""
    is_data, stands_out = is_like_data(header, next(iter(rows), None)), options.needs_labels
    for column, name in enumerate(() if options.needs_labels else map(str.strip, header)):
        below = [row[column].strip() for row in rows if column < len(row)]
        is_data |= bool(name) and (_is_value(name) or name in below)
        stands_out |= not sort_of(name) and any(_is_value(cell) or sort_of(cell) == "truth" for cell in below)
    return is_data, bool(rows) and not stands_out


def _judge_row(first: list[str], rows: list[list[str]]) -> tuple[bool, bool]:
    """Return whether a row of numbers counts the columns, as pandas does, and whether it rises, as years do."""
    filled = [cell.strip() for cell in first if cell.strip()]
    is_long, counts = len(filled) >= _FEWEST_IN_A_SCALE, filled == list(map(str, range(len(filled))))
    are_whole = [all(re.fullmatch(r"\s*[-+]?[0-9]*\s*", cell) for cell in row) for row in (first, *rows)]
    alone_is_whole = bool(rows) and are_whole[0] and sum(are_whole) == 1
    stands_out = len(rows) > 1 and _rises(first) and (alone_is_whole or (is_long and not any(map(_rises, rows))))
    return counts and (is_long or alone_is_whole or not first[0].strip()), counts or stands_out


def _is_value(text: str) -> bool:
    return sort_of(text) == "number" or parse_iso(text) is not None


def _rises(row: list[str]) -> bool:
    values = [number for cell in row if (number := parse_number(cell.strip(), "," if "," in cell else ".")) is not None]
    return values == sorted(set(values))
