"""A multilabel dataset."""

import copy
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from .._common.checks import LABEL_DTYPE, as_matrix, check_choice, check_flag, check_labels, row_chunks
from ..measures import check_sparse_labels
from ._matrices import csr

KINDS = ("numeric", "nominal", "string", "date")


class Dataset:
    """Inputs `X` (an array of floats, or CSR if given sparse) and labels `Y` (0 and 1, in a dense array by default).

    A missing input is NaN. Names default to `x0, x1, ...` and `y0, y1, ...`.

    Args:
        categories: the values of each nominal or string input, by its name. Code `i` in `X` is `categories[name][i]`.
        feature_kinds: "numeric", "nominal", "string" or "date" for each input. By default those in `categories` are
            nominal and the others numeric. A date is a number of milliseconds since 1970 in UTC, as in Weka.
        date_formats: the pattern that an ARFF file spells a date input in, by its name.
        label_parents: the parent of each label that has one, as in a nested MULAN XML file.
        groups: each row's group, such as its patient. The splitters keep a group's rows in one fold.
        relation: the name of the dataset in an ARFF file.
        sparse_labels: keep `Y` as CSR, which the measures, the splitters and the writers take at any size.

    Raises:
        ValueError: if the shapes, the names or the codes disagree, or a label is not 0 or 1.
    """

    def __init__(
        self,
        X: Any,
        Y: Any,
        *,
        feature_names: Iterable[str] | None = None,
        label_names: Iterable[str] | None = None,
        categories: Mapping[str, Iterable[str]] | None = None,
        feature_kinds: Iterable[str] | None = None,
        date_formats: Mapping[str, str] | None = None,
        label_parents: Mapping[str, str] | None = None,
        groups: Any = None,
        relation: str | None = None,
        sparse_labels: bool = False,
    ) -> None:
        self.X: Any = _as_csr(X) if hasattr(X, "tocsr") else as_matrix("X", X, dtype=np.float64)
        is_sparse = check_flag("sparse_labels", sparse_labels)
        Y = (check_sparse_labels if is_sparse and hasattr(Y, "tocsr") else check_labels)("Y", Y)
        self.Y: Any = csr(Y, dtype=LABEL_DTYPE) if is_sparse else Y.astype(LABEL_DTYPE, copy=False)
        if self.X.shape[0] != self.Y.shape[0]:
            raise ValueError(f"X and Y must have the same number of rows, got {self.X.shape[0]} and {self.Y.shape[0]}")
        self.feature_names = _names("feature_names", feature_names, "x", self.n_features)
        self.label_names = _names("label_names", label_names, "y", self.n_labels)
        listed = _keyed("categories", categories, self.feature_names, "an input")
        self.categories = {name: distinct(f"categories[{name!r}]", values) for name, values in listed.items()}
        self.feature_kinds = _kinds(feature_kinds, self.feature_names, self.categories)
        dates = (name for name, kind in zip(self.feature_names, self.feature_kinds, strict=True) if kind == "date")
        self.date_formats: dict[str, str] = _keyed("date_formats", date_formats, dates, "a date input")
        self.label_parents: dict[str, str] = _keyed("label_parents", label_parents, self.label_names, "a label")
        self.relation = None if relation is None else str(relation)
        self.groups = None if groups is None else np.asarray(groups)
        if self.groups is not None and self.groups.shape != (self.n_samples,):
            raise ValueError(f"groups must have one value for each of {self.n_samples} rows, got {self.groups.shape}")
        _check_tree(self.label_parents, self.label_names)
        check_codes(self)

    @property
    def n_samples(self) -> int:
        return self.Y.shape[0]

    @property
    def n_features(self) -> int:
        return self.X.shape[1]

    @property
    def n_labels(self) -> int:
        return self.Y.shape[1]

    def take(self, rows: Any) -> "Dataset":
        """Return a copy of some rows (numbers, a mask or a slice), with all the names, kinds and categories."""
        try:
            chosen = np.arange(self.n_samples)[rows if isinstance(rows, slice) or len(rows) else slice(0)]
        except (IndexError, TypeError) as error:
            raise ValueError(f"rows must be row numbers, a mask or a slice of {self.n_samples} rows: {error}") from None
        if chosen.ndim != 1:
            raise ValueError(f"rows must have one dimension, got the shape {chosen.shape}")
        part = copy.copy(self)
        vars(part).update({name: copy.copy(value) for name, value in vars(self).items() if name not in ("X", "Y")})
        part.categories = {name: list(values) for name, values in self.categories.items()}
        part.X, part.Y = self.X[chosen], self.Y[chosen]
        part.groups = None if self.groups is None else self.groups[chosen]
        return part

    def to_frame(self) -> Any:
        """Return a pandas frame of the inputs (sparse if `X` is, categories, texts and dates), then the labels."""
        from ._frame import to_frame

        return to_frame(self)

    @staticmethod
    def from_frame(
        frame: Any,
        *,
        labels: int | Iterable[str] | None = None,
        tags: str | None = None,
        tag_separator: str | None = None,
    ) -> "Dataset":
        """Take `labels` or `tags` as `read_dataset` does; a cell of tags may also be a list. The index is not kept.

        A frame from `to_frame` knows its labels.

        Raises:
            ValueError: if the labels are not given or not 0 and 1, or a column mixes kinds of value.
        """
        from ._frame import from_frame

        return from_frame(frame, labels, tags, tag_separator)

    def __repr__(self) -> str:
        return f"<Dataset of {self.n_samples} rows, {self.n_features} inputs and {self.n_labels} labels>"


