import numpy as np
import pytest
import reference
from hypothesis import given
from hypothesis import strategies as st

from deap_mlgen import Hypothesis, Region, fitness, make_toolbox

Y = np.array([[1, 1, 0, 0], [1, 1, 0, 1], [0, 0, 0, 1], [0, 0, 0, 0]])


def test_each_function_on_a_small_matrix():
    # The cardinality is 1.5. The twins correlate by 1 on two rows, and each by 0 with the last label on one.
    assert fitness.target_distance(Y, 2.5, 0.3) == pytest.approx(0.5 * 0.2 + 0.5 * 1 / 10)
    assert fitness.target_distance(Y, 2.5, 0.3, gamma=1) == pytest.approx(0.2)
    assert fitness.unlabeled_rows(Y) == fitness.constant_labels(Y) == fitness.repeated_labels(Y) == 0.25
    assert (fitness.dominant_labels(Y), fitness.dominant_labels(1 - Y)) == (0, 0.25)
    assert fitness.uneven_labels(Y[:, :2]) == 0
    assert fitness.uneven_labels([[1, 1], [1, 0]]) == pytest.approx(np.log(8.5**0.25 * 0.75))


def test_the_papers_weights_are_those_of_section_4_3():
    assert {
        fitness.unlabeled_rows: 10,
        fitness.constant_labels: 5,
        fitness.repeated_labels: 5,
    } == fitness.PAPER_PENALTIES


@st.composite
def problems(draw):
    """Splits of awkward sizes, and regions that are often constant or repeated."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    splits = [rng.random((n, 3)) for n in draw(st.lists(st.integers(1, 150), min_size=1, max_size=3))]
    pool = [Region(rng.normal(0.5, 0.5, 3), rng.normal(size=(rng.integers(1, 3), 3))) for _ in range(12)]
    regions = [pool[index] for index in draw(st.lists(st.integers(0, 11), min_size=1, max_size=20))]
    return splits, Hypothesis(regions), {"cardinality": 0.9, "dependency": 0.2, "signed": draw(st.booleans())}


def weighted(penalties, labels):
    guards = (fitness.constant_labels, fitness.repeated_labels, fitness.dominant_labels)
    hard = sum(weight * function(labels[0]) for function, weight in penalties.items() if function in guards)
    soft = sum(
        weight * np.average([function(Y) for Y in labels], weights=[len(Y) for Y in labels])
        for function, weight in penalties.items()
        if function not in guards
    )
    return hard, soft


@given(problems(), st.floats(0, 1))
def test_the_compiled_paper_loss_equals_numpy(problem, gamma):
    splits, individual, targets = problem
    toolbox = make_toolbox(splits, len(individual), n_faces=1, gamma=gamma, **targets)
    labels = [reference.predict(individual, X) for X in splits]
    distance = np.mean([fitness.target_distance(Y, gamma=gamma, **targets) for Y in labels])
    assert toolbox.evaluate(individual) == pytest.approx((distance + sum(weighted(fitness.PAPER_PENALTIES, labels)),))


@given(problems(), st.sampled_from([(0.02, 0.005), (20, 2)]))
def test_the_compiled_tuned_loss_equals_numpy(problem, tolerance):
    splits, individual, targets = problem
    toolbox = make_toolbox(splits, len(individual), n_faces=1, recipe="tuned", tolerance=tolerance, **targets)
    labels = [reference.predict(individual, X) for X in splits]
    errors = [(Y.sum(axis=1).mean() - 0.9, reference.dependency(Y, targets["signed"]) - 0.2) for Y in labels]
    hard, soft = weighted(fitness.TUNED_PENALTIES, labels)
    miss = hard + np.maximum(np.abs(errors) / tolerance - 1, 0).sum()
    assert toolbox.evaluate(individual) == pytest.approx(((miss > 0) + miss + soft / (1 + soft),))
    assert toolbox.stop(individual) == (miss == 0)


def first_label(Y):
    return Y[:, 0].mean()


@pytest.mark.parametrize("penalties", [{}, {fitness.unlabeled_rows: 3}, {first_label: 2, fitness.uneven_labels: 1}])
def test_penalties_can_be_dropped_reweighted_and_added(X, penalties):
    toolbox = make_toolbox(X, 4, cardinality=2, dependency=0.3, n_faces=2, penalties=penalties)
    individual = toolbox.individual()
    labels = reference.predict(individual, X)
    expected = fitness.target_distance(labels, 2, 0.3) + sum(w * f(labels) for f, w in penalties.items())
    assert toolbox.evaluate(individual) == pytest.approx((expected,))


@pytest.mark.parametrize("value", [np.nan, None, (1.0,), "1"])
def test_a_penalty_that_returns_no_number_is_named(X, value):
    def broken(Y):
        return value

    toolbox = make_toolbox(X, 4, cardinality=2, dependency=0.3, penalties={broken: 1})
    with pytest.raises(ValueError, match="penalty broken must return one number"):
        toolbox.evaluate(toolbox.individual())
