import copy
import pickle

import numpy as np
import pytest
import reference
from deap import base, creator

from deap_mlgen import Hypothesis, Region, Stage
from deap_mlgen.operators import random_region


class TwoLosses(base.Fitness):
    weights = (-1.0, -1.0)


@pytest.mark.parametrize("clone", [copy.copy, copy.deepcopy, Hypothesis.copy, lambda h: pickle.loads(pickle.dumps(h))])
def test_a_clone_has_its_own_fitness_list_and_attributes(clone):
    original = Hypothesis([random_region(6)], fitness_class=TwoLosses)
    original.fitness.values, original.steps = (1, 2), [0.1]
    other = clone(original)
    assert (other, other.fitness.values, other.steps) == (original, (1, 2), [0.1])
    del other.fitness.values, other[0], other.steps[0]
    assert (len(original), original.fitness.values, original.steps) == (1, (1, 2), [0.1])


def test_a_creator_class_keeps_its_fitness():
    creator.create("TwoLossHypothesis", Hypothesis, fitness=TwoLosses)
    assert isinstance(copy.deepcopy(creator.TwoLossHypothesis([random_region(6)])).fitness, TwoLosses)


def test_predict_is_right_across_chunks():
    X = np.random.default_rng(0).random((70_000, 6))
    hypothesis = Hypothesis(random_region(6, n_faces) for n_faces in (1, 2, 3, 5))
    assert np.array_equal(hypothesis.predict(X), reference.predict(hypothesis, X))


def test_a_stage_reads_its_own_inputs_and_earlier_labels():
    at_least_half = Region([0.5], [1])
    high_and_not_first = Region([0.5, 0.5], [[1, 0], [0, -1]])
    stages = [Stage(1, (0,)), Stage(1, (1,), (0,))]
    hypothesis = Hypothesis([at_least_half, high_and_not_first], stages=stages, n_features=3)
    assert hypothesis.predict([[1, 1, 0], [0, 1, 0], [0, 0, 0]]).tolist() == [[1, 0], [0, 1], [0, 0]]


@pytest.mark.parametrize(
    ("stages", "words"),
    [([Stage(1, (), (0,))], "labels before it"), ([Stage(2, (0,))], "describe 2"), ([Stage(1, (0, 1))], "reads 1")],
)
def test_stages_that_do_not_fit_are_refused(stages, words):
    with pytest.raises(ValueError, match=words):
        Hypothesis([Region([0.5], [1])], stages=stages)


@pytest.mark.parametrize(("X", "words"), [([[1, 2]], "1 columns"), ([[np.nan]], "finite"), ([1], "2 dimensions")])
def test_predict_refuses_bad_inputs(X, words):
    with pytest.raises(ValueError, match=words):
        Hypothesis([Region([0.5], [1])]).predict(X)
