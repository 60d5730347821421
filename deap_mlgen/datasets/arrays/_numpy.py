"""A matrix of inputs as NumPy or SciPy saves it. Nothing is ever unpickled."""

import zipfile
from typing import Any

import numpy as np

from .._dataset import Dataset
from .._limits import MAX_UNPACKED_BYTES, check_shape
from .._source import Source, warn

_SPARSE_MEMBERS = {"format.npy", "shape.npy", "data.npy"}


def array_format(source: Source) -> str | None:
    """Return "npy" or "npz" by the content, or None for any other file, a saved benchmark among them."""
    if source.first_bytes.startswith(np.lib.format.MAGIC_PREFIX):
        return "npy"
    if source.is_archive:
        with source.binary("zip archive") as file, zipfile.ZipFile(file) as archive:
            names = archive.namelist()
        if "header.npy" not in names and all(name.endswith(".npy") for name in names):
            return "npz"
    return None


def read_array(source: Source, format: str) -> Dataset:
    if array_format(source) != format:
        raise source.error(f"expected a matrix in the {format} format, found something else")
    with source.binary("NumPy file") as file:
        matrix = _load_npy(file) if format == "npy" else _load_npz(file)
    if isinstance(matrix, str):
        raise source.error(f"expected one matrix of numbers, found {matrix}")
    if matrix.dtype.kind not in "biuf":
        raise source.error(f"expected real numbers, found values of the type {matrix.dtype}")
    if matrix.ndim != 2:
        raise source.error(f"expected a matrix, with a column for each input, found the shape {matrix.shape}")
    with source.naming():
        check_shape(matrix.shape[0], matrix.shape[1], 0)
    if hasattr(matrix, "tocsr"):
        matrix = matrix.tocsr()
    _warn_of_rounding(source, matrix if isinstance(matrix, np.ndarray) else matrix.data)
    return Dataset(matrix, np.empty((matrix.shape[0], 0)))


def _load_npy(file: Any) -> Any:
    """Return the array, or a phrase for what is there in its place."""
    is_first_version = np.lib.format.read_magic(file) == (1, 0)
    read = np.lib.format.read_array_header_1_0 if is_first_version else np.lib.format.read_array_header_2_0
    if read(file)[2].hasobject:
        return "pickled objects, which are never loaded; save X.astype(float), or use scipy.sparse.save_npz"
    file.seek(0)
    array = np.lib.format.read_array(file, allow_pickle=False)
    return "more data after the first array; save one array to a file" if file.read(1) else array


def _load_npz(file: Any) -> Any:
    with zipfile.ZipFile(file) as archive:
        names = archive.namelist()
        if sum(entry.file_size for entry in archive.infolist()) > MAX_UNPACKED_BYTES:
            return f"arrays past the limit of {MAX_UNPACKED_BYTES >> 30} GiB"
        if len(names) == 1:
            with archive.open(names[0]) as member:
                return _load_npy(member)
    if not _SPARSE_MEMBERS.issubset(names):
        listed = ", ".join(name.removesuffix(".npy") for name in names[:8])
        return f"{len(names)} arrays ({listed}); save the inputs alone, with numpy.save or scipy.sparse.save_npz"
    from scipy import sparse

    file.seek(0)
    matrix = sparse.load_npz(file)
    if hasattr(matrix, "check_format"):  # SciPy's conversions trust the indices
        matrix.check_format(full_check=True)
    return matrix


def _warn_of_rounding(source: Source, values: np.ndarray) -> None:
    if values.dtype.itemsize < 8 or values.dtype == np.float64:
        return
    if values.dtype.kind == "f":
        rounded = values[(values.astype(np.float64) != values) & ~np.isnan(values)][:1].tolist()
    else:
        rounded = [n for n in values[np.abs(values.astype(np.float64)) >= 2**53].tolist() if float(n) != n]
    if rounded:
        warn(f"{source.path}: {rounded[0]!s} has too many digits for a 64-bit float, and is rounded")
