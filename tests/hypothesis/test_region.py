import copy
import pickle

import numpy as np
import pytest
import reference
from hypothesis import given
from hypothesis import strategies as st

from deap_mlgen import Region
from deap_mlgen.hypothesis import remembered_columns
from deap_mlgen.hypothesis._inputs import Inputs
from deap_mlgen.operators import random_region


def test_a_region_holds_the_points_on_the_inner_side_of_every_face_and_on_its_boundary():
    quadrant = Region([0.5, 0.5], [[1, 0], [0, 1]])
    assert quadrant.contains([[0.6, 0.6], [0.6, 0.4], [0.4, 0.6], [0.5, 0.5]]).tolist() == [True, False, False, True]


@given(st.integers(0, 2**32), st.integers(0, 1200), st.integers(1, 13), st.integers(1, 4))
def test_compiled_labelling_equals_numpy(seed, n_rows, n_features, n_faces):
    rng = np.random.default_rng(seed)
    region = Region(rng.random(n_features), rng.normal(size=(n_faces, n_features)))
    X = rng.random((n_rows, n_features))
    assert np.array_equal(region.contains(X), reference.predict([region], X)[:, 0])


@pytest.mark.parametrize("n_features", [2, 10, 64, 65])
@pytest.mark.parametrize(("x_scale", "normal_scale"), [(1, 1), (1e3, 1), (1e-42, 1), (1, 1e-42), (1e45, 1), (1, 1e45)])
def test_rows_that_all_but_touch_a_face_are_judged_in_double_precision(n_features, x_scale, normal_scale):
    rng = np.random.default_rng(n_features)
    for distance in 10.0 ** np.arange(-16, -1):
        apex, normals, X = rng.random(n_features), rng.normal(size=(2, n_features)), rng.random((600, n_features))
        heights = distance * rng.choice([-1, 1], len(X))
        X += np.outer(heights - (X - apex) @ normals[0], normals[0]) / (normals[0] @ normals[0])
        region, X = Region(apex * x_scale, normals * normal_scale), X * x_scale
        in_order = [np.cumsum(normal * (X - region.apex), axis=1)[:, -1] >= 0 for normal in region.normals]
        assert np.array_equal(region.contains(X), np.all(in_order, axis=0))


def test_a_region_cannot_be_changed():
    apex = np.array([0.5, 0.5])
    region = Region(apex, [1, 0])
    apex[0] = 9
    assert region.apex[0] == 0.5
    with pytest.raises(ValueError, match="read-only"):
        region.normals[0, 0] = 2
    with pytest.raises(AttributeError):
        region.apex = apex


def test_regions_compare_and_hash_by_value():
    region = Region([0.0, 1], [1, 0])
    assert len({region, Region([-0.0, 1], [[1, 0]]), region.replace()}) == 1
    assert region.replace(apex=[0, 2]) == Region([0, 2], [1, 0]) != region
    assert Region([1, 1], [[1, 1], [1, 1]]) != Region([1, 1, 1], [1, 1, 1])


def test_a_copy_shares_the_remembered_column_and_a_pickle_drops_it(X):
    region = random_region(6, 3)
    before = pickle.dumps(region)
    remembered_columns([region], Inputs([X]))
    assert copy.copy(region) is copy.deepcopy(region) is region
    assert pickle.dumps(region) == before
    assert pickle.loads(before) == region


def test_a_remembered_column_is_never_served_for_other_inputs(X):
    regions = [random_region(6, 1) for _ in range(5)]
    for rows in (X, 1 - X, X[:199], X[:60], X):
        inputs = Inputs([rows])
        regions[-1] = random_region(6, 1)
        remembered_columns(regions[:1], inputs)
        assert np.array_equal(inputs.unpack(remembered_columns(regions, inputs)), reference.predict(regions, rows))


@pytest.mark.parametrize(
    ("apex", "normals", "words"),
    [([0, 0], [1, 0, 0], "shape"), ([0, np.nan], [1, 0], "finite"), ([0, 0], [[1, 0], [0, 0]], "all zeros")],
)
def test_bad_geometry_is_refused(apex, normals, words):
    with pytest.raises(ValueError, match=words):
        Region(apex, normals)


def test_a_subclass_is_refused_since_the_kernels_would_ignore_it():
    with pytest.raises(TypeError, match="cannot be subclassed"):
        type("Ball", (Region,), {})
