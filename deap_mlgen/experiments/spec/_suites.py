"""The problems of a suite of learners, and the `[suite]` table.

A suite's file holds each problem as a benchmark's file that lacks the inputs. So the labels are read and never
computed, and no rounding can move a row across a boundary. Only the inputs are drawn again.
"""

import fnmatch
import hashlib
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..._common.archive import Format, read_archive
from ..._common.checks import check_choice
from ...datasets import BENCHMARK_FORMAT, SPLITS
from ...generator import Benchmark, unpack_benchmark
from ._grid import Choice, Values

SUITE_FORMAT = Format("suite", 1)
SUITE_FOLDER = Path(__file__).parents[2] / "suites/data"
LEARNER_SUITES = ("learners-1",)
_STREAM = 20  # as in `generate`, so that a problem's variants have its inputs
_MOST_ROWS = 2_048


@cache
def read_suite(suite: str) -> tuple[Values, dict[str, NDArray[np.uint8]]]:
    """Return the suite's header, and the bytes of each problem's file."""
    check_choice("a suite that has datasets", suite, LEARNER_SUITES)
    with read_archive(SUITE_FOLDER / f"{suite}.npz", SUITE_FORMAT) as contents:
        return contents


def find_problems(suite: str, pattern: str = "*") -> dict[str, Values]:
    """Return the columns of each problem whose name matches."""
    problems = read_suite(suite)[0]["problems"]
    names = fnmatch.filter(problems, str(pattern))
    if not names:
        raise ValueError(f"no problem of {suite} matches {pattern!r}; they have names such as {list(problems)[1]!r}")
    return {name: {"dataset_id": f"{suite}/{name}", "dataset": name} | problems[name] for name in names}


def choose_problems(given: Values, usual: Values) -> Iterator[Choice]:
    suite = given["name"]
    for name, columns in find_problems(str(suite), (usual | given)["problems"]).items():
        yield Choice({"suite": suite, "name": name}, {"checksum": columns["checksum"]}, columns)


def load_problem(suite: str, name: str) -> Benchmark:
    index, files = read_suite(suite)
    if name not in files:
        raise ValueError(f"{suite} has no problem called {name!r}; names({suite!r}) lists them")
    with read_archive(SUITE_FOLDER / f"{suite}.npz", BENCHMARK_FORMAT, files[name].tobytes()) as (header, arrays):
        settings = header["settings"]
        for number, split in enumerate(SPLITS):
            seed = settings["rows_seed"]
            n_rows = len(arrays[f"Y_{split}"])
            inputs = np.random.PCG64(np.random.SeedSequence(seed, spawn_key=(_STREAM, number, 0)))
            keys = np.random.PCG64(np.random.SeedSequence(seed, spawn_key=(_STREAM, number, 0, 0)))
            relevant = frozen_uniform(inputs, _MOST_ROWS, settings["n_features"])
            irrelevant = frozen_uniform(inputs, settings["n_irrelevant"], _MOST_ROWS).T
            arrays[f"X_{split}"] = np.hstack([relevant[:n_rows], irrelevant[:n_rows]])
            arrays[f"hidden_{split}"] = frozen_uniform(keys, n_rows, 1)
        fields = unpack_benchmark(header, arrays, [])
    if fields["probabilities"] is None:  # they are stored only where they take draws, and so compiled code
        fields["probabilities"] = fields["hypothesis"].predict_proba(fields["test"].X)
    benchmark = Benchmark(**fields)
    if checksum(benchmark) != index["problems"][name]["checksum"]:
        raise ValueError(f"the rows of {name} in {suite} do not have their checksum; install deap-mlgen again")
    return benchmark


def frozen_uniform(source: np.random.BitGenerator, n_rows: int, n_columns: int) -> NDArray[np.float64]:
    """NumPy keeps a bit generator's words from release to release, but not its distributions. No step here rounds."""
    return (source.random_raw((n_rows, n_columns)) >> 11) * 2.0**-53


def checksum(benchmark: Benchmark) -> str:
    """Return the SHA-256 of each split's inputs and then its labels, by rows, as little-endian doubles."""
    digest = hashlib.sha256()
    for dataset in (benchmark.train, benchmark.validation, benchmark.test):
        for matrix in (dataset.X, dataset.Y):
            digest.update(matrix.astype("<f8").tobytes())
    return digest.hexdigest()