def rebuilt(dataset: Dataset, **changes: Any) -> Dataset:
    """Return the dataset checked anew, with these arguments in place of its own."""
    details = ("feature_names", "label_names", "categories", "feature_kinds", "date_formats", "label_parents")
    own = {name: getattr(dataset, name) for name in ("X", "Y", "groups", "relation", *details)}
    own["sparse_labels"] = hasattr(dataset.Y, "tocsr")
    return Dataset(**own | changes)


class Input(NamedTuple):
    name: str
    kind: str = "numeric"
    categories: list[str] | None = None
    date_format: str | None = None


def described(dataset: Dataset) -> list[Input]:
    pairs = zip(dataset.feature_names, dataset.feature_kinds, strict=True)
    return [Input(name, kind, dataset.categories.get(name), dataset.date_formats.get(name)) for name, kind in pairs]


def assemble(X: Any, inputs: Sequence[Input], Y: Any = None, **details: Any) -> Dataset:
    """Return the dataset in which `inputs` describe the columns of `X`. By default it has no labels."""
    details["feature_names"], details["feature_kinds"] = [each.name for each in inputs], [each.kind for each in inputs]
    details["categories"] = {each.name: each.categories for each in inputs if each.categories is not None}
    details["date_formats"] = {each.name: each.date_format for each in inputs if each.date_format is not None}
    return Dataset(X, np.empty((X.shape[0], 0)) if Y is None else Y, **details)


def without_inputs(dataset: Dataset, columns: list[int], Y: Any = None, **labels: Any) -> Dataset:
    """Return the other inputs, with these labels or with none."""
    kept, inputs = np.delete(np.arange(dataset.n_features), columns).tolist(), described(dataset)
    X = dataset.X[:, kept] if columns else dataset.X
    return assemble(X, [inputs[column] for column in kept], Y, relation=dataset.relation, **labels)


def with_dense_labels(dataset: Dataset) -> Dataset:
    return rebuilt(dataset, sparse_labels=False) if hasattr(dataset.Y, "tocsr") else dataset


def check_distinct(dataset: Dataset) -> None:
    if shared := set(dataset.feature_names).intersection(dataset.label_names):
        raise ValueError(f"an input and a label are both named {min(shared)!r}; rename one of them")


