"""Tables whose cells have types: JSON Lines, Parquet and Excel workbooks. They read as the same table in CSV would."""

import io
import json
import re
import zipfile
from contextlib import suppress
from itertools import chain, islice
from typing import Any

import numpy as np
import pyarrow as pa
from defusedxml import ElementTree
from pyarrow import parquet

from ..._common.checks import distinct
from ..._common.labels import as_typed
from ..._common.matrices import Integers
from .._file import InputFile, unzipped_size
from .._messages import check_counts, refusal, show, warn
from .._options import Options
from .._tags import spell_typed
from ._header import TableRow, find_header
from ._table import Table, collect_rows, column_name

# calamine reads an error, and a formula with no saved value, as an empty cell.
_ERROR = re.compile(
    rb'<(?:\w+:)?c r="(\w+)"[^>]* t="e"[^>]*>(?:<(?:\w+:)?f[ >/][^<]*(?:</[\w:]+>)?)?<(?:\w+:)?v>#(?!N/A)'
)
_FORMULA = re.compile(
    rb'<(?:\w+:)?c (?:r="([A-Z]+))?([^>]*)>\s*<(?:\w+:)?f\b[^>]*?(?:/>|>[^<]*</[\w:]+>)\s*(?:<(?:\w+:)?v>([^<]*))?'
)


class _Decimal(str):
    """A number of JSON as it is spelled, since the tags 250.10 and 250.1 differ."""


_NUMBERS = {int, float, _Decimal}


def read_json_lines(file: InputFile, options: Options) -> Table:
    records: dict[int, Any] = {}
    with file.text() as text:
        for number, line in enumerate(text, 1):
            with suppress(ValueError, RecursionError):
                records[number] = json.loads(line, parse_float=_Decimal)
            if line.strip(" \t\n\x1a") and not isinstance(records.get(number), dict):
                raise refusal(f"expected one JSON object on each line, found {show(line.strip())}", number)
    fullest: dict[str, Any] = max(records.values(), key=len, default={})
    if len(records) == 1 and all(isinstance(value, dict | list) for value in fullest.values()):
        raise refusal(
            "expected an object for each row, found one object of whole columns; save JSON Lines, as "
            'to_json(orient="records", lines=True) does'
        )
    names = dict.fromkeys(chain(fullest, *records.values()))
    if isinstance(options.labels, int) and len(names) > len(fullest):
        raise refusal("no line has all the keys, so their order is unknown; give labels= as names")
    check_counts(cells=len(records) * len(names))
    columns = {name: [record.get(name) for record in records.values()] for name in names}
    return _from_columns(columns, np.array(list(records), np.int64), options)


def read_parquet(file: InputFile, options: Options) -> Table:
    with file.binary("Parquet file"):
        stored = parquet.ParquetFile(pa.BufferReader(file.read()))
        groups = list(map(stored.metadata.row_group, range(stored.num_row_groups)))
        file.check_size(sum(group.total_byte_size for group in groups))
        check_counts(cells=sum(group.column(at).num_values for group in groups for at in range(group.num_columns)))
        table = stored.read(use_threads=False)
        index = (table.schema.pandas_metadata or {}).get("index_columns", [])
        table.validate(full=True)  # its strings must be UTF-8
    # pandas stores its index last, and shows it first. One with no name holds its row numbers.
    names = sorted(distinct("the columns' names", table.column_names), key=lambda name: name not in index)
    columns = {name: table[name].to_pylist() for name in names if name != "__index_level_0__"}
    return _from_columns(columns, np.arange(table.num_rows) + 1, options)


def _from_columns(columns: dict[str, list[Any]], lines: Integers, options: Options) -> Table:
    flat: dict[str, Any] = {}
    for name, values in columns.items():
        flat |= {name: values} if name == options.tags else _by_place(name, values)
    if isinstance(options.labels, int) and abs(options.labels) < len(flat):
        edge = list(flat)[options.labels]
        if edge not in columns and not edge.endswith("[0]"):
            raise refusal(f"column {edge.rpartition('[')[0]!r} holds lists; to read its labels, name it in tags=")
    # Beside numbers, a string is a missing value or a mistake, as in a table of text. R writes "NA".
    types = {name: set(map(type, values)) for name, values in flat.items()}
    texts = [name for name in flat if types[name] & {str, bytes} and not types[name] & _NUMBERS]
    cells = {name: pa.array(_spelled(name, values, options), pa.large_string()) for name, values in flat.items()}
    return Table(cells, lines, lines, texts=texts, stored=cells)


