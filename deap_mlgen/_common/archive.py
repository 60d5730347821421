"""The container of every stored format: a `.npz` file of plain arrays with a versioned JSON header, and no pickle."""

import io
import json
import math
import os
import tokenize
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from enum import Enum
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from .files import PathLike, replacing

_HEADER = "header"
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    LookupError,
    TypeError,
    ValueError,
    AttributeError,
    RuntimeError,
    OSError,
    SyntaxError,
    tokenize.TokenError,  # these two come from NumPy, for a damaged array header
)


class Format(NamedTuple):
    name: str
    version: int


class NoFileError(FileNotFoundError, ValueError):
    """Bad input, which callers may also catch as they would from `open`."""


class _WrongFormatError(ValueError):
    """A sound file that is not what was asked for."""


def write_archive(path: PathLike, kind: Format, header: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> None:
    text = json.dumps({"format": f"deap-mlgen {kind.name}", "format_version": kind.version, **header}, allow_nan=False)
    with replacing(path) as (draft,), zipfile.ZipFile(draft, "w") as archive:
        for name, array in {_HEADER: np.frombuffer(text.encode(), np.uint8), **arrays}.items():
            entry = zipfile.ZipInfo(f"{name}.npy")  # its date is fixed, so equal contents make equal files
            entry.compress_type = zipfile.ZIP_STORED if array.dtype.kind == "f" else zipfile.ZIP_DEFLATED
            with archive.open(entry, "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)


@contextmanager
def read_archive(
    path: PathLike, kind: Format, unpacked: bytes | None = None
) -> Iterator[tuple[dict[str, Any], dict[str, np.ndarray]]]:
    """Yield the header and the arrays. What the block finds missing or malformed is reported as damage to the file."""
    if not os.path.isfile(path):
        raise NoFileError(f"{path} is not a deap-mlgen {kind.name}: there is no such file")
    with open(path, "rb") if unpacked is None else io.BytesIO(unpacked) as file:
        if file.read(4) != b"PK\x03\x04":
            raise ValueError(f"{path} is not a deap-mlgen {kind.name}: it is not a .npz archive")
        with reporting_damage(path, kind), zipfile.ZipFile(file) as archive:
            header = _read_header(archive, path, kind)
            names = [name.removesuffix(".npy") for name in archive.namelist()]
            yield header, {name: _read_array(archive, f"{name}.npy") for name in names if name != _HEADER}


@contextmanager
def reporting_damage(path: PathLike, kind: Format) -> Iterator[None]:
    try:
        yield
    except _WrongFormatError:
        raise
    except _DAMAGE as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise ValueError(f"{path} is a truncated or damaged {kind.name}: {cause}") from error


def _read_header(archive: zipfile.ZipFile, path: PathLike, kind: Format) -> dict[str, Any]:
    try:
        header = json.loads(_read_array(archive, f"{_HEADER}.npy").tobytes())
        found = header["format"]
        version = header["format_version"]
    except (KeyError, TypeError, ValueError):
        raise _WrongFormatError(f"{path} is not a deap-mlgen {kind.name}: it has no deap-mlgen header") from None
    if found != f"deap-mlgen {kind.name}":
        raise _WrongFormatError(f"{path} is not a deap-mlgen {kind.name}: it is a {found}")
    if version not in range(1, kind.version + 1):
        raise _WrongFormatError(
            f"{path} has format version {version}, and this release reads up to {kind.version}: upgrade deap-mlgen"
        )
    return header


def _read_array(archive: zipfile.ZipFile, name: str) -> np.ndarray:
    with archive.open(name) as member:
        np.lib.format.read_magic(member)
        shape, _, dtype = np.lib.format.read_array_header_1_0(member)  # later versions are for records, which we lack
        # NumPy would allocate whatever shape is declared before it notices that the data is short.
        if not dtype.hasobject and math.prod(shape) * dtype.itemsize != archive.getinfo(name).file_size - member.tell():
            raise ValueError(f"{name} declares the shape {shape}, which is not what it holds")
        member.seek(0)
        return np.lib.format.read_array(member, allow_pickle=False)


def plain_json(
    value: Any, other: Callable[[Any], Any] = repr, *, key: Callable[[Any], str] = str, strict: bool = True
) -> Any:
    """Return `value` as JSON for people to read. `other` converts what JSON lacks. If `strict`, NaN becomes None."""
    plain = partial(plain_json, other=other, key=key, strict=strict)
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, Enum):
        return plain(value.value)
    if isinstance(value, Mapping):
        return {key(name): plain(item) for name, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [plain(item) for item in value]
    if strict and isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else repr(value)
    return value if value is None or isinstance(value, bool | int | float | str) else other(value)


def to_json(value: Any) -> Any:
    """Return `value` as strict JSON, from which `from_json` rebuilds it with its types."""
    if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "biufU":
        kind = "array" if isinstance(value, np.ndarray) else "scalar"
        return {kind: to_json(value.ravel().tolist()), "dtype": value.dtype.str, "shape": list(value.shape)}
    if isinstance(value, float) and not math.isfinite(value):
        return {"float": repr(value)}
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if type(value) is list:
        return [to_json(item) for item in value]
    if isinstance(value, tuple):
        return {"tuple": [to_json(item) for item in value]}
    if isinstance(value, dict):
        return {"dict": [[to_json(key), to_json(item)] for key, item in value.items()]}
    raise ValueError(
        f"a {type(value).__name__} cannot be stored without pickle: use numbers, text, arrays, lists, tuples or dicts"
    )


def from_json(data: Any) -> Any:
    match data:
        case list():
            return [from_json(item) for item in data]
        case {"array": values, "dtype": dtype, "shape": shape}:
            return np.array(from_json(values), dtype=dtype).reshape(shape)
        case {"scalar": values, "dtype": dtype}:
            return np.array(from_json(values), dtype=dtype)[0]
        case {"float": text}:
            return float(text)
        case {"tuple": items}:
            return tuple(from_json(items))
        case {"dict": items}:
            return dict(from_json(items))
    return data
