"""More rows and more labels, in time and memory: python benchmarks/scale.py"""

import os
import subprocess
import sys
import tempfile
from statistics import median

from _common import cpu_timed, on_target, recorder, timed, warm_up

from deap_mlgen import generate


def seconds_for(factor: int) -> float:
    sizes = {"n_train": 400 * factor, "n_validation": 400 * factor, "n_test": 600 * factor}
    return median(
        timed(generate, 50, cardinality=3.25, dependency=0.3, fit="splits", random_state=seed, **sizes)[1]
        for seed in range(3)
    )


def run_million_rows(fit: str) -> tuple[int, float]:
    """Return the command's exit status and its peak memory in MB, with the writing of every file."""
    flags = f"--n-labels 100 --cardinality 3.25 --dependency 0.3 --n-train 1000000 --seed 0 --fit {fit}"
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "deap_mlgen", "generate", *flags.split(), "--output", folder]
        _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    return os.waitstatus_to_exitcode(status), usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6


def main() -> None:
    record = recorder("scale")
    warm_up()
    for fit in ("population", "splits"):
        (status, megabytes), seconds = timed(run_million_rows, fit)
        print(
            record(n_train=1_000_000, fit=fit, on_target=status == 0, peak_megabytes=megabytes, seconds=seconds),
            flush=True,
        )
    times = {factor: seconds_for(factor) for factor in (1, 10, 100)}
    for factor in (10, 100):
        print(record(rows=1400 * factor, seconds=times[factor], ratio_to_a_tenth=times[factor] / times[factor // 10]))
    narrow, wide = (
        cpu_timed(generate, 10, cardinality=3.25, dependency=0.3, n_features=width, fit="splits", random_state=0)
        for width in (500, 5000)
    )
    print(record(n_features=5000, on_target=on_target(wide[0], 3.25, 0.3), ratio_to_a_tenth=wide[1] / narrow[1]))
    for n_faces in (1, 5):
        sizes = {"n_train": 5000, "n_validation": 5000, "n_test": 5000}
        benchmark, seconds = timed(
            generate, 1000, cardinality=10, dependency=0.15, n_faces=n_faces, fit="splits", random_state=0, **sizes
        )
        print(record(n_labels=1000, n_faces=n_faces, on_target=on_target(benchmark, 10, 0.15), seconds=seconds))


if __name__ == "__main__":
    main()
