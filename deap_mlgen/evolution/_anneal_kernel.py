"""Simulated annealing over one label at a time."""

import math
from typing import NamedTuple

import numpy as np

from .._compile import helper, kernel
from .._random_kernel import below, log_uniform, normal, uniform
from ..hypothesis._geometry_kernel import cut, dot
from ._goal import HELD_OUT_WEIGHT, Goal
from ._guide_kernel import note_pulls, turn_downhill
from ._loss_kernel import errors, mean_ir_error, soft_penalty, tuned_loss, twin_penalty, wrong_rows
from ._moves_kernel import SLIDE, TURN_DOWNHILL, Scene, load, propose
from ._shape_kernel import Draft, copy_shape, copy_values, find_axis, level_at, level_for, measure_depths, slide, spread
from ._tally_kernel import (
    CONSTANT,
    DOMINANT,
    DRIFT,
    MISCORRELATED,
    MISCOUNTED,
    N_TOTALS,
    POSITIVES,
    REPEATED,
    Tally,
    contribution,
    insert,
    withdraw,
)

MOVES_PER_VISIT = 8


class Climate(NamedTuple):
    """How moves are chosen and judged, for one stretch of the schedule."""

    temperature: float
    guard_weight: float
    stiffness: np.ndarray  # for the cardinality, the dependency and MeanIR
    multipliers: np.ndarray  # (splits, 2), of the augmented Lagrangian
    move_odds: np.ndarray  # cumulative
    held_out: float = HELD_OUT_WEIGHT  # the weight of a twin's other splits
    stride: float = 1.0  # scales the turns downhill


class Best(NamedTuple):
    loss: np.ndarray  # one element
    shapes: np.ndarray
    n_faces: np.ndarray
    outdated: np.ndarray  # the labels that have moved since


@helper
def energy(totals: np.ndarray, n_rows: np.ndarray, goal: Goal, climate: Climate) -> float:
    """Return the tuned loss, with the step at the tolerance relaxed into a spring that the schedule tightens."""
    wrong = climate.guard_weight * wrong_rows(totals, n_rows, goal)
    if goal.twin:
        return twin_penalty(totals, n_rows, goal, climate.held_out) + wrong
    total = soft_penalty(totals, n_rows, goal) + wrong
    if goal.mean_ir:
        total += climate.stiffness[2] * math.log1p(mean_ir_error(totals, 0, goal)) ** 2
    faults = (goal.constant > 0) * totals[0, CONSTANT] + (goal.repeated > 0) * totals[0, REPEATED]
    total += climate.guard_weight * (faults + (goal.dominant > 0) * totals[0, DOMINANT])
    for split in range(len(n_rows)):
        cardinality, dependency = errors(totals, n_rows, split, goal)
        total += cardinality * (climate.multipliers[split, 0] + climate.stiffness[0] * cardinality)
        total += dependency * (climate.multipliers[split, 1] + climate.stiffness[1] * dependency)
    return total


@helper
def _energy_with(
    part: np.ndarray, copies: int, tally: Tally, goal: Goal, climate: Climate, totals: np.ndarray
) -> float:
    for split in range(len(totals)):
        for total in range(N_TOTALS):
            totals[split, total] = tally.totals[split, total] + part[split, total]
        for total in (DRIFT, MISCOUNTED, MISCORRELATED):
            totals[split, total] += (copies - 1) * part[split, total]
    return energy(totals, tally.n_rows, goal, climate)


@helper
def _column_sum(matrix: np.ndarray, column: int) -> float:
    total = 0.0
    for row in range(len(matrix)):
        total += matrix[row, column]
    return total


@helper
def _wanted_count(state: np.ndarray, tally: Tally, goal: Goal, label: int, count: float, sliding: bool) -> int:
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
        if goal.has_frequencies:
            count = tally.wanted.frequencies[label] * all_rows
    elif sliding or choice < 0.6:
        count += normal(state) * (1 + count * log_uniform(state, 0.01, 0.3))
    return int(min(max(count, 1.0), all_rows) + 0.5)


@helper
def _choose_level(
    label: int, count: float, sliding: bool, scene: Scene, tally: Tally, goal: Goal, draft: Draft
) -> float:
    """Return how far to slide: to the label's own number of training rows if it has one, or else to a drawn size."""
    slides, step = dot(draft.axis, draft.axis) > 0, 0.1 * spread(draft, scene.deviations)
    if goal.exact_counts:
        rounding, (least, most) = 0.5 if goal.twin else uniform(scene.state), tally.wanted.count_ranges[label]
        wanted = int(min(max(tally.wanted.frequencies[label] * tally.n_rows[0] + rounding, least), most))
        place = 0.1 + 0.8 * uniform(scene.state)
        return level_at(draft.depths[: tally.n_rows[0]], wanted, step / 8, place) if slides else 0.0
    wanted = _wanted_count(scene.state, tally, goal, label, count, sliding)
    return level_for(draft.depths, wanted, min(wanted // 100, len(scene.ceilings) // 500), step) if slides else 0.0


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
    copies = 0
    for other in range(n_labels - 1, label - 1, -1):  # its repeats, and last the label itself
        if scene.leaders[other] == label:
            withdraw(tally, other, current.column, part)
            copies += 1
    if goal.twin:
        note_pulls(scene.guide, tally, label, part, climate.held_out)
    load(scene, label, current)
    _survey(current, scene)
    now, moved = _energy_with(part, copies, tally, goal, climate, totals), False
    for _ in range(n_moves):
        move, odds = 0, uniform(state)
        while odds > climate.move_odds[move]:
            move += 1
        count, candidate = _column_sum(part, POSITIVES), current
        if move != SLIDE:
            model = propose(move, scene, tally, current, draft)
            if move == TURN_DOWNHILL:
                moments = scene.centre, scene.deviations
                turn_downhill(
                    state, scene.guide, tally, goal, scene.rows, moments, count, climate.stride, current, draft
                )
            count = count if model < 0 else _column_sum(tally.counts, model)
            _survey(draft, scene)
            candidate = draft
        level = _choose_level(label, count, move == SLIDE, scene, tally, goal, candidate)
        cut(candidate.depths, np.float32(level), draft.column)
        contribution(tally, label, n_labels, draft.column, tried)
        then = _energy_with(tried, copies, tally, goal, climate, totals)
        if then - now < -climate.temperature * math.log(1 - uniform(state)):
            slide(candidate, level)
            if move == SLIDE:
                copy_values(draft.column, current.column)
            else:
                current, draft = draft, current
            now, moved, part, tried = then, True, tried, part
            if goal.twin:
                note_pulls(scene.guide, tally, label, part, climate.held_out)
    for other in range(label, n_labels):
        if scene.leaders[other] == label:
            if other != label:
                contribution(tally, other, n_labels, current.column, part)
            insert(tally, other, current.column, part)
            copy_shape(current.shape, scene.shapes[other])
            scene.n_faces[other] = current.n_faces[0]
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
