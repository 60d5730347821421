"""Reads LIBSVM and xmc."""

import re
from array import array
from typing import Any, TextIO

import numpy as np

from ..._common.checks import check_dense_labels
from .._dataset import Dataset
from .._layout import Layout
from .._limits import MAX_INPUTS, MAX_LABEL_COLUMNS, check_counts
from .._matrices import csr, ones_at
from .._messages import option, refusal, show, warn
from .._numbers import first_rounded, parse_float, parse_floats
from .._options import Options
from .._source import Source

_LABEL, _PAIR = r"[0-9]{1,18}+(?:\.0*+)?+(?![^\s,])", r"[0-9]{1,18}+:[^\s:]++(?!\S)"
_ROW = re.compile(rf"\s*+((?:{_LABEL}(?:\s*+,\s*+{_LABEL})*+(?:,(?!\S))?+)?+)((?:\s*+{_PAIR})*+)\s*+")
# A class such as -1, or a number to predict, where a multilabel file has its labels.
_TARGET = re.compile(r"\A\s*+[-+]?[0-9]*+\.?[0-9]*+(?<=[0-9.])(?:[eE][-+]?[0-9]++)?(?=\s++[0-9]++:|\s*+$)")
_NOTE = re.compile(r"\s*([0-9]{1,18}) inputs, ([0-9]{1,18}) labels\s*")
_HEADER = re.compile(r"([0-9]{1,18})\s+([0-9]{1,18})\s+([0-9]{1,18})")
_LONG = re.compile(":[-+]?[0-9]{16}")


def read_libsvm(source: Source, options: Options) -> tuple[Dataset, Layout]:
    with source.text() as file:
        header_line, declared = _read_header(file, options) if options.format == "xmc" else (0, None)
        rows = _Rows(file, header_line + 1, options.needs_labels)
    (filled, n_pairs, n_listed), columns, labels = np.reshape(rows.counts, (-1, 3)).T, *map(np.asarray, rows.indices)
    lines = _row_lines(filled, rows.blanks, declared)
    zero_based = (not columns.all() or declared is not None) if options.zero_based is None else options.zero_based
    widths = declared[1:] if declared else options.dimensions or rows.noted
    n_features, n_labels = widths or (MAX_INPUTS, MAX_LABEL_COLUMNS)

    def count_from_zero(found: np.ndarray, counts: np.ndarray, first: int, size: int, what: str, setting: str) -> None:
        for cell in np.flatnonzero((found < first) | (found >= first + size))[:1]:
            expected = f"{what} from {first} to {first + size - 1} ({'as declared' if widths else 'the limit'})"
            hint = f"; if they count from {1 - first}, set {option(setting)}" * int(found[cell] in (0, first + size))
            raise refusal(f"expected {expected}, found {found[cell]}{hint}", np.repeat(filled, counts)[cell])
        found -= first

    count_from_zero(columns, n_pairs, int(not zero_based), n_features, "an index", "zero_based")
    label_rows, width = np.repeat(np.searchsorted(lines, filled), n_listed), int(n_listed.max(initial=0))
    is_even = width > 1 and labels.max() <= 1 and (n_listed == width).all()
    if are_vectors := bool(is_even and (width > 2 or (labels[::2] == labels[1::2]).any())):
        if width > n_labels:
            raise refusal(f"expected {n_labels} labels, as declared, found 0/1 vectors of {width}", filled[0])
        label_rows, labels, n_named = label_rows[labels == 1], np.flatnonzero(labels) % width, width
    else:
        count_from_zero(labels, n_listed, options.first_label, n_labels, "a label", "first_label")
        n_named = int(labels.max(initial=-1)) + 1
    n_features, n_labels = widths or (int(columns.max(initial=-1)) + 1, n_named)
    if not n_labels and options.needs_labels:
        raise refusal(f"expected rows with labels, found none; if that is right, pass {option('dimensions')}")
    check_counts(rows=len(lines), inputs=n_features, labels=n_labels)
    lengths = np.zeros(len(lines) + 1, dtype=np.int64)
    lengths[np.searchsorted(lines, filled) + 1] = n_pairs
    X = csr((np.asarray(rows.values), columns, np.cumsum(lengths)), shape=(len(lines), n_features))
    X.sum_duplicates()
    for row in np.flatnonzero(np.diff(X.indptr) != lengths[1:])[:1]:
        raise refusal("expected each index once, found one of them twice", lines[row])
    X.eliminate_zeros()
    Y, names = ones_at(label_rows, labels, (len(lines), n_labels)), range(options.first_label, 2**31)[:n_labels]
    dataset = Dataset(X, Y, label_names=map(str, names), sparse_labels=options.sparse_labels)
    settled: dict[str, Any] = {"zero_based": True} if zero_based else {}
    settled |= {"first_label": options.first_label} if widths or options.first_label else {}
    layout = Layout(str(options.format), settled=settled, n_header_lines=header_line, lines=lines)
    return dataset, layout._replace(has_vectors=are_vectors)


