"""Reading a dataset in any format."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from .._files import PathLike, check_path
from ._dataset import Dataset
from ._formats import detect_format
from ._layout import ARFF_FORMATS, ARRAY_FORMATS, LIBSVM_FORMATS, READ_FORMATS, TABLE_FORMATS, Layout
from ._messages import option, reading, refusal, warn
from ._options import Options, check_options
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


def read_dataset(
    path: PathLike,
    *,
    labels: int | Sequence[str] | PathLike | None = None,
    tags: str | None = None,
    tag_separator: str | None = None,
    format: str | None = None,
    encoding: str | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    header_line: int | None = None,
    nominal: Sequence[str] | None = None,
    zero_based: bool | None = None,
    dimensions: tuple[int, int] | None = None,
    split: str | None = None,
    sparse_labels: bool = False,
    missing_labels: str | None = None,
    first_label: int = 0,
    quoting: bool | None = None,
) -> Dataset:
    """Read ARFF, CSV, TSV, JSON Lines, Parquet, an Excel workbook, LIBSVM, xmc, a MATLAB file or a saved benchmark.

    The file may be compressed with gzip, bzip2, xz or Zstandard. Sparse rows give a sparse `X`.

    Args:
        labels: `n` (the first n columns), `-n` (the last n), a list of names, or the path of a MULAN XML file. Labels
            keep the file's order. For ARFF the default is the XML file beside it, or else the relation's `-C`.
        tags: the column of a table that lists each row's labels, with `tag_separator` between them.
        format: "arff", "mulan", "meka", "csv", "tsv", "jsonl", "parquet", "xlsx", "libsvm", "xmc", "matlab" or
            "benchmark"; by default, by content and name.
        encoding: by default the byte-order mark's, or else UTF-8, or else Latin-1 with a warning.
        delimiter: what stands between a table's cells; by default a comma, semicolon, tab or bar, as found.
        decimal: a table's decimal mark, "." or ",".
        header_line: the line (from 1) with a table's column names, or 0 if there is none.
        nominal: columns of a table that hold text, although much of it looks like numbers.
        zero_based: whether LIBSVM inputs count from 0. By default they do only if an index 0 occurs.
        dimensions: the numbers of inputs and labels of a LIBSVM file, where the last ones may never occur.
        split: "train", "validation" or "test" of a saved benchmark or a MATLAB file. By default, all in that order.
        sparse_labels: return `Y` as CSR, for a file with too many labels for a dense array.
        missing_labels: "zero" reads a missing label as 0, and "drop" leaves out its row. By default it is an error.
        first_label: 1 if a LIBSVM file counts its labels from 1.
        quoting: False if a table's quotes are plain text, True if they enclose cells. By default, as the file shows.

    Raises:
        ValueError: if the file is missing, malformed, ambiguous or past a limit.
    """
    return read_with_layout(**locals())[0]


def read_with_layout(path: PathLike, is_part: bool = False, **keywords: Any) -> tuple[Dataset, Layout]:
    """Read as `read_dataset` does, and say how to write more files like this one. For arrays, that is as CSV."""
    options = check_options(Options(**keywords))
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
    format = detect_format(source := Source(path, options.encoding), options)
    for name in (name for names, formats in _ONLY_FOR.items() if format not in formats for name in names):
        if getattr(options, name) != Options._field_defaults[name]:
            raise refusal(f"{option(name)} does not apply to a file in the {format} format; leave it out")
    options = options._replace(format=format)
    if format in _MATRIX_READERS:
        dataset = _MATRIX_READERS[format](source, options)
        return dataset, Layout(format if format in ARRAY_FORMATS else "csv", has_notes=bool(dataset.categories))
    if source.is_archive and format != "xlsx":
        raise refusal(f"expected {format} text, found a zip archive; unpack it, or name a workbook .xlsx")
    reader = read_table if format in TABLE_FORMATS else read_libsvm if format in LIBSVM_FORMATS else read_arff
    dataset, layout = reader(source, options)
    return dataset, layout._replace(source=source)
