import math
import random

import numpy as np
import pytest
import reference
from annealing import new_annealer, present_shapes
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import SPLITS

from deap_mlgen import Hypothesis, Region, Search, Target, TargetMissedWarning, fitness, generate, make_toolbox
from deap_mlgen.evolution.targets._tally_kernel import LABELSETS, OVER_CAP, SCUMBLE


def make(n_labels=12, **settings):
    return generate(n_labels, **{"cardinality": 2.5, "dependency": 0.3, "fit": "splits", "random_state": 0} | settings)


def labelsets(Y):
    return len(np.unique(Y, axis=0))


def scumble(Y):
    ratios = [Y.sum(axis=0).max() / Y.sum(axis=0)[row == 1] for row in Y]
    return np.mean([1 - np.prod(row) ** (1 / len(row)) / row.mean() if len(row) else 0 for row in ratios])


def correlations(Y):
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.abs(np.triu(np.nan_to_num(np.corrcoef(Y, rowvar=False)), 1))


def single(Y):
    return np.mean(Y.sum(axis=1) == 1)


@settings(max_examples=25)
@given(st.integers(0, 2**32), st.integers(2, 9), st.integers(1, 300), st.sampled_from([None, 2]))
def test_the_running_terms_equal_numpy_after_any_moves_of_any_shape(seed, n_labels, n_moves, inputs_per_label):
    random.seed(seed)
    X = np.random.default_rng(seed).normal(size=(random.randint(20, 200), 4))
    targets = [Target("n_labelsets", 10, 1), Target("scumble", 0.1, 0.01)]
    style = {"shape": ["pyramid", "ball", "box"], "inputs_per_label": inputs_per_label, "max_correlation": 0.4321}
    annealer = new_annealer(
        make_toolbox(X, n_labels, cardinality=1, targets=targets, recipe="tuned", **style), seed, True
    )
    annealer.explore(n_moves)
    Y = np.column_stack([shape.depth(X) >= 0 for shape in present_shapes(annealer)]).astype(int)
    expected = [Y.sum(), labelsets(Y), scumble(Y), np.sum(correlations(Y) > 0.4321)]
    assert annealer._work.tally.totals[0, [0, LABELSETS, SCUMBLE, OVER_CAP]] == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize(
    ("target", "measure"),
    [
        (Target("n_labelsets", 60, 2), labelsets),
        (Target("tcs", 9.5, 0.03), lambda Y: math.log(10 * 12 * labelsets(Y))),
        (Target("scumble", 0.1, 0.005, name="concurrence"), scumble),
        (Target("mean_ir", 3, 0.03), lambda Y: np.mean(Y.sum(axis=0).max() / Y.sum(axis=0))),
        (Target("max_ir", 6, 0.2), lambda Y: Y.sum(axis=0).max() / Y.sum(axis=0).min()),
        (Target(single, 0.45, 0.01), single),
    ],
    ids=lambda value: getattr(value, "name", ""),
)
def test_a_further_target_is_met_and_reported_beside_ours(target, measure):
    benchmark = make(targets=[target])
    assert abs(measure(benchmark.train.Y) - target.value) <= target.tolerance + 1e-9
    assert abs(reference.dependency(benchmark.test.Y) - 0.3) <= 0.005
    outcomes = benchmark.report["targets"]
    assert list(outcomes) == ["cardinality", "dependency", target.name]
    assert list(outcomes[target.name]["reached"]) == [*SPLITS, "fresh"]
    assert outcomes[target.name]["reached"]["test"] == pytest.approx(measure(benchmark.test.Y))


def test_a_target_on_all_labels_is_met_by_the_last_conditional_stage():
    benchmark = make(conditional=True, targets=[Target("n_labelsets", 70, 3)])
    assert abs(labelsets(benchmark.train.Y) - 70) <= 3


@pytest.mark.parametrize("recipe", ["tuned", "paper"])
def test_a_measure_that_is_left_free_is_neither_aimed_at_nor_judged(recipe, X):
    hypothesis = make_toolbox(X, 5, cardinality=2, recipe=recipe).individual()
    Y, no_penalties = hypothesis.predict(X), dict.fromkeys(fitness.TUNED_PENALTIES, 0)
    for free in ({"cardinality": Y.sum(axis=1).mean()}, {"dependency": reference.dependency(Y)}):
        assert make_toolbox(X, 5, **free, recipe=recipe, penalties=no_penalties).evaluate(hypothesis)[0] < 1e-12


