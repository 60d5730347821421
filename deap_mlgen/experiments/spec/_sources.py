"""The files and packages that a result depends on, besides its settings."""

import hashlib
import os
import platform
from collections.abc import Iterable
from functools import lru_cache
from importlib import metadata
from typing import NamedTuple

from ..._version import __version__

# Their versions are stored and compared, and their files are not followed.
LIBRARIES = {
    "deap": "deap",
    "joblib": "joblib",
    "numba": "numba",
    "numpy": "numpy",
    "pandas": "pandas",
    "scipy": "scipy",
    "scoop": "scoop",
    "sklearn": "scikit-learn",
}


class Source(NamedTuple):
    name: str  # the same on every machine
    path: str
    digest: str


def source_at(name: str, path: str | os.PathLike[str]) -> Source:
    try:
        return Source(name, os.path.abspath(path), _digest(path))
    except OSError as error:
        raise ValueError(f"{path} cannot be read: {error.strerror}") from None


def _digest(path: str | os.PathLike[str], *_state: int) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


_digest_once = lru_cache(maxsize=4096)(_digest)


def check_unchanged(sources: Iterable[Source]) -> None:
    """Keep a result that was made with an edited file from being stored under the old file's digest."""
    for name, path, digest in sources:
        state = os.stat(path)
        if _digest_once(path, state.st_ino, state.st_size, state.st_mtime_ns, state.st_ctime_ns) != digest:
            raise ValueError(f"{name} has changed since the run began; run the experiment again")


def fingerprint(sources: Iterable[Source]) -> dict[str, str]:
    return {source.name: source.digest for source in sources}


def package_versions(*others: str) -> dict[str, str]:
    versions = {"deap-mlgen": __version__, "python": platform.python_version()}
    for package in sorted({*LIBRARIES.values(), *others}):
        try:
            versions[package] = metadata.version(package)
        except metadata.PackageNotFoundError:
            versions[package] = "absent"
    return versions
