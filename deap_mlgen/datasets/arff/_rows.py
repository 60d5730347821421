"""The rows of an ARFF file: dense, sparse or both."""

import re
from collections.abc import Callable, Sequence
from typing import Any, TextIO

import numpy as np

from .._labels import label_code, wrong_label
from .._limits import check_counts
from .._matrices import csr, ones_at, stack_rows
from .._messages import refusal, show, warn
from .._numbers import EXACT_BELOW, first_rounded, parse_decimals, parse_float, parse_floats
from ._header import Attribute
from ._syntax import BLANKS, QUOTED, split_row, text_of

_COUNT = "[0-9]{1,9}+ (?:[1-9][0-9]{0,8}+|0)"
_SPARSE_COUNTS = re.compile(rf"\{{(?:{_COUNT}(?:,{_COUNT})*+)?\}}")
_Cells = tuple[np.ndarray, np.ndarray, np.ndarray]  # each one's line, column and value


class Decoder(dict[str, float]):
    """Remembers each token's number, so that a repeated one costs a single look-up. A bad one is a `KeyError`."""

    def __init__(self, attribute: Attribute, allows_missing: bool) -> None:
        self.kind, self._allows_missing = attribute.kind, allows_missing
        # Strings get codes as they appear. Code 0, which a sparse row leaves out, is the empty text.
        self.codes = {"": 0} if self.kind == "string" else {text: code for code, text in enumerate(attribute.values)}
        conversions: dict[str, Callable[[str], float | None]] = {
            "numeric": parse_float,
            "nominal": self.codes.get,
            "string": lambda text: self.codes.setdefault(text, len(self.codes)),
            "label": lambda text: code if (code := label_code(text)) == code else None,
        }
        self._convert = attribute.date_pattern.parse if attribute.date_pattern else conversions[self.kind]

    def __missing__(self, token: str) -> float:
        word = token if token.startswith(QUOTED) else token.strip(BLANKS)
        is_missing = word in ("?", "<null>") and self._allows_missing
        if not word or (value := np.nan if is_missing else self._convert(text_of(word))) is None:
            raise KeyError(token)
        return self.setdefault(token, value)

    def decode(self, tokens: Sequence[str]) -> np.ndarray:
        if self.kind == "numeric":
            self.clear()  # numbers seldom repeat, so remembering them would only fill the memory
            if (values := parse_floats(tokens)) is not None:
                return values
        return np.fromiter(map(self.__getitem__, tokens), np.float64, len(tokens))


def _explain(attribute: Attribute, token: str) -> str:
    text = text_of(token) if token.startswith(QUOTED) else token.strip(BLANKS)
    if attribute.kind == "label":
        return wrong_label(attribute.name, text)
    listed = f"one of {', '.join(map(show, attribute.values[:8]))}{', ...' * (len(attribute.values) > 8)}"
    expected = {"nominal": listed, "numeric": "a number"}.get(attribute.kind, "text")
    expected = f"a date like {attribute.date_pattern.pattern}" if attribute.date_pattern else expected
    return f"expected {expected} (or ? if it is missing) for {attribute.name!r}, found {show(text)}"


