"""The parts of a dataset, to and from a pandas frame."""

import json
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import sparse

from .._common.checks import distinct
from .._common.matrices import Floats, Matrix, column_of, is_sparse
from ._columns import Input, date_input, input_arguments, label_columns
from ._labels import read_labels
from ._options import check_options
from ._tags import read_tags, spell_typed

# pandas copies `attrs` deeply for every column that it hands out, so we keep one string there.
_ATTRIBUTE = "deap_mlgen"
_MILLISECOND = np.timedelta64(1, "ms")


def to_frame(X: Matrix, inputs: list[Input], Y: Matrix, label_names: list[str]) -> pd.DataFrame:
    X, Y = (matrix.tocsc() if is_sparse(matrix) else matrix for matrix in (X, Y))
    columns: dict[str, Any] = {}
    for place, (name, kind, categories, _) in enumerate(inputs):
        if kind == "numeric":
            columns[name] = _column(X, place)
        elif kind == "date":
            columns[name] = np.round(1000 * column_of(X, place)).astype("datetime64[us]")
        else:
            texts = pd.Categorical.from_codes(np.nan_to_num(column_of(X, place), nan=-1).astype(int), categories)
            columns[name] = texts if kind == "nominal" else pd.array(texts, dtype="string")
    frame = pd.DataFrame(columns | {name: _column(Y, place) for place, name in enumerate(label_names)})
    frame.attrs[_ATTRIBUTE] = json.dumps({"labels": label_names, "sparse": is_sparse(X)})
    return frame


def _column(matrix: Matrix, place: int) -> Any:
    values = column_of(matrix, place)
    return pd.arrays.SparseArray(values, fill_value=0) if is_sparse(matrix) else values


def from_frame(frame: Any, labels: Any, tags: str | None, tag_separator: str | None) -> dict[str, Any]:
    """Return the keywords for a `Dataset`."""
    if not isinstance(frame, pd.DataFrame):
        raise ValueError(f"frame must be a pandas DataFrame, got a {type(frame).__name__}")
    options = check_options("from_frame", {"labels": labels, "tags": tags, "tag_separator": tag_separator})
    columns = _columns(frame)
    rows = np.arange(len(frame))
    names = list(columns)
    labels = options.labels or _noted(frame, "labels")
    if not tags and not (labels and isinstance(labels, int | list)):
        raise ValueError("pass labels= as n (the first n columns), -n (the last n) or their names, or pass tags=")
    taken = [names[column] for column in label_columns(names, [tags] if tags else labels)]
    cells = {name: _cells(columns[name]) for name in taken}
    if tags:
        Y, label_names, *_ = read_tags(cells[tags], rows, options)
    else:
        Y = read_labels(cells, rows, missing=None)[0]
        label_names = taken
    return inputs_of(frame, taken) | {"Y": Y, "label_names": label_names}


def inputs_of(frame: pd.DataFrame, left_out: list[str] | None = None) -> dict[str, Any]:
    """Return the keywords that give a `Dataset` its inputs. By default only the labels of `to_frame` are left out."""
    others = set(left_out or _noted(frame, "labels"))
    columns = {name: column for name, column in _columns(frame).items() if name not in others}
    stays_sparse = _noted(frame, "sparse") or any(hasattr(column, "sparse") for column in columns.values())
    as_matrix, hstack = (sparse.csc_matrix, sparse.hstack) if stays_sparse else (np.asarray, np.hstack)
    parts = [as_matrix(np.empty((len(frame), 0)))]
    inputs = []
    for each, values in map(_input, columns, columns.values()):
        inputs.append(each)
        parts.append(as_matrix(values[:, None]))
    return input_arguments(inputs) | {"X": hstack(parts)}


def _noted(frame: pd.DataFrame, key: str) -> Any:
    return json.loads(frame.attrs.get(_ATTRIBUTE, "{}")).get(key, ())


def _columns(frame: pd.DataFrame) -> dict[str, pd.Series]:
    return dict(frame.set_axis(distinct("the frame's columns", frame.columns), axis=1).items())


def _input(name: str, column: pd.Series) -> tuple[Input, Floats]:
    column = column.sparse.to_dense() if hasattr(column, "sparse") else column
    held = pd.api.types.infer_dtype(column)
    if held in ("categorical", "string"):
        texts = pd.Categorical(column)
        kind = "string" if held == "string" else "nominal"
        return Input(name, kind, list(map(str, texts.categories))), np.where(texts.isna(), np.nan, texts.codes)
    if held in ("floating", "integer", "mixed-integer-float", "boolean", "decimal", "empty"):
        return Input(name), column.to_numpy(dtype=np.float64, na_value=np.nan)
    if held in ("datetime64", "datetime", "date"):
        values = (pd.to_datetime(column, utc=True).to_numpy("datetime64[us]") - np.datetime64(0, "us")) / _MILLISECOND
        return date_input(name, values), values
    raise ValueError(f"column {name!r} holds {held} values; make them all numbers, texts or dates, or a category")


def _cells(column: pd.Series) -> pa.Array:
    return pa.array(map(spell_typed, column.to_numpy(object, na_value=None)), pa.string())
