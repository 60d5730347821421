"""A boundary drift: a new concept in which every label has moved, and the labels' distribution is kept."""

import warnings
from dataclasses import replace

import numpy as np

from .. import measures
from .._common.matrices import Floats
from ..generator import (
    CONFIRMING_ROWS,
    Problem,
    Search,
    Settings,
    TargetMissedWarning,
    build,
    check_twin,
    measure_unexplained,
    origin_of,
    style_of,
)
from ._concepts import Concept, Rotation

_N_ROTATIONS = 30  # that are tried
_N_TWINS = 3  # that are tried
_PILOT_ROWS = 2_000
_PILOT_ROWS_PER_LABEL = 50
_MOST_ALIKE = 0.9  # the correlation of a label that has moved with its old self
# What a twin may differ by: a share of each frequency, the dependency, and each pair's correlation.
_FREQUENCY_SHARE, _DEPENDENCY_ERROR, _CORRELATION_ERROR = 0.03, 0.01, 0.05
_STANDARD_ERRORS = 5


def drift_boundaries(
    old: Concept, settings: Settings, rng: np.random.Generator, *, incremental: bool
) -> tuple[Concept, Rotation | None]:
    """Return the next concept and any exact way to it. `settings` are those of the benchmark that is drifting."""
    inputs = old.problem.inputs
    problem = old.problem
    pilot = inputs.draw(rng, _PILOT_ROWS + _PILOT_ROWS_PER_LABEL * len(problem.hypothesis))
    is_symmetric = inputs.source in ("uniform", "normal")
    if is_symmetric and inputs.n_features > 1:
        for _ in range(_N_ROTATIONS):
            rotation = Rotation.draw(old, rng)
            if _has_moved(old, rotation.end, pilot):
                return rotation.end, rotation
    if incremental:
        raise ValueError(
            "an incremental boundary drift keeps the labels' distribution only by turning two or more uniform or "
            "normal inputs, and here no turn moves every label; make the change sudden or gradual"
        )
    mirrored = replace(old, is_mirrored=old.is_mirrored ^ (old.order < inputs.n_features))
    if is_symmetric and _has_moved(old, mirrored, pilot):
        return mirrored, None
    for _ in range(_N_TWINS):
        twin = _twin_of(problem, settings, rng)
        if _has_moved(old, Concept.of(twin), pilot) and _are_alike(problem, twin, rng):
            return Concept.of(twin), None
    raise ValueError(
        "no boundary drift was found that moves every label and keeps the labels' distribution on these inputs; "
        "change to another benchmark with the same settings, or use more uniform or normal inputs"
    )


def _has_moved(old: Concept, new: Concept, pilot: Floats) -> bool:
    before, after = (Y - Y.mean(axis=0) for Y in (old.label(pilot), new.label(pilot)))
    spreads = np.sqrt((before**2).sum(axis=0) * (after**2).sum(axis=0))
    return bool(np.all((before * after).sum(axis=0) <= _MOST_ALIKE * spreads))  # a constant label has nowhere to go


def _twin_of(problem: Problem, settings: Settings, rng: np.random.Generator) -> Problem:
    """Return a problem with the same inputs, frequencies and correlations, whose boundaries are found anew."""
    Y = problem.many_labels(rng, CONFIRMING_ROWS)[:]
    names = ("n_features", "n_faces", "n_hidden", "distribution", "allow_unlabeled")
    kept = {name: getattr(settings, name) for name in names}
    kept |= style_of(problem.hypothesis, settings) | {"n_train": 1, "n_validation": 0, "n_test": 0}
    kept |= {"hierarchy": settings.rules.hierarchy, "exclusive": settings.rules.exclusive}
    if problem.hypothesis.jitter is not None:
        kept |= measure_unexplained(problem, rng)._asdict()
    with warnings.catch_warnings(action="ignore", category=TargetMissedWarning):
        return origin_of(build(check_twin(Y, Search(), **kept), Search(), rng, False))[0]


def _are_alike(problem: Problem, twin: Problem, rng: np.random.Generator) -> bool:
    Y, other = (each.many_labels(rng, CONFIRMING_ROWS) for each in (problem, twin))
    counts = measures.label_counts(Y)
    other_counts = measures.label_counts(other)
    return bool(
        np.all(np.abs(other_counts - counts) <= _FREQUENCY_SHARE * counts + _STANDARD_ERRORS * np.sqrt(counts))
        and abs(other_counts.sum() - counts.sum()) <= _FREQUENCY_SHARE / 3 * counts.sum()
        and abs(measures.dependency(other) - measures.dependency(Y)) <= _DEPENDENCY_ERROR
        and np.abs(measures.label_correlations(other) - measures.label_correlations(Y)).max() <= _CORRELATION_ERROR
    )
