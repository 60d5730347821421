"""Reading against liac-arff and pandas, with ten times the rows, and in memory: python benchmarks/reading.py

The real datasets are looked for in $DEAP_MLGEN_DATA.
"""

import os
import sys
import tempfile
import time
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from _common import cost_of_command, recorder

# isort: split
import arff
import numpy as np
import pandas as pd
import pyarrow.csv

from deap_mlgen.datasets import read_dataset, write_dataset

DENSE = ("yeast", "genbase", "emotions", "cal500", "birds-train", "flags")
SPARSE = ("bibtex", "delicious", "enron", "medical")


def best_of_three(function: Callable[[], Any]) -> float:
    return min(timeit.repeat(function, "import gc; gc.enable()", time.process_time, repeat=3, number=1))


def read_with_liac(path: Path, is_sparse: bool) -> None:
    """Its quickest way: codes for nominal values, and sparse rows left sparse. It builds no arrays."""
    with path.open(encoding="utf-8") as file:
        arff.load(file, encode_nominal=True, return_type=arff.COO if is_sparse else arff.DENSE)


def compare_speed(folder: Path, record: Callable[..., Any]) -> None:
    totals = np.zeros(2)
    for name in (*DENSE, *SPARSE):
        path, is_sparse = folder / f"{name}.arff", name in SPARSE
        ours, theirs = map(best_of_three, (partial(read_dataset, path), partial(read_with_liac, path, is_sparse)))
        totals += ours, theirs
        print(record(dataset=name, seconds=ours, liac_seconds=theirs, speedup=theirs / ours), flush=True)
    print(record(dataset="summed", seconds=totals[0].item(), speedup=(totals[1] / totals[0]).item()))


def compare_with_pandas(record: Callable[..., Any]) -> None:
    """Time 200,000 rows of 100 numbers and 5 labels. Both readers use every core, so each gets one and then two."""
    cores = sorted(os.sched_getaffinity(0))
    rng = np.random.default_rng(0)
    X, labels = rng.random((200_000, 100)), {f"y{label}": rng.integers(2, size=200_000) for label in range(5)}
    for numbers, values in {"17 digits": X, "4 digits": X.round(4), "whole": (1000 * X).astype(int)}.items():
        with tempfile.TemporaryDirectory() as scratch:
            path = Path(scratch, "data.csv")
            pyarrow.csv.write_csv(pyarrow.table({f"x{at}": each for at, each in enumerate(values.T)} | labels), path)
            for n_cores in (1, 2):
                os.sched_setaffinity(0, cores[:n_cores])
                readers = partial(read_dataset, path, labels=-5), partial(pd.read_csv, path)
                ours, theirs = np.min([list(map(cpu_and_clock, readers)) for _ in range(3)], axis=0)
                ratios = dict(zip(("cpu_ratio", "clock_ratio"), (ours / theirs).tolist(), strict=True))
                print(record(csv=numbers, cores=n_cores, seconds=ours[1].item(), **ratios), flush=True)
    os.sched_setaffinity(0, cores)


def cpu_and_clock(function: Callable[[], Any]) -> tuple[float, float]:
    cpu, clock = time.process_time(), time.perf_counter()
    function()
    return time.process_time() - cpu, time.perf_counter() - clock


def compare_sizes(folder: Path, record: Callable[..., Any]) -> None:
    for name, format in (
        ("yeast", "mulan"),
        ("enron", "meka"),
        ("yeast", "csv"),
        ("enron", "libsvm"),
        ("enron", "xmc"),
    ):
        dataset, seconds = read_dataset(folder / f"{name}.arff"), []
        labels = -dataset.n_labels if format == "csv" else None
        with tempfile.TemporaryDirectory() as scratch:
            for factor in (1, 10):
                path = Path(scratch, "data")
                write_dataset(dataset.take(np.tile(np.arange(dataset.n_samples), factor)), path, format=format)
                seconds.append(best_of_three(partial(read_dataset, path, labels=labels)))
        print(record(dataset=name, format=format, seconds=seconds, ratio=seconds[1] / seconds[0]), flush=True)


def main() -> None:
    if "DEAP_MLGEN_DATA" not in os.environ:
        sys.exit("set DEAP_MLGEN_DATA to the folder that holds mulan/yeast.arff and the others")
    folder, record = Path(os.environ["DEAP_MLGEN_DATA"], "mulan"), recorder("reading")
    compare_speed(folder, record)
    compare_with_pandas(record)
    compare_sizes(folder, record)
    print(record(describe_delicious_megabytes=cost_of_command("describe", folder / "delicious.arff")[1]))


if __name__ == "__main__":
    main()
