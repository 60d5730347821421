"""The formats, and how a file arranges a dataset within its format."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

SUFFIXES = {"mulan": ".arff", "meka": ".arff", "csv": ".csv", "tsv": ".tsv", "libsvm": ".libsvm", "xmc": ".txt"}
WRITE_FORMATS = tuple(SUFFIXES)
ARFF_FORMATS, LIBSVM_FORMATS = ("arff", "mulan", "meka"), ("libsvm", "xmc")
TABLE_FORMATS = ("csv", "tsv", "jsonl", "parquet", "xlsx")
READ_FORMATS = ("arff", *WRITE_FORMATS, "jsonl", "parquet", "xlsx", "matlab", "benchmark")
ARRAY_FORMATS = ("npy", "npz")  # of inputs alone
COMPRESSIONS = (".gz", ".bz2", ".xz", ".zst")
_ALIASES = {"tab": "tsv", "svm": "libsvm", "svmlight": "libsvm", "ndjson": "jsonl", "xlsm": "xlsx", "npz": "benchmark"}


class Layout(NamedTuple):
    """What a reader found out about a file, so that others like it can be read or written."""

    format: str  # one of WRITE_FORMATS, or "arff" for KEEL's and Clus's, whose header names the labels
    has_notes: bool = False  # whether a table gets a list of its categories and tags beside it
    settled: dict[str, Any] = {}  # the options that the content settled, and that a part of it might not  # noqa: RUF012
    delimiter: str | None = None
    decimal: str | None = None  # if any of a table's numbers has the mark
    n_header_lines: int = 0
    lines: Any = None  # each row's first line, from 1; None unless the file is text
    last_lines: Any = None  # where a row may have several
    as_table: Callable[[], tuple[str, list[str], Any]] | None = None  # header, rows, and each row's escaped cells
    incomplete: Sequence[int] = ()  # the rows with a missing label
    has_vectors: bool = False  # whether a row gives its labels as a vector of 0 and 1
    kept: Any = slice(None)  # the file's rows that the dataset has
    source: Any = None


def without_compression(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() in COMPRESSIONS else path


def format_by_name(path: Path) -> str | None:
    suffix = without_compression(path).suffix.lower()[1:]
    return suffix if suffix in ("arff", *LIBSVM_FORMATS, *TABLE_FORMATS) else _ALIASES.get(suffix)
