"""The rows of an ARFF file: dense, sparse or both.

Arrow splits a block of plain rows many times faster than the tokenizer does, and parses their numbers. Any other token
is decoded once for each column that it occurs in.
"""

from typing import NamedTuple, TextIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..._common.matrices import Floats, Integers, Matrix, stack_rows
from .._labels import convert
from .._messages import refusal, warn
from .._sparse import from_cells
from ._header import Attribute
from ._syntax import BLANKS, split_row

_PAIR = r"""[0-9]{1,9} [^\s,{}%'"]+"""
_PLAIN_SPARSE = rf"^\{{ *{_PAIR}(?: *, *{_PAIR})* *\}}$"


class _Cells(NamedTuple):
    rows: Integers  # within their block
    columns: Integers
    tokens: pa.Array


def read_rows(file: TextIO, attributes: list[Attribute], n_lines: int) -> tuple[Matrix, Integers]:
    """Return a column for each attribute, in a sparse matrix if any row is sparse, and each row's line."""
    defaults = {column: each.omitted for column, each in enumerate(attributes) if each.omitted}
    parts = [np.empty((0, len(attributes)))]
    all_lines: list[int] = []
    for block in iter(lambda: file.readlines(1 << 21), []):
        texts = enumerate((raw.strip(BLANKS) for raw in block), n_lines + 1)
        rows = {number: text for number, text in texts if text.lstrip(BLANKS + ",") and text[0] != "%"}
        n_lines += len(block)
        all_lines += rows
        if rows:
            parts.append(_read_block(rows, attributes, defaults))
    return stack_rows(parts), np.array(all_lines, dtype=np.int64)


def _read_block(rows: dict[int, str], attributes: list[Attribute], defaults: dict[int, str]) -> Matrix:
    texts, lines, width = list(rows.values()), np.array(list(rows)), len(attributes)
    cells = _split_dense(texts, width) or (not defaults and _split_sparse(texts)) or _tokenize(rows, width, defaults)
    for cell in np.flatnonzero(cells.columns >= width):
        raise refusal(f"expected an index from 0 to {width - 1}, found {cells.columns[cell]}", lines[cells.rows[cell]])
    values = _decode(cells, attributes, lines)
    if "{" in (text[0] for text in texts):
        return from_cells(values, cells.rows, cells.columns, lines, width)
    return values.reshape(-1, width)


def _split_dense(texts: list[str], width: int) -> _Cells | None:
    if any(text.count(",") != width - 1 for text in texts) or any(map("".join(texts).__contains__, "'\"%{}")):
        return None
    words = pc.ascii_trim_whitespace(pc.split_pattern(texts, ",").flatten())
    rows, columns = np.indices((len(texts), width)).reshape(2, -1)
    return _Cells(rows, columns, words)


def _split_sparse(texts: list[str]) -> _Cells | None:
    if not pc.all(pc.match_substring_regex(texts, _PLAIN_SPARSE)).as_py():
        return None
    lists = pc.ascii_split_whitespace([text.strip("{ }").replace(",", " ") for text in texts])
    words = lists.flatten()
    indices = np.arange(0, len(words), 2)
    columns = words.take(indices).cast(pa.int64()).to_numpy()
    return _Cells(lists.value_parent_indices().to_numpy()[::2], columns, words.take(indices + 1))


def _tokenize(rows: dict[int, str], width: int, defaults: dict[int, str]) -> _Cells:
    counts, columns, tokens, weighted = [], [], [], []
    for line, text in rows.items():
        try:
            own_columns, words, weight = split_row(text, width)
        except ValueError as error:
            raise refusal(error, line) from None
        weighted += [line] * (weight != 1)
        omitted = defaults.keys() - own_columns
        columns += [*own_columns, *omitted]
        tokens += [*words, *map(defaults.get, omitted)]
        counts.append(len(words) + len(omitted))
    if weighted:
        warn("the rows' weights are ignored", weighted[0])
    return _Cells(np.repeat(range(len(rows)), counts), np.array(columns, np.int64), pa.array(tokens, pa.string()))


def _decode(cells: _Cells, attributes: list[Attribute], lines: Integers) -> Floats:
    values = np.empty(len(cells.tokens))
    is_numeric = np.array([each.kind == "numeric" for each in attributes])[cells.columns]
    is_numeric &= np.asarray(pc.not_equal(cells.tokens, "?"))
    try:
        values[is_numeric] = cells.tokens.filter(is_numeric).cast(pa.float64())
    except pa.ArrowInvalid:
        is_numeric[:] = False
    others = ~is_numeric
    words = cells.tokens.filter(others).dictionary_encode()
    pairs = words.indices.to_numpy() * np.int64(len(attributes)) + cells.columns[others]
    tokens = words.dictionary.to_pylist()

    def decode(pair: str) -> float:
        word, column = divmod(int(pair), len(attributes))
        return attributes[column].decode(tokens[word])

    values[others] = convert(pa.array(pairs), lines[cells.rows[others]], decode)
    return values
