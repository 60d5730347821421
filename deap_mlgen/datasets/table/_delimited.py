"""CSV and TSV: the delimiter, the quotes and the cells.

Arrow reads a regular file, in which each line is one whole row. It would pass over a misplaced quote, and it names no
lines, so Python's stricter and slower `csv` reads any other file.
"""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice
from mmap import ACCESS_READ, mmap

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from .._file import MAX_LINE_BYTES, InputFile
from .._messages import FileError, refusal
from .._options import Options
from ._header import TableRow, are_numbers, find_header
from ._table import N_THREADS, Table, collect_rows, column_name, is_text, named_columns

_DELIMITERS = "\t;,|"  # of two that fit equally well, the first is taken
_QUOTED = re.compile(r'(?<![^\n,;\t| ])"(?:[^"]|"")*+"')
_SURE_DECIMAL = re.compile(r"(?m)^(?!-?[1-9][0-9]{0,2}\.[0-9]{3}$)-?[0-9]*\.[0-9]+([eE][-+]?[0-9]+)?$")  # not 1.234
_NO_QUOTING = "if quotes are plain text, pass quoting=False (--no-quoting)"
_BLOCK_BYTES = 1 << 22


class _QuoteError(FileError):
    """The file cannot be read with quotes that enclose cells."""


def read_delimited(file: InputFile, options: Options) -> Table:
    start = file.start()
    options = replace(options, delimiter=options.delimiter or _find_delimiter(start, options))
    try:
        return _read(file, options)
    except _QuoteError:
        # Most programs write TSV with no quoting, but one that quotes a name quotes the cells too.
        if options.delimiter != "\t" or options.quoting or '"' in start.partition("\n")[0]:
            raise
    return _read(file, replace(options, quoting=False))


def _find_delimiter(start: str, options: Options) -> str:
    """Choose the character that most lines hold equally often, outside quotes."""
    lines = _QUOTED.sub('""', start).strip().split("\n")[:200]
    scores = {}
    for delimiter in _DELIMITERS:
        counts = Counter(line.count(delimiter) for line in lines if delimiter in line and line[0] != "#")
        if counts and (delimiter != options.tag_separator or delimiter in lines[0]):
            scores[delimiter] = max(counts.values())
    if not scores and are_numbers(lines[-1].split()):  # as `numpy.savetxt` writes
        return " "
    return max(scores, key=scores.__getitem__, default="\t" if options.format == "tsv" else ",")


def _read(file: InputFile, options: Options) -> Table:
    with file.text(newline="") as text:
        rows = _rows(text, options)
        header, start = find_header(rows, options)
        table = None
        if start and file.encoding.startswith("utf-8"):
            with suppress(ValueError, OSError):  # not every file can be mapped
                table = _read_regular(file, header, start, options)
        table = table or collect_rows(header, chain(start, rows))
    table = replace(table, delimiter=str(options.delimiter), quoting=options.quoting is not False)
    if options.quoting is None:
        _refuse_stray_quotes(table)
    return table


