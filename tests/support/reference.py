"""Slow and obvious versions of the formulas, and what else the tests share."""

import itertools
import random
import warnings

import numpy as np
import pytest

from deap_mlgen import TargetMissedWarning, generate

SPLITS = ("train", "validation", "test")


def predict(regions, X):
    return np.column_stack([((X - region.apex) @ region.normals.T >= 0).all(axis=1) for region in regions]).astype(int)


def dense(X):
    return X.toarray() if hasattr(X, "toarray") else X


def correlation_error(Y, other):
    """The root mean square difference over all pairs of labels; a constant label's correlations are 0."""
    with np.errstate(invalid="ignore", divide="ignore"):
        first, second = (np.nan_to_num(np.corrcoef(each, rowvar=False)) for each in (Y, other))
    return np.sqrt(np.mean((first - second)[np.triu_indices(len(first), 1)] ** 2))


def dependency(Y, signed=False):
    weighted = weights = 0
    for first, second in itertools.combinations(np.asarray(Y).T, 2):
        correlation = np.corrcoef(first, second)[0, 1] if first.std() and second.std() else 0
        common = np.sum((first == 1) & (second == 1))
        weighted += (correlation if signed else abs(correlation)) * common
        weights += common
    return weighted / weights if weights else 0.0


def angles(region):
    units = region.normals / np.linalg.norm(region.normals, axis=1, keepdims=True)
    return np.degrees(np.arccos(units[1:] @ units[0]))


def assert_on_target(benchmark, cardinality, wanted_dependency, signed=False):
    for split in SPLITS:
        dataset = getattr(benchmark, split)
        if len(dataset.Y):
            assert dataset.Y.sum(axis=1).mean() == pytest.approx(cardinality, abs=0.02 + 1e-9)  # the edge is a hit
            assert dependency(dataset.Y, signed) == pytest.approx(wanted_dependency, abs=0.005)
        assert np.array_equal(benchmark.hypothesis.predict(dataset.X), dataset.Y)
    Y = benchmark.train.Y
    assert 0 < Y.mean(axis=0).min() <= Y.mean(axis=0).max() <= 0.9
    assert np.unique(Y, axis=1).shape == Y.shape
    assert benchmark.converged is True


def assert_same_benchmark(first, second):
    for split in SPLITS:
        one, other = getattr(first, split), getattr(second, split)
        assert type(one.X) is type(other.X)
        assert np.array_equal(dense(one.X), dense(other.X))
        assert (one.feature_kinds, one.categories) == (other.feature_kinds, other.categories)
        assert np.array_equal(one.Y, other.Y)
        assert (one.feature_names, one.label_names) == (other.feature_names, other.label_names)
    assert (first.hypothesis, first.hypothesis.stages) == (second.hypothesis, second.hypothesis.stages)
    for part in ("hidden", "probabilities", "source_rows", "original_correlations"):
        np.testing.assert_equal(getattr(first, part), getattr(second, part))
    assert first.report == second.report
    assert (first.logbook, first.logbook.header) == (second.logbook, second.logbook.header)


def generate_quietly(n_labels=8, **arguments):
    """Generate a small benchmark, by the quicker fit, where a missed target is beside the point."""
    usual = {"cardinality": 2.5, "dependency": 0.3, "fit": "splits", "random_state": 0}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", TargetMissedWarning)
        return generate(n_labels, **usual | arguments)


def random_penalty(Y):
    """Draws from both global generators. It is here since a spawned worker cannot import a test module."""
    return Y[np.random.randint(len(Y), size=20), random.randrange(Y.shape[1])].mean()
