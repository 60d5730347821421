"""A table, with a column for each label or one column of tags."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from .._benchmark import labels_beside
from .._columns import Input, find_columns, input_arguments, label_columns
from .._dataset import Dataset, Parents
from .._file import InputFile
from .._formats import Layout
from .._labels import distinct_cells, read_labels
from .._matrices import Floats
from .._messages import refusal
from .._mulan_xml import read_xml
from .._notes import Notes, read_notes
from .._options import Options
from .._tags import read_tags
from ._delimited import read_delimited
from ._extra_rows import without_empty_rows, without_headers, without_totals
from ._inputs import find_decimal, find_kind, read_texts, read_values
from ._records import read_json_lines, read_parquet, read_workbook
from ._table import N_THREADS, Table, own_cells


def read_table(file: InputFile, options: Options) -> tuple[Dataset, Layout]:
    notes = read_notes(file)
    excluded = options.exclude or ()
    texts = {*(options.nominal or ()), *options.known_texts, *notes.categories, options.tags, options.groups}
    options = replace(options, known_texts=texts)
    table = _read_cells(file, notes, options)
    names = list(table.columns)
    find_columns(names, options.nominal or (), "nominal")
    find_columns(names, excluded, "exclude")
    layout = Layout("tsv" if options.format == "tsv" else "csv", delimiter=table.delimiter, quoting=table.quoting)
    taken, parents = _find_labels(table, file.path, notes, options)
    cells = {name: table.columns[name] for name in taken}
    if options.tags:
        # Notes that have this column as an input list other labels than its tags.
        known = options.tags not in notes.categories and notes.labels
        tagging = replace(options, known_labels=known or options.known_labels)
        Y, label_names, layout.incomplete, layout.lists_labels, are_lone = read_tags(
            cells[options.tags], table.lines, tagging
        )
        if are_lone and options.needs_labels:
            _refuse_lone_tags(table, options.tags, options)
    else:
        label_names = taken
        Y, layout.incomplete = read_labels(cells, table.lines, bool(options.missing_labels))
    others = {*taken, *excluded}
    X, inputs, layout.decimal = _read_inputs(table, [name for name in names if name not in others], notes, options)
    parents = parents or (notes.label_parents if label_names == notes.labels else {})
    dataset = Dataset(
        X,
        Y,
        **input_arguments(inputs),
        label_names=label_names,
        label_parents=parents,
        sparse_labels=options.sparse_labels,
    )
    # A fold may hold 1,234 and none of the numbers that show what its comma means.
    layout.has_notes = bool(
        dataset.categories or options.tags or parents or layout.decimal == "," or table.delimiter == ";"
    )
    layout.as_table = partial(own_cells, table, options.header_line or 1)
    if options.format not in ("parquet", "xlsx") and dataset.n_samples:
        layout.lines, layout.last_lines, layout.n_header_lines = table.lines, table.last_lines, table.lines[0] - 1
    return dataset, layout


def _read_cells(file: InputFile, notes: Notes, options: Options) -> Table:
    if options.format == "jsonl":
        return read_json_lines(file, options)
    if options.format == "parquet":
        return read_parquet(file, options)
    quoting = notes.quoting if notes.labels and options.quoting is None else options.quoting
    reader = read_workbook if options.format == "xlsx" else read_delimited
    table = without_empty_rows(reader(file, replace(options, quoting=quoting)))
    return table if notes.labels else without_totals(without_headers(table), options)


def _find_labels(table: Table, path: Path, notes: Notes, options: Options) -> tuple[list[str], Parents]:
    names, labels, origin = list(table.columns), options.labels, "labels"
    parents: Parents = {}
    if options.tags:
        labels, origin = [options.tags], "tags"
    if labels is None and options.needs_labels:
        raise refusal(
            "a table does not say which columns are labels: pass labels= as n (the first n), -n (the last n) or their "
            "names, or pass tags="
        )
    if labels is None:
        labels = notes.labels or labels_beside(path, names)
        labels = labels if set(labels) <= set(names).difference(notes.categories) else []
    if isinstance(labels, Path):
        origin = labels.name
        labels, parents = read_xml(labels, path)
    return [names[column] for column in label_columns(names, labels, origin)], parents


def _refuse_lone_tags(table: Table, column: str, options: Options) -> None:
    """No row has two tags. A separator that the user gave settles that, unless an item seems to have several rows."""
    first, is_long = next(iter(table.columns)), False
    if first not in (column, options.groups, *(options.exclude or ())):
        items, tags = (np.diff(distinct_cells(table.columns[name])[1]) for name in (first, column))
        # The rows of an item stand together, while the values of an input come back.
        is_long = set(items) == {0, 1} and tags[items == 0].all()
    if is_long or not options.tag_separator:
        raise refusal(
            f"no row has two tags in column {column!r}. If something else parts the tags, or if each row truly "
            "has one, pass tag_separator=. If the table is in long form, with several rows for an item, join each "
            "item's tags in one row; to keep those rows apart, also name the item's column in groups="
        )


def _read_inputs(
    table: Table, names: list[str], notes: Notes, options: Options
) -> tuple[Floats, list[Input], str | None]:
    """Also return the decimal mark, if something settles it."""
    texts = {*options.known_texts, *table.texts}
    kinds = {name: "nominal" if name in texts else find_kind(table.columns[name]) for name in names}
    numeric = [name for name in names if kinds[name] == "numeric"]
    decimal = options.decimal or notes.decimal or find_decimal(table, numeric, options.likely_decimal)
    inputs, columns = [], []
    for name in names:
        cells = table.columns[name]
        if kinds[name] == "nominal":
            known = Input(name, "string" if name in notes.strings else "nominal", notes.categories.get(name))
            each, values = read_texts(known, cells)
        else:
            each, values = read_values(Input(name, kinds[name]), cells, table.lines, decimal or ".")
        inputs.append(each)
        columns.append(values)
    X = np.empty((len(table.lines), len(names)), order="F")
    with ThreadPoolExecutor(N_THREADS) as threads:
        list(threads.map(np.copyto, X.T, columns))
    return X, inputs, decimal
