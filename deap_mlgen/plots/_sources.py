"""What users have in the place of benchmarks and datasets: files, and the results of experiments."""

import os
from collections.abc import Sequence
from typing import Any

from .._common.files import check_path
from ..datasets import Dataset, InputFile, read_dataset
from ..generator import Benchmark
from ..hypothesis import Shape


def is_experiment(source: Any) -> bool:
    """Recognise `experiments.Results`, which this layer may not import."""
    return callable(getattr(source, "curves", None))


def opened(source: Any, shapes: Sequence[type[Shape]] = (), **options: Any) -> Any:
    """Return the benchmark or the dataset that a path leads to, and anything else as it is.

    `shapes` are for `Benchmark.load`, and `options` for `read_dataset`.
    """
    if not isinstance(source, str | os.PathLike):
        return source
    path = check_path("the file", source)
    if path.is_dir():
        if not (path / "benchmark.npz").is_file():
            raise ValueError(
                f"{path} is a folder with no benchmark.npz; in Python, the pictures of an experiment take "
                "load_results(folder)"
            )
        path = path / "benchmark.npz"
    if path.suffix.lower() not in (".zip", ".xlsx", ".xlsm", ".ods"):  # `read_dataset` says what to do with those
        file = InputFile(path)
        if file.is_benchmark and not file.is_compressed:
            return Benchmark.load(path, shapes=shapes)
    return read_dataset(path, **options)


def opened_benchmark(source: Any, needed: str, shapes: Sequence[type[Shape]] = ()) -> Any:
    """Return the same as `opened`, but refuse a dataset, which lacks what is `needed`."""
    found = opened(source, shapes)
    if isinstance(found, Dataset):
        raise ValueError(f"{source} holds rows only, and no {needed}; give a Benchmark, or its saved .npz file")
    return found
