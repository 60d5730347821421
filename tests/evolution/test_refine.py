import operator
import random

import numpy as np
import pytest
import reference
from annealing import new_annealer, present_shapes
from hypothesis import given
from hypothesis import strategies as st

from deap_mlgen import Region, Search, generate, make_toolbox
from deap_mlgen.evolution import TUNED_PENALTIES


def tuned(X, n_labels=8, **options):
    return make_toolbox(X, n_labels, cardinality=n_labels / 3, dependency=0.3, recipe="tuned", **options)


@given(st.integers(0, 2**32), st.integers(1, 12), st.integers(1, 12), st.integers(1, 600), st.booleans(), st.booleans())
def test_the_running_totals_equal_numpy_after_any_moves(seed, n_labels, n_features, n_moves, signed, may_turn):
    random.seed(seed)
    rng = np.random.default_rng(seed)
    splits = [rng.random((n_rows, n_features)) for n_rows in rng.integers(5, 500, size=3)]
    toolbox = tuned(splits, n_labels, n_faces=random.randint(1, n_features), signed=signed)
    annealer = new_annealer(toolbox, seed, may_turn)
    annealer.explore(n_moves)

    tally = annealer._work.tally
    regions = present_shapes(annealer)
    for X, totals in zip(splits, tally.totals, strict=True):
        Y = reference.predict(regions, X)
        counts, common = Y.sum(axis=0), np.triu(Y.T @ Y, 1).sum()
        expected = [
            Y.sum(),
            common,
            common * reference.dependency(Y, signed),
            Y.any(axis=1).sum(),
            (np.maximum(counts, 1) ** 4).sum(),
            (1 / np.maximum(counts, 1)).sum(),
            np.isin(counts, (0, len(Y))).sum(),
            n_labels - np.unique(Y, axis=1).shape[1],
            (counts / len(Y) > 0.9).sum(),
        ]
        assert totals[: len(expected)] == pytest.approx(expected, abs=1e-7)
    assert annealer.n_moves == n_moves
    assert annealer._work.best.loss[0] == pytest.approx(toolbox.evaluate(annealer.best_shapes())[0])


def test_refine_is_a_pure_function_of_an_individual_and_a_seed(X):
    toolbox = tuned(X)
    individual = toolbox.individual()
    before, state = list(individual), random.getstate()
    (first,), (again,), (other,) = (toolbox.refine(individual, seed) for seed in (1, 1, 2))
    assert first == again != other
    assert (individual, random.getstate()) == (before, state)
    assert toolbox.stop(first)


def test_a_refined_pyramid_keeps_the_papers_angles_and_uses_every_face(X):
    toolbox = tuned(X)
    (refined,) = toolbox.refine(toolbox.individual(), 0)
    for region in refined:
        assert np.abs(reference.angles(region) - 65).max() <= 15 + 1e-6
        outside = (X - region.apex) @ region.normals.T < 0
        assert outside[outside.sum(axis=1) == 1].any(axis=0).sum() >= 4


@pytest.mark.parametrize("max_moves", [0, 1, 7, 1000])
def test_refine_obeys_its_budget(X, max_moves):
    toolbox = tuned(X, tolerance=(0, 0))
    assert 0.9 * max_moves - 1 <= toolbox.refine(toolbox.individual(), 0, max_moves)[0].n_moves <= max_moves


def test_refine_stays_in_the_family_of_a_swapped_region(X):
    def box():
        axes = np.eye(6)[random.sample(range(6), random.randint(1, 3))]
        return Region([random.random() for _ in range(6)], axes * random.choice([-1, 1]))

    toolbox = tuned(X)
    toolbox.register("region", box)
    (refined,) = toolbox.refine(toolbox.individual(), 0)
    assert toolbox.stop(refined)
    assert all(np.isin(region.normals, (-1, 0, 1)).all() for region in refined)


def test_refine_copes_with_a_region_that_cannot_slide(X):
    toolbox = tuned(X, n_faces=2)
    individual = toolbox.individual()
    individual[0] = Region(np.full(6, 0.5), [np.ones(6), -np.ones(6)])
    assert toolbox.stop(toolbox.refine(individual, 0)[0])


def test_refine_copes_with_inputs_that_are_tied_constant_and_far_from_the_unit_cube():
    X = np.random.default_rng(0).integers(0, 4, (300, 6)) + 1e6
    X[:, 0] = 5
    toolbox = tuned(X, n_faces=2)
    for seed in range(5):
        annealer = new_annealer(toolbox, seed, True)
        annealer.explore(10_000)
        assert annealer._work.best.loss[0] == pytest.approx(toolbox.evaluate(annealer.best_shapes())[0])
        assert annealer.on_target


def test_the_trials_keep_gains_that_were_made_side_by_side(X):
    toolbox = tuned(
        X, 200, tolerance=(200, 1), penalties=dict.fromkeys(TUNED_PENALTIES, 0)
    )  # always on target, so a trial moves one label alone
    start = toolbox.individual()
    toolbox.register("evaluate", lambda individual: (sum(map(operator.eq, individual, start)),))
    (refined,) = toolbox.refine(start, 0)
    assert 200 - toolbox.evaluate(refined)[0] > refined.n_evals / 3  # each round's winner alone would give a quarter


def test_the_trials_cope_with_infinite_losses(X):
    toolbox = tuned(X)
    (start,) = toolbox.refine(toolbox.individual(), 0)
    toolbox.register("evaluate", lambda individual: (np.inf if individual[0] == start[0] else 1,))
    assert toolbox.evaluate(toolbox.refine(start, 0)[0]) == (1,)


@pytest.mark.parametrize("seed", range(3))
def test_the_effort_to_reach_a_target_does_not_depend_on_a_budget_that_is_not_spent(seed):
    def effort(max_evals):
        search = Search(max_evals=max_evals)
        report = generate(10, cardinality=2.5, dependency=0.3, fit="splits", search=search, random_state=seed).report
        assert report["converged"]
        return report["effort"]["evaluations"] + report["effort"]["moves"]

    needed = effort(32_000)
    assert effort(8_000) == effort(needed + 1) == needed