def _rows(lines: Iterable[str], options: Options) -> Iterator[TableRow]:
    """Yield each row that is not empty."""
    csv.field_size_limit(MAX_LINE_BYTES)  # the default refuses a long document in a cell
    header_line = options.header_line or 1
    texts = (text.removesuffix("\x1a") if line >= header_line else "" for line, text in enumerate(lines, 1))
    quote = None if options.quoting is False else '"'
    reader = csv.reader(texts, delimiter=str(options.delimiter), quotechar=quote, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                yield TableRow(line, reader.line_num, cells)
            line = reader.line_num + 1
    except csv.Error:
        raise _QuoteError(refusal(f"expected a quoted cell to end with its quote; {_NO_QUOTING}", line)) from None


def _refuse_stray_quotes(table: Table) -> None:
    """Refuse a file in which every cell of several lines may instead be whole rows between two stray quotes."""
    rows = np.flatnonzero(table.last_lines > table.lines)
    texts = (table.delimiter.join(str(cells[row]) for cells in table.columns.values()) for row in rows)
    counts = (line.count(table.delimiter) for text in texts for line in text.splitlines() if line)
    if len(rows) and all(0 < count == len(table.columns) - 1 for count in counts):
        problem = f"a quote joins lines that each look like a whole row; {_NO_QUOTING}, and otherwise quoting= as True"
        raise _QuoteError(refusal(problem, table.lines[rows[0]]))


def _read_regular(file: InputFile, header: list[str], start: list[TableRow], options: Options) -> Table:
    """Raise a `ValueError` unless each line from the first row on is a whole row."""
    types = _column_types(header, start, options)
    converting = pyarrow.csv.ConvertOptions(column_types=types, null_values=["", "?", "NA"])
    reading = pyarrow.csv.ReadOptions(use_threads=False, column_names=list(types))  # its own threads cost a fifth more
    gap = re.escape(str(options.delimiter))
    well_quoted = rf'^(?:(?:"(?:[^"\r\n]|"")*"|[^"{gap}\r\n]*)(?:[{gap}\r\n]|$))*$'

    def parse(begin: int, end: int) -> pa.Table:
        block = pa.py_buffer(content)[begin:end]
        # Arrow is quicker if it need not look for quotes.
        has_quotes = options.quoting is not False and content.find(b'"', begin, end) >= 0
        if has_quotes and not pc.match_substring_regex(content[begin:end], well_quoted).as_py():
            raise ValueError("a quote is out of place, or a cell has several lines")
        if pa.int32() in types.values() and _has_padded(block):
            raise ValueError("a whole number may be a code")
        parsing = pyarrow.csv.ParseOptions(
            delimiter=options.delimiter, quote_char=has_quotes and '"', ignore_empty_lines=False
        )
        return pyarrow.csv.read_csv(block, reading, parsing, converting)

    with file.opened() as raw:
        skipped = b"".join(islice(raw, start[0].line - 1))
        if len(skipped.splitlines()) != start[0].line - 1:
            raise ValueError("its lines do not end in a line feed")
        content = file.read() if file.is_compressed else mmap(raw.fileno(), 0, access=ACCESS_READ)
    edges = [len(skipped)]
    while edges[-1] < len(content):
        edges.append(content.find(b"\n", edges[-1] + _BLOCK_BYTES) + 1 or len(content))
    with ThreadPoolExecutor(N_THREADS) as threads:
        table = pa.concat_tables(threads.map(parse, edges, edges[1:]))
    # Arrow compiles a pattern anew for each chunk that it searches.
    columns = [cells.combine_chunks() if is_text(cells) else cells for cells in table.columns]
    lines = np.arange(table.num_rows) + start[0].line
    return Table(named_columns(header, columns), lines, lines)


def _has_padded(text: bytes) -> bool:
    """Whether a number starts with 0 and a digit, as a code does, or with 0x. A pattern takes four times as long."""
    codes = np.frombuffer(text, np.uint8)
    is_digit = codes - ord("0") < 10
    is_padded = (codes[:-1] == ord("0")) & (is_digit[1:] | (codes[1:] | 32 == ord("x")))
    is_padded[1:] &= ~is_digit[:-2] & (codes[:-2] != ord("."))
    return bool(is_padded.any())


def _column_types(header: list[str], start: list[TableRow], options: Options) -> dict[str, pa.DataType]:
    """Let Arrow parse the columns whose first cells are plain numbers. The others stay text for now."""
    columns = list(map("\n".join, zip(*(row.cells for row in start), strict=False)))
    # The search for leading zeros takes time, which pays only if most columns are whole numbers.
    are_whole = 2 * sum("." in each for each in columns) < len(header)
    types_whole = are_whole and not _has_padded("\n".join(columns).encode())
    types = dict.fromkeys(map(str, range(len(header))), pa.large_string())
    for key, name, cells in zip(types, header, columns, strict=False):
        if column_name(name, int(key)) in options.known_texts or options.keeps_cells or options.decimal == ",":
            continue
        if _SURE_DECIMAL.search(cells):
            types[key] = pa.float64()
        elif types_whole and not re.search("[^0-9\n]|[0-9]{9}|^\n*$", cells):  # longer ones may be codes
            types[key] = pa.int32()
    return types