def check_codes(dataset: Dataset) -> None:
    """Refuse a nominal or string input with a number that stands for none of its values."""
    if not dataset.categories:
        return
    names, X = dataset.feature_names, dataset.X
    sizes = np.array([len(dataset.categories[name]) if name in dataset.categories else -1 for name in names])
    if isinstance(X, np.ndarray):
        coded = np.flatnonzero(sizes >= 0)
        parts: Any = ((X[rows].take(coded, axis=1), coded) for rows in row_chunks(len(X), len(coded), 1 << 14))
    else:
        stored = np.bincount(X.indices, minlength=len(names))
        parts = [(X.data, X.indices), (np.where(stored < X.shape[0], 0.0, np.nan), np.arange(len(names)))]
    for codes, columns in parts:
        wrong = (sizes[columns] >= 0) & ((codes < 0) | (codes >= sizes[columns]) | (codes > np.floor(codes)))
        if wrong.any():
            column = np.broadcast_to(columns, codes.shape)[wrong][0]
            rule = f"input {names[column]!r} has {sizes[column]} categories, so X must hold their codes (from 0) or NaN"
            raise ValueError(f"{rule}, got {codes[wrong][0]}")


def _as_csr(X: Any) -> Any:
    if X.ndim != 2:
        raise ValueError(f"X must be a matrix (2 dimensions), got the shape {X.shape}")
    matrix = X.tocsr().astype(np.float64, copy=False)
    narrow = matrix.indices.dtype != np.int32 and max(matrix.nnz, *matrix.shape) < 2**31
    if narrow or not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    if narrow:  # scikit-learn's trees and SVMs refuse 64-bit indices
        matrix.indices, matrix.indptr = matrix.indices.astype(np.int32), matrix.indptr.astype(np.int32)
    return matrix


def _names(argument: str, given: Iterable[str] | None, prefix: str, count: int) -> list[str]:
    if given is None:
        return [f"{prefix}{index}" for index in range(count)]
    names = list(given)
    if isinstance(given, str) or len(names) != count:
        found = repr(given) if isinstance(given, str) else len(names)
        raise ValueError(f"{argument} must be a list of {count} names, one for each column, got {found}")
    return distinct(argument, names)


def distinct(argument: str, given: Iterable[str]) -> list[str]:
    if isinstance(given, str) or not isinstance(given, Iterable):
        raise ValueError(f"{argument} must be a list, got {given!r}")
    texts = [str(text) for text in given]
    if (twice := repeated(texts)) is not None:
        raise ValueError(f"{argument} must all differ, got {twice!r} more than once")
    return texts


def repeated(texts: Sequence[str]) -> str | None:
    return Counter(texts).most_common(1)[0][0] if len(set(texts)) < len(texts) else None


def _keyed(argument: str, given: Mapping[str, Any] | None, names: Iterable[str], what: str) -> dict[str, Any]:
    if given is None:
        return {}
    if not isinstance(given, Mapping):
        raise ValueError(f"{argument} must be a dict, got {given!r}")
    if unknown := set(given).difference(names):
        raise ValueError(f"{argument} has the key {min(unknown, key=str)!r}, which is not the name of {what}")
    return dict(given)


def _kinds(given: Iterable[str] | None, names: list[str], categories: Mapping[str, list[str]]) -> list[str]:
    if given is None:
        return ["nominal" if name in categories else "numeric" for name in names]
    kinds = [check_choice("each of feature_kinds", kind, KINDS) for kind in given]
    if len(kinds) != len(names):
        raise ValueError(f"feature_kinds must be a list of {len(names)} kinds, one for each input, got {len(kinds)}")
    for name, kind in zip(names, kinds, strict=True):
        if (kind in ("nominal", "string")) != (name in categories):
            raise ValueError(f"input {name!r} is {kind}, so it must {'not ' * (name in categories)}be in categories")
    return kinds


def _check_tree(parents: Mapping[str, str], labels: list[str]) -> None:
    rooted = set(labels).difference(parents)
    for label in parents:
        path = set()
        while label not in rooted:
            if label in path or label not in parents:
                raise ValueError(f"label_parents must be a tree of labels, but {label!r} is no label, or is in a loop")
            path.add(label)
            label = parents[label]
        rooted |= path


def frame_inputs(frame: Any) -> Dataset:
    """Return a frame's inputs. It stands here so that pandas loads only when there is a frame."""
    from ._frame import inputs_of

    return inputs_of(frame)
