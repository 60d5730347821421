"""A multilabel dataset."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._common.checks import LABEL_DTYPE, as_matrix, check_flag, check_labels, distinct
from .._common.hierarchy import check_hierarchy, named_parents
from .._common.matrices import Matrix, Places, csr, is_sparse, stored
from ..measures import check_sparse_labels
from ._columns import Input, find_columns, input_arguments

_PARTS = "X Y groups feature_names label_names categories feature_kinds date_formats label_parents relation"
Parents = Mapping[str, str | Sequence[str]]


class Dataset:
    """Inputs `X` (an array of floats, or CSR if given sparse) and labels `Y` (0 and 1, in a dense array by default).

    A missing input is NaN. Names default to `x0, x1, ...` and `y0, y1, ...`.

    Args:
        categories: the values of each nominal or string input, by its name. Code `i` in `X` is `categories[name][i]`.
        feature_kinds: "numeric", "nominal", "string" or "date" for each input. By default those in `categories` are
            nominal and the others numeric. A date is a number of milliseconds since 1970 in UTC, as in Weka.
        date_formats: the pattern that an ARFF file spells a date input in, by its name.
        label_parents: `{child: parent}`, or `{child: (parents, ...)}` for a label that has several.
        groups: each row's group, such as its patient. The splitters keep a group's rows in one fold.
        relation: the name of the dataset in an ARFF file.
        sparse_labels: keep `Y` as CSR, which the measures, the splitters and the writers take at any size.

    Raises:
        ValueError: if the shapes, the names or the codes disagree, or a label is not 0 or 1.
    """

    def __init__(
        self,
        X: Matrix,
        Y: Matrix,
        *,
        feature_names: Iterable[str] | None = None,
        label_names: Iterable[str] | None = None,
        categories: Mapping[str, Iterable[str]] | None = None,
        feature_kinds: Iterable[str] | None = None,
        date_formats: Mapping[str, str] | None = None,
        label_parents: Parents | None = None,
        groups: ArrayLike | None = None,
        relation: str | None = None,
        sparse_labels: bool = False,
    ) -> None:
        self.X: Matrix = _as_csr(X) if is_sparse(X) else as_matrix("X", X, dtype=np.float64)
        stays_sparse = check_flag("sparse_labels", sparse_labels) and is_sparse(Y)
        Y = check_sparse_labels("Y", Y) if stays_sparse else check_labels("Y", Y)
        self.Y: Matrix = csr(Y, dtype=LABEL_DTYPE) if sparse_labels else Y.astype(LABEL_DTYPE, copy=False)
        if self.X.shape[0] != self.Y.shape[0]:
            raise ValueError(f"X and Y must have the same number of rows, got {self.X.shape[0]} and {self.Y.shape[0]}")
        self.feature_names = _names("feature_names", feature_names, "x", self.n_features)
        self.label_names = _names("label_names", label_names, "y", self.n_labels)
        listed = _keyed("categories", categories, self.feature_names)
        self.categories = {name: distinct(f"categories[{name!r}]", values) for name, values in listed.items()}
        self.feature_kinds = _kinds(feature_kinds, self.feature_names, self.categories)
        self.date_formats: dict[str, str] = _keyed("date_formats", date_formats, self.feature_names)
        hierarchy = check_hierarchy("label_parents", label_parents, self.label_names)
        self.label_parents = named_parents(hierarchy, self.label_names)
        self.relation = relation and str(relation)
        self.groups = None if groups is None else np.asarray(groups)
        if self.groups is not None and self.groups.shape != (self.n_samples,):
            raise ValueError(f"groups must have one value for each of {self.n_samples} rows, got {self.groups.shape}")
        if self.categories:
            _check_codes(self)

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
        groups = None if self.groups is None else self.groups[chosen]
        return rebuilt(self, X=self.X[chosen], Y=self.Y[chosen], groups=groups)

    def to_frame(self) -> Any:
        """Return a pandas frame of the inputs (sparse if `X` is, categories, texts and dates), then the labels."""
        from ._frame import to_frame

        check_distinct(rebuilt(self))  # its attributes may have been changed since they were checked
        return to_frame(self.X, described(self), self.Y, self.label_names)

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

        return Dataset(**from_frame(frame, labels, tags, tag_separator))

    def __repr__(self) -> str:
        return f"<Dataset of {self.n_samples} rows, {self.n_features} inputs and {self.n_labels} labels>"


def frame_inputs(frame: Any) -> Dataset:
    """Return every column as an input, but for the labels of a frame that `to_frame` made."""
    from ._frame import inputs_of

    return Dataset(Y=np.empty((len(frame), 0)), **inputs_of(frame))


def rebuilt(dataset: Dataset, **changes: Any) -> Dataset:
    """Return the dataset checked anew, with these arguments in place of its own."""
    own: dict[str, Any] = {name: getattr(dataset, name) for name in _PARTS.split()}
    own["sparse_labels"] = is_sparse(dataset.Y)
    return Dataset(**own | changes)


def described(dataset: Dataset) -> list[Input]:
    pairs = zip(dataset.feature_names, dataset.feature_kinds, strict=True)
    return [Input(name, kind, dataset.categories.get(name), dataset.date_formats.get(name)) for name, kind in pairs]


def with_inputs(dataset: Dataset, columns: Places, **changes: Any) -> Dataset:
    """Return the dataset with these of its inputs, in this order."""
    inputs = described(dataset)
    return rebuilt(dataset, X=dataset.X[:, columns], **input_arguments([inputs[at] for at in columns]), **changes)


def with_dense_labels(dataset: Dataset) -> Dataset:
    return rebuilt(dataset, sparse_labels=False) if is_sparse(dataset.Y) else dataset


def check_distinct(dataset: Dataset) -> None:
    shared = set(dataset.feature_names).intersection(dataset.label_names)
    if shared:
        raise ValueError(f"an input and a label are both named {min(shared)!r}; rename one of them")


def _check_codes(dataset: Dataset) -> None:
    """Refuse a nominal or string input with a number that stands for none of its values."""
    names = list(dataset.categories)
    part = dataset.X[:, find_columns(dataset.feature_names, names, "categories")]
    codes = stored(part)
    sizes = np.array(list(map(len, dataset.categories.values())))
    columns = part.indices if is_sparse(part) else np.arange(len(names))
    for at in np.argwhere((codes < 0) | (codes >= sizes[columns]) | (codes > np.floor(codes))):
        column = columns[at[-1]]
        rule = f"input {names[column]!r} has {sizes[column]} categories"
        raise ValueError(f"{rule}, so X must hold their codes (from 0) or NaN, got {codes[*at]}")


def _as_csr(X: Matrix) -> Matrix:
    if X.ndim != 2:
        raise ValueError(f"X must be a matrix (2 dimensions), got the shape {X.shape}")
    given = X.tocsr()
    # Built anew, it has 32-bit indices if they fit. scikit-learn's trees and SVMs refuse others.
    parts = given.data, given.indices, given.indptr
    matrix = csr(parts, shape=X.shape, dtype=np.float64, copy=not given.has_canonical_format)
    matrix.sum_duplicates()
    return matrix


def _names(argument: str, given: Iterable[str] | None, prefix: str, count: int) -> list[str]:
    if given is None:
        return [f"{prefix}{index}" for index in range(count)]
    names = distinct(argument, given)
    if len(names) != count:
        raise ValueError(f"{argument} must be a list of {count} names, one for each column, got {len(names)}")
    return names


def _keyed(argument: str, given: Mapping[str, Any] | None, names: list[str]) -> dict[str, Any]:
    if not isinstance(given, Mapping | None):
        raise ValueError(f"{argument} must be a dict, got {given!r}")
    if given:
        find_columns(names, given, argument)
    return dict(given or {})


def _kinds(given: Iterable[str] | None, names: list[str], categories: Mapping[str, list[str]]) -> list[str]:
    if given is None:
        return ["nominal" if name in categories else "numeric" for name in names]
    kinds = list(given)
    if len(kinds) != len(names):
        raise ValueError(f"feature_kinds must be a list of {len(names)} kinds, one for each input, got {len(kinds)}")
    for name, kind in zip(names, kinds, strict=True):
        if kind not in (("nominal", "string") if name in categories else ("numeric", "date")):
            raise ValueError(
                f"input {name!r} has the kind {kind!r}; it must be nominal or string if it is in categories, and "
                "otherwise numeric or date"
            )
    return kinds
