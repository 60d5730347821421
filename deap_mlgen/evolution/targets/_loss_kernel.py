"""The two recipes' losses, from the totals of a tally."""

import math

import numpy as np

from ..._common.compile import bare_kernel, helper
from ._tally_kernel import (
    CAP_EXCESS,
    COMMON,
    CONSTANT,
    CORRELATED,
    DOMINANT,
    DRIFT,
    EMPTY,
    FOURTH_POWERS,
    LABELED,
    LABELSETS,
    LARGEST,
    MISCORRELATED,
    MISCOUNTED,
    MISSIZED,
    OVER_CAP,
    POSITIVES,
    RECIPROCALS,
    REPEATED,
    SCUMBLE,
    within,
)
from ._terms import FREE, HELD_OUT_WEIGHT, Terms

_INSIDE = 1 - 1e-7  # a miss is measured from just inside the tolerance, so that the edge has a distance too
_PAPER_EXCESS_WEIGHT = 1e-3  # what eq. 17 charges for an error of one tolerance in the cardinality
_SMALLEST_TOLERANCE = 1e-6
_PAIR_WEIGHT = 0.1
_CAP_EXCESS_WEIGHT = 10.0
_DRIFT_WEIGHT = 1.0
_MEAN_IR_WEIGHT = 0.1
_TWIN_UNLABELED_WEIGHT = 0.01
_FEW_LABELS = 12
_LABELSETS_WEIGHT = 0.01  # against a twin's squared correlation error


@helper
def errors(totals: np.ndarray, n_rows: np.ndarray, split: int, terms: Terms) -> tuple[float, float]:
    """Return one split's cardinality and dependency, each less its target."""
    common = totals[split, COMMON]
    dependency = totals[split, CORRELATED] / common if common else 0.0
    rows = max(totals[split, LABELED], 1.0) if terms.labeled_rows_only else n_rows[split]
    return totals[split, POSITIVES] / rows - terms.cardinality, dependency - terms.dependency


@helper
def mean_ir_error(totals: np.ndarray, split: int, terms: Terms) -> float:
    """Return one split's MeanIR over its target, less 1. A label on no row is left out."""
    empty = totals[split, EMPTY]
    mean_ir = totals[split, LARGEST] * (totals[split, RECIPROCALS] - empty) / max(terms.n_labels - empty, 1.0)
    return max(mean_ir, 1.0) / terms.mean_ir - 1


@helper
def _squared_errors(totals: np.ndarray, split: int, terms: Terms) -> float:
    return max(totals[split, MISCORRELATED] + terms.squared_correlations, 0.0)


@helper
def n_pairs(terms: Terms) -> float:
    return max(terms.n_labels * (terms.n_labels - 1) / 2, 1.0)


def independent_error(terms: Terms) -> float:
    """Return the twin error of labels with no correlation."""
    return math.sqrt(terms.squared_correlations / n_pairs(terms))


def twin_error(totals: np.ndarray, terms: Terms) -> float:
    """Return the root mean square error of the training labels' correlations."""
    return math.sqrt(_squared_errors(totals, 0, terms) / n_pairs(terms))


@helper
def split_weight(n_rows: np.ndarray, split: int, held_out: float) -> float:
    return held_out * min(n_rows[split] / n_rows[0], 1.0) if split else 1.0


@helper
def sizes_weight(terms: Terms) -> float:
    """Many labels each have little effect on a row's size, and a small gain there would cost many correlations."""
    return min(_FEW_LABELS / terms.n_labels, 1.0) ** 1.5


@helper
def labelsets_cost(n_labelsets: float, terms: Terms) -> float:
    """Return what a twin pays for its number of labelsets. It is bounded, since that may be far out of reach."""
    if not terms.labelsets or terms.labelsets_tolerance < FREE:
        return 0.0
    return _LABELSETS_WEIGHT * ((n_labelsets - terms.labelsets) / (n_labelsets + terms.labelsets)) ** 2


@helper
def twin_distance(totals: np.ndarray, n_rows: np.ndarray, terms: Terms, held_out: float) -> float:
    """Return the twin error, with the other splits' errors, and those of the rows' labelsets, under its root."""
    squares = 0.0
    for split in range(len(n_rows)):
        drift = max(totals[split, DRIFT], 0.0) if split else 0.0
        squares += split_weight(n_rows, split, held_out) * (_squared_errors(totals, split, terms) + drift)
    labelsets = labelsets_cost(totals[0, LABELSETS], terms)
    return math.sqrt(squares / n_pairs(terms) + sizes_weight(terms) * totals[0, MISSIZED] + labelsets)


@helper
def twin_penalty(totals: np.ndarray, n_rows: np.ndarray, terms: Terms, held_out: float) -> float:
    surplus = max(1 - totals[0, LABELED] / n_rows[0] - terms.unlabeled_share, 0.0)
    return twin_distance(totals, n_rows, terms, held_out) + _TWIN_UNLABELED_WEIGHT * terms.unlabeled * surplus


@helper
def wrong_rows(totals: np.ndarray, n_rows: np.ndarray, terms: Terms) -> float:
    """Return the rows by which the counts are off, plus those that must have a label and have none."""
    wrong = totals[0, MISCOUNTED]
    for split in range(len(n_rows) if terms.label_every_row else 0):
        wrong += n_rows[split] - totals[split, LABELED]
    return wrong


@helper
def guard_penalty(totals: np.ndarray, terms: Terms) -> float:
    """Return the weighted shares of constant, repeated and dominant training labels."""
    faults = terms.constant * totals[0, CONSTANT] + terms.repeated * totals[0, REPEATED]
    return (faults + terms.dominant * totals[0, DOMINANT]) / terms.n_labels


