import itertools

import numpy as np
import pytest
import reference

from deap_mlgen import Hypothesis, Search, TargetMissedWarning, generate
from deap_mlgen.evolution.targets._imbalance import highest_mean_ir
from deap_mlgen.operators import random_region

FREQUENCIES = [0.5, 0.4, 0.3, 0.3, 0.2, 0.15, 0.1, 0.05]


@pytest.mark.parametrize("mean_ir", [1.5, 5, 20])
def test_mean_ir_is_met_with_the_other_targets(mean_ir):
    benchmark = generate(25, cardinality=3, dependency=0.2, mean_ir=mean_ir, fit="splits", random_state=0)
    reference.assert_on_target(benchmark, 3, 0.2)
    counts = benchmark.train.Y.sum(axis=0)
    assert np.mean(counts.max() / counts) == pytest.approx(mean_ir, rel=0.05)
    assert benchmark.report["targets"]["mean_ir"]["value"] == benchmark.report["settings"]["mean_ir"] == mean_ir


def test_frequencies_are_met_in_their_order():
    benchmark = generate(
        8, cardinality=2, dependency=0.3, frequencies=np.array(FREQUENCIES), fit="splits", random_state=0
    )
    reference.assert_on_target(benchmark, 2, 0.3)
    assert benchmark.train.Y.sum(axis=0) == pytest.approx(400 * np.array(FREQUENCIES), abs=1)


@pytest.mark.parametrize(
    ("target", "words"), [({"mean_ir": 300}, "mean_ir should be 300"), ({"frequencies": FREQUENCIES}, "within 3%")]
)
def test_a_miss_is_not_silent(target, words):
    def ignore_the_targets(toolbox):
        toolbox.register("evaluate", lambda individual: (0.0,))
        toolbox.register("population", lambda n: [Hypothesis(random_region(10, 5) for _ in range(8)) for _ in range(n)])

    search = Search(ngen=0, refine=False, configure=ignore_the_targets)
    with pytest.warns(TargetMissedWarning, match=words):
        assert not generate(8, cardinality=2, dependency=0.3, search=search, random_state=0, **target).converged


@pytest.mark.parametrize(
    ("target", "words"),
    [
        ({"mean_ir": 0.9}, "mean_ir must be .* at least 1, got 0.9"),
        ({"mean_ir": float("nan")}, "mean_ir must be"),
        ({"mean_ir": 1000, "fit": "splits"}, "mean_ir=1000 cannot be met with cardinality=2"),
        ({"mean_ir": 3, "frequencies": FREQUENCIES}, "mean_ir=3 and frequencies"),
        ({"frequencies": [0.5] * 8}, r"frequencies must sum to the cardinality \(2\), but sum to 4"),
        ({"frequencies": [0.5] * 4}, "n_labels=8, got 4"),
        ({"frequencies": [2] + [0] * 7}, r"frequencies\[0\] must be between 0 and 1"),
        ({"frequencies": 0.25}, "must be a list"),
        ({"frequencies": dict.fromkeys(range(8), 0.25)}, "must be a list"),
    ],
)
def test_contradictions_are_refused_by_name(target, words):
    with pytest.raises(ValueError, match=words):
        generate(8, cardinality=2, dependency=0.3, **target)


@pytest.mark.parametrize(("n_labels", "n_rows"), [(1, 4), (2, 7), (3, 6), (4, 5), (5, 1)])
def test_the_highest_mean_ir_is_that_of_trying_all_counts(n_labels, n_rows):
    highest = {}
    for counts in itertools.combinations_with_replacement(range(1, n_rows + 1), n_labels):
        highest[sum(counts)] = max(highest.get(sum(counts), 0), np.mean(max(counts) / np.array(counts)))
    assert {total: highest_mean_ir(total, n_labels, n_rows) for total in highest} == pytest.approx(highest)
