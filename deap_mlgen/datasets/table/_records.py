"""Tables whose cells have types: JSON Lines, Parquet and Excel workbooks. They read as the same table in CSV would."""

import importlib
import json
import re
import warnings
import zipfile
from datetime import date
from typing import Any

import numpy as np

from .._limits import check_counts, check_unpacked
from .._messages import option, refusal, show, warn
from .._options import Options
from .._source import Source
from ._rows import Table, make_table

# openpyxl shows neither of these while it streams a sheet. A formula whose value is empty text has the type "str".
_UNSAVED = re.compile(rb'<c r="(\w+)"(?![^>]*t="str")[^>]*><f[^>]*>(?:[^<]*</f>)?(?:<v ?/>|<v></v>)?</c>')
_MERGED = re.compile(rb'<mergeCell ref="(\w+:\w+)"')


def read_json_lines(source: Source, options: Options) -> Table:
    records = {}
    with source.text() as file:
        for number, line in enumerate(file, 1):
            try:
                record = json.loads(line) if line.strip(" \t\n\x1a") else None
            except (ValueError, RecursionError):
                record = line
            if isinstance(record, dict):
                records[number] = record
            elif record is not None:
                raise refusal(f"expected one JSON object on each line, found {show(line.strip())}", number)
    fullest: dict[str, Any] = max(records.values(), key=len, default={})
    names = dict.fromkeys(name for record in (fullest, *records.values()) for name in record)
    if isinstance(options.labels, int) and len(names) > len(fullest):
        raise refusal(f"no line has all the keys, so their order is unknown; give {option('labels')} as names")
    check_counts(cells=len(records) * len(names))
    columns = {name: [record.get(name) for record in records.values()] for name in names}
    return _from_columns(columns, np.array(list(records), dtype=np.int64), options)


def read_parquet(source: Source, options: Options) -> Table:
    parquet = _extra("pyarrow.parquet", "parquet")
    with source.binary("Parquet file") as file:
        table = parquet.ParquetFile(file)
        groups = list(map(table.metadata.row_group, range(table.num_row_groups)))
        check_unpacked(sum(group.total_byte_size for group in groups), source.path.stat().st_size)
        check_counts(cells=sum(group.column(at).num_values for group in groups for at in range(group.num_columns)))
        columns = table.read(use_threads=False).to_pydict()
        index = [
            name for name in (table.schema_arrow.pandas_metadata or {}).get("index_columns", ()) if name in [*columns]
        ]
    columns = dict.fromkeys(index) | columns  # pandas stores its index last, and shows it first
    columns.pop("__index_level_0__", None)  # its row numbers
    return _from_columns(columns, np.arange(table.metadata.num_rows) + 1, options)


def read_workbook(source: Source, options: Options) -> Table:
    """Read the first sheet that is not hidden. A formula gives the value that was saved with it."""
    openpyxl, rows, width = _extra("openpyxl", "excel"), {}, 0
    # Its warnings are of styles and other things that we do not read.
    with source.binary("workbook") as file, warnings.catch_warnings(action="ignore"):
        check_unpacked(sum(entry.file_size for entry in zipfile.ZipFile(file).infolist()), source.path.stat().st_size)
        book = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
        sheet, *others = [each for each in book.worksheets if each.sheet_state == "visible"]
        sheet.reset_dimensions()  # some programs declare wrong ones
        for line, values in enumerate(sheet.iter_rows(values_only=True), 1):
            if line >= (options.header_line or 1) and any(map(str.strip, row := list(map(_spell, values)))):
                rows[line], width = row, max(width, len(row))
                check_counts(line, cells=width * len(rows))
        with sheet._get_source() as part:
            xml = part.read()
        for left, top, _, bottom in (openpyxl.utils.range_boundaries(cells.decode()) for cells in _MERGED.findall(xml)):
            for line in filter(rows.__contains__, range(top + 1, min(bottom, next(reversed(rows), 0)) + 1)):
                if value := rows.get(top, [])[left - 1 : left]:
                    rows[line] += [""] * (left - len(rows[line]))
                    rows[line][left - 1 : left] = value
        others = [other.title for other in others if any(map(any, other.iter_rows(max_row=20, values_only=True)))]
    if unsaved := _UNSAVED.search(xml):
        problem = f"formulas with no saved value, as in {unsaved[1].decode()}, are read as empty cells"
        warn(f"{problem}; open the file in a spreadsheet program, and save it")
    if others:
        warn(f"only the sheet {sheet.title!r} is read; to read {others[0]!r}, move it to the front")
    return make_table(((line, row + [""] * (width - len(row))) for line, row in rows.items()), ",", options)


def _from_columns(columns: dict[str, list[Any]], lines: np.ndarray, options: Options) -> Table:
    flat: dict[str, Any] = {}
    for name, values in columns.items():
        is_input = name != options.tags and all(isinstance(value, list) for value in values)
        if is_input and len(set(map(len, values))) == 1 and {type(x) for row in values for x in row} <= {int, float}:
            flat |= {f"{name}[{at}]": part for at, part in enumerate(zip(*values, strict=True))}  # an embedding
        else:
            flat[name] = values
    owners = [name if name in columns else name.rpartition("[")[0] for name in flat]
    labels: Any = options.labels
    is_parted = isinstance(labels, int) and abs(labels) < len(flat) and owners[labels] == owners[labels - 1]
    for name in [owners[labels]] if is_parted else labels if isinstance(labels, list) else ():
        if name in columns and name not in flat:
            raise refusal(f"column {name!r} holds lists; to read its labels, name it in {option('tags')}")
    texts = [name for name, values in flat.items() if any(isinstance(value, str) for value in values)]
    return Table(list(flat), lines, [["\0".join(map(_spell, values))] for values in flat.values()], texts=texts)


def _spell(value: Any) -> str:
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    text = "" if value is None or value != value else value.isoformat() if isinstance(value, date) else str(value)
    return text.replace("\0", "\ufffd")


def _extra(module: str, extra: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError:
        raise refusal(f'reading it needs {module.split(".")[0]}: pip install "deap-mlgen[{extra}]"') from None
