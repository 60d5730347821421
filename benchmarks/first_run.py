"""The waits of a new user, beside another checkout's: python benchmarks/first_run.py OTHER_CHECKOUT

With an empty cache, it runs the README's command, then the same with boxes, and then the first again.
"""

import os
import sys
import tempfile
from pathlib import Path

from _common import cost_of_command, recorder, timed

COMMAND = "generate --n-labels 50 --cardinality 3.25 --dependency 0.3 --seed 0 --force"
RUNS = {"first": COMMAND, "box": f"{COMMAND} --shape box", "later": COMMAND}


def time_runs(checkout: Path) -> dict[str, float]:
    seconds = {}
    with tempfile.TemporaryDirectory() as folder:
        # Without a safe path, `python -m` would prefer a package in the working directory.
        os.environ.update(PYTHONPATH=str(checkout), PYTHONSAFEPATH="1", NUMBA_CACHE_DIR=folder)
        for name, command in RUNS.items():
            (cpu, _), clock = timed(cost_of_command, *command.split(), "--output", Path(folder, "out"))
            seconds |= {f"{name}_clock": clock, f"{name}_cpu": cpu}
    return seconds


def main(other: Path) -> None:
    record, rows = recorder("first_run"), []
    for checkout in (other.resolve(), Path(__file__).resolve().parents[1]):
        rows.append(record(checkout=checkout.name, **time_runs(checkout)))
        print(rows[-1], flush=True)
    for kind in ("clock", "cpu"):
        firsts = [row[f"first_{kind}"] for row in rows]
        both = [row[f"first_{kind}"] + row[f"box_{kind}"] for row in rows]
        print(
            f"{kind}: first run {firsts[1] / firsts[0]:.2f} of the other's, with the first box {both[1] / both[0]:.2f}"
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