@helper
def soft_penalty(totals: np.ndarray, n_rows: np.ndarray, terms: Terms) -> float:
    """Return the weighted penalties for unlabelled rows and uneven labels, averaged over the rows of all splits."""
    if terms.twin:
        return twin_penalty(totals, n_rows, terms, HELD_OUT_WEIGHT)
    total = 0.0
    all_rows = 0
    for split, rows in enumerate(n_rows):
        high_count = math.sqrt(math.sqrt(max(totals[split, FOURTH_POWERS] / terms.n_labels, 1.0)))
        uneven = math.log(max(high_count * totals[split, RECIPROCALS] / terms.n_labels, 1.0))
        total += terms.unlabeled * (rows - totals[split, LABELED]) + terms.uneven * rows * uneven
        if terms.has_frequencies:  # those and MeanIR bind only the training split, and the others are kept near
            total += rows * _DRIFT_WEIGHT * max(totals[split, DRIFT], 0.0)
            if terms.mean_ir:
                total += rows * _MEAN_IR_WEIGHT * abs(mean_ir_error(totals, split, terms))
        all_rows += rows
    return total / all_rows


@helper
def over_cap(totals: np.ndarray) -> float:
    """Return a penalty that is 0 when no pair's correlation is over the cap, on any split."""
    penalty = 0.0
    for split in range(len(totals)):
        if totals[split, OVER_CAP]:
            penalty += _PAIR_WEIGHT * totals[split, OVER_CAP] + _CAP_EXCESS_WEIGHT * totals[split, CAP_EXCESS]
    return penalty


@helper
def row_errors(totals: np.ndarray, terms: Terms) -> tuple[tuple[float, float], tuple[float, float]]:
    """Return the error and the tolerance of the labelsets, and of SCUMBLE."""
    labelsets = totals[0, LABELSETS] - terms.labelsets, terms.labelsets_tolerance
    return labelsets, (totals[0, SCUMBLE] - terms.scumble, terms.scumble_tolerance)


@helper
def _past(error: float, tolerance: float) -> float:
    return max(abs(error) - _INSIDE * tolerance, 0.0) / max(tolerance, _SMALLEST_TOLERANCE)


@helper
def _miss(totals: np.ndarray, n_rows: np.ndarray, terms: Terms, excess: float) -> tuple[float, bool]:
    """Return the errors past their tolerances, in tolerances, plus the guards; and whether that is on target."""
    distance = guard_penalty(totals, terms) + wrong_rows(totals, n_rows, terms) + excess + over_cap(totals)
    hit = distance == 0
    for error, tolerance in row_errors(totals, terms):
        distance += _past(error, tolerance)
        hit &= within(error, tolerance)
    if terms.mean_ir:
        error = mean_ir_error(totals, 0, terms)
        distance += max(abs(error) / terms.mean_ir_tolerance - _INSIDE, 0.0)
        hit &= within(error * terms.mean_ir, terms.mean_ir_tolerance * terms.mean_ir)
    for split in range(0 if terms.twin else len(n_rows)):
        cardinality, dependency = errors(totals, n_rows, split, terms)
        for error, tolerance in ((cardinality, terms.cardinality_tolerance), (dependency, terms.dependency_tolerance)):
            distance += _past(error, tolerance)
            hit &= within(error, tolerance)
    return distance, hit


@bare_kernel
def tuned_loss(totals: np.ndarray, n_rows: np.ndarray, terms: Terms, excess: float) -> float:
    """Return a loss that is under 1 on target and over 1 off it, so that no penalty can outweigh the targets.

    `excess` is the miss of the targets that have no compiled term.
    """
    distance, hit = _miss(totals, n_rows, terms, excess)
    soft = soft_penalty(totals, n_rows, terms)
    return (0.0 if hit else 1 + distance) + soft / (1 + soft)


@helper
def preference(totals: np.ndarray, n_rows: np.ndarray, terms: Terms, excess: float) -> float:
    """Return the tuned loss, but rank a hit at the very edge of a tolerance between the other hits and the misses."""
    distance, hit = _miss(totals, n_rows, terms, excess)
    soft = soft_penalty(totals, n_rows, terms)
    if hit and distance:
        return 1 + 1e-9 * soft / (1 + soft)
    return (1 + distance if distance else 0.0) + soft / (1 + soft)


@bare_kernel
def paper_loss(totals: np.ndarray, n_rows: np.ndarray, terms: Terms, excess: float, gamma: float) -> float:
    """Return eq. 17, averaged over the splits, plus the penalties and the errors of any further targets."""
    distance = 0.0
    for split in range(0 if terms.twin else len(n_rows)):
        cardinality, dependency = errors(totals, n_rows, split, terms)
        cardinality *= terms.cardinality_tolerance < FREE
        dependency *= terms.dependency_tolerance < FREE
        distance += gamma * abs(dependency) + (1 - gamma) * abs(cardinality) / 10
    # Summed, the frequencies' errors would drown a twin's error, which is a mean.
    miscounted = totals[0, MISCOUNTED] / n_rows[0] / (terms.n_labels if terms.twin else 1)
    loss = distance / len(n_rows) + guard_penalty(totals, terms) + soft_penalty(totals, n_rows, terms) + miscounted
    for error, tolerance in row_errors(totals, terms):
        excess += _past(error, tolerance)
    return loss + _PAPER_EXCESS_WEIGHT * (excess + over_cap(totals))
