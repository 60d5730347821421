"""A table, with a column for each label or one column of tags."""

import re
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import Any

import numpy as np

from .._dataset import Dataset, Input, assemble
from .._labels import find_columns, is_binary, label_columns, read_labels
from .._layout import Layout
from .._messages import option, refusal
from .._options import Options
from .._source import Source
from .._tags import read_tags
from ..arff import read_xml
from ._cells import unescape
from ._inputs import find_decimal, read_input, read_texts
from ._notes import read_notes
from ._records import read_json_lines, read_parquet, read_workbook
from ._rows import Table, read_cells
from ._totals import without_totals
from ._writer import own_cells

_READERS = {"jsonl": read_json_lines, "parquet": read_parquet, "xlsx": read_workbook}


def read_table(source: Source, options: Options) -> tuple[Dataset, Layout]:
    notes, format = read_notes(source), str(options.format)
    options.decimal = options.decimal or notes.get("decimal")
    options.quoting = notes.get("quoting") if options.quoting is None else options.quoting
    table = _READERS.get(format, read_cells)(source, options)
    table = table if format in ("jsonl", "parquet") or notes["labels"] else without_totals(table)
    columns, labels, found = _read_labels(table, source.path, notes, options)
    columns += find_columns(table.names, options.exclude, "exclude")
    places = np.delete(np.arange(len(table.names)), columns).tolist()
    find_columns(table.names, options.nominal or (), "nominal")
    texts = {*(options.nominal or ()), *table.texts, options.groups, *notes["categories"]}
    decimal = options.decimal or find_decimal(table, [at for at in places if table.names[at] not in texts])
    X, inputs = np.empty((len(table.lines), len(places))), []
    for place, (name, cells) in enumerate((table.names[at], table.cells(at)) for at in places):
        known = Input(name, "string" if name in notes["strings"] else "nominal", notes["categories"].get(name))
        each, X[:, place] = read_texts(known, cells) if name in texts else read_input(name, cells, table.lines, decimal)
        inputs.append(each)
    dataset = assemble(X, inputs, **labels, sparse_labels=options.sparse_labels)
    text_columns = {at for at, name in enumerate(table.names) if name in dataset.categories or name == options.tags}
    number_columns = [at for at in places if at not in text_columns]
    settled: dict[str, Any] = {"nominal": list(dataset.categories), "quoting": table.quoting}
    # A fold may hold 1,234 and none of the numbers that show what its comma means.
    marks = ",." if table.delimiter == ";" or decimal == "," else ","
    numbers = (part for at in number_columns if table.holds(at, marks) for part in table.parts[at])
    if any(re.search(rf"(?<![^\0 +-])\d{{1,3}}[{marks}]\d{{3}}\b", part) for part in numbers):
        settled["decimal"] = decimal
    layout = Layout("tsv" if format == "tsv" else "csv", bool(text_columns) or "decimal" in settled, settled)
    as_table = partial(own_cells, table, text_columns, options.header_line or 1)
    shown = decimal if any(table.holds(at, decimal) for at in number_columns) else None
    layout = layout._replace(delimiter=table.delimiter, decimal=shown, as_table=as_table, **found)
    if format in ("csv", "tsv"):
        broken = [table.cells(at) for at in range(len(table.names)) if table.holds(at, "\r\n")]
        last = sum((np.array([len(re.findall("\r\n?|\n", cell)) for cell in cells]) for cells in broken), table.lines)
        layout = layout._replace(n_header_lines=int(table.lines[:1].max(initial=1)) - 1, last_lines=last)
    return dataset, layout._replace(lines=None if format in ("parquet", "xlsx") else table.lines)


def _read_labels(table: Table, path: Path, notes: dict[str, Any], options: Options) -> tuple[list[int], dict, Any]:
    """Return the labels' columns, the arguments that give them to a dataset, and what the layout keeps of them."""
    if options.tags is not None:
        columns = find_columns(table.names, [options.tags], "tags")
        cells = list(map(unescape, table.cells(columns[0])))
        # Notes that have this column as an input list other labels than its tags.
        known = [] if options.tags in notes["categories"] else notes["labels"]
        Y, names, are_vectors = read_tags(cells, table.lines, options.tags, options.tag_separator, known)
        incomplete = [row for row, cell in enumerate(cells) if not cell]
        return columns, {"Y": Y, "label_names": names}, {"incomplete": incomplete, "has_vectors": are_vectors}
    if options.labels is None and options.needs_labels:
        last = (set(table.cells(at)) or {""} for at in reversed(range(len(table.names))))
        count = len(list(takewhile(lambda cells: all(map(is_binary, cells)), last)))
        hint = f" (the last {count} hold only 0 and 1, so perhaps -{count})" * bool(count)
        way_out = f"pass {option('labels')} as n (the first n), -n (the last n) or their names{hint}"
        raise refusal(f"a table does not say which columns are labels: {way_out}, or pass {option('tags')}")
    are_noted = options.finds_labels and set(notes["labels"]) <= set(table.names).difference(notes["categories"])
    labels, origin, parents = options.labels or (notes["labels"] if are_noted else []), "labels", dict[str, str]()
    if isinstance(labels, Path):
        origin, (labels, parents) = labels.name, read_xml(labels, path)
    columns = label_columns(table.names, labels, origin)
    names = [table.names[column] for column in columns]
    Y, incomplete = read_labels(map(table.cells, columns), names, table.lines, options.missing_labels is not None)
    return columns, {"Y": Y, "label_names": names, "label_parents": parents}, {"incomplete": incomplete}
