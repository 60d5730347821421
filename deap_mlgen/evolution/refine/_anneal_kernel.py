"""Simulated annealing over one label at a time."""

import math
from typing import NamedTuple

import numpy as np

from ..._common.compile import bare_kernel, helper
from ..._common.random_kernel import below, log_uniform, normal, uniform
from ..._common.reference_kernel import by_reference
from ...hypothesis._rules_kernel import Conditions
from ...hypothesis.shapes._geometry_kernel import add_offsets, cut
from ..targets._loss_kernel import (
    errors,
    mean_ir_error,
    over_cap,
    preference,
    row_errors,
    soft_penalty,
    twin_penalty,
    wrong_rows,
)
from ..targets._rows_kernel import RowSummary, measure_rows, summarise, take_column
from ..targets._tally_kernel import (
    CONSTANT,
    DOMINANT,
    LABELSETS,
    MISCOUNTED,
    MISSIZED,
    N_TOTALS,
    POSITIVES,
    REPEATED,
    SCUMBLE,
    SQUEEZED,
    Tally,
    contribution,
    insert,
    withdraw,
)
from ..targets._terms import FREE, HELD_OUT_WEIGHT, Terms
from ._dependents_kernel import RuleState, find_room, follow
from ._forms_kernel import n_idle_inputs
from ._gradient_kernel import Gradient, note_pulls, turn_downhill
from ._moves_kernel import SLIDE, TURN_DOWNHILL, load, propose
from ._shape_kernel import (
    Candidate,
    SearchState,
    add_jitter,
    copy_shape,
    copy_values,
    level_at,
    level_for,
    slide,
    survey,
)

MOVES_PER_VISIT = 8
_VACATED = -1.0  # the count of a visited label that has dependents, so that none takes its place for an empty label
# Only a root can cover a row. It would buy that by breaking the guard on dominant labels, too far for any repair.
_LARGEST_PARENT = 0.88
ANY_SIZE = (0.0, 1e12)


@by_reference
class CoolingStep(NamedTuple):
    """How moves are chosen and judged, for one stretch of the schedule."""

    temperature: float
    guard_weight: float
    coefficients: np.ndarray  # for the cardinality, the dependency, MeanIR, and any other target's error in tolerances
    multipliers: np.ndarray  # (splits, 2), of the augmented Lagrangian
    move_odds: np.ndarray  # cumulative
    held_out: float = HELD_OUT_WEIGHT  # the weight of a twin's other splits
    stride: float = 1.0  # scales the turns downhill
    room_weight: float = 0.0  # makes a twin's parents overlap enough for their common children
    sizes: tuple[float, float] = ANY_SIZE  # the range of a label's, as multiples of its planned or else the mean size


@by_reference
class Best(NamedTuple):
    loss: np.ndarray  # one element
    shapes: np.ndarray
    kinds: np.ndarray
    outdated: np.ndarray  # the labels that have moved since


@helper
def further_cost(squares: float, terms: Terms, schedule: CoolingStep) -> float:
    """Return the cost of the other targets' squared errors. It must not buy a hit with a twin's correlations."""
    return schedule.coefficients[3] * (math.log1p(squares) if terms.twin else squares)


@helper
def energy(totals: np.ndarray, n_rows: np.ndarray, terms: Terms, schedule: CoolingStep) -> float:
    """Return the tuned loss, with each target as a quadratic penalty whose coefficient the schedule raises."""
    wrong = schedule.guard_weight * (wrong_rows(totals, n_rows, terms) + over_cap(totals))
    labelsets, scumble = row_errors(totals, terms)
    squares = (labelsets[0] / max(labelsets[1], 1.0)) ** 2 + (scumble[0] / max(scumble[1], 1e-3)) ** 2
    wrong += further_cost(squares, terms, schedule)
    if terms.twin:
        return (
            twin_penalty(totals, n_rows, terms, schedule.held_out) + wrong + schedule.room_weight * totals[0, SQUEEZED]
        )
    total = soft_penalty(totals, n_rows, terms) + wrong
    if terms.mean_ir:
        total += schedule.coefficients[2] * math.log1p(mean_ir_error(totals, 0, terms)) ** 2
    faults = (terms.constant > 0) * totals[0, CONSTANT] + (terms.repeated > 0) * totals[0, REPEATED]
    total += schedule.guard_weight * (faults + (terms.dominant > 0) * totals[0, DOMINANT])
    for split in range(len(n_rows)):
        cardinality, dependency = errors(totals, n_rows, split, terms)
        total += cardinality * (schedule.multipliers[split, 0] + schedule.coefficients[0] * cardinality)
        total += dependency * (schedule.multipliers[split, 1] + schedule.coefficients[1] * dependency)
    return total


