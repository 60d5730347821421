"""Reads LIBSVM and xmc."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple, TextIO

import numpy as np

from ..._checks import check_dense_labels
from .._dataset import Dataset
from .._labels import ones_at
from .._layout import Layout
from .._limits import MAX_INPUTS, MAX_LABEL_COLUMNS, check_shape
from .._numbers import EXACT_BELOW, is_rounded, parse_float, parse_floats, too_long
from .._options import Options, option
from .._source import Source, numbered_blocks, show, warn

_LABEL, _PAIR = r"[0-9]{1,18}+(?:\.0*+)?+(?![^\s,])", r"[0-9]{1,18}+:[^\s:]++(?!\S)"
_ROW = re.compile(rf"\s*+((?:{_LABEL}(?:\s*+,\s*+{_LABEL})*+(?:,(?!\S))?+)?+)((?:\s*+{_PAIR})*+)\s*+")
# A class such as -1, or a number to predict, where a multilabel file has its labels.
_TARGET = re.compile(r"\s*+[-+]?[0-9]*+\.?[0-9]*+(?<=[0-9.])(?:[eE][-+]?[0-9]++)?(?=\s++[0-9]++:|\s*+$)")
_NOTE = re.compile(r"\s*([0-9]{1,18}) inputs, ([0-9]{1,18}) labels\s*")
_HEADER = re.compile(r"([0-9]{1,18})\s+([0-9]{1,18})\s+([0-9]{1,18})")


class _Rows(NamedTuple):
    lines: np.ndarray
    n_inputs: np.ndarray
    n_labels: np.ndarray
    columns: np.ndarray
    labels: np.ndarray
    values: np.ndarray


def read_libsvm(source: Source, options: Options) -> tuple[Dataset, Layout]:
    from scipy import sparse

    with source.text() as file:
        header_line, declared = _read_header(source, file, options) if options.format == "xmc" else (0, None)
        scanner = _Scanner(source, options.needs_labels)
        rows = _Rows(*map(np.concatenate, zip(scanner.parse([]), *scanner.blocks(file, header_line), strict=True)))
    lines = _row_lines(source, rows.lines, np.concatenate(scanner.blanks), np.array(scanner.spaces), declared)
    has_zero = bool((rows.columns == 0).any())
    zero_based = (has_zero or declared is not None) if options.zero_based is None else options.zero_based
    first = 0 if zero_based else 1
    widths = declared[1:] if declared else options.dimensions or scanner.noted
    n_features, n_labels = widths or (MAX_INPUTS, MAX_LABEL_COLUMNS)
    reason = "as declared" if widths else "the limit"
    hint = f"; if the inputs count from {1 - first}, set {option('zero_based')}"
    _check_range(
        source, rows.lines, rows.n_inputs, rows.columns, range(first, n_features + first), "an index", reason, hint
    )
    label_rows, labels = np.repeat(np.searchsorted(lines, rows.lines), rows.n_labels), rows.labels
    width = int(rows.n_labels.max(initial=0))
    is_even = width > 1 and labels.max() <= 1 and (rows.n_labels == width).all()
    if is_even and (labels.reshape(-1, width).sum(axis=1) != 1).any() | (width > 2):  # 0/1 vectors, and not lists
        ones = np.flatnonzero(labels)
        label_rows, labels, n_named = label_rows[ones], ones % width, width
    else:
        allowed = range(options.first_label, options.first_label + n_labels)
        hint = f"; if the labels count from {1 - options.first_label}, set {option('first_label')}"
        _check_range(source, rows.lines, rows.n_labels, labels, allowed, "a label", reason, hint)
        labels = labels - options.first_label
        n_named = int(labels.max(initial=-1)) + 1
    if not widths:
        n_features, n_labels = int(rows.columns.max(initial=first - 1)) + 1 - first, n_named
    if not n_labels and options.needs_labels:
        raise source.error(f"expected rows with labels, found none; if that is right, pass {option('dimensions')}")
    with source.naming():
        check_shape(len(lines), n_features, n_labels)
    place = np.searchsorted(lines, rows.lines)
    lengths = np.zeros(len(lines) + 1, dtype=np.int64)
    lengths[place + 1] = rows.n_inputs
    X = sparse.csr_matrix((rows.values, rows.columns - first, np.cumsum(lengths)), shape=(len(lines), n_features))
    X.sum_duplicates()
    for row in np.flatnonzero(np.diff(X.indptr) != lengths[1:])[:1]:
        raise source.error("expected each index once, found one of them twice", lines[row])
    X.eliminate_zeros()
    with source.naming():
        Y, names = ones_at(label_rows, labels, (len(lines), n_labels)), range(options.first_label, 2**31)[:n_labels]
        dataset = Dataset(X, Y, label_names=map(str, names), sparse_labels=options.sparse_labels)
    settled: dict[str, Any] = {"zero_based": True} if zero_based else {}
    settled |= {"first_label": options.first_label} if widths or options.first_label else {}
    spans = np.column_stack([lines, lines])
    return dataset, Layout(str(options.format), settled=settled, n_header_lines=header_line, lines=spans)


def _read_header(source: Source, file: TextIO, options: Options) -> tuple[int, tuple[int, int, int]]:
    number, text = 1, ""
    for number, line in enumerate(iter(file.readline, ""), 1):  # noqa: B007
        if text := line.partition("#")[0].strip():
            break
    if not (match := _HEADER.fullmatch(text)):
        raise source.error(f"expected the numbers of rows, inputs and labels, found {show(text)}", number)
    shape = int(match[1]), int(match[2]), int(match[3])
    with source.naming(number):
        check_shape(*shape)
        if not options.sparse_labels:
            check_dense_labels(shape[0], shape[2])
    return number, shape


class _Scanner:
    """Parses the rows, and keeps the numbers of the lines that hold nothing."""

    def __init__(self, source: Source, needs_labels: bool) -> None:
        self._source, self._needs_labels = source, needs_labels
        self.blanks = [np.empty(0, dtype=np.int64)]
        self.spaces: list[int] = []  # scikit-learn writes one space for a row with no label and no input
        self.noted: tuple[int, int] | None = None
        self._has_rounded = False

    def blocks(self, file: TextIO, header_line: int) -> Iterator[_Rows]:
        for first, block in numbered_blocks(file, header_line + 1):
            rows, blanks = [], []
            for number, line in enumerate(block, first):
                text, mark, comment = line.rstrip("\n\x1a").partition("#")
                if mark and (note := _NOTE.fullmatch(comment)):
                    self.noted = int(note[1]), int(note[2])
                if text.strip():
                    rows.append((number, text))
                elif not mark:
                    blanks.append(number)
                    self.spaces += [number] * (text == " ")
            self.blanks.append(np.array(blanks, dtype=np.int64))
            yield self.parse(rows)

    def parse(self, rows: list[tuple[int, str]]) -> _Rows:
        words: list[str] = []
        labels: list[str] = []
        counts = []
        for number, text in rows:
            if not self._needs_labels and (target := _TARGET.match(text)):
                text = text[target.end() :]
            if not (match := _ROW.fullmatch(text)):
                raise self._source.error(_explain(text), number)
            own_labels, own_words = match[1].replace(",", " ").split(), match[2].replace(":", " ").split()
            labels += own_labels
            words += own_words
            counts.append((number, len(own_words) // 2, len(own_labels)))
        lines, n_inputs, n_labels = np.array(counts, dtype=np.int64).reshape(-1, 3).T
        if (values := parse_floats(words[1::2])) is None:
            cell = [parse_float(word) for word in words[1::2]].index(None)
            message = f"expected a number after '{words[2 * cell]}:', found {show(words[2 * cell + 1])}"
            raise self._source.error(message, np.repeat(lines, n_inputs)[cell])
        for cell in np.flatnonzero(np.abs(values) >= EXACT_BELOW).tolist():
            if not self._has_rounded and is_rounded(text := words[2 * cell + 1], values[cell]):
                warn(f"{self._source.path}, line {np.repeat(lines, n_inputs)[cell]}: {too_long(text)}")
                self._has_rounded = True
        columns = np.fromiter(map(int, words[::2]), np.int64, len(values))
        columns = columns.astype(np.int32) if columns.max(initial=0) < 2**31 else columns  # a third less memory
        numbers = np.array([int(label.partition(".")[0]) for label in labels], dtype=np.int64)
        return _Rows(lines, n_inputs, n_labels, columns, numbers, values)


def _explain(text: str) -> str:
    words = re.sub(r",\s+(?=[^\s:]+(\s|$))", ",", text).split()
    wrong = [word for word in words[":" not in words[0] :] if not re.fullmatch(_PAIR, word)]
    if ":" in words[0] or (wrong and _ROW.fullmatch(words[0])):
        return f"expected index:value, found {show(wrong[0] if wrong else text)}"
    return f"expected labels as whole numbers from 0 with commas between them, found {show(words[0])}"


def _row_lines(
    source: Source, filled: np.ndarray, blanks: np.ndarray, spaces: np.ndarray, declared: tuple[int, ...] | None
) -> np.ndarray:
    """Return the lines that are rows. A line with nothing on it is one if the header's count needs it."""
    if declared is None:
        between = np.setdiff1d(blanks[(blanks > filled.min(initial=2**62)) & (blanks < filled.max(initial=0))], spaces)
        if len(between):
            warn(
                f"{source.path}, line {between[0]}: an empty line is passed over ({len(between)} in all); "
                "write a row with no label and no input as ' 1:0'"
            )
        if len(spaces):
            warn(
                f"{source.path}, line {spaces[0]}: a single space is read as a row with no label and no input "
                f"({len(spaces)} in all); delete the line if it is not a row"
            )
        return np.union1d(filled, spaces).astype(np.int64)
    inner = blanks[blanks < filled.max(initial=0)]
    lacking = declared[0] - len(filled)
    for empty_rows in (blanks[:0], spaces, blanks[: max(lacking, len(inner))]):
        if len(empty_rows) == lacking:
            return np.union1d(filled, empty_rows).astype(np.int64)
    line = filled[declared[0]] if lacking < 0 else filled.max(initial=1)
    raise source.error(f"expected {declared[0]} rows, as the header declares, found {len(filled)}", line)


def _check_range(
    source: Source,
    lines: np.ndarray,
    counts: np.ndarray,
    found: np.ndarray,
    allowed: range,
    what: str,
    reason: str,
    hint: str,
) -> None:
    for cell in np.flatnonzero((found < allowed.start) | (found >= allowed.stop))[:1]:
        is_near = found[cell] in (0, allowed.stop)
        message = f"expected {what} from {allowed.start} to {allowed.stop - 1} ({reason}), found {found[cell]}"
        raise source.error(message + hint * is_near, np.repeat(lines, counts)[cell])
