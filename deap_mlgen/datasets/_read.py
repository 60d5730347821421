"""Reading a dataset in any format."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from .._files import PathLike, check_path
from .._settings import takes_settings
from ._dataset import Dataset
from ._formats import detect_format
from ._layout import ARFF_FORMATS, ARRAY_FORMATS, LIBSVM_FORMATS, READ_FORMATS, TABLE_FORMATS, Layout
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


def read_with_layout(path: PathLike, given: Mapping[str, Any], is_part: bool = False) -> tuple[Dataset, Layout]:
    """Read as `read_dataset` does, and say how to write more files like this one. For arrays, that is as CSV."""
    options = check_options("read_dataset", given)
    with reading(file := check_path("path", path)):
        dataset, layout = read_file(file, options)
    if layout.format == "libsvm" and not is_part:
        warn_of_label_zero(path, [dataset], layout)
    if options.missing_labels == "drop" and len(layout.incomplete):
        kept = np.delete(np.arange(dataset.n_samples), layout.incomplete)
        return dataset.take(kept), layout._replace(kept=kept)
    return dataset, layout


def warn_of_label_zero(path: PathLike, parts: Sequence[Dataset], layout: Layout) -> None:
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
