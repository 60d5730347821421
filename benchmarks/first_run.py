"""The README's command with an empty cache, beside another checkout's: python benchmarks/first_run.py OTHER_CHECKOUT"""

import os
import sys
import tempfile
from pathlib import Path

from _common import cost_of_command, recorder

FLAGS = "generate --n-labels 50 --cardinality 3.25 --dependency 0.3 --seed 0 --force --output"


def main(other: Path) -> None:
    record = recorder("first_run")
    for checkout in (other.resolve(), Path(__file__).resolve().parents[1]):
        with tempfile.TemporaryDirectory() as folder:
            os.environ.update(PYTHONPATH=str(checkout), NUMBA_CACHE_DIR=folder)
            first, later = (cost_of_command(*FLAGS.split(), Path(folder, "out"))[0] for _ in range(2))
        print(record(checkout=checkout.name, first_cpu_seconds=first, later_cpu_seconds=later), flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