@pytest.mark.parametrize("free", ["cardinality", "dependency"])
def test_generate_leaves_either_measure_free(free):
    report = make(**{free: None}).report
    assert (report["converged"], report["settings"][free], free in report["targets"]) == (True, None, False)


def test_a_cap_holds_on_every_split():
    assert max(correlations(getattr(make(dependency=0.4), split).Y).max() for split in SPLITS) > 0.6
    benchmark = make(dependency=0.4, max_correlation=0.6)
    assert max(correlations(getattr(benchmark, split).Y).max() for split in SPLITS) <= 0.6 + 1e-9


def test_a_target_out_of_reach_is_a_named_miss():
    with pytest.warns(TargetMissedWarning, match="n_labelsets should be 100.0 within 1"):
        benchmark = make(4, cardinality=1.5, targets=[Target("n_labelsets", 100, 1)], search=Search(ngen=1))
    assert not benchmark.converged
    assert not benchmark.report["targets"]["n_labelsets"]["met"]


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"targets": [Target("cardinality", 4, 0.1, name="mine")]}, "cardinality and mine contradict"),
        ({"targets": [Target("density", 0.9, 0.01)]}, "cardinality and density contradict"),
        ({"targets": [Target("n_labelsets", 50, 1), Target("tcs", 10.5, 0.1)]}, "n_labelsets and tcs contradict"),
        ({"targets": [Target("max_ir", 2, 0.1)], "mean_ir": 5}, "mean_ir and max_ir contradict"),
        ({"targets": [Target(single, 0.1, 0, name="a"), Target(single, 0.2, 0, name="b")]}, "a and b contradict"),
        ({"targets": [Target(lambda Y: 0, 0, 1), Target(lambda Y: 1, 0, 1)]}, "two targets are called 'lambda'"),
        ({"max_correlation": 0.2}, "dependency and max_correlation contradict each other"),
        ({"targets": ["scumble"]}, "a list of Target"),
        ({"targets": [Target(lambda Y: np.nan, 0, 1, name="mine")]}, "target 'mine' .* NaN"),
        ({"targets": [Target(lambda Y: Y.mean(axis=0), 0, 1, name="mine")]}, r"target 'mine' .* shape \(12,\)"),
        ({"n_train": 10**10, "mean_ir": 2}, "the limit is 4,000 MB"),
    ],
)
def test_targets_that_contradict_or_misbehave_are_refused_by_name(settings, words):
    with pytest.raises(ValueError, match=words):
        make(**settings)


def test_an_error_in_a_measure_names_the_target_and_keeps_its_traceback():
    with pytest.raises(ZeroDivisionError, match="the target 'mine'") as caught:
        make(targets=[Target(lambda Y: 1 / 0, 0, 1, name="mine")])
    assert caught.traceback[-1].name == "<lambda>"


def test_an_error_equal_to_the_tolerance_is_a_hit_for_the_stop_and_the_report():
    benchmark = make(10, n_train=25, n_validation=0, n_test=0)
    assert benchmark.train.Y.sum() in (62, 63)  # 2.48 or 2.52
    assert (benchmark.converged, benchmark.report["effort"]["generations"]) == (True, 1)
    X, half = np.arange(25.0)[:, None], Hypothesis([Region([12.5], [[1]])])
    for cardinality, is_hit in ((0.5, True), (0.46, True), (0.500001, False)):
        toolbox = make_toolbox(X, 1, cardinality=cardinality, dependency=0, n_faces=1, recipe="tuned")
        assert (toolbox.stop(half), toolbox.evaluate(half)[0] < 1) == (is_hit, is_hit)


def test_every_penalty_is_reported_with_its_final_value():
    def far_from_3(Y):
        return abs(labelsets(Y) - 3)

    benchmark = make(6, search=Search(ngen=1, penalties={**fitness.TUNED_PENALTIES, far_from_3: 1e-4}))
    penalties, values = benchmark.report["penalties"], [far_from_3(getattr(benchmark, split).Y) for split in SPLITS]
    assert list(penalties) == [*(each.__name__ for each in fitness.TUNED_PENALTIES), "far_from_3"]
    assert penalties["far_from_3"]["reached"] == dict(zip(SPLITS, values, strict=True))
    assert penalties["far_from_3"]["value"] == pytest.approx(np.average(values, weights=[4, 4, 6]))
