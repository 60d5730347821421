"""The datasets inside a saved benchmark, and what our records say of the files beside them."""

import io
import json
import re
import zipfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from .._common.archive import Format, read_archive, reporting_damage
from .._common.matrices import csr, stack_rows
from ._dataset import Dataset, rebuilt
from ._file import InputFile, unzipped_size
from ._messages import FileError, check_counts
from ._options import SPLITS, Options

BENCHMARK_FORMAT = Format("benchmark", 4)
SPARSE_PARTS = ("data", "indices", "indptr")
COLUMN_DETAILS = ("feature_kinds", "categories", "date_formats", "label_parents")


def unpack_splits(header: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> dict[str, Dataset]:
    splits = {}
    for split in SPLITS:
        names, columns, Y = header["names"][split], header.get("columns", {}).get(split, {}), arrays[f"Y_{split}"]
        if columns.get("sparse"):
            parts = tuple(arrays[f"X_{split}_{part}"] for part in SPARSE_PARTS)
            X = csr(parts, shape=(len(Y), len(names["features"])))
            X.check_format()  # SciPy would follow a wrong index out of its arrays
        else:
            X = arrays[f"X_{split}"]
        details = {name: columns.get(name) for name in COLUMN_DETAILS}
        splits[split] = Dataset(X, Y, feature_names=names["features"], label_names=names["labels"], **details)
    return splits


def read_benchmark(file: InputFile, options: Options) -> Dataset:
    """Return one split, or by default the rows of all three in turn."""
    unpacked = file.read()
    with file.binary("benchmark"):
        check_counts(bytes=unzipped_size(zipfile.ZipFile(io.BytesIO(unpacked))))
    try:
        with read_archive(file.path, BENCHMARK_FORMAT, unpacked) as (header, arrays):
            splits = unpack_splits(header, arrays)
    except ValueError as error:
        raise FileError(error) from None
    parts = [splits[options.split]] if options.split else list(splits.values())
    return rebuilt(
        parts[0],
        X=stack_rows([part.X for part in parts]),
        Y=stack_rows([part.Y for part in parts]),
        sparse_labels=options.sparse_labels,
    )


def labels_beside(path: Path, columns: list[str]) -> list[str]:
    """Return the labels of a table that this package wrote: by their default names, or by the benchmark beside it."""
    saved = path.with_name("benchmark.npz")
    if path.stem in SPLITS and saved.is_file():
        with reporting_damage(saved, BENCHMARK_FORMAT), np.load(saved) as arrays:
            return json.loads(arrays["header"].tobytes())["names"][path.stem]["labels"]
    return list(filter(re.compile("y[0-9]+").fullmatch, columns)) if columns[0] == "x0" else []


def first_label_beside(path: Path) -> int | None:
    """Return what the labels count from in a LIBSVM file that `split` or `generate` wrote, by the record beside it."""
    with suppress(OSError, ValueError, LookupError, TypeError):
        record = json.loads(path.with_name("split.json").read_bytes())
        if path.name in record["files"]:
            return int(record["label_names"][0])
    return 0 if labels_beside(path, [""]) else None
