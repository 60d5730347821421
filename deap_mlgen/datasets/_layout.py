"""The formats, and how a file arranges a dataset within its format."""

from pathlib import Path
from typing import NamedTuple

SUFFIXES = {"mulan": ".arff", "meka": ".arff", "csv": ".csv", "tsv": ".tsv", "libsvm": ".libsvm", "xmc": ".txt"}
WRITE_FORMATS = tuple(SUFFIXES)
READ_FORMATS = ("arff", *WRITE_FORMATS, "benchmark")
ARRAY_FORMATS = ("npy", "npz")  # of inputs alone
_FORMAT_OF = {
    ".arff": "arff",
    ".csv": "csv",
    ".tsv": "tsv",
    ".tab": "tsv",
    ".libsvm": "libsvm",
    ".svm": "libsvm",
    ".svmlight": "libsvm",
    ".xmc": "xmc",
    ".npz": "benchmark",
}


class Layout(NamedTuple):
    """What a writer needs to make files that the options of the original file read."""

    format: str  # one of WRITE_FORMATS
    label_columns: tuple[int, ...] | None = None  # or the one column of tags; None is the format's usual place
    tags: str | None = None
    tag_separator: str = "|"
    delimiter: str | None = None
    decimal: str = "."
    header_line: int = 1
    zero_based: bool = False
    has_notes: bool = False  # whether a table gets a list of its categories and tags beside it


def without_compression(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() in (".gz", ".bz2") else path


def format_by_name(path: Path) -> str | None:
    return _FORMAT_OF.get(without_compression(path).suffix.lower())


def column_order(n_features: int, label_columns: tuple[int, ...]) -> list[int]:
    """Return, for each column of the file, its place among the inputs followed by the labels."""
    labels = {column: n_features + label for label, column in enumerate(label_columns)}
    inputs = iter(range(n_features))
    return [labels[column] if column in labels else next(inputs) for column in range(n_features + len(labels))]
