"""Multilabel LIBSVM, and the Extreme Classification Repository's format (xmc), which adds a header to it.

scikit-learn's loader names no line in its errors, and refuses indices that are out of order.
"""

import re
from array import array
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from .._common.matrices import Floats, Integers, Matrix, stored
from ._benchmark import first_label_beside
from ._cells import parse_float
from ._dataset import Dataset
from ._file import InputFile
from ._formats import Layout
from ._messages import LIMITS, check_counts, refusal, show, warn
from ._options import Options
from ._sparse import from_cells
from ._spelling import sparse_rows, spell_number

_LABEL = r"[0-9]{1,15}+(?:\.0*+)?+(?![^\s,])"
_PAIR = r"[0-9]{1,15}+:[-+]?(?:(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][-+]?[0-9]++)?|(?i:nan|infinity|inf))(?!\S)"
_ROW = re.compile(rf"\s*+((?:{_LABEL}(?:\s*+,\s*+{_LABEL})*+(?:,(?!\S))?+)?+)((?:\s*+{_PAIR})*+)\s*+")
# A class such as -1, or a number to predict, where a multilabel file has its labels.
_TARGET = re.compile(r"\A\s*+[-+]?[0-9]*+\.?[0-9]*+(?<=[0-9.])(?:[eE][-+]?[0-9]++)?(?=\s++[0-9]++:|\s*+$)")
_NOTE = re.compile(r"(?m)#\s*([0-9]{1,18}) inputs, ([0-9]{1,18}) labels( from 1)?[ \t\x1a]*$")
_HEADER = re.compile(r"\s*+(?:#.*\s+)*+([0-9]{1,18})[ \t]+([0-9]{1,18})[ \t]+([0-9]{1,18})[ \t]*(?![^#\n\x1a])")


def read_libsvm(file: InputFile, options: Options) -> tuple[Dataset, Layout]:
    start, widths, first_label = file.start(), options.dimensions, options.first_label
    note, header_line, n_rows = _NOTE.search(start), 0, 0
    if options.format == "xmc":
        header = _HEADER.match(start)
        if not header:
            raise refusal(f"expected the numbers of rows, inputs and labels, found {show(start)}", 1)
        header_line, n_rows, widths = header[0].count("\n") + 1, int(header[1]), (int(header[2]), int(header[3]))
    elif note and not widths:
        widths = (int(note[1]), int(note[2]))
        first_label = 1 if note[3] else first_label
    labels, pairs, counts = _read_lines(file, header_line, options.needs_labels)
    lines, n_pairs, n_listed = _rows(counts.reshape(-1, 4), header_line, n_rows)
    columns, values = pairs.reshape(-1, 2).T
    if first_label is None:
        shows_label_0 = widths or 0 in labels or "0" in options.known_labels or not options.needs_labels
        first_label = 0 if shows_label_0 else first_label_beside(file.path)
    zero_based = options.zero_based
    if zero_based is None:
        zero_based = bool(header_line or options.shows_index_0 or 0 in columns)
    n_features, n_labels = widths or (None, None)
    X = _matrix(lines, n_pairs, columns, values, 1 - zero_based, n_features, "inputs")
    Y = _matrix(lines, n_listed, labels, np.ones_like(labels), first_label or 0, n_labels, "labels")
    if first_label is None:
        raise refusal("label 0 is on no row; pass first_label= as 1 if the labels count from 1, or as 0 if it is one")
    layout = Layout(
        str(options.format),
        zero_based=zero_based,
        first_label=first_label,
        lists_labels=True,
        n_header_lines=header_line,
        lines=lines,
    )
    names = map(str, range(first_label, first_label + Y.shape[1]))
    return Dataset(X, Y, label_names=names, sparse_labels=options.sparse_labels), layout


