"""CSV and TSV, with a column for each label or one column of tags."""

from pathlib import Path

import numpy as np

from ..._checks import LABEL_DTYPE
from .._dataset import Dataset
from .._dates import pattern_for
from .._labels import find_columns, label_columns, label_value, wrong_label
from .._layout import Layout
from .._limits import check_shape
from .._numbers import EXACT_BELOW, is_rounded, too_long
from .._options import Options, option
from .._source import Source, warn
from .._tags import choose_separator, split_tags, tag_matrix
from ..arff import read_xml
from ._cells import plain_number, sort_of, unescape
from ._inputs import InputReader
from ._notes import read_notes
from ._rows import Table, read_cells


def read_table(source: Source, options: Options) -> tuple[Dataset, Layout]:
    table, notes = read_cells(source, options), read_notes(source)
    layout = Layout("tsv" if options.format == "tsv" else "csv", delimiter=table.delimiter)
    parents: dict[str, str] = {}
    is_open = not options.needs_labels and options.finds_labels and options.labels is None and options.tags is None
    if is_open and notes.labels and set(notes.labels) <= set(table.names).difference(notes.categories):
        options = options._replace(labels=notes.labels)
    with source.naming():
        if options.tags is not None:
            columns = tuple(find_columns(table.names, [options.tags], "tags"))
            cells = [unescape(cell) for cell in table.cells(columns[0])]
            separator = options.tag_separator or choose_separator(cells, options.tags)
            # Notes that have this column as an input list other labels than its tags.
            known = [] if options.tags in notes.categories else notes.labels
            Y, label_names = tag_matrix([split_tags(cell, separator) for cell in cells], known)
            layout = layout._replace(tags=options.tags, tag_separator=separator)
        elif options.labels is not None:
            labels, origin = options.labels, "labels"
            if isinstance(labels, Path):
                origin = labels.name
                labels, parents = read_xml(labels, source.path)
            columns = label_columns(table.names, labels, origin)
            Y = _read_labels(source, table, columns, options.needs_labels)
            label_names = [table.names[column] for column in columns]
        elif options.needs_labels:
            raise ValueError(_ask_for_labels(table))
        else:
            columns, Y, label_names = (), np.empty((len(table.lines), 0)), []
        excluded = find_columns(table.names, options.exclude, "exclude")
        inputs = sorted(set(range(len(table.names))).difference(columns, excluded))
        texts = set(find_columns(table.names, options.nominal or [], "nominal"))
        texts.update(column for column in inputs if table.names[column] in notes.categories)
        reader = InputReader(source, table, inputs, texts, options.decimal)
        X, kinds, categories, date_formats = np.empty((len(Y), len(inputs))), [], {}, {}
        for place, column in enumerate(inputs):
            name = table.names[column]
            kind, X[:, place], values = reader.read(column, notes.categories.get(name, ()))
            kinds.append("string" if values is not None and name in notes.strings else kind)
            if values is not None:
                categories[name] = values
            if kind == "numeric":
                _warn_of_rounding(source, table, column, X[:, place], reader.decimal)
            if kind == "date":
                date_formats[name] = pattern_for(X[:, place])
        dataset = Dataset(
            X,
            Y,
            feature_names=[table.names[column] for column in inputs],
            label_names=label_names,
            categories=categories,
            feature_kinds=kinds,
            date_formats=date_formats,
            label_parents=parents,
        )
    has_notes = bool(categories or options.tags)
    layout = layout._replace(header_line=options.header_line or 1)
    return dataset, layout._replace(label_columns=columns, decimal=reader.decimal, has_notes=has_notes)


def _warn_of_rounding(source: Source, table: Table, column: int, values: np.ndarray, decimal: str) -> None:
    """Point out a long identifier, which the folds of this table would hold with other digits."""
    large = np.flatnonzero(np.abs(values) >= EXACT_BELOW)
    cells = table.cells(column) if len(large) else []
    for row in large:
        if is_rounded(plain_number(text := cells[row].strip(), decimal), values[row]):
            warn(
                f"{source.path}, line {table.lines[row]}: {too_long(text)}; "
                f"name the column {table.names[column]!r} in {option('nominal')} to keep it"
            )
            return


def _read_labels(source: Source, table: Table, columns: tuple[int, ...], are_needed: bool) -> np.ndarray:
    check_shape(len(table.lines), 0, len(columns))
    Y = np.zeros((len(table.lines), len(columns)), dtype=LABEL_DTYPE)
    for label, column in enumerate(columns):
        cells = table.cells(column)
        meanings = {cell: label_value(cell) if are_needed or sort_of(cell) != "missing" else 0 for cell in set(cells)}
        values = list(map(meanings.__getitem__, cells))
        if None in meanings.values():
            row = values.index(None)
            raise source.error(wrong_label(table.names[column], cells[row]), table.lines[row])
        Y[:, label] = np.array(values)
    return Y


def _ask_for_labels(table: Table) -> str:
    binary = 0
    while binary < len(table.names) and None not in map(label_value, set(table.cells(-1 - binary)) or {""}):
        binary += 1
    hint = f" (the last {binary} hold only 0 and 1, so perhaps -{binary})" if binary else ""
    return (
        f"a table does not say which columns are labels: pass {option('labels')} as n (the first n), -n (the last n) "
        f"or their names{hint}, or name a column of tags in {option('tags')}"
    )