class RowReader:
    """Reads some rows at a time. The attributes that are labels have the kind "label"."""

    def __init__(self, attributes: list[Attribute], allows_missing: bool) -> None:
        self._attributes, self._width, kinds = attributes, len(attributes), np.array([each.kind for each in attributes])
        # Attributes that are declared alike share a decoder.
        keys = [each.line if each.kind in ("string", "date") else (each.kind, each.values) for each in attributes]
        distinct = dict(zip(keys, attributes, strict=True))
        self.decoders = [Decoder(each, allows_missing or each.kind != "label") for each in distinct.values()]
        self.group = np.array(list(map({key: group for group, key in enumerate(distinct)}.get, keys)))
        self._is_label, self._is_string, self._is_word = kinds == "label", kinds == "string", kinds != "numeric"
        self._is_plain = not {"string", "date"} & {each.kind for each in distinct.values()}
        self._place = np.where(self._is_label, np.cumsum(self._is_label), np.cumsum(~self._is_label)) - 1
        self._n_labels, self._n_features = int(self._is_label.sum()), int((~self._is_label).sum())
        # A sparse row leaves out the first declared value, which is 1 for a label declared {1,0}, or else 0.
        firsts = [label_code(each.values[0]) if each.values else None for each in distinct.values()]
        self._omits_one, self._omits_zero = (self._is_label & (np.array(firsts)[self.group] == at) for at in (1, None))
        self.lines: list[int] = []  # of each row
        self.incomplete: list[int] = []  # the lines with a missing label
        self.doubts: dict[str, tuple[str, int | None]] = {}  # the first warning of each kind, with its line
        self._has_zero = False
        self._negative: ValueError | None = None  # about the first label of -1

    def read(self, file: TextIO, n_lines: int) -> tuple[Any, Any]:
        """Return `X`, which is sparse if any row is, and `Y` as CSR. `n_lines` have been read."""
        inputs, marks = [np.empty((0, self._n_features))], [np.empty((2, 0), dtype=np.int64)]
        while block := file.readlines(1 << 19):
            texts = enumerate((raw.strip(BLANKS) for raw in block), n_lines + 1)
            rows = {number: line for number, line in texts if line.lstrip(BLANKS + ",") and line[0] != "%"}
            n_lines += len(block)
            self.lines += rows
            check_counts(n_lines, rows=len(self.lines), inputs=self._n_features, labels=self._n_labels)
            if rows:
                X, *marked = self._read_block(rows)
                inputs.append(X)
                marks.append(np.array(marked))
        if self._negative and self._has_zero:
            raise self._negative
        lines, labels = np.hstack(marks)
        Y = ones_at(np.searchsorted(self.lines, lines), labels, (len(self.lines), self._n_labels))
        if self._omits_one.any():
            Y = csr(np.ones((len(self.lines), 1), int)) @ csr(self._omits_one[self._is_label][None]) != Y
        for message, line in self.doubts.values():
            warn(message, line)
        return stack_rows(inputs), Y

    def _read_block(self, rows: dict[int, str]) -> tuple[Any, np.ndarray, np.ndarray]:
        """Return the inputs, and the line and number of each label that differs from what a sparse row leaves out."""
        numbers, is_dense = np.array(list(rows)), all(line[0] != "{" for line in rows.values())
        if self._is_plain and is_dense and (matrix := self._read_plain(list(rows.values()))) is not None:
            labels = matrix[:, self._is_label]
            if ((labels == 0) | (labels == 1)).all():
                self._has_zero |= not labels.all()
                marked_rows, marked = np.nonzero(labels != self._omits_one[self._is_label])
                return matrix[:, ~self._is_label], numbers[marked_rows], marked
        are_counts = not self._is_string.any() and all(map(_SPARSE_COUNTS.fullmatch, rows.values()))
        lines, columns, values = self._read_counts(rows) if are_counts else self._read_any(rows)
        is_label = self._is_label[columns]
        label_lines, label_columns, labels = lines[is_label], columns[is_label], values[is_label]
        self.incomplete += label_lines[np.isnan(labels)].tolist()
        self._has_zero |= not labels.all() or _omits(self._omits_zero, label_columns, len(rows))
        for cell in np.flatnonzero(labels == -1)[: self._negative is None]:
            self._negative = refusal(wrong_label(self._attributes[label_columns[cell]].name, "-1"), label_lines[cell])
        if is_dense:
            X = values[~is_label].reshape(len(rows), self._n_features)
        else:
            kept = ~is_label & (values != 0)
            places = np.searchsorted(numbers, lines[kept]), self._place[columns[kept]]
            X = csr((values[kept], places), shape=(len(rows), self._n_features))
        is_marked = (labels == 1) != self._omits_one[label_columns]
        return X, label_lines[is_marked], self._place[label_columns[is_marked]]

    def _read_plain(self, lines: list[str]) -> np.ndarray | None:
        """Read dense rows of numbers and short words with NumPy's parser. Return None if they hold anything else."""
        if not (text := "".join(lines)).isascii() or any(map(text.__contains__, "'\"%{}")):
            return None
        try:
            matrix = _parse_plain(lines, self._is_word)
            for group in np.unique(self.group[self._is_word]):
                columns = np.flatnonzero(self.group == group)
                words = matrix.take(columns, axis=1).view(np.uint64)  # eight letters compare as one number
                distinct = np.sort(words, axis=None)
                distinct = distinct[np.append(True, distinct[1:] != distinct[:-1])]
                tokens = [word.decode() for word in distinct.view("S8").tolist()]
                if max(map(len, tokens)) == 8:  # it may have been cut
                    self._is_plain = False
                    return None
                matrix[:, columns] = self.decoders[group].decode(tokens)[np.searchsorted(distinct, words)]
        except (ValueError, KeyError):
            return None
        return None if (np.abs(matrix) >= EXACT_BELOW).any() else matrix

    def _read_counts(self, rows: dict[int, str]) -> _Cells:
        """Read sparse rows of whole numbers, as text datasets have, without making a string for each."""
        lines = np.repeat(list(rows), [line.count(" ") for line in rows.values()])
        text = " ".join(line[1:-1] for line in rows.values() if line != "{}").replace(",", " ")
        columns, numbers = np.fromstring(text, dtype=np.int64, sep=" ").reshape(-1, 2).T
        self._check_indices(lines, columns)
        keys = numbers * len(self.decoders) + self.group[columns]
        _, first, same = np.unique(keys.astype(np.min_scalar_type(keys.max(initial=0))), True, True)  # a radix sort
        return lines, columns, self._decode(list(map(str, numbers[first].tolist())), lines[first], columns[first])[same]

    def _read_any(self, rows: dict[int, str]) -> _Cells:
        tokens, indices = list[str](), []
        for number, line in rows.items():
            try:
                own_indices, values, weight = split_row(line, self._width)
            except ValueError as error:
                raise refusal(error, number) from None
            if float(weight) != 1:
                self.doubts.setdefault("weight", (f"the rows' weights are ignored; this one's is {weight}", number))
            tokens += values
            indices.append(own_indices)
        lines, columns = np.repeat(list(rows), list(map(len, indices))), np.concatenate(indices)
        self._check_indices(lines, columns)
        if _omits(self._is_string, columns, len(rows)):
            self.doubts["string"] = "a sparse row leaves out a string attribute, which is read as empty text", None
        return lines, columns, self._decode(tokens, lines, columns)

    def _check_indices(self, lines: np.ndarray, columns: np.ndarray) -> None:
        for cell in np.flatnonzero(columns >= self._width)[:1]:
            raise refusal(f"expected an index from 0 to {self._width - 1}, found {columns[cell]}", lines[cell])
        cells = np.sort(lines * self._width + columns, kind="stable")
        for cell in cells[1:][cells[1:] == cells[:-1]][:1]:
            raise refusal(f"expected each index once, found {cell % self._width} twice", cell // self._width)

    def _decode(self, tokens: list[str], lines: np.ndarray, columns: np.ndarray) -> np.ndarray:
        values, groups, words = np.empty(len(tokens)), self.group[columns], np.fromiter(tokens, object, len(tokens))
        by_group = np.split(np.argsort(groups, kind="stable"), np.cumsum(np.bincount(groups))[:-1])
        for decoder, cells in zip(self.decoders, by_group, strict=False):
            try:
                values[cells] = decoder.decode(part := words[cells].tolist())
            except KeyError as error:
                cell = cells[part.index(error.args[0])]
                raise refusal(_explain(self._attributes[columns[cell]], tokens[cell]), lines[cell]) from None
        if rounded := first_rounded(values, lambda cell: text_of(tokens[cell]).strip(BLANKS)):
            way_out = f"declare {self._attributes[columns[rounded[0]]].name!r} as a string to keep it"
            self.doubts.setdefault("rounded", (f"{rounded[1]}; {way_out}", lines[rounded[0]]))
        return values


def _omits(is_wanted: np.ndarray, columns: np.ndarray, n_rows: int) -> bool:
    return bool(is_wanted[columns].sum() < is_wanted.sum() * n_rows)


def _parse_plain(lines: list[str], is_word: np.ndarray) -> np.ndarray:
    """Return a matrix whose cells hold numbers, or else the bytes of words."""
    is_whole = {line.count(",") for line in lines} == {len(is_word) - 1}
    if is_whole and (parsed := parse_decimals(f"{','.join(lines)},".encode())):
        matrix, lengths = (array.reshape(len(lines), -1) for array in parsed)
        if (lengths[:, is_word] == 1).all():
            matrix[:, is_word] = (matrix[:, is_word] + ord("0")).astype("<u8").view("f8")
            return matrix
    fields = np.dtype([("", "S8" if word else "f8") for word in is_word.tolist()])
    return np.loadtxt(lines, fields, comments=None, delimiter=",", ndmin=1).view("f8").reshape(len(lines), -1)
