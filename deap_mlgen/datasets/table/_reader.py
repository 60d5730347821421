"""A table, with a column for each label or one column of tags."""

import re
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from .._dataset import Dataset
from .._dates import pattern_for
from .._labels import find_columns, label_columns, label_value, read_label_columns
from .._layout import Layout
from .._numbers import EXACT_BELOW, is_rounded, too_long
from .._options import Options, option
from .._source import Source, warn
from .._tags import read_tags
from ..arff import read_xml
from ._cells import plain_number, unescape
from ._inputs import InputReader
from ._notes import read_notes
from ._records import read_json_lines, read_parquet, read_workbook
from ._rows import Table, read_cells
from ._totals import without_totals
from ._writer import own_cells

_READERS = {"jsonl": read_json_lines, "parquet": read_parquet, "xlsx": read_workbook}


def read_table(source: Source, options: Options) -> tuple[Dataset, Layout]:
    notes, given = read_notes(source), options
    options = options._replace(**{name: value for name, value in notes.settled.items() if getattr(given, name) is None})
    table = _READERS.get(str(options.format), read_cells)(source, options)
    if options.format not in ("jsonl", "parquet") and not notes.labels:
        table = without_totals(source, table)
    is_open = not options.needs_labels and options.finds_labels and options.labels is None and options.tags is None
    if is_open and notes.labels and set(notes.labels) <= set(table.names).difference(notes.categories):
        options = options._replace(labels=notes.labels)
    parents: dict[str, str] = {}
    with source.naming(table.lines):
        if options.tags is not None:
            columns = tuple(find_columns(table.names, [options.tags], "tags"))
            cells = [unescape(cell) for cell in table.cells(columns[0])]
            # Notes that have this column as an input list other labels than its tags.
            known = [] if options.tags in notes.categories else notes.labels
            Y, label_names = read_tags(cells, options.tags, options.tag_separator, known)
            incomplete: Any = [row for row, cell in enumerate(cells) if not cell]
        elif options.labels is None and options.needs_labels:
            raise ValueError(_ask_for_labels(table))
        else:
            labels, origin = options.labels or [], "labels"
            if isinstance(labels, Path):
                origin, (labels, parents) = labels.name, read_xml(labels, source.path)
            columns = label_columns(table.names, labels, origin)
            label_names = [table.names[column] for column in columns]
            Y, incomplete = read_label_columns(map(table.cells, columns), label_names, len(table.lines), options)
        excluded = find_columns(table.names, options.exclude, "exclude")
        inputs = sorted(set(range(len(table.names))).difference(columns, excluded))
        texts = set(find_columns(table.names, [*(options.nominal or ()), *table.texts], "nominal"))
        texts.update(column for column in inputs if table.names[column] in notes.categories)
        reader = InputReader(source, table, inputs, texts, options.decimal)
        X, kinds, categories, date_formats = np.empty((len(table.lines), len(inputs))), [], {}, {}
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
            sparse_labels=options.sparse_labels,
        )
    settled: dict[str, Any] = {"nominal": list(categories), "quoting": table.quoting}
    # A fold may hold 1,234 and none of the numbers that show what its comma means.
    marks = ",." if table.delimiter == ";" or reader.decimal == "," else ","
    numbers = (part for at in inputs if table.names[at] not in categories for part in table.parts[at])
    if any(
        re.search(rf"(?<![^\0 +-])\d{{1,3}}[{marks}]\d{{3}}\b", part) for part in numbers if any(map(part.count, marks))
    ):
        settled["decimal"] = reader.decimal
    text_columns = {at for at, name in enumerate(table.names) if name in categories or name == options.tags}
    return dataset, Layout(
        "tsv" if options.format == "tsv" else "csv",
        has_notes=bool(text_columns) or "decimal" in settled,
        settled=settled,
        delimiter=table.delimiter,
        n_header_lines=int(table.lines[0]) - 1 if len(table.lines) and options.format != "jsonl" else 0,
        lines=None if options.format in ("parquet", "xlsx") else table.spans(options.format != "jsonl"),
        as_table=partial(own_cells, table, text_columns, options.header_line or 1),
        incomplete=incomplete,
    )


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


def _ask_for_labels(table: Table) -> str:
    binary = 0
    while binary < len(table.names) and None not in map(label_value, set(table.cells(-1 - binary)) or {""}):
        binary += 1
    hint = f" (the last {binary} hold only 0 and 1, so perhaps -{binary})" if binary else ""
    return (
        f"a table does not say which columns are labels: pass {option('labels')} as n (the first n), -n (the last n) "
        f"or their names{hint}, or name a column of tags in {option('tags')}"
    )
