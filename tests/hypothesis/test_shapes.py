import copy
import pickle
from dataclasses import replace

import numpy as np
import pytest
from own_code import Slab, new_slab

from deap_mlgen import Ball, Box, Hypothesis, Region

INF = np.inf
BALL, BOX = Ball([0.5] * 6, 0.6, inputs=[0, 2, 3, 5]), Box([0.1, -INF, 0.2, -INF, 0, 0], [0.9, 0.6, INF, INF, 1, 1])
REGION = Region([0.3] * 6, [[1, 0.5, 0, 0, 0, 0], [0, 2, 1, 0, 0, 0]])
OURS = pytest.mark.parametrize("shape", [BALL, BOX, REGION], ids=["ball", "box", "region"])


def test_a_ball_and_a_box_hold_the_rows_of_their_definitions(X):
    in_ball = ((X[:, [0, 2, 3, 5]] - 0.5) ** 2).sum(axis=1) <= 0.36
    in_box = (X[:, 0] >= 0.1) & (X[:, 0] <= 0.9) & (X[:, 1] <= 0.6) & (X[:, 2] >= 0.2)
    slab = Slab(np.eye(6)[1], 0, 0.2)
    expected = np.column_stack([in_ball, np.abs(X[:, 1] - 0.5) <= 0.2, in_box])
    assert 0 < expected.mean(axis=0).min() <= expected.mean(axis=0).max() < 1
    assert np.array_equal(Hypothesis([BALL, slab, BOX]).predict(X), expected)
    assert np.array_equal(Hypothesis([slab]).predict(X)[:, 0], slab.contains(X))


@OURS
def test_depth_agrees_with_the_kernel_and_grows_evenly(shape, X):
    assert np.array_equal(shape.depth(X) >= 0, shape.contains(X))
    for amount in (0.1, -0.7):
        assert shape.grown(amount).depth(X) == pytest.approx(shape.depth(X) + amount)


@OURS
def test_a_near_replica_is_near_and_reads_the_same_inputs(shape, X):
    replica = shape.perturbed(0.01, np.random.default_rng(0))
    assert 0 < np.abs(replica.depth(X) - shape.depth(X)).max() < 0.1
    changed = X.copy()
    changed[:, 4 if shape is BALL else 3] = 100
    assert np.array_equal(replica.depth(changed), replica.depth(X))


@OURS
def test_our_shapes_pickle_and_compare_by_value(shape):
    again = pickle.loads(pickle.dumps(shape))
    assert (again, hash(again), eval(repr(shape), {**globals(), "inf": INF})) == (shape, hash(shape), shape)
    assert shape != shape.grown(0.1)


def test_hypotheses_compare_though_a_users_shapes_hold_arrays():
    hypothesis = Hypothesis(new_slab(3, np.random.default_rng(seed)) for seed in range(2))
    other = copy.deepcopy(hypothesis)
    assert pickle.loads(pickle.dumps(hypothesis)) == hypothesis
    other[1] = replace(other[1], offset=9)
    assert other != hypothesis


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: Ball([np.nan], 1), "finite"),
        (lambda: Ball([0], INF), "radius"),
        (lambda: Ball([0, 0], 1, inputs=[2]), "inputs"),
        (lambda: Box([0], [1, 1]), "a low and a high"),
        (lambda: Box([-INF], [INF]), "a finite bound"),
        (lambda: Box([np.nan], [1]), "NaN"),
        (lambda: Region([0], [[1], [-1]]).grown(1), "cannot grow"),
        (lambda: BALL.depth(np.zeros((1, 2))), "6 columns"),
    ],
)
def test_an_unsound_shape_is_refused(make, words):
    with pytest.raises(ValueError, match=words):
        make()


@pytest.mark.parametrize("offset", [0, 1e6])
@pytest.mark.parametrize("norm", [2, INF], ids=["ball", "box"])
def test_rows_that_all_but_touch_a_ball_or_a_box_are_judged_in_double_precision(norm, offset):
    rng = np.random.default_rng(0)
    centre, steps, is_inside = offset + rng.random(7), rng.normal(size=(700, 7)), rng.random(700) < 0.5
    steps *= (np.where(is_inside, 0.3 - 3e-9, 0.3 + 3e-9) / np.linalg.norm(steps, norm, axis=1))[:, None]
    shape = Ball(centre, 0.3) if norm == 2 else Box(centre - 0.3, centre + 0.3)
    assert np.array_equal(shape.contains(centre + steps), is_inside)


@pytest.mark.parametrize("shape", [BALL, BOX, REGION, Slab(np.eye(6)[1], 0, 0.2)], ids=["ball", "box", "region", "own"])
def test_a_shape_that_is_placed_on_wider_rows_reads_only_its_own_columns(shape, X):
    columns, wider = np.array([7, 1, 2, 4, 5, 0]), np.full((len(X), 8), 1e3)
    wider[:, columns] = X
    placed = shape.placed(columns, 8)
    assert np.array_equal(placed.contains(wider), shape.contains(X))
    assert not placed.inputs_read()[[3, 6]].any()
