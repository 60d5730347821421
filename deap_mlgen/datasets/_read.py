"""Reading a dataset in any format, from one file or from its parts, such as a training file and a test file."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from .._common.files import PathLike, check_path
from .._common.settings import takes_settings
from ._dataset import Dataset, assemble, described, without_inputs
from ._formats import detect_format
from ._labels import find_columns, warn_of_lookalikes
from ._layout import ARFF_FORMATS, ARRAY_FORMATS, LIBSVM_FORMATS, READ_FORMATS, TABLE_FORMATS, Layout
from ._matrices import column_of, ones_at
from ._messages import option, reading, refusal, warn
from ._options import READ_OPTIONS, Options, check_options
from ._source import Source
from .arff import read_arff
from .arrays import read_array, read_benchmark, read_matlab
from .libsvm import read_libsvm
from .table import read_table

_MATRIX_READERS = {"benchmark": read_benchmark, "matlab": read_matlab, "npy": read_array, "npz": read_array}
_ONLY_FOR = {
    ("labels",): (*ARFF_FORMATS, *TABLE_FORMATS, *ARRAY_FORMATS, "matlab"),
    ("tags", "nominal"): TABLE_FORMATS,
    ("quoting",): ("csv", "tsv"),
    ("zero_based", "first_label"): LIBSVM_FORMATS,
    ("dimensions",): ("libsvm",),
    ("split",): ("benchmark", "matlab"),
    ("encoding", "delimiter", "decimal", "header_line"): READ_FORMATS,
}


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
    return read_with_layout(path, options)[0]


def read_together(paths: Iterable[PathLike], **options: Any) -> list[Dataset]:
    """Read files that are parts of one dataset, with the options of `read_dataset`. Return a dataset for each.

    They get the same inputs and labels, although a file may lack some of the others' LIBSVM indices or tags. If one
    LIBSVM file counts its inputs from 0, all do. Each keeps its own `categories`, which `holdout` matches by text.
    """
    if isinstance(paths, str) or not isinstance(paths, Iterable) or not (paths := list(paths)):
        raise ValueError(f"paths must be a list of one or more paths, got {paths!r}")
    with warnings.catch_warnings(action="ignore"):  # a first look, for what one file settles about the others
        layouts = [read_with_layout(path, options)[1] for path in paths]
    path_with = {layout.decimal: path for path, layout in zip(paths, layouts, strict=True)}
    if "," in path_with and "." in path_with:
        problem = f"{path_with[',']} is read with a decimal comma, and {path_with['.']} with a decimal point"
        warn(f"{problem}; if its points stand between thousands, pass {option('decimal')} as ','")
    texts = [name for layout in layouts for name in layout.settled.get("nominal", ())]
    zero_based = any(layout.settled.get("zero_based") for layout in layouts)
    parts, is_numbered = [], all(layout.format in LIBSVM_FORMATS for layout in layouts)
    for path, layout in zip(paths, layouts, strict=True):
        shared = {"nominal": texts} if layout.delimiter else {"zero_based": zero_based} if is_numbered else {}
        parts.append(read_with_layout(path, options | shared, is_part=True)[0])
    widest = max(parts, key=lambda part: part.n_features)
    union = sorted({name for part in parts for name in part.label_names}, key=int if is_numbered else str)
    label_names = parts[0].label_names if len(union) == parts[0].n_labels else union
    has_own_labels = not is_numbered and options.get("tags") is None and layouts[0].format != "arff"
    has_own_labels |= all(layout.has_vectors for layout in layouts)
    for path, part in zip(paths, parts, strict=True):
        inputs = set() if is_numbered else {*part.feature_names} ^ {*parts[0].feature_names}
        if odd := inputs or (has_own_labels and {*part.label_names} ^ {*parts[0].label_names}):
            raise ValueError(f"{paths[0]} and {path} must have the same columns, and only one has {min(odd)!r}")
    if len(union) > min(part.n_labels for part in parts):
        warn_of_lookalikes(union, "the files' joint list of labels")
    aligned = [_aligned(part, widest, label_names) for part in parts]
    if is_numbered and layouts[0].format == "libsvm":
        _warn_of_label_zero(paths[0], aligned, layouts[0])
    return aligned


def _aligned(part: Dataset, widest: Dataset, labels: list[str]) -> Dataset:
    X, inputs = part.X, described(part)
    if part.n_features < widest.n_features:  # only LIBSVM's, which are sparse
        X.resize((part.n_samples, widest.n_features))
        inputs = described(widest)
    elif part.feature_names != widest.feature_names:
        order = find_columns(part.feature_names, widest.feature_names, "the first file")
        X, inputs = X[:, order], [inputs[column] for column in order]
    (rows, columns), places = part.Y.nonzero(), np.array(find_columns(labels, part.label_names, "a file"))
    Y = ones_at(rows, places[columns], (part.n_samples, len(labels)))
    details = {"label_parents": part.label_parents, "relation": part.relation, "groups": part.groups}
    return assemble(X, inputs, Y, label_names=labels, sparse_labels=hasattr(part.Y, "tocsr"), **details)


def read_with_layout(path: PathLike, given: Mapping[str, Any], is_part: bool = False) -> tuple[Dataset, Layout]:
    """Read as `read_dataset` does, and say how to write more files like this one. For arrays, that is as CSV."""
    options = check_options("read_dataset", given)
    with reading(file := check_path("path", path)):
        dataset, layout = read_file(file, options)
        dataset = _set_aside(dataset, [] if layout.delimiter else options.exclude, options.groups)
    if layout.format == "libsvm" and not is_part:
        _warn_of_label_zero(path, [dataset], layout)
    if options.missing_labels == "drop" and len(layout.incomplete):
        kept = np.delete(np.arange(dataset.n_samples), layout.incomplete)
        return dataset.take(kept), layout._replace(kept=kept)
    return dataset, layout


def _set_aside(dataset: Dataset, exclude: Sequence[str], groups: str | None) -> Dataset:
    columns, values = find_columns(dataset.feature_names, exclude, "exclude"), None
    if groups is not None:
        columns += find_columns(dataset.feature_names, [groups], "groups")
        values = column_of(dataset.X, columns[-1])
        if np.isnan(values).any():
            raise refusal(f"column {groups!r} has a missing value; give every row a group")
        if groups in dataset.categories:
            values = np.array(dataset.categories[groups])[values.astype(int)]
    if not columns:
        return dataset
    labels = {name: getattr(dataset, name) for name in ("label_names", "label_parents")}
    return without_inputs(
        dataset, columns, dataset.Y, groups=values, sparse_labels=hasattr(dataset.Y, "tocsr"), **labels
    )


def _warn_of_label_zero(path: PathLike, parts: Sequence[Dataset], layout: Layout) -> None:
    if "first_label" not in layout.settled and not any(part.Y[:, 0].sum() for part in parts):
        way_out = f"pass {option('first_label')} as 1, and otherwise state the {option('dimensions')}"
        warn(f"{path}: label 0 is on no row, and still counts as a label; if the labels count from 1, {way_out}")


def read_file(path: Path, options: Options) -> tuple[Dataset, Layout]:
    format = options.format = detect_format(source := Source(path, options.encoding), options)
    for name in (name for names, formats in _ONLY_FOR.items() if format not in formats for name in names):
        if getattr(options, name) != READ_OPTIONS[name].default:
            raise refusal(f"{option(name)} does not apply to a file in the {format} format; leave it out")
    if format in _MATRIX_READERS:
        dataset = _MATRIX_READERS[format](source, options)
        return dataset, Layout(format if format in ARRAY_FORMATS else "csv", has_notes=bool(dataset.categories))
    if source.is_archive and format != "xlsx":
        raise refusal(f"expected {format} text, found a zip archive; unpack it, or name a workbook .xlsx")
    reader = read_table if format in TABLE_FORMATS else read_libsvm if format in LIBSVM_FORMATS else read_arff
    dataset, layout = reader(source, options)
    return dataset, layout._replace(source=source)
