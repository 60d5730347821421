"""Reading a dataset in any format."""

import re
from collections.abc import Sequence
from typing import Any

from .._files import PathLike, check_path
from ._dataset import Dataset
from ._layout import Layout, format_by_name
from ._options import Options, check_options, option
from ._source import Source
from .arff import read_arff
from .arrays import read_benchmark
from .libsvm import read_libsvm
from .table import read_table

_XMC_HEADER = re.compile(r"[0-9]+\s+[0-9]+\s+[0-9]+")
_LIBSVM_ROW = re.compile(r"([-+0-9.,\s]*\s)?(qid|[0-9]+):[^\s,;:]+(\s|$)")
_ONLY_FOR = {
    "labels": ("arff", "mulan", "meka", "csv", "tsv"),
    "tags": ("csv", "tsv"),
    "nominal": ("csv", "tsv"),
    "zero_based": ("libsvm", "xmc"),
    "dimensions": ("libsvm",),
    "split": ("benchmark",),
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
) -> Dataset:
    """Read ARFF, CSV, TSV, LIBSVM, the Extreme Classification Repository's format or a saved benchmark.

    The file may be compressed with gzip or bzip2. Sparse rows give a sparse `X`.

    Args:
        labels: `n` (the first n columns), `-n` (the last n), a list of names, or the path of a MULAN XML file. Labels
            keep the file's order. For ARFF the default is the XML file beside it, or else the relation's `-C`.
        tags: the column of a table that lists each row's labels, with `tag_separator` between them.
        format: "arff", "mulan", "meka", "csv", "tsv", "libsvm", "xmc" or "benchmark"; by default, by name and content.
        encoding: by default the byte-order mark's, or else UTF-8, or else Latin-1 with a warning.
        delimiter: what stands between a table's cells; by default a comma, semicolon, tab or bar, as found.
        decimal: a table's decimal mark, "." or ",".
        header_line: the line (from 1) with a table's column names, or 0 if there is none.
        nominal: columns of a table that hold text, although much of it looks like numbers.
        zero_based: whether LIBSVM inputs count from 0. By default they do only if an index 0 occurs.
        dimensions: the numbers of inputs and labels of a LIBSVM file, where the last ones may never occur.
        split: "train", "validation" or "test" of a saved benchmark. By default, all its rows in that order.

    Raises:
        ValueError: if the file is missing, malformed, ambiguous or past a limit.
    """
    return read_with_layout(**locals())[0]


def read_with_layout(path: PathLike, **keywords: Any) -> tuple[Dataset, Layout]:
    """Read as `read_dataset` does, and say how to write more files like this one. For a benchmark, that is as CSV."""
    options = check_options(Options(**keywords))
    source = Source(check_path("path", path), options.encoding)
    refuse_workbook(source, options)
    return read_source(source, options)


def refuse_workbook(source: Source, options: Options) -> None:
    if source.is_archive and not options.format and source.path.suffix.lower() in (".zip", ".xlsx", ".xlsm", ".ods"):
        raise source.error("expected a dataset, found a zip archive; unpack it, or save the workbook as CSV")


def read_source(source: Source, options: Options) -> tuple[Dataset, Layout]:
    format = options.format or _detect_format(source, options)
    for name, formats in _ONLY_FOR.items():
        if getattr(options, name) is not None and format not in formats:
            raise source.error(f"{option(name)} does not apply to a file in the {format} format; leave it out")
    if format == "benchmark":
        return read_benchmark(source, options.split), Layout("csv")
    if source.is_archive:
        raise source.error(f"expected {format} text, found a zip archive; unpack it, or save the workbook as CSV")
    reader = read_table if format in ("csv", "tsv") else read_libsvm if format in ("libsvm", "xmc") else read_arff
    return reader(source, options._replace(format=format))


def _detect_format(source: Source, options: Options) -> str:
    named = format_by_name(source.path)
    if source.is_archive or named == "benchmark":
        return named or "benchmark"
    start = source.start()
    if not start.strip():
        raise source.error("expected a dataset, found an empty file")
    lines = [text for line in start.split("\n") if (text := line.strip()) and text[0] not in "%#"] or [""]
    if re.match(r"@(relation|attribute)\s", lines[0], re.IGNORECASE):
        return "arff"
    is_matrix = not options.needs_labels and all(len(line.split()) == 3 and ":" not in line for line in lines)
    if named in (None, "libsvm") and _XMC_HEADER.fullmatch(lines[0]) and not is_matrix:
        return "xmc"
    # Some rows with labels alone may come first, and a file with no rows holds only a comment.
    is_libsvm = any(map(_LIBSVM_ROW.match, lines[:100])) or re.search(r"# \d+ inputs, \d+ labels", start)
    return named or ("libsvm" if is_libsvm else "csv")
