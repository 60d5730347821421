"""Simulated annealing over one label at a time."""

import math
from typing import NamedTuple

import numpy as np

from .._compile import helper, kernel
from .._random_kernel import below, log_uniform, normal, uniform
from ..hypothesis._geometry_kernel import cut, dot
from ._goal import Goal
from ._loss_kernel import errors, soft_penalty, tuned_loss
from ._moves_kernel import SLIDE, Scene, load, propose
from ._shape_kernel import Draft, copy_shape, copy_values, find_axis, level_for, measure_depths, slide
from ._tally_kernel import CONSTANT, DOMINANT, N_TOTALS, POSITIVES, REPEATED, Tally, contribution, insert, withdraw

MOVES_PER_VISIT = 8


class Climate(NamedTuple):
    """How moves are chosen and judged, for one stretch of the schedule."""

    temperature: float
    guard_weight: float
    stiffness: np.ndarray  # for the cardinality and the dependency
    multipliers: np.ndarray  # (splits, 2), of the augmented Lagrangian
    move_odds: np.ndarray  # cumulative


class Best(NamedTuple):
    loss: np.ndarray  # one element
    shapes: np.ndarray
    n_faces: np.ndarray
    outdated: np.ndarray  # the labels that have moved since


@helper
def energy(totals: np.ndarray, n_rows: np.ndarray, goal: Goal, climate: Climate) -> float:
    """Return the tuned loss, with the step at the tolerance relaxed into a spring that the schedule tightens."""
    total = soft_penalty(totals, n_rows, goal)
    faults = (goal.constant > 0) * totals[0, CONSTANT] + (goal.repeated > 0) * totals[0, REPEATED]
    total += climate.guard_weight * (faults + (goal.dominant > 0) * totals[0, DOMINANT])
    for split in range(len(n_rows)):
        cardinality, dependency = errors(totals, n_rows, split, goal)
        total += cardinality * (climate.multipliers[split, 0] + climate.stiffness[0] * cardinality)
        total += dependency * (climate.multipliers[split, 1] + climate.stiffness[1] * dependency)
    return total


@helper
def _energy_with(part: np.ndarray, tally: Tally, goal: Goal, climate: Climate, totals: np.ndarray) -> float:
    for split in range(len(totals)):
        for total in range(N_TOTALS):
            totals[split, total] = tally.totals[split, total] + part[split, total]
    return energy(totals, tally.n_rows, goal, climate)


@helper
def _column_sum(matrix: np.ndarray, column: int) -> float:
    total = 0.0
    for row in range(len(matrix)):
        total += matrix[row, column]
    return total


@helper
def _wanted_count(state: np.ndarray, tally: Tally, goal: Goal, count: float, sliding: bool) -> int:
    """Choose a label's size over all splits: near `count`, nearer the cardinality, or anything."""
    all_rows = 0.0
    for rows in tally.n_rows:
        all_rows += rows
    choice = uniform(state)
    if choice < 0.35:
        shortfall = goal.cardinality * all_rows - _column_sum(tally.totals, POSITIVES) - count
        count = max(count + shortfall * uniform(state), count / 4)
    elif sliding and choice < 0.42:
        count = log_uniform(state, 2.0, all_rows)
    elif sliding and choice < 0.5:
        count = goal.cardinality * all_rows / goal.n_labels
    elif sliding or choice < 0.6:
        count += normal(state) * (1 + count * log_uniform(state, 0.01, 0.3))
    return int(min(max(count, 1.0), all_rows) + 0.5)


@helper
def _spread(draft: Draft, deviations: np.ndarray) -> float:
    """Return about the standard deviation of a row's depth."""
    variance = 0.0
    for feature in range(len(deviations)):
        variance += (draft.faces[0, feature] * deviations[feature]) ** 2
    return math.sqrt(variance)


@helper
def _survey(draft: Draft, scene: Scene) -> None:
    find_axis(draft)
    measure_depths(draft, scene.rows, scene.centre, scene.ceilings, scene.heights)


@helper
def visit(
    label: int, n_moves: int, scene: Scene, tally: Tally, goal: Goal, climate: Climate, current: Draft, draft: Draft
) -> bool:
    """Try `n_moves` moves on one label, and return whether any was kept."""
    state, n_labels = scene.state, goal.n_labels
    part, tried, totals = scene.parts[0], scene.parts[1], scene.parts[2]
    withdraw(tally, label, current.column, part)
    load(scene, label, current)
    _survey(current, scene)
    now, moved = _energy_with(part, tally, goal, climate, totals), False
    for _ in range(n_moves):
        move, odds = 0, uniform(state)
        while odds > climate.move_odds[move]:
            move += 1
        count, candidate = _column_sum(part, POSITIVES), current
        if move != SLIDE:
            model = propose(move, scene, tally, current, draft)
            count = count if model < 0 else _column_sum(tally.counts, model)
            _survey(draft, scene)
            candidate = draft
        wanted, level = _wanted_count(state, tally, goal, count, move == SLIDE), 0.0
        if dot(candidate.axis, candidate.axis):
            slack = min(wanted // 100, len(scene.ceilings) // 500)
            level = level_for(candidate.depths, wanted, slack, 0.1 * _spread(candidate, scene.deviations))
        cut(candidate.depths, np.float32(level), draft.column)
        contribution(tally, label, n_labels, draft.column, tried)
        then = _energy_with(tried, tally, goal, climate, totals)
        if then - now < -climate.temperature * math.log(1 - uniform(state)):
            slide(candidate, level)
            if move == SLIDE:
                copy_values(draft.column, current.column)
            else:
                current, draft = draft, current
            now, moved, part, tried = then, True, tried, part
    insert(tally, label, current.column, part)
    copy_shape(current.shape, scene.shapes[label])
    scene.n_faces[label] = current.n_faces[0]
    return moved


@kernel
def anneal(
    n_moves: int,
    labels: np.ndarray,
    stop_on_target: bool,
    scene: Scene,
    tally: Tally,
    goal: Goal,
    climate: Climate,
    drafts: tuple[Draft, Draft],
    best: Best,
) -> int:
    """Make up to `n_moves` moves on `labels`, keeping the best state. Return the number made."""
    made = 0
    while made < n_moves and not (stop_on_target and best.loss[0] < 1):
        label, batch = labels[below(scene.state, len(labels))], min(MOVES_PER_VISIT, n_moves - made)
        made += batch
        if not visit(label, batch, scene, tally, goal, climate, drafts[0], drafts[1]):
            continue
        best.outdated[label] = True
        loss = tuned_loss(tally.totals, tally.n_rows, goal)
        if loss < best.loss[0]:
            best.loss[0] = loss
            for other in range(goal.n_labels):
                if best.outdated[other]:
                    copy_shape(scene.shapes[other], best.shapes[other])
                    best.n_faces[other], best.outdated[other] = scene.n_faces[other], False
    return made
