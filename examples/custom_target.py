"""A target of one's own, met together with the cardinality, the dependency and the number of labelsets."""

import numpy as np

from deap_mlgen import Target, generate


def single_label_rows(Y):
    return np.mean(Y.sum(axis=1) == 1)


targets = [Target(single_label_rows, 0.4, 0.01), Target("n_labelsets", 80, 4)]
benchmark = generate(10, cardinality=2.5, dependency=0.3, targets=targets, random_state=0)
assert benchmark.converged
for name, outcome in benchmark.report["targets"].items():
    print(f"{name}: asked {outcome['value']:g}, and reached {outcome['reached']['train']:.3f}")
