"""A table's delimiter, header and cells."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from typing import Any, NamedTuple, TextIO

import numpy as np

from .._limits import MAX_LINE_BYTES, check_shape
from .._options import Options, option
from .._source import Source, show, warn
from ._cells import is_like_data, sort_of, unescape
from ._header import are_numbers, check_first_row, check_header, numbers_delimiter

_DELIMITERS = "\t;,|"
_QUOTED = re.compile(r'(?<![^\n,;\t| ])"(?:[^"]|"")*+"')
_HINT = re.compile(r'"?sep=(.)"?\s*')  # Excel's way to name the delimiter
_Row = tuple[int, list[str]]


class Table(NamedTuple):
    names: list[str]
    lines: np.ndarray  # of each row
    parts: list[list[str]]  # each column's cells, joined by zero bytes a block at a time: far smaller than a list
    delimiter: str
    quoting: bool = True
    texts: Sequence[str] = ()  # the columns that the file declares as text

    def cells(self, column: int) -> list[str]:
        return "\0".join(self.parts[column]).split("\0") if len(self.lines) else []

    def spans(self, has_breaks: bool) -> np.ndarray:
        """Return each row's first and last line. With `has_breaks`, a line break in a cell is one in the file."""
        last = self.lines.copy()
        for column, parts in enumerate(self.parts):
            if has_breaks and any("\n" in part or "\r" in part for part in parts):
                last += [len(re.findall("\r\n?|\n", cell)) for cell in self.cells(column)]
        return np.column_stack([self.lines, last])


def allow_long_cells() -> None:
    """Raise the csv module's global limit, whose default refuses a long document in a cell."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_BYTES))


def read_cells(source: Source, options: Options) -> Table:
    delimiter = options.delimiter or _find_delimiter(source.start(), options)
    allow_long_cells()
    quoting = _has_quoting(source, delimiter, options) if options.quoting is None else options.quoting
    with source.text(newline="") as file:
        rows = _rows(source, file, delimiter, options.header_line or 1, quoting)
        return make_table(source, rows, delimiter, options)._replace(quoting=quoting)


def _has_quoting(source: Source, delimiter: str, options: Options) -> bool:
    """Whether quotes enclose cells. They are text if each line is a whole row, and they would merge or break some."""
    if not any(b'"' in chunk for chunk in source.chunks()):
        return True
    counts: list[int] = []
    widths = {}
    with source.text() as file:
        for number, line in enumerate(file, 1):
            if not counts and options.header_line != 0 and f'{delimiter}"' in delimiter + line:
                return True  # a program that quotes a name quotes the cells too
            # Before the first row, titles have no delimiter, and the header's last ones open no column.
            count = (line if counts else line.rstrip(f"{delimiter}\n")).count(delimiter) + 1
            counts += [count] * bool(line.strip() and (counts or count > 1))
            if '"' in line and delimiter in line:
                widths[number] = 0
                with suppress(csv.Error):
                    widths[number] = len(
                        next(csv.reader([line], delimiter=delimiter, skipinitialspace=True, strict=True))
                    )
    usual = counts[0] if counts else 0
    least = usual if delimiter == "\t" else 1  # commas in quotes are too common to tell anything
    stray = next((number for number, width in widths.items() if width < least), None)
    if not stray or min(counts, default=-1) < usual:  # a line break in a cell leaves a short line
        return True
    reading = (
        "read as plain text" if delimiter == "\t" else "taken to enclose cells, although each line looks like a row"
    )
    warn(f"{source.path}, line {stray}: quotes are {reading}; pass {option('quoting')} to settle it")
    return delimiter != "\t"


def make_table(source: Source, rows: Iterator[_Row], delimiter: str, options: Options) -> Table:
    start = list(islice(rows, 50))
    if not options.needs_labels and options.header_line is None and start and are_numbers(start[0][1]):
        check_first_row(source, start[0][0], [row for _, row in start])
        options = options._replace(header_line=0)
    header_line, header, start = _take_header(source, start, options)
    if not options.needs_labels and delimiter == " " and header[0] == "#" and header[1:]:  # numpy.savetxt's mark
        header = header[1:]
    # A stray final comma, in the header alone or in every line, opens no column.
    used = max(at + 1 for _, row in [(0, header), *start] for at, cell in enumerate(row) if cell.strip())
    header = header[:used] if options.header_line != 0 else header
    with source.naming(header_line):
        check_shape(0, len(header), 0)
    lines, parts = _gather(source, chain(start, rows), len(header))
    # A margin has no name and no content.
    kept = [at for at, cell in enumerate(header) if cell.strip() or any(p.strip("\0 \t") for p in parts[at])]
    if options.header_line == 0 and not options.needs_labels:  # between others, it is an input that is all missing
        kept = list(range(kept[0], kept[-1] + 1))
    names = [unescape(header[at]) if header[at].strip() else f"column {at + 1}" for at in kept]
    if options.header_line == 0:
        names = [f"column {at + 1}" for at in kept]
    elif unnamed := [at + 1 for at in kept if not header[at].strip()]:
        warn(
            f"{source.path}, line {header_line}: column {unnamed[0]} has no name, and is kept as 'column {unnamed[0]}'"
        )
    if len(set(names)) < len(names):
        raise source.error(f"expected distinct names, found {Counter(names).most_common(1)[0][0]!r} twice", header_line)
    return Table(names, lines, [parts[at] for at in kept], delimiter)


def _find_delimiter(start: str, options: Options) -> str:
    """Choose the character that most lines hold equally often, outside quotes."""
    if hint := _HINT.fullmatch(start.partition("\n")[0]):
        return hint[1]
    if not options.needs_labels and (found := numbers_delimiter(start, options)):
        return found
    lines = (start if options.quoting is False else _QUOTED.sub("", start)).split("\n")[
        (options.header_line or 1) - 1 :
    ][:200]
    scores = {"\t" if options.format == "tsv" else ",": (0, 1)}
    for delimiter in _DELIMITERS:
        counts = Counter(line.count(delimiter) for line in lines if delimiter in line)
        in_header = delimiter in next(filter(str.strip, lines), "")
        if counts and (in_header or delimiter != options.tag_separator):
            scores[delimiter] = max((n_lines, count) for count, n_lines in counts.items())
    return max(scores, key=lambda delimiter: (scores[delimiter], -_DELIMITERS.index(delimiter)))


def _rows(source: Source, file: TextIO, delimiter: str, first_line: int, quoting: bool) -> Iterator[_Row]:
    """Yield each row that is not empty, with the line that it starts on."""
    lines = (line.removesuffix("\x1a") for line in islice(file, first_line - 1, None))
    quotes: Any = csv.QUOTE_MINIMAL if quoting else csv.QUOTE_NONE
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True, quoting=quotes)
    line = first_line
    try:
        for row in reader:
            if any(map(str.strip, row)) and not (line == 1 and _HINT.fullmatch(delimiter.join(row))):
                yield line, row
            line = first_line + reader.line_num
    except csv.Error as error:
        message = f"expected a quoted cell to end in a quote and then {delimiter!r} or the line's end ({error})"
        raise source.error(f"{message}; if quotes are plain text, pass quoting=False (--no-quoting)", line) from None


def _take_header(source: Source, start: list[_Row], options: Options) -> tuple[int, list[str], list[_Row]]:
    """Return the header's line, its cells and the rows after it."""
    if not start:
        raise source.error("expected a table, found no rows", options.header_line or 1)
    if options.header_line == 0:
        if all(re.fullmatch("column [0-9]+", cell) for cell in start[0][1]):  # the folds of a table with no header
            raise source.error(f"expected data, found a header; leave out {option('header_line')}", start[0][0])
        return start[0][0], [""] * len(start[0][1]), start
    if options.header_line is not None:
        if start[0][0] != options.header_line:
            raise source.error(
                f"expected the header, as {option('header_line')} says, found nothing", options.header_line
            )
        return *start[0], start[1:]
    named = {options.tags} if options.tags else set(options.labels) if isinstance(options.labels, list) else set()
    rows = [row for _, row in start]
    at = _skip_titles(rows, named)
    line, header = start[at]
    if not _holds(header, named) and is_like_data(header, next(iter(rows[at + 1 :]), None)):
        raise source.error(
            f"expected the columns' names, found {show(', '.join(header))}; "
            f"pass their line as {option('header_line')}, or 0 if there is none",
            line,
        )
    if not options.needs_labels and not _holds(header, named):
        check_header(source, line, header, rows[at + 1 :])
    return line, header, start[at + 1 :]


