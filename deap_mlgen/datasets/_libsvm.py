"""Multilabel LIBSVM, and the Extreme Classification Repository's format (xmc), which adds a header to it.

scikit-learn's loader names no line in its errors, and refuses indices that are out of order.
"""

import re
from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import TextIO

import numpy as np

from ._cells import parse_float
from ._dataset import Dataset
from ._file import InputFile
from ._formats import Layout
from ._matrices import Floats, Integers, Matrix, from_cells, stored
from ._messages import LIMITS, check_counts, refusal, show, warn
from ._options import Options
from ._spelling import sparse_rows, spell_number

_LABEL = r"[0-9]{1,15}+(?:\.0*+)?+(?![^\s,])"
_PAIR = r"[0-9]{1,15}+:[-+]?(?:(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][-+]?[0-9]++)?|(?i:nan|infinity|inf))(?!\S)"
_ROW = re.compile(rf"\s*+((?:{_LABEL}(?:\s*+,\s*+{_LABEL})*+(?:,(?!\S))?+)?+)((?:\s*+{_PAIR})*+)\s*+")
# A class such as -1, or a number to predict, where a multilabel file has its labels.
_TARGET = re.compile(r"\A\s*+[-+]?[0-9]*+\.?[0-9]*+(?<=[0-9.])(?:[eE][-+]?[0-9]++)?(?=\s++[0-9]++:|\s*+$)")
_NOTE = re.compile(r"\s*([0-9]{1,18}) inputs, ([0-9]{1,18}) labels( from 1)?\s*")
_HEADER = re.compile(r"([0-9]{1,18})\s+([0-9]{1,18})\s+([0-9]{1,18})\s*")


@dataclass
class _Declared:
    """What the options, xmc's header or our own comment say of a file."""

    widths: Sequence[int] | None
    first_label: int | None
    header_line: int = 0


