"""A table's cells, before anything is known of their meaning."""

import operator
import os
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ..._common.checks import distinct
from ..._common.matrices import Integers, Places
from ..._common.text import is_formula, quote_cell
from .._cells import NUMBER, unescape
from .._messages import refusal
from .._spelling import header_cells
from ._header import TableRow

_WOULD_RUN = re.compile(rf"\s*(?!(?:{'|'.join(NUMBER.values())})\s*$)[-=+@]")
N_THREADS = min(os.cpu_count() or 1, 6)
_ROWS = pa.list_(pa.large_string())


@dataclass
class Table:
    columns: dict[str, pa.Array]  # of strings, or of numbers where the spelling does not matter
    lines: Integers  # each row's first
    last_lines: Integers
    delimiter: str = ","
    quoting: bool = True
    texts: Sequence[str] = ()  # the columns that the file declares as text
    stored: Collection[str] = ()  # those with fractions that it stores as numbers, which we spell with a point

    def without(self, rows: Places) -> "Table":
        if not len(rows):
            return self
        kept = np.delete(np.arange(len(self.lines)), rows)
        columns = {name: cells.take(kept) for name, cells in self.columns.items()}
        return replace(self, columns=columns, lines=self.lines[kept], last_lines=self.last_lines[kept])


def matches(cells: pa.Array, pattern: str) -> NDArray[np.bool_]:
    """Return whether each cell is, but for white space around it, what `pattern` describes. No number is."""
    if not is_text(cells):
        return np.zeros(len(cells), bool)
    return np.asarray(pc.match_substring_regex(cells, rf"^[\s\pZ]*(?:{pattern})[\s\pZ]*$"))


def column_name(cell: str, place: int) -> str:
    return unescape(cell) if cell.strip() else f"column {place + 1}"


def named_columns(header: list[str], columns: list[pa.Array]) -> dict[str, pa.Array]:
    """A margin has no name and no content."""
    kept = [at for at, cells in enumerate(columns) if header[at].strip() or not is_blank(cells).all()]
    names = [column_name(header[at], at) for at in kept]
    return {name: columns[at] for name, at in zip(distinct("the columns' names", names), kept, strict=True)}


def is_text(cells: pa.Array) -> bool:
    return cells.type == pa.large_string()


def is_blank(cells: pa.Array) -> NDArray[np.bool_]:
    return matches(cells, "") if is_text(cells) else np.asarray(cells.is_null())


def collect_rows(header: list[str], rows: Iterator[TableRow]) -> Table:
    width, spans, blocks = len(header), [], []
    for block in iter(lambda: list(islice(rows, 4096)), []):
        for line, last_line, cells in block:
            if len(cells) < width or any(map(str.strip, cells[width:])):
                raise refusal(
                    f"expected {width} fields, as in the header, found {len(cells)}; if the header was mistaken, set "
                    "header_line= or delimiter=, and from R pass row.names=FALSE",
                    line,
                )
            spans.append((line, last_line))
        blocks.append(pa.array([row.cells for row in block], _ROWS))
    lists = pa.chunked_array(blocks, _ROWS)
    columns = [pc.list_element(lists, at) for at in range(width)]
    return Table(named_columns(header, columns), *np.array(spans, np.int64).reshape(-1, 2).T)


def own_cells(table: Table, header_line: int) -> tuple[list[str], int]:
    """Return the header and the rows with the cells that they have, and how many of those had to be escaped."""
    # Many programs take the quotes in a TSV file for text, so a cell gets them only if it needs them.
    needs_quotes = re.compile('^"|[\t\r\n]' if table.delimiter == "\t" else f'["\r\n{re.escape(table.delimiter)}]')

    def join(cells: Iterable[str]) -> str:
        quoted = (
            quote_cell(cell, table.delimiter) if table.quoting and needs_quotes.search(cell) else cell for cell in cells
        )
        return table.delimiter.join(quoted) + "\n"

    names = header_cells(list(table.columns), [str(cells[0]) for cells in table.columns.values()])
    lines = ["\n" * (header_line - 1) + join(names)]  # or the original's option would pass over rows
    n_escaped = sum(map(is_formula, table.columns))
    for batch in pa.table(table.columns).to_batches(4096):
        for cells in zip(*batch.to_pydict().values(), strict=True):
            safe = ["'" + cell.strip() if _WOULD_RUN.match(cell) else cell for cell in cells]
            lines.append(join(safe))
            n_escaped += sum(map(operator.ne, cells, safe))
    return lines, n_escaped