def _read_lines(file: InputFile, n_skipped: int, needs_labels: bool) -> Iterator[Floats]:
    """Return all the labels, all the indices and values in turn, and four counts for each line.

    Those are its number, its numbers of inputs and labels, and whether it is one space.
    """
    labels, pairs, counts = array("d"), array("d"), array("q")  # far smaller than lists
    with file.text() as lines:
        for number, line in enumerate(lines, 1):
            text, mark, _ = line.rstrip("\n\x1a").partition("#")
            if number > n_skipped and (text.strip() or not mark):
                listed, words = _split_row(text if needs_labels else _TARGET.sub("0", text), number)
                labels.extend(map(float, listed))
                pairs.extend(map(float, words))
                counts.extend((number, len(words) // 2, len(listed), text == " "))
    return map(np.asarray, (labels, pairs, counts))


def _rows(counts: Integers, header_line: int, n_rows: int) -> Integers:
    """Return the rows' lines, and their numbers of inputs and labels. An empty line is a row if xmc counts it."""
    is_filled = counts[:, 1:3].any(axis=1)
    # scikit-learn writes one space for a row with no label and no input.
    for is_row in (counts[:, 1:].any(axis=1), is_filled, is_filled | (np.arange(len(counts)) < n_rows)):
        if not header_line or is_row.sum() == n_rows:
            return counts[is_row, :3].T
    raise refusal(f"expected {n_rows} rows, as the header declares, found {is_filled.sum()}", header_line)


def _matrix(
    lines: Integers, counts: Integers, indices: Floats, values: Floats, first: int, width: int | None, what: str
) -> Matrix:
    """Return the inputs or the labels, given how many each row has, and the index and value of each."""
    check_counts(**{what: width or 0})
    rows = np.repeat(np.arange(len(lines), dtype=np.int32), counts)
    end = first + (LIMITS[what] if width is None else width)
    for cell in np.flatnonzero((indices < first) | (indices >= end)):
        raise refusal(
            f"expected {what} from {first} to {end - 1} (as declared, or the limit), found {indices[cell]:.0f}; if "
            "they count otherwise, set zero_based= for inputs or first_label= for labels",
            lines[rows[cell]],
        )
    columns = indices.astype(np.int32) - first
    return from_cells(values, rows, columns, lines, width or columns.max(initial=-1) + 1)


def _split_row(text: str, line: int) -> tuple[list[str], list[str]]:
    """Return a row's labels, and its indices and values in turn."""
    match: Any = _ROW.match(text)  # never None, since every part of the pattern is optional
    if match.end() < len(text):
        expected = "index:number" if match.end() else "labels as whole numbers from 0 with commas between them"
        raise refusal(f"expected {expected}, found {show(text[match.end() :].split()[0])}", line)
    return match[1].replace(",", " ").split(), match[2].replace(":", " ").split()


def libsvm_lines(dataset: Dataset, layout: Layout, own_rows: Iterable[str] | None = None) -> Iterator[str]:
    """`own_rows` are the rows as a file spelled them."""
    first = 1 - layout.zero_based
    rows = (row.partition("#")[0].rstrip("\r\n\x1a") for row in own_rows or _spelled(dataset, first))
    # Other readers pass over a blank line.
    rows = (f" {first}:0" if dataset.n_features and not row.strip() else row for row in rows)
    if layout.format == "xmc":
        yield f"{dataset.n_samples} {dataset.n_features} {dataset.n_labels}\n"
    else:
        yield _first_row(next(rows, ""), dataset, first, layout.first_label)
    yield from map("{}\n".format, rows)


def _first_row(row: str, dataset: Dataset, first_input: int, first_label: int) -> str:
    """Readers learn the width and the first index from the indices that occur, so this row may get explicit zeros.

    Only a comment can show a label that never occurs. LIBSVM's own tools refuse comments, so it is written only then.
    """
    edges = [first_input + dataset.n_features - 1, *[0] * (not first_input)] if dataset.n_features else []
    labels, words = _split_row(row, 1)
    values = dict.fromkeys(edges, "0") | dict(zip(map(int, words[::2]), words[1::2], strict=True))
    text = f"{','.join(labels)} {' '.join(f'{index}:{values[index]}' for index in sorted(values))}"
    note = f"# {dataset.n_features} inputs, {dataset.n_labels} labels{' from 1' * first_label}\n"
    if dataset.n_features and dataset.Y[:, [0, -1]].sum(axis=0).all():
        note = ""
    if note or not first_input:
        warn("LibMultiLabel will refuse a file with an input 0, or with a comment for a label that is on no row")
    return note + f"{text}\n" * bool(dataset.n_samples)


def _spelled(dataset: Dataset, first: int) -> Iterator[str]:
    for name, texts in dataset.categories.items():
        if list(map(parse_float, texts)) != list(range(len(texts))):
            raise ValueError(
                f"it would turn the categories of {name!r} into ordered numbers; write ARFF or CSV, or give each "
                "category a column of 0 and 1"
            )
    if np.isnan(stored(dataset.X)).any():
        warn("LIBSVM has no missing values, so they are written as NaN, which other tools may refuse")
    for columns, values, labels in sparse_rows(dataset):
        pairs = (f"{column + first}:{spell_number(value)}" for column, value in zip(columns, values, strict=True))
        yield f"{','.join(map(str, labels))} {' '.join(pairs)}"
