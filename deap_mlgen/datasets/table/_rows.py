"""A table's delimiter, quotes and cells."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple, TextIO

import numpy as np

from .._dataset import repeated
from .._limits import MAX_LINE_BYTES, check_counts
from .._messages import option, refusal, warn
from .._options import Options
from .._source import Source
from ._cells import are_numbers, unescape
from ._header import Row, find_header

_DELIMITERS = "\t;,|"
_QUOTED = re.compile(r'(?<![^\n,;\t| ])"(?:[^"]|"")*+"')
_HINT = re.compile(r'"?sep=(.)"?\s*')  # Excel's way to name the delimiter


class Table(NamedTuple):
    names: list[str]
    lines: np.ndarray  # of each row
    parts: list[list[str]]  # each column's cells, joined by zero bytes a block at a time: far smaller than a list
    delimiter: str = ","
    quoting: bool = True
    texts: Sequence[str] = ()  # the columns that the file declares as text

    def cells(self, column: int) -> list[str]:
        return "\0".join(self.parts[column]).split("\0") if len(self.lines) else []

    def holds(self, column: int, marks: str) -> bool:
        return any(mark in part for part in self.parts[column] for mark in marks)


# Not pandas, which pads a short row, and merges the rows between two stray quotes, in silence and with no lines.
def split_cells(lines: Any, delimiter: str, quoting: bool = True) -> Any:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_BYTES))  # the default refuses a long document in a cell
    quotes: Any = csv.QUOTE_MINIMAL if quoting else csv.QUOTE_NONE
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True, quoting=quotes)


def read_cells(source: Source, options: Options) -> Table:
    delimiter = options.delimiter or _find_delimiter(source.start, options)
    quoting = _has_quoting(source, delimiter, options) if options.quoting is None else options.quoting
    with source.text(newline="") as file:
        rows = _rows(file, delimiter, options.header_line or 1, quoting)
        return make_table(rows, delimiter, options)._replace(quoting=quoting)


def _find_delimiter(start: str, options: Options) -> str:
    """Choose the character that most lines hold equally often, outside quotes, unless one parts them into numbers."""
    if hint := _HINT.fullmatch(start.partition("\n")[0]):
        return hint[1]
    if not options.needs_labels:  # as in 1,5;2,5 or a file from `numpy.savetxt`, which may have a header
        lines = [line for line in start.split("\n")[options.header_line or 0 :] if line.strip()][:20]
        for delimiter in _DELIMITERS if re.search(f"[{_DELIMITERS}]", start) else " ":
            rows = map(str.split, lines[1:] or lines) if delimiter == " " else (line.split(delimiter) for line in lines)
            if lines and all(len(row) > 1 and are_numbers(row) for row in rows):
                return delimiter
    unquoted = start if options.quoting is False else _QUOTED.sub("", start)
    lines = unquoted.split("\n")[(options.header_line or 1) - 1 :][:200]
    scores = {"\t" if options.format == "tsv" else ",": (0, 1)}
    for delimiter in _DELIMITERS:
        counts = Counter(line.count(delimiter) for line in lines if delimiter in line)
        if counts and (delimiter != options.tag_separator or delimiter in next(filter(str.strip, lines), "")):
            scores[delimiter] = max((n_lines, count) for count, n_lines in counts.items())
    return max(scores, key=lambda delimiter: (scores[delimiter], -_DELIMITERS.index(delimiter)))


def _has_quoting(source: Source, delimiter: str, options: Options) -> bool:
    """Whether quotes enclose cells. They are text if each line is a whole row, and they would merge or break some."""
    width, stray = 0, None
    with source.text() as file:
        for number, line in enumerate(file, 1):
            if not width and options.header_line != 0 and f'{delimiter}"' in delimiter + line:
                return True  # a program that quotes a name quotes the cells too
            if line.strip() and line.count(delimiter) + 1 < width:
                return True  # a line break in a cell leaves a short line
            # Before the first row, titles have no delimiter, and the header's last ones open no column.
            width = width or (count := line.rstrip(f"{delimiter}\n").count(delimiter)) + bool(count)
            try:
                if not stray and '"' in line and delimiter in line:  # commas in quotes are too common to tell anything
                    stray = number if len(next(split_cells([line], delimiter))) < width and delimiter == "\t" else None
            except csv.Error:
                stray = number
    if stray and width:
        taken = "read as plain text" if delimiter == "\t" else "taken to enclose cells, though each line is like a row"
        warn(f"quotes are {taken}; pass {option('quoting')} to settle it", stray)
    return not (stray and width and delimiter == "\t")


def _rows(file: TextIO, delimiter: str, first_line: int, quoting: bool) -> Iterator[Row]:
    """Yield each row that is not empty, with the line that it starts on."""
    reader = split_cells((line.removesuffix("\x1a") for line in islice(file, first_line - 1, None)), delimiter, quoting)
    line = first_line
    try:
        for row in reader:
            if any(map(str.strip, row)) and not (line == 1 and _HINT.fullmatch(delimiter.join(row))):
                yield line, row
            line = first_line + reader.line_num
    except csv.Error as error:
        message = f"expected a quoted cell to end in a quote and then {delimiter!r} or the line's end ({error})"
        raise refusal(f"{message}; if quotes are plain text, pass quoting=False (--no-quoting)", line) from None


def make_table(rows: Iterator[Row], delimiter: str, options: Options) -> Table:
    header_line, header, start = find_header(list(islice(rows, 50)), delimiter, options)
    check_counts(header_line, inputs=len(header))
    lines, parts, rows = list[int](), [list[str]() for _ in header], chain(start, rows)
    while block := dict(islice(rows, max(16, (1 << 17) // len(header)))):
        for line, row in block.items():
            if len(row) < len(header) or any(map(str.strip, row[len(header) :])):
                hint = f"; if the header was mistaken, set {option('header_line')} or {option('delimiter')}"
                hint += ", and from R pass row.names=FALSE" * (len(row) == len(header) + 1)
                problem = f"expected {len(header)} fields, as in the header, found {len(row)}"
                raise refusal(problem + hint * (not lines and line == min(block)), line)
            if row == header and not are_numbers(row):
                warn("the header occurs again, and is read as a row; delete it if files were joined", line)
        for part, cells in zip(parts, zip(*block.values(), strict=False), strict=False):
            part.append("\0".join(cells))
        lines += block
        check_counts(lines[-1], rows=len(lines))
    # A margin has no name and no content. Between the columns of a matrix, that is an input that is all missing.
    kept = [at for at, cell in enumerate(header) if cell.strip() or any(part.strip("\0 \t") for part in parts[at])]
    kept = kept if header_line or options.needs_labels else list(range(kept[0], kept[-1] + 1))
    names = [unescape(header[at]) if header[at].strip() else f"column {at + 1}" for at in kept]
    for number in [at + 1 for at in kept if header_line and not header[at].strip()][:1]:
        warn(f"column {number} has no name, and is kept as 'column {number}'", header_line)
    if (twice := repeated(names)) is not None:
        raise refusal(f"expected distinct names, found {twice!r} twice", header_line)
    return Table(names, np.array(lines, dtype=np.int64), [parts[at] for at in kept], delimiter)
