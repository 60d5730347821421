"""How often do a report's intervals and trends claim an effect that is not there?

python benchmarks/differences.py [normal] [heavy] [suite]

Each trial is a learner whose true difference from the control is 0 everywhere, on ten problems. The chance part of a
difference is normal, heavy (Student's t with 3 degrees of freedom), or a residual of the baselines of learners-1.
"""

import sys

import numpy as np
import pandas as pd

from deap_mlgen.experiments.analysis._differences import paired_differences
from deap_mlgen.suites._learners import read_baselines

N_TRIALS, N_PROBLEMS, N_LEVELS, ALPHA = 600, 10, 30, 0.05


def residuals(score: str) -> np.ndarray:
    """Return the baselines' differences from br, standardised over the base problems of each variant."""
    scores = read_baselines().pivot(index="dataset", columns="learner", values=score)
    gaps = scores.drop(columns="br").sub(scores["br"], axis=0)
    variants = gaps.groupby(gaps.index.str.split("-", n=1).str[1])
    values = ((gaps - variants.transform("mean")) / variants.transform("std")).to_numpy()
    return values[np.isfinite(values)]


def compare(gaps: np.ndarray, levels: list, shared: bool, alpha: float):
    """`gaps` has an axis for the trials, the problems and the levels."""
    gaps = np.concatenate([np.zeros_like(gaps[:1]), gaps])
    trial, problem, level = np.indices(gaps.shape).reshape(3, -1)
    dataset = problem * len(levels) + level
    runs = {"method": trial.astype(str), "dataset_id": dataset, "problem": problem if shared else dataset}
    places = pd.DataFrame(
        {"dataset_id": dataset, "factor": "x", "level": np.take(levels, level).astype(str)}
    ).drop_duplicates()
    return paired_differences(pd.DataFrame(runs).assign(micro_f1=gaps.ravel()), places, "micro_f1", "0", True, alpha)


def main() -> None:
    rng = np.random.default_rng(0)
    kinds = {
        "normal": lambda *shape: rng.normal(size=shape),
        "heavy": lambda *shape: rng.standard_t(3, shape),
        "suite": lambda *shape: rng.choice(residuals("micro_f1"), shape),
    }
    for kind in sys.argv[1:] or kinds:
        draw = kinds[kind]
        # The trials share one call, whose correction is for all of them, so alpha grows with their number.
        names = [f"level {number}" for number in range(N_LEVELS)]
        table = compare(draw(N_TRIALS, N_PROBLEMS, N_LEVELS), names, True, ALPHA * N_TRIALS).table
        is_wrong = table["verdict"].isin(["ahead", "behind"]).groupby(table["method"]).any()
        rates = {"any wrong verdict": is_wrong.sum() / N_TRIALS}
        for design, shared in {"trend, shared problems": True, "trend, other problems": False}.items():
            gaps = draw(N_TRIALS, N_PROBLEMS, 3) * [1, 1, 3] + shared * 2 * draw(N_TRIALS, N_PROBLEMS, 1)
            rates[design] = (compare(gaps, [1, 2, 3], shared, ALPHA).trends["p_value"] <= ALPHA).mean()
        print(kind, {name: f"{rate:.1%}" for name, rate in rates.items()}, flush=True)


if __name__ == "__main__":
    main()
