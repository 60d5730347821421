"""Are `uncertainty` and `conditional_dependency` met on new rows, and at what cost in time?

python benchmarks/uncertainty.py [COUNT [SEED]]
"""

from _common import cpu_timed, recorder

# isort: split
import random
import sys
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtr

from deap_mlgen import Benchmark, generate

NEW_ROWS = 200_000
LIMITS = {"cardinality": 0.01, "dependency": 0.01, "uncertainty": 0.01, "conditional_dependency": 0.01}


def random_setting(source: random.Random) -> dict[str, Any]:
    uncertainty = source.uniform(0.2, 0.6)
    conditional = source.uniform(0, 0.3) * uncertainty
    return {
        "n_labels": source.randint(8, 50),
        "n_faces": source.choice((1, 5)),
        "cardinality": source.uniform(1.5, 4),
        "dependency": uncertainty * conditional + (1 - uncertainty) * source.uniform(0.2, 0.45),
        "uncertainty": uncertainty,
        "conditional_dependency": conditional,
        "random_state": source.getrandbits(32),
    }


def on_new_rows(benchmark: Benchmark, seed: int) -> dict[str, float]:
    """Measure by the definitions, with none of the package's measures."""
    rows, hypothesis = benchmark.sample(NEW_ROWS, random_state=seed), benchmark.hypothesis
    Y = rows.Y.astype(float)
    residuals = Y - ndtr(np.column_stack([shape.depth(rows.X) for shape in hypothesis]) / hypothesis.jitter.scale)
    weights = np.triu(Y.T @ Y, 1)
    return {
        "cardinality": Y.sum(axis=1).mean(),
        "dependency": np.average(np.abs(np.corrcoef(Y.T)), weights=weights),
        "uncertainty": np.mean(residuals**2, axis=0).sum() / Y.var(axis=0).sum(),
        "conditional_dependency": np.average(np.abs(np.corrcoef(residuals.T)), weights=weights),
    }


def main(count: int = 100, seed: int = 2_300) -> None:
    record, source, rows = recorder("uncertainty"), random.Random(seed), []
    generate(8, cardinality=2, dependency=0.2, uncertainty=0.3, conditional_dependency=0.05, random_state=0)  # compiles
    for number in range(count):
        setting = random_setting(source)
        benchmark, seconds = cpu_timed(generate, **setting)
        _, certain_seconds = cpu_timed(generate, **setting | {"uncertainty": None, "conditional_dependency": None})
        errors = {name: reached - setting[name] for name, reached in on_new_rows(benchmark, number).items()}
        errors["cardinality"] /= setting["cardinality"]
        is_within = all(abs(errors[name]) <= limit for name, limit in LIMITS.items())
        outcome = {
            "within": is_within,
            "converged": benchmark.converged,
            "rho": benchmark.hypothesis.jitter.correlation,
        }
        outcome |= {f"{name}_error": error for name, error in errors.items()}
        rows.append(record(**setting, **outcome, seconds=seconds, certain_seconds=certain_seconds))
    table = pd.DataFrame(rows)
    print(
        f"{table.within.sum()} of {count} are within the limits, and {table.converged.sum()} say that they converged."
    )
    print(table.filter(like="_error").abs().quantile([0.5, 0.9, 1]).round(4).to_string())
    ratios = table.seconds / table.certain_seconds
    print(
        f"CPU time: {table.seconds.sum():.1f} s, against {table.certain_seconds.sum():.1f} s with no uncertainty; "
        f"the ratio is {table.seconds.sum() / table.certain_seconds.sum():.2f} in all, and {ratios.median():.2f} at "
        "the median"
    )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
