"""Whether a table that need not have labels has a header. With no labels to go by, a row is easier to lose."""

import re
from collections.abc import Sequence

from .._dates import parse_iso
from .._options import Options, option
from .._source import Source, show, warn
from ._cells import parse_number, sort_of

_FEWEST_IN_A_SCALE = 4


def numbers_delimiter(start: str, options: Options) -> str | None:
    """Return what parts the first lines into numbers, as in `1,5;2,5` or a file from `numpy.savetxt`."""
    lines = [line for line in start.split("\n")[options.header_line or 0 :] if line.strip()][:20]
    for delimiter in "\t;,|":
        if lines and all(delimiter in line and are_numbers(line.split(delimiter)) for line in lines):
            return delimiter
    if not lines or re.search("[\t;,|]", start):
        return None
    rows = [line.split() for line in lines[1:] or lines]  # a header may come first
    return " " if all(len(row) > 1 and are_numbers(row) for row in rows) else None


def are_numbers(row: Sequence[str]) -> bool:
    return all(sort_of(cell.strip().strip('"')) in ("number", "missing") for cell in row)


def check_first_row(source: Source, line: int, rows: Sequence[Sequence[str]]) -> None:
    """Refuse a first row of numbers that numbers the columns, as pandas does, and point out one like years."""
    first = [cell.strip() for cell in rows[0]]
    filled = [cell for cell in first if cell]
    is_long = len(filled) >= _FEWEST_IN_A_SCALE
    alone_is_whole = _are_whole(first) and len(rows) > 1 and not any(map(_are_whole, rows[1:]))
    counts = filled == [str(number) for number in range(len(filled))]
    if counts and (is_long or alone_is_whole or not first[0]):
        raise source.error(f"{show(', '.join(first))} may be a row or the columns' numbers; {_way_out()}", line)
    alone_rises = is_long and not any(map(_rises, rows[1:]))
    if counts or (len(rows) > 2 and _rises(first) and (alone_rises or alone_is_whole)):
        warn(f"{source.path}, line {line}: {show(', '.join(first))} is read as a row; if in doubt, {_way_out()}")


def check_header(source: Source, line: int, header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """Refuse a header that may be a row, and point out one that nothing tells from a row."""
    stands_out = False
    for column, name in enumerate(map(str.strip, header)):
        below = [row[column].strip() for row in rows if column < len(row)]
        if name and (_is_value(name) or name in below):
            raise source.error(f"expected the columns' names, found the value {show(name)}; {_way_out()}", line)
        stands_out |= not sort_of(name) and any(_is_value(cell) or sort_of(cell) == "truth" for cell in below)
    if rows and not stands_out:
        warn(f"{source.path}, line {line}: {show(', '.join(header))} is read as the header; if in doubt, {_way_out()}")


def _way_out() -> str:
    return f"pass the line of the names as {option('header_line')}, or 0 if there is none"


def _is_value(text: str) -> bool:
    return sort_of(text) == "number" or parse_iso(text) is not None


def _are_whole(row: Sequence[str]) -> bool:
    return all(re.fullmatch("[-+]?[0-9]*", cell.strip()) for cell in row)


def _rises(row: Sequence[str]) -> bool:
    numbers = [parse_number(cell.strip(), "," if "," in cell else ".") for cell in row]
    values = [number for number in numbers if number is not None]
    return values == sorted(set(values))
