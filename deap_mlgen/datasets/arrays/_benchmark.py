"""The datasets inside a saved benchmark."""

import io
import zipfile
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from ..._common.archive import Format, read_archive
from .._dataset import Dataset, rebuilt, with_dense_labels
from .._limits import check_arrays
from .._matrices import csr, stack_rows
from .._messages import FileError, option, refusal
from .._options import SPLITS, Options
from .._source import Source

BENCHMARK_FORMAT = Format("benchmark", 4)
_SPARSE_PARTS = ("data", "indices", "indptr")
_COLUMNS = ("feature_kinds", "categories", "date_formats")


def pack_splits(splits: Mapping[str, Dataset]) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """Return the entries for the header, and the arrays. "columns" is there only if version 1 could not hold them."""
    names, columns, arrays = {}, {}, dict[str, np.ndarray]()
    for split, dataset in splits.items():
        names[split] = {"features": dataset.feature_names, "labels": dataset.label_names}
        is_sparse = not isinstance(dataset.X, np.ndarray)
        if is_sparse:
            arrays |= {f"X_{split}_{part}": getattr(dataset.X, part) for part in _SPARSE_PARTS}
        else:
            arrays[f"X_{split}"] = dataset.X
        arrays[f"Y_{split}"] = with_dense_labels(dataset).Y
        if is_sparse or set(dataset.feature_kinds) - {"numeric"}:
            columns[split] = {"sparse": is_sparse, **{name: getattr(dataset, name) for name in _COLUMNS}}
    return {"names": names} | ({"columns": columns} if columns else {}), arrays


def unpack_splits(header: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> dict[str, Dataset]:
    splits = {}
    for split in SPLITS:
        names, columns, Y = header["names"][split], header.get("columns", {}).get(split, {}), arrays[f"Y_{split}"]
        if columns.get("sparse"):
            parts = tuple(arrays[f"X_{split}_{part}"] for part in _SPARSE_PARTS)
            X = csr(parts, shape=(len(Y), len(names["features"])))
            X.check_format()  # SciPy would follow a wrong index out of its arrays
        else:
            X = arrays[f"X_{split}"]
        described = {name: columns.get(name) for name in _COLUMNS}
        splits[split] = Dataset(X, Y, feature_names=names["features"], label_names=names["labels"], **described)
    return splits


def read_benchmark(source: Source, options: Options) -> Dataset:
    """Return one split, or by default the rows of all three in turn."""
    size, unpacked = 0, b"".join(source.chunks()) if source.is_compressed else None
    file = io.BytesIO(unpacked) if unpacked else source.path
    with suppress(zipfile.BadZipFile, NotImplementedError, ValueError), zipfile.ZipFile(file) as archive:
        size = sum(entry.file_size for entry in archive.infolist())  # `read_archive` explains any damage
    check_arrays(size, "use Benchmark.load")
    try:
        with read_archive(source.path, BENCHMARK_FORMAT, unpacked) as (header, arrays):
            splits = unpack_splits(header, arrays)
    except ValueError as error:
        raise FileError(error) from None
    parts = [splits[options.split]] if options.split else list(splits.values())
    details = ("feature_names", "label_names", *_COLUMNS)
    if any(getattr(part, name) != getattr(parts[0], name) for part in parts for name in details):
        raise refusal(f"its splits have different columns; choose one with {option('split')}")
    X, Y = (stack_rows([getattr(part, name) for part in parts]) for name in "XY")
    return rebuilt(parts[0], X=X, Y=Y, sparse_labels=options.sparse_labels)
