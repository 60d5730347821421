"""The rows of an ARFF file: dense, sparse or both."""

import re
from typing import Any, TextIO

import numpy as np

from .._labels import label_value, ones_at, wrong_label
from .._limits import check_shape
from .._numbers import EXACT_BELOW, is_rounded, parse_decimals
from .._source import Source, numbered_blocks, warn
from ._header import Header
from ._syntax import BLANKS, split_dense, split_sparse, text_of, weight_of
from ._values import BadToken, NumberDecoder, explain, make_decoders

_COUNT = "[0-9]{1,9}+ (?:[1-9][0-9]{0,8}+|0)"
_SPARSE_COUNTS = re.compile(rf"\{{(?:{_COUNT}(?:,{_COUNT})*+)?\}}")
_Cells = tuple[np.ndarray, np.ndarray, np.ndarray]  # each one's row, column and value


class RowReader:
    def __init__(self, source: Source, header: Header, label_columns: tuple[int, ...], allows_missing: bool) -> None:
        self._source, self._header, self._width = source, header, len(header.attributes)
        self.decoders = make_decoders(header.attributes, label_columns, allows_missing)
        self._distinct = list({id(decoder): decoder for decoder in self.decoders}.values())
        group_of = {id(decoder): group for group, decoder in enumerate(self._distinct)}
        self._group = np.array([group_of[id(decoder)] for decoder in self.decoders])
        self._is_label = np.zeros(self._width, dtype=bool)
        self._is_label[list(label_columns)] = True
        self._place = np.where(self._is_label, np.cumsum(self._is_label), np.cumsum(~self._is_label)) - 1
        self._n_labels, self._n_features = len(label_columns), self._width - len(label_columns)
        # A sparse row leaves out the first declared value, which is 1 for a label declared {1,0}.
        self._omitted = np.zeros(self._width, dtype=bool)
        for column in label_columns:
            values = header.attributes[column].values
            self._omitted[column] = bool(values and label_value(values[0]))
        self._is_string = np.array([attribute.kind == "string" for attribute in header.attributes]) & ~self._is_label
        self.omits_strings = False
        self.rounded: tuple[int, str, str] | None = None  # the first such number's line, attribute and text
        self.lines: list[int] = []  # of each row
        self.incomplete: list[int] = []  # the rows with a missing label
        self._is_weighted = self._has_zero = False
        self._negative: tuple[str, int] | None = None  # the first label of -1, and its line
        self._is_numeric = np.array([isinstance(decoder, NumberDecoder) for decoder in self.decoders])
        self._is_plain = all(attribute.kind in ("numeric", "nominal") for attribute in header.attributes)
        self._is_declared = np.array([bool(attribute.values) for attribute in header.attributes])

    def read(self, file: TextIO) -> tuple[Any, Any]:
        """Return `X`, which is sparse if any row is, and `Y` as CSR."""
        inputs, marks = [], [np.empty(0, dtype=np.int64)]
        for first, block in numbered_blocks(file, self._header.data_line + 1):
            rows = [(n, line) for n, raw in enumerate(block, first) if (line := raw.strip(BLANKS)) and line[0] != "%"]
            rows = [(number, line) for number, line in rows if line[0] != "," or line.strip(BLANKS + ",")]
            if rows:
                with self._source.naming(rows[-1][0]):
                    check_shape(len(self.lines) + len(rows), self._n_features, self._n_labels)
                X, marked = self._read_block(rows)
                inputs.append(X)
                marks.append(marked + len(self.lines) * self._n_labels)
                self.lines += [number for number, _ in rows]
        if self._negative and self._has_zero:
            raise self._source.error(wrong_label(self._negative[0], "-1"), self._negative[1])
        ones, omitted = np.concatenate(marks), np.flatnonzero(self._omitted[self._is_label])
        if len(omitted):
            ones = np.setxor1d(ones, np.add.outer(np.arange(len(self.lines)) * self._n_labels, omitted).ravel())
        Y = ones_at(*np.divmod(ones, max(self._n_labels, 1)), (len(self.lines), self._n_labels))
        if all(isinstance(X, np.ndarray) for X in inputs):
            return np.concatenate([np.empty((0, self._n_features)), *inputs]), Y
        from scipy import sparse

        return sparse.vstack([sparse.csr_matrix(X) for X in inputs], format="csr"), Y

    def _read_block(self, rows: list[tuple[int, str]]) -> tuple[Any, np.ndarray]:
        """Return the inputs, and the flat places of the labels that differ from what a sparse row leaves out."""
        is_sparse = np.array([line[0] == "{" for _, line in rows])
        if self._is_plain and not is_sparse.any() and (matrix := self._read_plain(rows)) is not None:
            labels = matrix[:, self._is_label]
            if ((labels == 0) | (labels == 1)).all():
                self._has_zero |= not labels.all()
                return matrix[:, ~self._is_label], np.flatnonzero(labels != self._omitted[self._is_label])
        if is_sparse.all() and not self._is_string.any() and all(_SPARSE_COUNTS.fullmatch(line) for _, line in rows):
            row_of, columns, values = self._read_counts(rows)
        else:
            row_of, columns, values = self._read_any(rows, is_sparse)
        is_label = self._is_label[columns]
        label_rows, label_columns, labels = row_of[is_label], columns[is_label], values[is_label]
        self.incomplete += (label_rows[np.isnan(labels)] + len(self.lines)).tolist()
        undeclared = ~self._is_declared & self._is_label  # a sparse row leaves out their zeros
        self._has_zero |= (labels == 0).any() or undeclared[label_columns].sum() < undeclared.sum() * len(rows)
        for cell in np.flatnonzero(labels == -1)[: self._negative is None]:
            self._negative = self._header.attributes[label_columns[cell]].name, rows[label_rows[cell]][0]
        marked = (labels == 1) != self._omitted[label_columns]
        marks = label_rows[marked] * self._n_labels + self._place[label_columns[marked]]
        shape = (len(rows), self._n_features)
        if not is_sparse.any():
            return values[~is_label].reshape(shape), marks
        from scipy import sparse

        kept = ~is_label & (values != 0)
        return sparse.csr_matrix((values[kept], (row_of[kept], self._place[columns[kept]])), shape=shape), marks

    def _read_plain(self, rows: list[tuple[int, str]]) -> np.ndarray | None:
        """Read dense rows of numbers and short words with NumPy's parser. Return None if they hold anything else."""
        lines = [line for _, line in rows]
        if not (text := "".join(lines)).isascii() or any(map(text.__contains__, "'\"%{}")):
            return None
        try:
            matrix = self._parse_plain(lines)
            for group in np.unique(self._group[~self._is_numeric]):
                columns = np.flatnonzero(self._group == group)
                words = matrix.take(columns, axis=1).view(np.uint64)  # eight letters compare as one number
                distinct = np.sort(words, axis=None)
                distinct = distinct[np.append(True, distinct[1:] != distinct[:-1])]
                tokens = [word.decode() for word in distinct.view("S8").tolist()]
                if max(map(len, tokens)) == 8:  # it may have been cut
                    self._is_plain = False
                    return None
                matrix[:, columns] = self._distinct[group].decode(tokens)[np.searchsorted(distinct, words)]
        except (ValueError, BadToken):
            return None
        return None if (np.abs(matrix) >= EXACT_BELOW).any() else matrix

    def _parse_plain(self, lines: list[str]) -> np.ndarray:
        """Return a matrix whose cells hold numbers, or else the bytes of words."""
        is_word, is_whole = ~self._is_numeric, {line.count(",") for line in lines} == {self._width - 1}
        if is_whole and (parsed := parse_decimals(f"{','.join(lines)},".encode())):
            matrix, lengths = (array.reshape(-1, self._width) for array in parsed)
            if (lengths[:, is_word] == 1).all():
                matrix[:, is_word] = (matrix[:, is_word] + ord("0")).astype("<u8").view("f8")
                return matrix
        fields = np.dtype([("", "S8" if word else "f8") for word in is_word.tolist()])
        return np.loadtxt(lines, fields, comments=None, delimiter=",", ndmin=1).view("f8").reshape(len(lines), -1)

    def _read_counts(self, rows: list[tuple[int, str]]) -> _Cells:
        """Read sparse rows of whole numbers, as text datasets have, without making a string for each."""
        row_of = np.repeat(np.arange(len(rows)), [line.count(" ") for _, line in rows])
        text = " ".join(line[1:-1] for _, line in rows if line != "{}").replace(",", " ")
        columns, numbers = np.fromstring(text, dtype=np.int64, sep=" ").reshape(-1, 2).T
        self._check_indices(rows, row_of, columns)
        keys = numbers * len(self._distinct) + self._group[columns]
        _, first, same = np.unique(keys.astype(np.min_scalar_type(keys.max(initial=0))), True, True)  # a radix sort
        tokens = list(map(str, numbers[first].tolist()))
        return row_of, columns, self._decode(rows, tokens, row_of[first], columns[first])[same]

    def _read_any(self, rows: list[tuple[int, str]], is_sparse: np.ndarray) -> _Cells:
        tokens, indices, lengths = self._split_rows(rows)
        row_of = np.repeat(np.arange(len(rows)), lengths)
        columns = np.arange(len(tokens)) - np.repeat(np.cumsum(lengths) - lengths, lengths)
        if is_sparse.any():
            columns[is_sparse[row_of]] = np.fromiter(map(int, indices), np.int64, len(indices))
            self._check_indices(rows, row_of, columns)
            self.omits_strings |= self._is_string[columns].sum() < self._is_string.sum() * len(rows)
        return row_of, columns, self._decode(rows, tokens, row_of, columns)

    def _split_rows(self, rows: list[tuple[int, str]]) -> tuple[list[str], list[str], np.ndarray]:
        """Return the values, the indices of those in sparse rows, and each row's length."""
        tokens: list[str] = []
        indices: list[str] = []
        lengths = []
        for number, line in rows:
            try:
                if not self._is_weighted and float(weight := weight_of(line)) != 1:
                    warn(f"{self._source.path}, line {number}: the rows' weights are ignored; this one's is {weight}")
                    self._is_weighted = True
                if line[0] == "{":
                    words = split_sparse(line)
                    indices += words[::2]
                    values = words[1::2]
                else:
                    values = split_dense(line, self._width)
            except ValueError as error:
                raise self._source.error(error, number) from None
            tokens += values
            lengths.append(len(values))
        return tokens, indices, np.array(lengths)

    def _check_indices(self, rows: list[tuple[int, str]], row_of: np.ndarray, columns: np.ndarray) -> None:
        for cell in np.flatnonzero(columns >= self._width)[:1]:
            message = f"expected an index from 0 to {self._width - 1}, found {columns[cell]}"
            raise self._source.error(message, rows[row_of[cell]][0])
        cells = np.sort(row_of * self._width + columns, kind="stable")
        for cell in cells[1:][cells[1:] == cells[:-1]][:1]:
            row, column = divmod(cell, self._width)
            raise self._source.error(f"expected each index once, found {column} twice", rows[row][0])

    def _decode(self, rows: list[tuple[int, str]], tokens: list[str], row_of: np.ndarray, columns: np.ndarray) -> Any:
        values, groups = np.empty(len(tokens)), self._group[columns]
        order, ends = np.argsort(groups, kind="stable"), np.cumsum(np.bincount(groups)).tolist()
        ordered = np.fromiter(tokens, object, len(tokens))[order]
        faults = []
        for decoder, start, end in zip(self._distinct, [0, *ends], ends, strict=False):
            part = ordered[start:end].tolist()
            try:
                values[order[start:end]] = decoder.decode(part)
            except BadToken as error:
                faults.append(order[start + part.index(error.token)])
        if faults:
            cell = min(faults, key=lambda cell: (row_of[cell], columns[cell]))
            message = explain(self._header.attributes[columns[cell]], tokens[cell], self._is_label[columns[cell]])
            raise self._source.error(message, rows[row_of[cell]][0])
        if self.rounded is None:
            large = np.flatnonzero(np.abs(values) >= EXACT_BELOW)
            for cell in large[np.argsort(row_of[large], kind="stable")]:
                attribute, text = self._header.attributes[columns[cell]], text_of(tokens[cell]).strip(BLANKS)
                if attribute.kind == "numeric" and is_rounded(text, values[cell]):
                    self.rounded = rows[row_of[cell]][0], attribute.name, text
                    break
        return values
