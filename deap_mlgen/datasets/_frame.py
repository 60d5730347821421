"""A dataset to and from a pandas frame."""

import json
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ._dataset import Dataset, Input, assemble, check_codes, check_distinct, described, distinct
from ._dates import pattern_for
from ._labels import find_columns, label_columns, read_labels
from ._matrices import column_of
from ._options import check_options
from ._tags import read_tags

# pandas copies `attrs` deeply for every column that it hands out, so we keep one string there.
_ATTRIBUTE = "deap_mlgen"


def to_frame(dataset: Dataset) -> pd.DataFrame:
    check_distinct(dataset)
    check_codes(dataset)
    is_sparse = sparse.issparse(dataset.X)
    X = dataset.X.tocsc() if is_sparse else dataset.X
    columns: dict[str, Any] = {}
    for place, (name, kind, categories, _) in enumerate(described(dataset)):
        values = column_of(X, place)
        if kind == "numeric":
            columns[name] = pd.arrays.SparseArray(values, fill_value=0.0) if is_sparse else values
        elif kind == "date":
            whole, part = np.divmod(values, 1)
            columns[name] = whole.astype("datetime64[ms]") + np.round(1000 * part).astype("timedelta64[us]")
        else:
            texts = pd.Categorical.from_codes(np.nan_to_num(values, nan=-1).astype(int), categories)
            columns[name] = texts if kind == "nominal" else pd.array(texts, dtype="string")
    Y = dataset.Y.tocsc() if sparse.issparse(dataset.Y) else None
    labels = dataset.Y.T if Y is None else (pd.arrays.SparseArray.from_spmatrix(Y[:, at]) for at in range(Y.shape[1]))
    frame = pd.DataFrame(columns | dict(zip(dataset.label_names, labels, strict=True)))
    frame.attrs[_ATTRIBUTE] = json.dumps({"labels": dataset.label_names, "sparse": is_sparse})
    return frame


def inputs_of(frame: pd.DataFrame) -> Dataset:
    """Return every column as an input, but for the labels of a frame that `to_frame` made."""
    noted = json.loads(frame.attrs.get(_ATTRIBUTE, "{}"))
    return _dataset_of(_columns(frame.drop(columns=noted.get("labels", []), errors="ignore")), len(frame), noted)


def from_frame(frame: Any, labels: Any, tags: str | None, tag_separator: str | None) -> Dataset:
    if not isinstance(frame, pd.DataFrame):
        raise ValueError(f"frame must be a pandas DataFrame, got a {type(frame).__name__}")
    columns, noted, rows = _columns(frame), json.loads(frame.attrs.get(_ATTRIBUTE, "{}")), range(len(frame))
    labels, names = noted.get("labels") if labels is None and tags is None else labels, list(columns)
    labels = check_options("from_frame", {"labels": labels, "tags": tags, "tag_separator": tag_separator}).labels
    if tags is not None:
        find_columns(names, [tags], "tags")
        Y, label_names, _ = read_tags(list(map(_cell, columns.pop(tags))), rows, tags, tag_separator)
    elif isinstance(labels, int | list):
        label_names = [names[column] for column in label_columns(names, labels)]
        Y = read_labels(map(_label_texts, map(columns.pop, label_names)), label_names, rows, False)[0]
    else:
        raise ValueError("pass labels= as n (the first n columns), -n (the last n) or their names, or pass tags=")
    return _dataset_of(columns, len(frame), noted, Y=Y, label_names=label_names)


def _columns(frame: pd.DataFrame) -> dict[str, Any]:
    return dict(zip(distinct("the frame's columns", frame.columns), (each for _, each in frame.items()), strict=True))


def _dataset_of(columns: dict[str, Any], n_rows: int, noted: dict[str, Any], **labels: Any) -> Dataset:
    is_sparse = noted.get("sparse") or any(isinstance(each.dtype, pd.SparseDtype) for each in columns.values())
    as_matrix, hstack = (sparse.csc_matrix, sparse.hstack) if is_sparse else (np.asarray, np.hstack)
    parts, inputs = [as_matrix(np.empty((n_rows, 0)))], []
    for each, values in map(_input, columns, columns.values()):
        inputs.append(each)
        parts.append(as_matrix(values[:, None]))
    return assemble(hstack(parts), inputs, **labels)


def _input(name: str, column: Any) -> tuple[Input, np.ndarray]:
    held = pd.api.types.infer_dtype(column := column.sparse.to_dense() if hasattr(column, "sparse") else column)
    if held in ("categorical", "string"):
        texts, kind = pd.Categorical(column), "string" if held == "string" else "nominal"
        codes = np.where(texts.isna(), np.nan, texts.codes.astype(np.float64))
        return Input(name, kind, list(map(str, texts.categories))), codes
    if held in ("floating", "integer", "mixed-integer-float", "boolean", "decimal", "empty"):
        return Input(name), column.to_numpy(dtype=np.float64, na_value=np.nan)
    if held in ("datetime64", "datetime", "date"):
        moments = pd.to_datetime(column, utc=True).dt.tz_localize(None).to_numpy().astype("datetime64[us]")
        whole = moments.astype("datetime64[ms]")
        values = whole.astype(np.int64) + (moments - whole) / np.timedelta64(1, "ms")
        return Input(name, "date", date_format=pattern_for(values)), values
    raise ValueError(f"column {name!r} holds {held} values; make them all numbers, texts or dates, or a category")


def _label_texts(column: Any) -> list[str]:
    try:
        codes, values = pd.factorize(column, use_na_sentinel=False)
    except TypeError:
        raise ValueError(f"label {column.name!r} holds lists; pass a column of lists as tags=") from None
    return np.array([str(_cell(value)) for value in values], dtype=object)[codes].tolist()


def _cell(value: Any) -> Any:
    if pd.api.types.is_list_like(value):
        return value if isinstance(value, dict) else [item for item in value if pd.isna(item) is not True]
    return "" if pd.isna(value) else str(value)