def read_libsvm(file: InputFile, options: Options) -> tuple[Dataset, Layout]:
    declared = _Declared(options.dimensions, options.first_label)
    with file.text() as text:
        rows = _find_rows(text, declared, options.format == "xmc")
    # Arrays are far smaller than lists.
    labels, pairs, counts = array("d"), array("d"), array("q")
    for line, row in rows.items():
        listed, words = _split_row(row if options.needs_labels else _TARGET.sub("", row), line)
        labels.extend(map(float, listed))
        pairs.extend(map(float, words))
        counts.extend((len(words) // 2, len(listed)))
    (n_pairs, n_listed), (columns, values) = np.asarray(counts).reshape(-1, 2).T, np.asarray(pairs).reshape(-1, 2).T
    zero_based = options.zero_based
    if zero_based is None:
        zero_based = bool(declared.header_line or options.shows_index_0 or 0 in columns)
    lines, first_label = np.fromiter(rows, np.int64), declared.first_label or 0
    n_features, n_labels = declared.widths or (None, None)
    X = _matrix(lines, n_pairs, columns, values, 1 - zero_based, n_features, "inputs")
    Y = _matrix(lines, n_listed, np.asarray(labels), np.ones(len(labels)), first_label, n_labels, "labels")
    is_settled = declared.widths or declared.first_label is not None or "0" in options.known_labels
    if options.needs_labels and not is_settled and 0 not in labels:
        raise refusal(
            "label 0 is on no row; pass first_label= as 1 if the labels count from 1, or as 0 if it is a label"
        )
    names = map(str, range(first_label, first_label + Y.shape[1]))
    layout = Layout(str(options.format), zero_based=zero_based, first_label=first_label, lines=lines, lists_labels=True)
    return Dataset(X, Y > 0, label_names=names, sparse_labels=options.sparse_labels), replace(
        layout, n_header_lines=declared.header_line
    )


def _find_rows(file: TextIO, declared: _Declared, has_header: bool) -> dict[int, str]:
    """Return the text of each row by its line. An empty line is a row if the header's count needs it."""
    texts = {}
    for number, line in enumerate(file, 1):
        text, mark, comment = line.rstrip("\n\x1a").partition("#")
        note = _NOTE.fullmatch(comment)
        if note and not declared.widths:
            declared.widths = int(note[1]), int(note[2])
            declared.first_label = 1 if note[3] else declared.first_label
        if has_header and not declared.header_line:
            if text.strip():
                declared.header_line, n_rows = number, _read_header(text.strip(), number, declared)
        elif text.strip() or not mark:
            texts[number] = text
    filled = {number: text for number, text in texts.items() if text.strip()}
    with_spaces = {number: text for number, text in texts.items() if text.strip() or text == " "}
    if not declared.header_line:
        return with_spaces  # scikit-learn writes one space for a row with no label and no input
    for rows in (filled, with_spaces, dict(islice(texts.items(), n_rows))):
        if len(rows) == n_rows and filled.keys() <= rows.keys():
            return rows
    raise refusal(f"expected {n_rows} rows, as the header declares, found {len(filled)}", declared.header_line)


def _read_header(text: str, line: int, declared: _Declared) -> int:
    if not _HEADER.fullmatch(text):
        raise refusal(f"expected the numbers of rows, inputs and labels, found {show(text)}", line)
    n_rows, *declared.widths = map(int, text.split())
    check_counts(line, rows=n_rows)
    return n_rows


def _matrix(
    lines: Integers, counts: Integers, indices: Floats, values: Floats, first: int, width: int | None, what: str
) -> Matrix:
    """Return the inputs or the labels, given how many each row has, and the index and value of each."""
    check_counts(**{what: width or 0})
    rows, end = np.repeat(np.arange(len(lines)), counts), first + (LIMITS[what] if width is None else width)
    for cell in np.flatnonzero((indices < first) | (indices >= end)):
        raise refusal(
            f"expected {what} from {first} to {end - 1} ({'the limit' if width is None else 'as declared'}), found "
            f"{indices[cell]:.0f}; if they count otherwise, set zero_based= for inputs or first_label= for labels",
            lines[rows[cell]],
        )
    columns = (indices - first).astype(np.int64)
    return from_cells(values, rows, columns, lines, width or columns.max(initial=-1) + 1)


def _split_row(text: str, line: int) -> tuple[list[str], list[str]]:
    """Return a row's labels, and its indices and values in turn."""
    match = _ROW.match(text)
    assert match  # every part of the pattern is optional
    if match.end() < len(text):
        expected = "index:number" if match.end() else "labels as whole numbers from 0 with commas between them"
        raise refusal(f"expected {expected}, found {show(text[match.end() :].split()[0])}", line)
    return match[1].replace(",", " ").split(), match[2].replace(":", " ").split()


def libsvm_lines(dataset: Dataset, layout: Layout, own_rows: Iterable[str] | None = None) -> Iterator[str]:
    """`own_rows` are the rows as a file spelled them."""
    is_xmc = layout.format == "xmc"
    first = int(not (is_xmc if layout.zero_based is None else layout.zero_based))
    rows = (row.partition("#")[0].rstrip("\r\n\x1a") for row in own_rows or _spelled(dataset, layout.format, first))
    # Other readers pass over a blank line.
    rows = (f" {first}:0" if dataset.n_features and not row.strip() else row for row in rows)
    if is_xmc:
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


def _spelled(dataset: Dataset, format: str, first: int) -> Iterator[str]:
    for name, texts in dataset.categories.items():
        if list(map(parse_float, texts)) != list(range(len(texts))):
            way_out = "write ARFF or CSV, or give each category a column of 0 and 1"
            raise ValueError(f"{format} would turn the categories of {name!r} into ordered numbers; {way_out}")
    if np.isnan(stored(dataset.X)).any():
        warn(f"{format} has no missing values, so they are written as NaN, which other tools may refuse")
    for columns, values, labels in sparse_rows(dataset):
        pairs = (f"{column + first}:{spell_number(value)}" for column, value in zip(columns, values, strict=True))
        yield f"{','.join(map(str, labels))} {' '.join(pairs)}"