def _spelled(name: str, values: list[Any], options: Options) -> list[str]:
    try:
        return [spell_typed(value, options.encoding or "utf-8") for value in values]
    except UnicodeError:
        if name in (options.exclude or ()):  # such as pictures, which only the folds will hold
            return list(map(ascii, values))
        raise refusal(f"column {name!r} holds bytes that are not text; set encoding=, or name it in exclude=") from None


def _by_place(name: str, values: list[Any]) -> dict[str, Any]:
    """Return a column for each place of an embedding, or else the column as it is."""
    lists = [value for value in values if isinstance(value, list) and value]
    if len(set(map(len, lists))) != 1 or _NUMBERS.isdisjoint(map(type, chain(*lists))):
        return {name: values}
    # Where there is no list, the value stands in each place: most likely it is a missing one.
    rows = [value if isinstance(value, list) and value else [value or None] * len(lists[0]) for value in values]
    return {f"{name}[{place}]": part for place, part in enumerate(zip(*rows, strict=True))}


def read_workbook(file: InputFile, options: Options) -> Table:
    """Read the first sheet that is not hidden. A formula gives the value that was saved with it."""
    try:
        from python_calamine import CalamineWorkbook
    except ImportError:
        raise refusal('reading it needs python-calamine: pip install "deap-mlgen[excel]"') from None
    content = file.read()
    with file.binary("workbook"), zipfile.ZipFile(io.BytesIO(content)) as archive:
        file.check_size(unzipped_size(archive))
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheet = book.get_sheet_by_name(_check_sheets(archive), load_merged_cells=True)
        values = sheet.to_python(skip_empty_area=False)
    grid = [list(map(as_typed, row)) for row in values]
    merged = sheet.merged_cell_ranges or ()
    for (top, left), (bottom, _) in merged:
        for row in filter(any, grid[top + 1 : bottom + 1]):
            row[left : left + 1] = grid[top][left : left + 1]
    numbered = islice(enumerate(grid, 1), (options.header_line or 1) - 1, None)
    rows = (TableRow(line, line, cells) for line, cells in numbered if any(map(str.strip, cells)))
    header, start = find_header(rows, options)
    for (top, left), (bottom, right) in merged if start else ():  # only now, since a title is known by its one cell
        for row in grid[max(top, start[0].line - 1) : bottom + 1]:
            row[left : right + 1] = row[left : left + 1] * len(row[left : right + 1])
    table = collect_rows(header, chain(start, rows))
    places = {at for row in values for at, value in enumerate(row) if isinstance(value, float) and value % 1}
    table.stored = [column_name(name, at) for at, name in enumerate(header) if at in places]
    return table


def _check_sheets(archive: zipfile.ZipFile) -> str:
    """Return the name of the sheet to read, after refusing the cells in it that have no true value."""
    book = archive.read("xl/workbook.xml")
    targets = {
        each.get("Id"): each.get("Target")
        for each in ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    }
    sheets = {}
    for sheet in ElementTree.fromstring(book).iterfind(".//{*}sheet"):
        target = next(targets[value] for key, value in sheet.items() if key.endswith("}id"))
        if sheet.get("state", "visible") == "visible" and "chartsheets" not in target:
            sheets[sheet.get("name")] = archive.read("xl/" + target.removeprefix("/xl/"))
    (name, xml), *others = sheets.items()
    # calamine fills the rectangle up to the last cell, so one stray cell could take all the memory.
    n_letters = max(map(len, re.findall(rb' r="([A-Z]+)', xml)), default=0)
    check_counts(cells=max(map(int, re.findall(rb'row r="([0-9]+)', xml)), default=0) * 26**n_letters // 26)
    for cell in _ERROR.findall(xml):
        raise refusal(f"the formula in {cell.decode()} gives an error; correct it, or empty the cell")
    saved: dict[bytes, set[bytes]] = {}
    for column, attributes, value in _FORMULA.findall(xml):
        saved.setdefault(column, set()).add(value or b"text" * (b't="str"' in attributes))
    # XlsxWriter saves 0 for each formula, and asks the spreadsheet to compute them all.
    is_stale = re.search(b'fullCalcOnLoad="(1|true)', book)
    for column, values in saved.items():
        if b"" in values or (is_stale and values == {b"0"}):
            raise refusal(f"column {column.decode()} has a formula with no saved value; save the file in a spreadsheet")
    if others and re.search(rb"[<:](v|is)>", others[0][1]):
        warn(f"only the sheet {name!r} is read; to read {others[0][0]!r}, move it to the front")
    return name
