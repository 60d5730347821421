"""Add a penalty of your own: here, the first two labels must never be on the same row."""

import numpy as np

from deap_mlgen import Search, generate
from deap_mlgen.fitness import TUNED_PENALTIES


def first_two_together(Y: np.ndarray) -> float:
    return float(np.mean(Y[:, 0] & Y[:, 1]))


if __name__ == "__main__":
    for name, penalties in (("without", None), ("with", {**TUNED_PENALTIES, first_two_together: 10.0})):
        benchmark = generate(10, cardinality=2.5, dependency=0.2, search=Search(penalties=penalties), random_state=0)
        share = first_two_together(benchmark.train.Y)
        print(f"{name} the penalty: together on {share:.1%} of the rows, converged={benchmark.converged}")
