"""Reading a dataset in any format, from one file or from its parts, such as a training file and a test file."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from math import nan
from operator import attrgetter
from typing import Any

import numpy as np

from .._common.files import PathLike, check_path
from .._common.matrices import column_of, ones_at, stored
from .._common.settings import takes_settings
from ._benchmark import read_benchmark
from ._cells import label_code
from ._columns import find_columns
from ._dataset import Dataset, rebuilt, with_inputs
from ._file import InputFile
from ._formats import ARFF_FORMATS, ARRAY_FORMATS, LIBSVM_FORMATS, TABLE_FORMATS, Layout, detect_format
from ._libsvm import read_libsvm
from ._messages import check_counts, reading, refusal, warn
from ._options import INPUT_OPTIONS, READ_OPTIONS, Options, check_options
from ._row_numbers import numbering_inputs

_ONLY_FOR = {
    "labels": (*ARFF_FORMATS, *TABLE_FORMATS, *ARRAY_FORMATS, "matlab"),
    "tags": TABLE_FORMATS,
    "nominal": TABLE_FORMATS,
    "quoting": ("csv", "tsv"),
    "zero_based": LIBSVM_FORMATS,
    "first_label": LIBSVM_FORMATS,
    "dimensions": ("libsvm",),
    "split": ("benchmark", "matlab", "npz"),
    "encoding": (*ARFF_FORMATS, *LIBSVM_FORMATS, *TABLE_FORMATS),
    "delimiter": ("csv", "tsv"),
    "decimal": TABLE_FORMATS,
    "header_line": ("csv", "tsv", "xlsx"),
}
_LABEL_NAME = re.compile(r"(label|class|target|tag|outcome)(e?s)?[\W_]?[0-9]*", re.IGNORECASE)


@takes_settings(READ_OPTIONS)
def read_dataset(path: PathLike, **options: Any) -> Dataset:
    """Read ARFF, CSV, TSV, JSON Lines, Parquet, an Excel workbook, LIBSVM, xmc, a MATLAB file or a saved benchmark.

    The file may be compressed with gzip, bzip2, xz or Zstandard. Sparse rows give a sparse `X`. Labels keep the file's
    order. For ARFF they are by default those of the XML file beside it, or else of the relation's `-C`. The formats are
    "arff", "mulan", "meka", "csv", "tsv", "jsonl", "parquet", "xlsx", "libsvm", "xmc", "matlab" and "benchmark".
    The splits are "train", "validation" and "test". A missing label is an error, unless `missing_labels` is given.

    Args:

    Raises:
        ValueError: if the file is missing, malformed, ambiguous or past a limit.
    """
    return _read(path, check_options("read_dataset", options))[0]


def read_with_layout(path: PathLike, given: Mapping[str, Any]) -> tuple[Dataset, Layout]:
    """Read as `read_dataset` does, and say how to write more files like this one. For arrays, that is as CSV."""
    return _read(path, replace(check_options("read_dataset", given), keeps_cells=True))


def _read(path: PathLike, options: Options) -> tuple[Dataset, Layout]:
    file = InputFile(check_path("path", path), options.encoding)
    with reading(file.path):
        format = options.format or detect_format(file, has_columns=bool(options.labels or options.tags))
        dataset, layout = _read_format(file, replace(options, format=format))
        check_counts(rows=dataset.n_samples, inputs=dataset.n_features, labels=dataset.n_labels)
        if not layout.delimiter:
            _warn_of_rounding(dataset)
        if options.missing_labels == "drop":
            layout.kept = np.delete(np.arange(dataset.n_samples), layout.incomplete)
            dataset = dataset.take(layout.kept)
        layout.file = file
        layout.whole = dataset
        layout.has_notes |= bool(dataset.categories or dataset.label_parents)
        # A table's reader has passed over the excluded columns, so that their cells may hold anything.
        return _set_aside(dataset, () if layout.delimiter else options.exclude or (), options.groups), layout


def _read_format(file: InputFile, options: Options) -> tuple[Dataset, Layout]:
    """The readers that need Arrow or SciPy are imported here, so that importing the package stays quick."""
    format = options.format
    for name, formats in _ONLY_FOR.items():
        if format not in formats and getattr(options, name) is not None:
            raise refusal(f"{name}= does not apply to a file in the {format} format; leave it out")
    if format in LIBSVM_FORMATS:
        return read_libsvm(file, options)
    if format in ARFF_FORMATS:
        from .arff._reader import read_arff

        return read_arff(file, options)
    if format in TABLE_FORMATS:
        from .table import read_table

        return read_table(file, options)
    if format == "benchmark":
        return read_benchmark(file, options), Layout("csv")
    from ._arrays import read_arrays

    return read_arrays(file, options)


def _warn_of_rounding(dataset: Dataset) -> None:
    """A float holds every whole number up to 2**53, and an identifier has up to 64 bits."""
    values = stored(dataset.X)
    for value in values[(values >= 2.0**53) & (values <= 2.0**64)][:1]:
        warn(f"a number near {value:.0f} has too many digits to be held exactly; if it is an identifier, exclude it")


def _set_aside(dataset: Dataset, exclude: Sequence[str], group_name: str | None) -> Dataset:
    columns = find_columns(dataset.feature_names, exclude, "exclude")
    groups = None
    if group_name:
        columns += find_columns(dataset.feature_names, [group_name], "groups")
        groups = column_of(dataset.X, columns[-1])
        if np.isnan(groups).any():
            raise refusal(f"column {group_name!r} has a missing value; give every row a group")
        if group_name in dataset.categories:
            groups = np.take(dataset.categories[group_name], groups.astype(int))
    return with_inputs(dataset, np.delete(range(dataset.n_features), columns), groups=groups) if columns else dataset


def read_together(paths: Iterable[PathLike], **options: Any) -> list[Dataset]:
    """Read files that are parts of one dataset, with the options of `read_dataset`. Return a dataset for each.

    They get the same inputs and labels, although a file may lack some of the others' LIBSVM indices or tags. What one
    file shows, such as its decimal mark or that its inputs count from 0, settles the matter for the others. Each keeps
    its own `categories`, which `holdout` matches by text.
    """
    files = [] if isinstance(paths, str | os.PathLike) else list(paths)
    if not files:
        raise ValueError(f"paths must be a list of one or more paths, got {paths!r}")
    parts, layouts = zip(*_read_alike(files, check_options("read_together", options)), strict=True)
    are_numbered = all(layout.format in LIBSVM_FORMATS for layout in layouts)
    first = parts[0]
    widest = max(parts, key=attrgetter("n_features"))
    union = sorted({name for part in parts for name in part.label_names}, key=int if are_numbered else str)
    for path, part, layout in zip(files, parts, layouts, strict=True):
        odd = set() if layout.lists_labels else set(part.label_names).symmetric_difference(union)
        odd |= set() if are_numbered else set(part.feature_names).symmetric_difference(first.feature_names)
        if odd:
            raise ValueError(f"{path} and the other files must have the same columns, and only one has {min(odd)!r}")
    return [_aligned(part, widest, first.label_names if len(union) == first.n_labels else union) for part in parts]


def _read_alike(paths: list[PathLike], shown: Options) -> list[tuple[Dataset, Layout]]:
    """Gather what the files show in `shown`. A file is read again if that may change it, or make it readable."""
    readings: list[Any] = [None] * len(paths)
    before = None
    while shown != before:
        before = replace(shown)
        errors = []
        for place, path in enumerate(paths):
            if readings[place] and _agrees(shown, *readings[place]):
                continue
            try:
                dataset, layout = readings[place] = _read(path, shown)
                shown.known_labels = sorted({*shown.known_labels, *dataset.label_names})
                shown.known_texts = {*shown.known_texts, *dataset.categories}
                shown.likely_decimal = shown.likely_decimal or layout.decimal
                shown.shows_index_0 |= layout.zero_based
            except ValueError as error:
                errors.append(error)
    if errors:
        raise errors[0]
    return readings


def _agrees(shown: Options, dataset: Dataset, layout: Layout) -> bool:
    return (
        shown.known_texts == dataset.categories.keys()
        and shown.likely_decimal in (layout.decimal, ".")
        and shown.shows_index_0 == layout.zero_based
        and not (shown.tags and shown.missing_labels)  # another file may show that NA is a tag
    )


def _aligned(part: Dataset, widest: Dataset, labels: list[str]) -> Dataset:
    if part.n_features < widest.n_features:  # only LIBSVM's, which are sparse
        part.X.resize((part.n_samples, widest.n_features))
        part = rebuilt(part, feature_names=None, feature_kinds=None)
    Y = part.Y @ ones_at(np.c_[find_columns(labels, part.label_names, "a file")], len(labels))
    return with_inputs(part, find_columns(part.feature_names, widest.feature_names, "a file"), Y=Y, label_names=labels)


@takes_settings(INPUT_OPTIONS)
def read_inputs(path: PathLike, **given: Any) -> Dataset:
    """Return a file's inputs, with their names and categories, as a dataset with no labels.

    It reads what `read_dataset` does, and leaves out the labels that the file or the options declare. It also reads
    files with no labels: tables (with a header, or of numbers alone), plain ARFF, NumPy's "npy", and an "npz" of one
    array or from `scipy.sparse.save_npz`. Sparse data stays sparse, and a missing value is NaN.

    Columns that look like labels or row numbers are refused. `labels=0` says that no column is a label, and any value
    of `exclude`, even an empty list, says that the other columns are inputs.

    Args:

    Raises:
        ValueError: if the file is missing, malformed, ambiguous or past a limit, or has no rows or no inputs.
    """
    options = check_options("read_inputs", given, INPUT_OPTIONS)
    whole, layout = _read(path, replace(options, missing_labels="zero", sparse_labels=True))
    inputs = rebuilt(whole, Y=np.empty((whole.n_samples, 0)), label_names=None, label_parents=None, sparse_labels=False)
    with reading(layout.file.path):
        if 0 in inputs.X.shape:
            raise refusal(f"expected rows of inputs, found {inputs}")
        if options.labels is None and not whole.n_labels and layout.format not in LIBSVM_FORMATS:
            _refuse_labels(inputs)
        for name in numbering_inputs(inputs) if options.exclude is None else ():
            way_out = "name it in exclude=, or pass that option empty to keep it"
            raise refusal(f"column {name!r} looks like the rows' numbers; {way_out}")
    return inputs


def _refuse_labels(inputs: Dataset) -> None:
    """Refuse a column with a label's name, and columns of 0 and 1 that come first or last beside other numbers."""
    names = inputs.feature_names
    suspects = list(filter(_LABEL_NAME.fullmatch, names))
    for name, column in ((names[-1], -1), (names[0], 0)):
        values = inputs.categories.get(name) or map(str, np.unique(column_of(inputs.X, column)))
        if set(map(label_code, values)) - {nan} == {0, 1} and not np.isin(stored(inputs.X), (0, 1)).all():
            suspects.append(name)
    if suspects:
        raise refusal(
            f"column {suspects[0]!r} looks like a label; leave the labels out with labels=, tags= or exclude=, or pass "
            "labels= as 0 if the file has none"
        )
