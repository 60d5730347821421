"""What the benchmarks share. Import it before NumPy: it holds every library to one thread."""

import json
import os
import random
import resource
import subprocess
import sys
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS"):
    os.environ[variable] = "1"

import textbook_ga  # noqa: E402

from deap_mlgen import Benchmark, Search, TargetMissedWarning, generate  # noqa: E402

warnings.simplefilter("ignore", TargetMissedWarning)

_Result = TypeVar("_Result")
# SCOOP listens on every interface, so it runs in a network namespace of its own.
ISOLATED = ["unshare", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
ISOLATED += ["sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
LOOPBACK = "127.0.0.1"
LABEL_COUNTS = (10, 25, 50, 75, 100, 150, 200)
# Section 5.1: labels, faces, cardinality, dependency.
PAPER_GRID = [
    (n_labels, n_faces, 1.25 + 0.5 * step, tenths / 10)
    for n_labels in LABEL_COUNTS
    for n_faces in (1, 5)
    for step in range(9)
    for tenths in range(1, 6)
]


def warm_up() -> None:
    """Compile or load every kernel, so that no timing includes that."""
    for recipe in ("tuned", "paper"):
        generate(4, cardinality=1.5, dependency=0.3, search=Search(recipe, ngen=1), random_state=0)


def timed(function: Callable[..., _Result], *args: Any, **kwargs: Any) -> tuple[_Result, float]:
    start = time.perf_counter()
    return function(*args, **kwargs), time.perf_counter() - start


def cpu_timed(function: Callable[..., _Result], *args: Any, **kwargs: Any) -> tuple[_Result, float]:
    start = time.process_time()
    return function(*args, **kwargs), time.process_time() - start


def random_settings(count: int, seed: int) -> list[dict[str, Any]]:
    """Return settings between the points of the paper's grid, each with a seed of its own."""
    source = random.Random(seed)
    return [
        {
            "n_labels": source.randint(10, 200),
            "cardinality": source.uniform(1.25, 5.25),
            "dependency": source.uniform(0.1, 0.5),
            "random_state": source.getrandbits(32),
        }
        for _ in range(count)
    ]


def cost_of_command(*arguments: object) -> tuple[float, float]:
    """Run `deap-mlgen`, and return its CPU seconds and its peak memory in MB."""
    # Linux counts a parent's memory in its child's ru_maxrss, so a small process stands between us and the command.
    watcher = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL); "
        "used = resource.getrusage(resource.RUSAGE_CHILDREN); print(used.ru_utime + used.ru_stime, used.ru_maxrss)"
    )
    command = [sys.executable, "-c", watcher, sys.executable, "-m", "deap_mlgen", *map(str, arguments)]
    seconds, peak = map(float, subprocess.check_output(command).split())
    return seconds, peak * (1 if sys.platform == "darwin" else 1024) / 1e6


def peak_megabytes() -> float:
    """Return the most memory that this process has held so far."""
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6


def on_target(benchmark: Benchmark, cardinality: float, dependency: float) -> bool:
    """Judge the delivered matrices with the baseline's formulas, and not with the package's own."""
    for split in (benchmark.train, benchmark.validation, benchmark.test):
        actual_cardinality, actual_dependency = textbook_ga.measure(split.Y)
        if abs(actual_cardinality - cardinality) > 0.02 + 1e-9 or abs(actual_dependency - dependency) > 0.005 + 1e-9:
            return False
    Y = benchmark.train.Y
    distinct = len({column.tobytes() for column in Y.T}) == Y.shape[1]
    return bool(distinct and Y.any(axis=0).all() and Y.mean(axis=0).max() <= 0.9)


def recorder(name: str) -> Callable[..., dict[str, Any]]:
    """Return a function that adds its keywords to `results/<name>.jsonl`, so that a stopped run keeps its rows."""
    path = Path(__file__).parent / "results" / f"{name}.jsonl"
    path.parent.mkdir(exist_ok=True)
    path.write_text("")

    def record(**row: Any) -> dict[str, Any]:
        with path.open("a") as file:
            file.write(json.dumps(row) + "\n")
        return row

    return record
