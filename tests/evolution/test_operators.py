from collections import Counter
from functools import partial

import numpy as np
import pytest
import reference

from deap_mlgen import Hypothesis
from deap_mlgen import operators as ops

new_region = partial(ops.random_region, 10, 5)


def with_losses(*losses):
    individuals = [Hypothesis() for _ in losses]
    for individual, loss in zip(individuals, losses, strict=True):
        individual.fitness.values = (loss,)
    return individuals


def test_a_pyramid_follows_equation_13():
    regions = [new_region() for _ in range(300)]
    angles = np.concatenate([reference.angles(region) for region in regions])
    assert 50 <= angles.min() < 51
    assert 79 < angles.max() <= 80
    for region in regions:
        first, others = region.normals[0], region.normals[1:]
        basis = np.vstack([first, others - np.outer(others @ first, first)])
        assert np.allclose(basis @ basis.T, np.eye(5))


def test_a_half_space_is_drawn_from_the_ranges_of_section_4_1():
    regions = [ops.random_region(4, 1) for _ in range(2000)]
    apexes, normals = np.array([r.apex for r in regions]), np.array([r.normals for r in regions])
    assert np.quantile(apexes, [0, 0.25, 0.5, 1]) == pytest.approx([0, 0.25, 0.5, 1], abs=0.02)
    assert np.quantile(normals, [0, 0.25, 0.5, 1]) == pytest.approx([-1, -0.5, 0, 1], abs=0.04)


def test_more_faces_than_inputs_is_refused():
    with pytest.raises(ValueError, match=r"n_faces .* between 1 and n_features \(3\), got 4"):
        ops.random_region(3, 4)


@pytest.mark.parametrize(
    ("losses", "shares"),
    [
        ((1, 2, 4), (4 / 7, 2 / 7, 1 / 7)),
        ((0, 0, 1), (0.5, 0.5, 0)),
        ((0, 0), (0.5, 0.5)),
        ((3, 3), (0.5, 0.5)),
        ((-3, -1, 0), (0.75, 0.25, 0)),
        ((1, np.inf), (1, 0)),
        ((np.inf, np.inf), (0.5, 0.5)),
    ],
)
def test_the_roulette_prefers_a_low_loss(losses, shares):
    individuals = with_losses(*losses)
    picks = Counter(map(id, ops.sel_roulette(individuals, 20_000)))
    assert [picks[id(individual)] / 20_000 for individual in individuals] == pytest.approx(shares, abs=0.015)


def test_the_roulette_refuses_a_missing_or_undefined_loss():
    with pytest.raises(ValueError, match="valid fitness"):
        ops.sel_roulette([Hypothesis()], 1)
    with pytest.raises(ValueError, match="NaN"):
        ops.sel_roulette(with_losses(1, np.nan), 1)


def test_crossover_exchanges_the_tails_at_every_possible_point():
    children = {"".join(map("".join, ops.cx_one_point(list("abc"), list("ABC")))) for _ in range(50)}
    assert children == {"aBCAbc", "abCABc"}


def test_crossover_leaves_a_single_region_alone():
    assert ops.cx_one_point(["a"], ["b"]) == (["a"], ["b"])


@pytest.mark.parametrize(
    ("mutate", "replica_share"),
    [
        (partial(ops.mut_replace, new_region=new_region), 0),
        (ops.mut_near_replica, 1),
        (partial(ops.mut_mixed, new_region=new_region), 0.5),
    ],
)
def test_a_mutation_changes_one_label_to_a_quarter_of_them(mutate, replica_share):
    parent, n_changed, is_replica = ops.init_hypothesis(new_region, 20), set(), []
    for _ in range(300):
        (child,) = mutate(parent.copy())
        changed = [new for new, old in zip(child, parent, strict=True) if new != old]
        n_changed.add(len(changed))
        others = {*parent, *child}
        is_replica += [any(0 < np.abs(new.apex - other.apex).max() < 0.06 for other in others) for new in changed]
    assert n_changed == {1, 2, 3, 4, 5}
    assert np.mean(is_replica) == pytest.approx(replica_share, abs=0.06)


def test_a_near_replica_is_another_label_with_noise_of_deviation_one_hundredth():
    parent, noise = ops.init_hypothesis(new_region, 2), []
    for _ in range(300):
        (child,) = ops.mut_near_replica(parent.copy())
        label = int(child[0] == parent[0])
        new, source = child[label], parent[1 - label]
        noise.append(np.vstack([new.apex - source.apex, new.normals - source.normals]))
    assert np.std(noise, axis=(0, 2)) == pytest.approx([0.01] * 6, rel=0.05)
    assert np.mean(noise) == pytest.approx(0, abs=3e-4)
    assert np.mean(np.abs(noise) < 0.01) == pytest.approx(0.683, abs=0.015)
