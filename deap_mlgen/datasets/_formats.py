"""Which format a file has, going by its content before its name."""

import re

from ._layout import ARRAY_FORMATS, format_by_name
from ._messages import refusal
from ._options import Options
from ._source import Source
from .arrays import array_format

_MAGIC = {rb"PAR1\x15": "parquet", rb"MATLAB 5\.0 MAT": "matlab", rb"PK\x03\x04.*(xl/|\[Content_Types\])": "xlsx"}
_EXPORT = "; save the data as CSV"
_FOREIGN_BYTES = {
    rb"MATLAB 7\.3 MAT": "a MATLAB 7.3 file, which is HDF5; save it again with -v7",
    rb"\x89HDF": f"an HDF5 file{_EXPORT}",
    rb"\x80[\x02-\x05]": f"a pickle, which is never loaded{_EXPORT}",
    rb"\x93NUMPY": "a NumPy array, which has no labels; make a Dataset(X, Y) of it in Python",
    rb"(RD[XA][23]\n)?X\n\0\0": f"an R data file{_EXPORT}",
    rb"\xd0\xcf\x11\xe0": "an old Excel workbook (.xls) or one with a password; save it as plain .xlsx",
    rb"PK\x03\x04.{26}mimetype": "an OpenDocument file; save it as .xlsx",
    rb"ARROW1\0|FEA1\0|\xff{4}": "an Arrow or Feather file; save it as Parquet",
    rb"SQLite format 3": f"an SQLite database{_EXPORT}",
    rb"\$FL[23]|<stata_dta>|\0{12}\xc2\xea\x81\x60": f"an SPSS, Stata or SAS file{_EXPORT}",
    rb"%PDF-\d": "a PDF document",
    rb"7z\xbc\xaf|Rar!\x1a|.{257}ustar(\0|  \0)": "a tar, RAR or 7z archive; unpack it",
}
_FOREIGN_TEXT = {
    r"(?i)<(!doctype html|html|table)\b": "an HTML page, as a failed download leaves",
    r"<\?xml|<labels[ >]": "an XML file; if it lists MULAN's labels, name the ARFF file beside it",
    r'\[\s*[\[{]\s*["\d\[{-]|\{\s*\n\s*"': "a JSON document; save it as JSON Lines, with an object on each line",
    r"version https://git-lfs": "a Git LFS pointer; fetch the file with git lfs pull",
    r"%%MatrixMarket": "one Matrix Market matrix; make a Dataset(X, Y) of the inputs and labels in Python",
    r"__label__[^\s,;]+ ": f"fastText's format{_EXPORT}, with a column of tags",
    r"\d+ \d+\s*\n[\d,\s]*\d:": "one sparse matrix of a pair, since line 1 has two numbers (rows, columns); "
    "the xmc format has three (rows, inputs, labels), and each row's labels before its inputs",
}
_XMC_HEADER = re.compile(r"[0-9]+\s+[0-9]+\s+[0-9]+")
_LIBSVM_ROW = re.compile(r"([-+0-9.,\s]*\s)?(qid|[0-9]+):[^\s,;:]+(\s|$)")


def detect_format(source: Source, options: Options) -> str:
    if not options.needs_labels and (options.format in ARRAY_FORMATS or (not options.format and array_format(source))):
        return options.format or str(array_format(source))
    for pattern, found in _FOREIGN_BYTES.items():
        if re.match(pattern, source.first_bytes, re.DOTALL):
            raise refusal(f"expected a dataset, found {found}")
    if options.format:
        return options.format
    named = format_by_name(source.path)
    for pattern, format in _MAGIC.items():
        if named != "benchmark" and re.match(pattern, source.first_bytes[:4096], re.DOTALL):
            return format
    if source.is_archive or named == "benchmark":
        if source.path.suffix.lower() == ".zip":
            raise refusal("expected a dataset, found a zip archive; unpack it")
        return named or "benchmark"
    if not (start := source.start.strip()):
        raise refusal("expected a dataset, found an empty file")
    for opening, found in _FOREIGN_TEXT.items():
        if re.match(opening, start):
            raise refusal(f"expected a dataset, found {found}")
    lines = [text for line in start.split("\n") if (text := line.strip()) and text[0] not in "%#"] or [""]
    if re.match(r"@(relation|attribute)\s", lines[0], re.IGNORECASE):
        return "arff"
    if re.match(r'\{\s*"[^"]*"\s*:', start):
        return "jsonl"
    is_matrix = not options.needs_labels and all(len(line.split()) == 3 and ":" not in line for line in lines)
    if named in (None, "libsvm") and _XMC_HEADER.fullmatch(lines[0]) and not is_matrix:
        return "xmc"
    # Some rows with labels alone may come first, and a file with no rows holds only a comment.
    rows = lines[options.labels is not None : 100]  # a table's header may hold anything
    is_libsvm = any(map(_LIBSVM_ROW.match, rows)) or re.search(r"# \d+ inputs, \d+ labels", start)
    return named or ("libsvm" if is_libsvm else "csv")