def _skip_titles(rows: list[list[str]], named: set[str]) -> int:
    """Return the header's place. A title fills fewer cells than the header does."""
    widths = [sum(bool(cell.strip()) for cell in row) for row in rows]
    for at, row in enumerate(rows):
        # Under a line as wide as itself, it may be a row of data that happens to hold the name.
        is_under_titles = all(width < widths[at] for width in widths[:at]) or (at == 1 and len(rows[0]) > len(row))
        if _holds(row, named) and is_under_titles:
            return at
    usual = sorted(widths)[len(widths) // 2] if len(widths) > 4 else max(widths)
    at = next(at for at, width in enumerate(widths) if 2 * width > usual)
    # A row of data holds its labels, so a wider row with no number and no truth value in it is the header.
    for later in range(at + 1, len(rows)):
        if any(sort_of(cell) in ("number", "truth") for cell in rows[later]):
            return max(range(at, later), key=widths.__getitem__)
    return at


def _holds(row: list[str], named: set[str]) -> bool:
    return bool(named) and named <= set(map(unescape, row))


def _gather(source: Source, rows: Iterator[_Row], width: int) -> tuple[np.ndarray, list[list[str]]]:
    lines, n_rows = [np.empty(0, dtype=np.int64)], 0
    parts: list[list[str]] = [[] for _ in range(width)]
    while block := list(islice(rows, max(16, (1 << 17) // width))):
        for line, row in block:
            if len(row) < width or any(map(str.strip, row[width:])):
                hint = f"; if the header was mistaken, set {option('header_line')} or {option('delimiter')}"
                is_first = not n_rows and row is block[0][1]
                raise source.error(
                    f"expected {width} fields, as in the header, found {len(row)}{hint * is_first}", line
                )
        for part, cells in zip(parts, zip(*(row for _, row in block), strict=False), strict=False):
            part.append("\0".join(cells))
        lines.append(np.array([line for line, _ in block]))
        n_rows += len(block)
        with source.naming(block[-1][0]):
            check_shape(n_rows, 0, 0)
    return np.concatenate(lines), parts