def _read_header(file: TextIO, options: Options) -> tuple[int, tuple[int, ...]]:
    texts = enumerate((line.partition("#")[0].strip() for line in file), 1)
    number, text = next((pair for pair in texts if pair[1]), (1, ""))
    if not (match := _HEADER.fullmatch(text)):
        raise refusal(f"expected the numbers of rows, inputs and labels, found {show(text)}", number)
    n_rows, n_features, n_labels = shape = tuple(map(int, match.groups()))
    check_counts(number, rows=n_rows, inputs=n_features, labels=n_labels)
    try:
        check_dense_labels(0 if options.sparse_labels else n_rows, n_labels)
    except ValueError as error:
        raise refusal(error, number) from None
    return number, shape


class _Rows:
    """What a file's lines hold, in arrays, which are far smaller than lists."""

    def __init__(self, file: TextIO, first_line: int, needs_labels: bool) -> None:
        self.counts = array("q")  # each row's line, and its numbers of inputs and of labels
        self.indices, self.values = (array("q"), array("q")), array("d")  # the indices of inputs, and of labels
        self.blanks: dict[int, str] = {}
        self.noted: tuple[int, int] | None = None
        self._has_rounded = False
        for number, line in enumerate(file, first_line):
            text, mark, comment = line.rstrip("\n\x1a").partition("#")
            if mark and (note := _NOTE.fullmatch(comment)):
                self.noted = int(note[1]), int(note[2])
            if text.strip():
                self._add(text if needs_labels else _TARGET.sub("", text), number)
            elif not mark:
                self.blanks[number] = text

    def _add(self, text: str, line: int) -> None:
        if not (match := _ROW.fullmatch(text)):
            raise refusal(_explain(text), line)
        labels, words = match[1].replace(",", " ").split(), match[2].replace(":", " ").split()
        if (values := parse_floats(words[1::2])) is None:
            at = 2 * list(map(parse_float, words[1::2])).index(None)
            raise refusal(f"expected a number after '{words[at]}:', found {show(words[at + 1])}", line)
        if not self._has_rounded and _LONG.search(text) and (rounded := first_rounded(values, words[1::2].__getitem__)):
            warn(rounded[1], line)
            self._has_rounded = True
        self.counts.extend((line, len(values), len(labels)))
        self.values.frombytes(values.tobytes())
        self.indices[0].fromlist(list(map(int, words[::2])))
        self.indices[1].fromlist([int(label.partition(".")[0]) for label in labels])


def _explain(text: str) -> str:
    words = re.sub(r",\s+(?=[^\s:]+(\s|$))", ",", text).split()
    wrong = [word for word in words[":" not in words[0] :] if not re.fullmatch(_PAIR, word)]
    if ":" in words[0] or (wrong and _ROW.fullmatch(words[0])):
        return f"expected index:value, found {show(wrong[0] if wrong else text)}"
    return f"expected labels as whole numbers from 0 with commas between them, found {show(words[0])}"


def _row_lines(filled: np.ndarray, blanks: dict[int, str], declared: tuple[int, ...] | None) -> np.ndarray:
    """Return the lines that are rows. A line with nothing on it is one if the header's count needs it."""
    spaces = [line for line, text in blanks.items() if text == " "]  # scikit-learn's row with no label and no input
    last = filled.max(initial=0)
    inner = [line for line in blanks if line < last]
    if declared is None:
        if between := [line for line in inner if line > filled[0] and blanks[line] != " "]:
            way_out = "write a row with no label and no input as ' 1:0'"
            warn(f"an empty line is passed over ({len(between)} in all); {way_out}", between[0])
        if spaces:
            problem = f"a single space is read as a row with no label and no input ({len(spaces)} in all)"
            warn(f"{problem}; delete the line if it is not a row", spaces[0])
    lacking = len(spaces) if declared is None else declared[0] - len(filled)
    for empty_rows in ([], spaces, list(blanks)[: max(lacking, len(inner))]):
        if len(empty_rows) == lacking:
            return np.union1d(filled, empty_rows).astype(np.int64)
    message = f"expected {len(filled) + lacking} rows, as the header declares, found {len(filled)}"
    raise refusal(message, filled[lacking] if lacking < 0 else max(last, 1))
