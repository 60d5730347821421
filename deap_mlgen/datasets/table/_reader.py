"""A table, with a column for each label or one column of tags."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow.compute as pc

from ..._common.matrices import Floats, Integers, Matrix
from .._benchmark import labels_beside
from .._columns import Input, find_columns, input_arguments, label_columns
from .._dataset import Dataset, Parents
from .._file import InputFile
from .._formats import Layout
from .._labels import distinct_cells, read_labels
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

_MOSTLY_LONE = 1.5  # tags on a row
_LONG_FORM = (
    "If the table is in long form, with several rows for an item, join each item's tags in one row; to keep those "
    "rows apart, name the item's column in groups="
)


def read_table(file: InputFile, options: Options) -> tuple[Dataset, Layout]:
    notes = read_notes(file)
    excluded = options.exclude or ()
    texts = {*(options.nominal or ()), *options.known_texts, *notes.categories, options.tags, options.groups}
    quoting = notes.quoting if notes.labels and options.quoting is None else options.quoting
    options = replace(options, known_texts=texts, quoting=quoting)
    table = read_cells(file, options)
    if not notes.labels and options.format not in ("jsonl", "parquet"):
        table = without_totals(without_headers(table), options)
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
        if options.needs_labels and not known and Y.nnz < _MOSTLY_LONE * len(table.lines):
            _check_lone_tags(table, Y, are_lone, options)
    else:
        label_names = taken
        Y, layout.incomplete = read_labels(cells, table.lines, options.missing_labels)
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
    layout.has_notes = bool(options.tags) or layout.decimal == "," or table.delimiter == ";"
    layout.as_table = partial(own_cells, table, options.header_line or 1)
    if options.format not in ("parquet", "xlsx") and dataset.n_samples:
        layout.lines, layout.last_lines, layout.n_header_lines = table.lines, table.last_lines, table.lines[0] - 1
    return dataset, layout


def read_cells(file: InputFile, options: Options) -> Table:
    match options.format:
        case "jsonl":
            return read_json_lines(file, options)
        case "parquet":
            return read_parquet(file, options)
        case "xlsx":
            return read_workbook(file, options)
    return without_empty_rows(read_delimited(file, options))


def _find_labels(table: Table, path: Path, notes: Notes, options: Options) -> tuple[list[str], Parents]:
    names, labels, origin = list(table.columns), options.labels, "labels"
    parents: Parents = {}
    if options.tags:
        labels = [options.tags]
        origin = "tags"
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


def _check_lone_tags(table: Table, Y: Matrix, are_lone: bool, options: Options) -> None:
    """Refuse a table in long form, and one in which no row has two tags, unless the user gave the separator."""

    def changes(name: str) -> Integers:
        return np.diff(distinct_cells(table.columns[name])[1])

    first = next(iter(table.columns))
    column = options.tags
    if first not in (column, options.groups, *(options.exclude or ())):
        # The rows of an item stand together and share no tag, while the values of an input come back.
        items = changes(first)
        is_long = set(items) == {0, 1} and not Y[1:].multiply(Y[:-1])[items == 0].sum()
        # Where some row has several tags, it takes more proof: an item's rows differ in nothing else.
        differing = (changes(name)[items == 0].any() for name in table.columns if name != column)
        if is_long and (are_lone or not any(differing)):
            raise refusal(f"it seems to have several rows for each {first!r}. {_LONG_FORM}")
    if are_lone and not options.tag_separator:
        raise refusal(
            f"no row has two tags in column {column!r}. If something else parts the tags, or if each row truly "
            f"has one, pass tag_separator=. {_LONG_FORM}"
        )


def _read_inputs(
    table: Table, names: list[str], notes: Notes, options: Options
) -> tuple[Floats, list[Input], str | None]:
    """Also return the decimal mark, if something settles it."""
    texts = {*options.known_texts, *table.texts}
    kinds = {name: "nominal" if name in texts else find_kind(table.columns[name]) for name in names}
    numeric = [name for name in names if kinds[name] == "numeric"]
    decimal = options.decimal or notes.decimal or find_decimal(table, numeric, options.likely_decimal)
    inputs = []
    columns = []
    for name in names:
        if decimal == "," and name in table.stored and name in numeric:  # a table, and so its folds, has one mark
            table.columns[name] = pc.replace_substring(table.columns[name], ".", ",")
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
