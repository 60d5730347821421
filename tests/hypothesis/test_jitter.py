import copy
import pickle

import numpy as np
import pytest
from own_code import Slab
from scipy import stats

from deap_mlgen import Ball, Box, Hypothesis, Jitter, Region, Stage

SHAPES = [
    Region([0.5, 0.5, 0.5], [[3, 0, 4], [0, 0.2, 0]]),
    Ball([0.5, 0.5, 0.5], 0.3),
    Slab(np.array([1.0, 0, 0]), 0, 0.2),
    Box([0.3, 0.3, 0.3], [0.9, 0.9, 0.9]),
]
ROW = [[0.6, 0.6, 0.5]]
DEPTHS = np.array([0.06, 0.3 - 0.02**0.5, 0.1, 0.2])  # by hand
N_DRAWS = 100_000
ERROR = 4 * 0.5 / N_DRAWS**0.5


def draws(hypothesis, row=ROW):
    return hypothesis.sample_labels(np.repeat(row, N_DRAWS, axis=0), random_state=0)


@pytest.mark.parametrize("scale", [0.2, (0.1, 0.2, 0.3, 0.4)])
@pytest.mark.parametrize("correlation", [0, 0.6, 0.95])
def test_every_shape_has_the_normal_probability_of_its_depth_whatever_the_correlation(scale, correlation):
    hypothesis, expected = Hypothesis(SHAPES, jitter=Jitter(scale, correlation)), stats.norm.cdf(DEPTHS / scale)
    assert hypothesis.predict_proba(ROW)[0] == pytest.approx(expected)
    assert draws(hypothesis).mean(axis=0) == pytest.approx(expected, abs=ERROR)


@pytest.mark.parametrize("correlation", [0, 0.6, [[1, -0.5], [-0.5, 1]], [[1, 1], [1, 1]]])
def test_two_labels_on_their_boundary_hold_together_as_sheppards_formula_says(correlation):
    hypothesis = Hypothesis([Region([0], [1]), Region([0], [-1])], jitter=Jitter(1, correlation))
    rho = correlation[0][1] if np.ndim(correlation) else correlation
    assert draws(hypothesis, [[0]]).all(axis=1).mean() == pytest.approx(0.25 + np.arcsin(rho) / (2 * np.pi), abs=ERROR)


def test_a_later_stage_reads_the_jittered_labels():
    stages = [Stage(1, (0,)), Stage(1, (), (0,))]
    hypothesis = Hypothesis([Region([0], [1]), Region([0.5], [1])], stages=stages, jitter=Jitter(0.5))
    first, kept = stats.norm.cdf([0.6, 1])
    expected = [first, first * kept + (1 - first) * (1 - kept)]
    assert hypothesis.predict_proba([[0.3]], n_draws=N_DRAWS)[0] == pytest.approx(expected, abs=ERROR)


def test_where_rows_must_have_a_label_even_an_unlikely_one_gets_it():
    hypothesis = Hypothesis([Region([0], [1]), Region([0], [1])], jitter=Jitter(1), labeled_only=True)
    expected = 0.5 / 0.75
    assert hypothesis.predict_proba([[0]], n_draws=N_DRAWS)[0] == pytest.approx([expected] * 2, abs=ERROR)
    assert hypothesis.sample_labels(np.full((20, 1), -3), random_state=0).any(axis=1).all()


def test_the_compiled_labels_are_those_of_the_depths_and_do_not_depend_on_the_other_rows():
    hypothesis, rows = Hypothesis(SHAPES, jitter=Jitter(0.1, 0.4)), np.random.default_rng(0).random((5_000, 4))
    Y = hypothesis.predict(rows[:, :3], rows[:, 3:])
    assert np.array_equal(Y, hypothesis.depths(rows).T >= 0)
    assert np.array_equal(Y[77:200], hypothesis.predict(rows[77:200, :3], rows[77:200, 3:]))


def test_shapes_that_do_not_know_their_inputs_take_jitter():
    hypothesis = Hypothesis(SHAPES[2:3], jitter=Jitter(0.1))
    assert hypothesis.predict_proba(ROW)[0] == pytest.approx([stats.norm.cdf(1)])
    assert draws(hypothesis).mean() == pytest.approx(stats.norm.cdf(1), abs=ERROR)


def test_certain_labels_are_their_own_sample():
    assert Hypothesis(SHAPES).sample_labels(ROW).tolist() == [[1, 1, 1, 1]]


def test_the_jitter_is_a_part_of_the_hypothesis():
    hypothesis = Hypothesis(SHAPES, jitter=Jitter(0.1, 0.4))
    assert copy.deepcopy(hypothesis) == pickle.loads(pickle.dumps(hypothesis)) == hypothesis != Hypothesis(SHAPES)
    with pytest.raises(ValueError, match=r"depend on jitter.*sample_labels"):
        hypothesis.predict(ROW)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Jitter(0), "scale must be between"),
        (lambda: Jitter([0.1, np.nan]), "scale must be between"),
        (lambda: Jitter(0.1, 0.99), "correlation must be between 0 and 0.95"),
        (lambda: Jitter(0.1, [[1, 2], [2, 1]]), "positive semidefinite"),
        (lambda: Hypothesis(SHAPES, jitter=0.1), "must be a Jitter"),
        (lambda: Hypothesis(SHAPES, jitter=Jitter([0.1, 0.2])).predict_proba(ROW), "for 2 labels, but there are 4"),
    ],
)
def test_a_wrong_jitter_is_refused(make, message):
    with pytest.raises(ValueError, match=message):
        make()
