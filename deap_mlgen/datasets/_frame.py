"""A dataset to and from a pandas frame."""

import json
from collections import Counter
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ._dataset import Dataset, check_codes
from ._dates import pattern_for
from ._labels import check_distinct, find_columns, label_columns, read_label_columns
from ._options import Options, check_options
from ._tags import read_tags

# pandas copies `attrs` deeply for every column that it hands out, so we keep one string there.
_ATTRIBUTE = "deap_mlgen"


def to_frame(dataset: Dataset) -> pd.DataFrame:
    check_distinct(dataset.feature_names, dataset.label_names)
    check_codes(dataset)
    is_sparse = sparse.issparse(dataset.X)
    X = dataset.X.tocsc() if is_sparse else dataset.X
    columns: dict[str, Any] = {}
    for place, (name, kind) in enumerate(zip(dataset.feature_names, dataset.feature_kinds, strict=True)):
        if is_sparse:
            stored = slice(X.indptr[place], X.indptr[place + 1])
            values = np.zeros(dataset.n_samples)
            values[X.indices[stored]] = X.data[stored]
        else:
            values = X[:, place]
        if kind == "numeric":
            columns[name] = pd.arrays.SparseArray(values, fill_value=0.0) if is_sparse else values
        elif kind == "date":
            whole, part = np.divmod(values, 1)
            columns[name] = whole.astype("datetime64[ms]") + np.round(1000 * part).astype("timedelta64[us]")
        else:
            texts = pd.Categorical.from_codes(np.nan_to_num(values, nan=-1).astype(int), dataset.categories[name])
            columns[name] = texts if kind == "nominal" else pd.array(texts, dtype="string")
    Y = dataset.Y.tocsc() if sparse.issparse(dataset.Y) else None
    labels = dataset.Y.T if Y is None else (pd.arrays.SparseArray.from_spmatrix(Y[:, at]) for at in range(Y.shape[1]))
    frame = pd.DataFrame(columns | dict(zip(dataset.label_names, labels, strict=True)))
    frame.attrs[_ATTRIBUTE] = json.dumps({"labels": dataset.label_names, "sparse": is_sparse})
    return frame


def inputs_of(frame: pd.DataFrame) -> Dataset:
    """Return every column as an input, but for the labels of a frame that `to_frame` made."""
    labels = json.loads(frame.attrs.get(_ATTRIBUTE, "{}")).get("labels", [])
    frame = frame.drop(columns=labels, errors="ignore")
    return _with_inputs(frame, _names(frame), (), np.empty((len(frame), 0)), [])


def from_frame(frame: Any, labels: Any, tags: str | None, tag_separator: str | None) -> Dataset:
    if not isinstance(frame, pd.DataFrame):
        raise ValueError(f"frame must be a pandas DataFrame, got a {type(frame).__name__}")
    names = _names(frame)
    noted = json.loads(frame.attrs.get(_ATTRIBUTE, "{}"))
    labels = noted.get("labels") if labels is None and tags is None else labels
    labels = check_options(Options(labels=labels, tags=tags, tag_separator=tag_separator)).labels
    series = [column for _, column in frame.items()]
    if tags is not None:
        columns = tuple(find_columns(names, [tags], "tags"))
        Y, label_names = read_tags(list(map(_cell, series[columns[0]])), tags, tag_separator)
    elif isinstance(labels, int | list):
        columns = label_columns(names, labels)
        label_names = [names[column] for column in columns]
        Y = read_label_columns((_label_texts(series[at]) for at in columns), label_names, len(frame), Options())[0]
    else:
        raise ValueError(
            "pass labels= as n (the first n columns), -n (the last n) or their names, or a column in tags="
        )
    return _with_inputs(frame, names, columns, Y, label_names)


def _names(frame: pd.DataFrame) -> list[str]:
    names = [str(name) for name in frame.columns]
    if len(set(names)) < len(names):
        raise ValueError(
            f"the frame's columns must all differ, got {Counter(names).most_common(1)[0][0]!r} more than once"
        )
    return names


def _with_inputs(
    frame: pd.DataFrame, names: list[str], columns: tuple[int, ...], Y: np.ndarray, label_names: list[str]
) -> Dataset:
    """Return the dataset whose inputs are the frame's other `columns`."""
    noted, series = json.loads(frame.attrs.get(_ATTRIBUTE, "{}")), [column for _, column in frame.items()]
    inputs = sorted(set(range(len(names))).difference(columns))
    is_sparse = noted.get("sparse") or any(isinstance(series[column].dtype, pd.SparseDtype) for column in inputs)
    parts, kinds, categories, date_formats = [np.empty((len(frame), 0))], [], {}, {}
    for column in inputs:
        kind, values, texts = _input(series[column], names[column])
        parts.append(sparse.csc_matrix(values[:, None]) if is_sparse else values[:, None])
        kinds.append(kind)
        if texts is not None:
            categories[names[column]] = texts
        if kind == "date":
            date_formats[names[column]] = pattern_for(values)
    return Dataset(
        sparse.hstack([sparse.csc_matrix(part) for part in parts]) if is_sparse else np.hstack(parts),
        Y,
        feature_names=[names[column] for column in inputs],
        label_names=label_names,
        categories=categories,
        feature_kinds=kinds,
        date_formats=date_formats,
    )


def _input(column: Any, name: str) -> tuple[str, np.ndarray, list[str] | None]:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return "nominal", _codes(column.cat.codes.to_numpy()), [str(text) for text in column.cat.categories]
    if isinstance(column.dtype, pd.SparseDtype):
        column = column.sparse.to_dense()
    held = pd.api.types.infer_dtype(column)
    if held in ("floating", "integer", "mixed-integer-float", "boolean", "decimal", "empty"):
        return "numeric", column.to_numpy(dtype=np.float64, na_value=np.nan), None
    if held in ("datetime64", "datetime", "date"):
        moments = pd.to_datetime(column, utc=True).dt.tz_localize(None).to_numpy().astype("datetime64[us]")
        whole = moments.astype("datetime64[ms]")
        return "date", whole.astype(np.int64) + (moments - whole) / np.timedelta64(1, "ms"), None
    if held == "string":
        codes, texts = pd.factorize(column, sort=True)
        return "string", _codes(codes), list(texts)
    raise ValueError(f"column {name!r} holds {held} values; make them all numbers, texts or dates, or a category")


def _codes(codes: np.ndarray) -> np.ndarray:
    return np.where(codes < 0, np.nan, codes.astype(np.float64))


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
