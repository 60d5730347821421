"""A matrix of inputs as NumPy or SciPy saves it. Nothing is ever unpickled."""

import zipfile
from typing import Any

import numpy as np

from .._dataset import Dataset, without_inputs
from .._labels import label_columns
from .._limits import check_arrays, check_counts
from .._matrices import stored
from .._messages import option, refusal, warn
from .._options import Options
from .._source import Source

_EXPECTED = "expected one matrix of numbers, found"


def array_format(source: Source) -> str | None:
    """Return "npy" or "npz" by the content, or None for any other file, a saved benchmark among them."""
    if not source.is_archive:
        return "npy" if source.first_bytes.startswith(np.lib.format.MAGIC_PREFIX) else None
    with source.binary("zip archive") as file:
        names = zipfile.ZipFile(file).namelist()
    return "npz" if "header.npy" not in names and all(name.endswith(".npy") for name in names) else None


def read_array(source: Source, options: Options) -> Dataset:
    """Return the inputs, without the columns that `options.labels` counts or names."""
    if array_format(source) != options.format:
        raise refusal(f"expected a matrix in the {options.format} format, found something else")
    if not isinstance(options.labels, int | list | None):
        raise refusal(f"a saved matrix has no names for an XML file to list; pass {option('labels')} as n or -n")
    with source.binary("NumPy file") as file:
        matrix = _load_npy(file) if options.format == "npy" else _load_npz(file)
    if matrix.dtype.kind not in "biuf":
        raise refusal(f"expected real numbers, found values of the type {matrix.dtype}")
    if matrix.ndim != 2:
        raise refusal(f"expected a matrix, with a column for each input, found the shape {matrix.shape}")
    check_counts(rows=matrix.shape[0], inputs=matrix.shape[1])
    values = stored(matrix := matrix.tocsr() if hasattr(matrix, "tocsr") else matrix)
    if values.dtype.itemsize >= 8 and values.dtype != np.float64:
        with np.errstate(all="ignore"):
            for value in values[(values.astype(np.float64).astype(values.dtype) != values) & (values == values)][:1]:
                warn(f"{value!s} has too many digits for a 64-bit float, and is rounded")
    whole = Dataset(matrix, np.empty((matrix.shape[0], 0)))
    labels = stored(whole.X[:, columns := label_columns(whole.feature_names, options.labels or [])])
    for value in labels[(labels != 0) & (labels != 1) & ~np.isnan(labels)][:1]:
        raise refusal(f"a label must be 0 or 1, found {value}; name other columns in {option('exclude')}")
    return without_inputs(whole, columns)


def _load_npy(file: Any) -> np.ndarray:
    is_first_version = np.lib.format.read_magic(file) == (1, 0)
    read = np.lib.format.read_array_header_1_0 if is_first_version else np.lib.format.read_array_header_2_0
    if read(file)[2].hasobject:
        raise refusal(f"{_EXPECTED} pickled objects, which are never loaded; save X.astype(float), or use save_npz")
    file.seek(0)
    array: np.ndarray = np.lib.format.read_array(file, allow_pickle=False)
    if file.read(1):
        raise refusal(f"{_EXPECTED} more data after the first array; save one array to a file")
    return array


def _load_npz(file: Any) -> Any:
    from scipy import sparse

    archive = zipfile.ZipFile(file)
    check_arrays(sum(entry.file_size for entry in archive.infolist()))
    if len(names := archive.namelist()) == 1:
        return _load_npy(archive.open(names[0]))
    if not {"format.npy", "shape.npy", "data.npy"}.issubset(names):
        listed = f"{len(names)} arrays ({', '.join(name.removesuffix('.npy') for name in names[:8])})"
        raise refusal(f"{_EXPECTED} {listed}; save the inputs alone, with numpy.save or scipy.sparse.save_npz")
    file.seek(0)
    if hasattr(matrix := sparse.load_npz(file), "check_format"):  # SciPy's conversions trust the indices
        matrix.check_format(full_check=True)
    return matrix