@helper
def _energy_with(part: np.ndarray, tally: Tally, terms: Terms, schedule: CoolingStep, totals: np.ndarray) -> float:
    for split in range(len(totals)):
        for total in range(N_TOTALS):
            totals[split, total] = tally.totals[split, total] + part[split, total]
    if terms.twin:  # it pays for no dependent's count, which that one's next visit restores
        totals[0, MISCOUNTED] = part[0, MISCOUNTED]
    return energy(totals, tally.n_rows, terms, schedule)


@helper
def _column_sum(matrix: np.ndarray, column: int) -> float:
    total = 0.0
    for row in range(len(matrix)):
        total += matrix[row, column]
    return total


@helper
def _wanted_count(
    state: SearchState, tally: Tally, terms: Terms, label: int, count: float, sliding: bool, sizes: tuple[float, float]
) -> int:
    """Choose a label's size over all splits: near `count`, nearer the cardinality, or anything."""
    rng, room, all_rows = state.rng, float(state.room[1]), 0.0
    for rows in tally.n_rows:
        all_rows += rows
    choice = uniform(rng)
    positives = _column_sum(tally.totals, POSITIVES)
    planned = terms.cardinality * all_rows / terms.n_labels
    if terms.cardinality_tolerance == FREE:
        choice = 0.35 + 0.65 * choice
        planned = (positives + count) / terms.n_labels
    if terms.has_frequencies:
        planned = tally.wanted.frequencies[label] * all_rows
    if choice < 0.35:
        shortfall = terms.cardinality * all_rows - positives - count
        count = max(count + shortfall * uniform(rng), count / 4)
    elif sliding and choice < 0.42:
        count = log_uniform(rng, 2.0, max(room, 2.0))
    elif sliding and choice < 0.5:
        count = planned
    elif sliding or choice < 0.6:
        count += normal(rng) * (1 + count * log_uniform(rng, 0.01, 0.3))
    count = min(max(count, sizes[0] * planned), sizes[1] * planned)
    if terms.dominant and tally.counts[0, label] == _VACATED:
        room = min(room, _LARGEST_PARENT * all_rows)
    return int(min(max(count, 1.0), room) + 0.5)


