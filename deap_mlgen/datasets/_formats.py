"""The formats, which of them a file has, and how it arranges a dataset."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .._common.matrices import Integers, Places
from ._file import InputFile
from ._messages import refusal

SUFFIXES = {"mulan": ".arff", "meka": ".arff", "csv": ".csv", "tsv": ".tsv", "libsvm": ".libsvm", "xmc": ".txt"}
WRITE_FORMATS = tuple(SUFFIXES)
ARFF_FORMATS = ("arff", "mulan", "meka")
LIBSVM_FORMATS = ("libsvm", "xmc")
TABLE_FORMATS = ("csv", "tsv", "jsonl", "parquet", "xlsx")
READ_FORMATS = ("arff", *WRITE_FORMATS, "jsonl", "parquet", "xlsx", "matlab", "benchmark")
ARRAY_FORMATS = ("npy", "npz")
COMPRESSIONS: dict[str, Any] = {".gz": "gz", ".bz2": "bz2", ".xz": "xz", ".zst": "zst"}
_ALIASES = {"tab": "tsv", "svm": "libsvm", "svmlight": "libsvm", "ndjson": "jsonl", "xlsm": "xlsx", "npz": "benchmark"}
# How a file starts, and its format, or else what it is and what to do about it.
_FIRST_BYTES = {
    rb"MATLAB 7\.3 MAT": "a MATLAB 7.3 file, which is HDF5; save it again with -v7",
    rb"\x89HDF": "an HDF5 file; save the data as CSV",
    rb"\x80[\x02-\x05]": "a pickle, which is never loaded; save the data as CSV",
    rb"(RD[XA][23]\n)?X\n\0\0": "an R data file; save the data as CSV",
    rb"\xd0\xcf\x11\xe0": "an old Excel workbook (.xls) or one with a password; save it as plain .xlsx",
    rb"(?s)PK\x03\x04.{26}mimetype": "an OpenDocument file; save it as .xlsx",
    rb"ARROW1\0|FEA1\0|\xff{4}": "an Arrow or Feather file; save it as Parquet",
    rb"SQLite format 3": "an SQLite database; save the data as CSV",
    rb"\$FL[23]|<stata_dta>|\0{12}\xc2\xea\x81\x60": "an SPSS, Stata or SAS file; save the data as CSV",
    rb"%PDF-\d": "a PDF document",
    rb"(?s)7z\xbc\xaf|Rar!\x1a|.{257}ustar(\0|  \0)": "a tar, RAR or 7z archive; unpack it",
    rb"PAR1\x15": "parquet",
    rb"MATLAB 5\.0 MAT": "matlab",
    rb"\x93NUMPY": "npy",
    rb"(?s)PK\x03\x04.{26}[^\0/]+\.npy": "npz",
    rb"(?s)PK\x03\x04.*(xl/|\[Content_Types\])": "xlsx",
}
_FIRST_TEXT = {
    r"\Z": "an empty file",
    r"(?i)<(!doctype html|html|table)\b": "an HTML page, as a failed download leaves",
    r"<\?xml|<labels[ >]": "an XML file; if it lists MULAN's labels, name the ARFF file beside it",
    r'\[\s*[\[{]\s*["\d\[{-]|\{\s*\n\s*"': "a JSON document; save it as JSON Lines, with an object on each line",
    r"version https://git-lfs": "a Git LFS pointer; fetch the file with git lfs pull",
    r"%%MatrixMarket": "one Matrix Market matrix; make a Dataset(X, Y) of the inputs and labels in Python",
    r"__label__[^\s,;]+ ": "fastText's format; save the data as CSV, with a column of tags",
    r"\d+ \d+\s*\n[\d,\s]*\d:": "one sparse matrix of a pair, since line 1 has two numbers (rows, columns); "
    "the xmc format has three (rows, inputs, labels), and each row's labels before its inputs",
    r"(?i)(?:[%#].*\s+)*+@(relation|attribute)\s": "arff",
    r'\{\s*"[^"]*"\s*:': "jsonl",
}
_XMC_HEADER = re.compile(r"(?:#.*\s+)*+[0-9]+[ \t]+[0-9]+[ \t]+[0-9]+[ \t]*(?=\n|\Z)(?!\s*\S+[ \t]+[^\s:]+[ \t])")
# Some rows with labels alone may come first, and a file with no rows holds only a comment.
_LIBSVM_ROW = re.compile(r"(?m)^([-+0-9., \t]*[ \t])?(qid|[0-9]+):[^\s,;:]+(\s|$)|# \d+ inputs, \d+ labels")


@dataclass
class Layout:
    """What a reader found out about a file, so that others like it can be read or written."""

    format: str  # one of WRITE_FORMATS, or "arff" for KEEL's and Clus's, whose header names the labels
    has_notes: bool = False  # whether a table gets a list of its categories and tags beside it
    delimiter: str | None = None
    decimal: str | None = None  # if the options or some number settle it
    quoting: bool = True
    zero_based: bool = False  # whether LIBSVM's inputs count from 0
    first_label: int = 0
    has_odd_labels: bool = False  # whether ARFF declares them otherwise than as {0,1}
    lists_labels: bool = False  # whether a row names the labels that it has, so that a file may lack some
    n_header_lines: int = 0
    lines: Integers | None = None  # each row's first line, from 1; None unless the file is text
    last_lines: Integers | None = None  # where a row may have several
    as_table: Callable[[], tuple[list[str], int]] | None = None  # the header and rows, and the number of escapes
    incomplete: Places = ()  # the rows with a missing label
    kept: Any = ...  # the file's rows that the dataset has
    file: Any = None
    whole: Any = None  # the dataset before any of its columns were set aside


def without_compression(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() in COMPRESSIONS else path


def format_by_name(path: Path) -> str | None:
    suffix = without_compression(path).suffix.lower()[1:]
    return suffix if suffix in ("arff", *LIBSVM_FORMATS, *TABLE_FORMATS) else _ALIASES.get(suffix)


def detect_format(file: InputFile, has_columns: bool) -> str:
    """Go by the content before the name. `has_columns` says that the options name some, as only a table's can."""
    named = format_by_name(file.path)
    binary = "benchmark" if file.is_benchmark else _recognise(_FIRST_BYTES, file.first_bytes)
    if binary or named in ("benchmark", "xlsx", "parquet"):
        return binary or str(named)
    if file.first_bytes.startswith(b"PK\x03\x04"):
        raise refusal("expected a dataset, found a zip archive; unpack it")
    start = file.start().strip()
    declared = _recognise(_FIRST_TEXT, start)
    if declared:
        return declared
    if named in (None, "libsvm") and _XMC_HEADER.match(start):
        return "xmc"
    return named or ("libsvm" if _LIBSVM_ROW.search(start) and not has_columns else "csv")


def _recognise(patterns: dict[Any, str], start: str | bytes) -> str | None:
    found = next((found for pattern, found in patterns.items() if re.match(pattern, start)), None)
    if found not in (None, *READ_FORMATS, *ARRAY_FORMATS):
        raise refusal(f"expected a dataset, found {found}")
    return found
