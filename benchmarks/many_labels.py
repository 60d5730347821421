"""`describe` and `split` on files with very many labels: python benchmarks/many_labels.py [--amazon]

The files are drawn: five labels a row with a long tail, and sparse inputs. `--amazon` adds one the size of Amazon-670K.
"""

import sys
import tempfile
from pathlib import Path

from _common import cost_of_command, recorder

# isort: split
import numpy as np

# Rows, labels, inputs, and the inputs on a row.
SIZES = [(10_000, 3_000, 50_000, 15), (100_000, 30_000, 50_000, 15)]
AMAZON = (490_000, 670_000, 135_909, 75)


def draw(path: Path, n_rows: int, n_labels: int, n_inputs: int, per_row: int) -> None:
    source, values = np.random.default_rng(0), [f"{value:.4f}" for value in np.linspace(0.01, 5, 97)]
    labels = (n_labels * source.random((n_rows, 5)) ** 2).astype(int)
    with path.open("w") as file:
        file.write(f"{n_rows} {n_inputs} {n_labels}\n")
        for row in labels.tolist():
            columns = np.cumsum(source.integers(1, n_inputs // per_row, per_row)).tolist()
            pairs = " ".join([f"{column}:{values[column % 97]}" for column in columns])
            file.write(f"{','.join(map(str, sorted(set(row))))} {pairs}\n")


def main() -> None:
    record = recorder("many_labels")
    for size in [*SIZES, AMAZON] if "--amazon" in sys.argv else SIZES:
        with tempfile.TemporaryDirectory() as scratch:
            draw(path := Path(scratch, "data.txt"), *size)
            split = ["split", path, "--seed", "0", "--force", "--output", Path(scratch, "folds")]
            if size == SIZES[0]:
                cost_of_command(*split)  # compiles
            for command in (["describe", path], split):
                seconds, megabytes = cost_of_command(*command)
                print(record(command=command[0], rows=size[0], cpu_seconds=seconds, megabytes=megabytes), flush=True)


if __name__ == "__main__":
    main()