@helper
def _choose_level(
    label: int,
    count: float,
    sliding: bool,
    sizes: tuple[float, float],
    state: SearchState,
    tally: Tally,
    terms: Terms,
    candidate: Candidate,
) -> float:
    """Return how far to slide: to the label's own number of training rows if it has one, or else to a drawn size."""
    rng, depths, step = state.rng, candidate.depths, 0.1 * candidate.spread[0]
    if not step:
        return 0.0
    if terms.exact_counts:
        rounding = 0.5 if terms.twin else uniform(rng)
        ranges = tally.wanted.count_ranges
        wanted = tally.wanted.frequencies[label] * tally.n_rows[0] + rounding
        wanted = int(min(max(wanted, ranges[label, 0]), ranges[label, 1], float(state.room[0])))
        return level_at(depths[: tally.n_rows[0]], wanted, step / 8, 0.1 + 0.8 * uniform(rng))
    wanted = _wanted_count(state, tally, terms, label, count, sliding, sizes)
    return level_for(depths, wanted, min(wanted // 100, len(depths) // 500), step, step / 1000)


@helper
def _survey_label(candidate: Candidate, state: SearchState, label: int, n_labels: int, is_confined: bool) -> None:
    survey(candidate, state)
    add_jitter(candidate, state, label, n_labels)
    if is_confined:
        add_offsets(candidate.depths, state.barrier)


@helper
def _try_column(
    conditions: Conditions,
    rules: RuleState,
    summary: RowSummary,
    tally: Tally,
    terms: Terms,
    label: int,
    column: np.ndarray,
    part: np.ndarray,
) -> None:
    """Write into `part` what the column adds to the totals, once the label's dependents have followed it."""
    if follow(conditions, rules, tally, label, column) and len(summary.sizes):
        summarise(summary, tally, terms)
    contribution(tally, label, terms.n_labels, column, part)
    if len(summary.sizes):
        measure_rows(summary, terms, column, part)


@bare_kernel
def anneal(
    n_moves: int,
    labels: np.ndarray,
    stop_on_target: bool,
    state: SearchState,
    conditions: Conditions,
    rules: RuleState,
    gradient: Gradient,
    summary: RowSummary,
    tally: Tally,
    terms: Terms,
    schedule: CoolingStep,
    current: Candidate,
    candidate: Candidate,
    best: Best,
) -> int:
    """Make up to `n_moves` moves on `labels`, some at each visit to a label. Return the number made."""
    made, rng, n_labels = 0, state.rng, terms.n_labels
    while made < n_moves and not (stop_on_target and best.loss[0] < 1):
        label = labels[below(rng, len(labels))]
        batch = min(MOVES_PER_VISIT, n_moves - made)
        made += batch
        part, tried, totals = state.parts[0], state.parts[1], state.parts[2]
        withdraw(tally, label, current.column, part)
        has_dependents = rules.has_dependents[rules.n_apart + label]
        for split in range(len(totals) if has_dependents else 0):
            tally.counts[split, label] = _VACATED
        is_confined = find_room(state, conditions, rules, tally, label)
        if terms.twin:
            note_pulls(gradient, tally, label, part, schedule.held_out)
        if len(summary.sizes):
            for total in (LABELSETS, SCUMBLE, MISSIZED):  # the label's part holds the whole of each
                tally.totals[0, total] = 0.0
            summarise(summary, tally, terms)
            measure_rows(summary, terms, current.column, part)
        load(state, label, current)
        _survey_label(current, state, label, n_labels, is_confined)
        now = _energy_with(part, tally, terms, schedule, totals)
        moved = False
        for _ in range(batch):
            move = 0
            odds = uniform(rng)
            while odds > schedule.move_odds[move]:
                move += 1
            count = _column_sum(part, POSITIVES)
            chosen = current
            if move != SLIDE:
                model = propose(move, state, gradient, tally, current, candidate)
                if move == TURN_DOWNHILL and current.kind[0] > 0 and current.spread[0]:
                    if len(summary.sizes):
                        take_column(summary, terms, current.column)
                    turn_downhill(state, gradient, summary, tally, terms, count, schedule.stride, current, candidate)
                count = count if model < 0 else _column_sum(tally.counts, model)
                _survey_label(candidate, state, label, n_labels, is_confined)
                chosen = candidate
            level = _choose_level(label, count, move == SLIDE, schedule.sizes, state, tally, terms, chosen)
            if n_idle_inputs(chosen, level, state) > n_idle_inputs(current, 0.0, state):
                continue
            for word in range(len(candidate.column)):
                candidate.column[word] = cut(chosen.depths, word, np.float32(level))
            _try_column(conditions, rules, summary, tally, terms, label, candidate.column, tried)
            then = _energy_with(tried, tally, terms, schedule, totals)
            if then - now < -schedule.temperature * math.log(1 - uniform(rng)):
                slide(chosen, level)
                if move == SLIDE:
                    copy_values(candidate.column, current.column)
                else:
                    current, candidate = candidate, current
                now, moved, part, tried = then, True, tried, part
                if terms.twin:
                    note_pulls(gradient, tally, label, part, schedule.held_out)
        if has_dependents:
            _try_column(conditions, rules, summary, tally, terms, label, current.column, part)
        insert(tally, label, current.column, part)
        copy_values(current.column, rules.columns[rules.n_apart + label])
        copy_shape(current.shape, state.shapes[label])
        state.kinds[label] = current.kind[0]
        if moved and is_confined:  # the rules may yet allow the rows that the shape has outside them
            _survey_label(current, state, label, n_labels, False)
            inside = rules.insides[rules.n_apart + label]
            for word in range(len(inside)):
                inside[word] = current.column[word] | (cut(current.depths, word, np.float32(0)) & ~state.allowed[word])
        if moved:
            best.outdated[label] = True
            _keep_if_best(preference(tally.totals, tally.n_rows, terms, 0.0), state.shapes, state.kinds, best)
    return made


@helper
def _keep_if_best(loss: float, shapes: np.ndarray, kinds: np.ndarray, best: Best) -> None:
    if loss < best.loss[0]:
        best.loss[0] = loss
        for label in range(len(best.kinds)):
            if best.outdated[label]:
                copy_shape(shapes[label], best.shapes[label])
                best.kinds[label] = kinds[label]
                best.outdated[label] = False
