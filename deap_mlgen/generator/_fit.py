"""Which rows the search sees, and on which it is judged.

The population fit explores on a small sample, where moves are cheap, and repairs on larger ones. What then differs on
new rows is mostly the sampling error of the search's rows, which stays as the hypothesis moves a little. So after a
miss it aims off by that difference, and confirms on rows that are new again.
"""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from .._common.random import seeded_globals, stream
from ..evolution import Cardinality, Correlations, Dependency, Frequencies, Objective, Target, unlabeled_rows
from ..hypothesis import Hypothesis, fit_scaling
from ..measures import LabelBits, cardinality
from ._fitter import MEASURED_ROWS, Fitter
from ._problem import Problem, Rows
from ._runs import SLOW_LABELS
from ._search import Search, recipe_of
from ._settings import Settings
from ._splits import SplitInputs, fitted_splits, inputs_to_fit, population_splits, shown_problem
from ._unexplained import JUDGED_ROWS, TOLERANCE, Unexplained

CONFIRMING_ROWS = 200_000
_MOST_CONFIRMING_ROWS = 1_500_000
_MOST_CONFIRMING_CELLS = 1_500_000_000
_STANDARD_ERRORS = 2.5  # of the cardinality on the confirming rows, that fit in its tolerance
_FIRST_ROWS = 2_048
_FIRST_ROWS_PER_LABEL = 30
_GROWTH = 8
_OVERFIT = 10  # for each unit of dependency; chosen on random settings in the paper's ranges
_SEARCH_ROWS = 100_000
_MOST_SEARCH_CELLS = 20_000_000
_FURTHER_TARGETS_ROWS = 16_000  # their measures read every row again after each move
_MOST_ROUNDS = 5
_MOST_STARTS = 3
_MOST_REPAIRS = 12
_MOST_TUNING_ROWS = 65_536
_JITTER_SLACK = 0.6 * TOLERANCE  # the rest is left for the sampling error
_TWIN_ROWS = 20_000
_TWIN_HELD_OUT_ROWS = 2_500
_TWIN_SURPLUS = 0.005
_FEW_FREQUENCIES = 20
_FRESH_ROWS = 20_000  # that are reported beside a fit to the splits


@dataclass(frozen=True)
class Fit:
    """A problem, the inputs of its three splits, and what it is judged by."""

    problem: Problem
    splits: SplitInputs
    targets: list[Target]
    fresh: LabelBits | None  # the labels of rows that the search never saw; the user's own inputs have none
    unexplained: Unexplained | None = None  # if it has been measured, on rows that the jitter was not tuned on


class Confirmation(NamedTuple):
    is_met: bool
    targets: list[Target]
    fresh: LabelBits
    unexplained: Unexplained | None


def fit_population(fitter: Fitter) -> Fit:
    """Meet the targets on rows that are never delivered, and confirm them on others."""
    settings = fitter.settings
    targets = _on_new_rows(settings)
    rows = _search_rows(fitter, max([0, *(target.block_rows for target in targets)]))
    for target in targets:
        if target.block_rows > len(rows):
            raise ValueError(
                f"the target {target.name} depends on the number of rows, so n_train can be {len(rows):,} at most "
                'under fit="population", which searches on that many; use fit="splits"'
            )
    n_first = min(_first_rows(settings), len(rows)) if fitter.can_repair else len(rows)
    may_start_anew = fitter.can_repair and settings.original is None and settings.n_labels <= SLOW_LABELS
    for _ in range(_MOST_STARTS if may_start_anew else 1):
        is_promising = fitter.explore([rows[:n_first]], _on_sample(fitter, targets, n_first))
        if settings.original and fitter.can_repair:  # it moves on some of the rows, and later only slides on them all
            is_promising = True  # although a few of its counts may yet be off
            _repair_on_more_rows(fitter, rows[: max(2 * _TWIN_ROWS, 10 * settings.original.n_rows)], n_first, targets)
        elif is_promising:
            _repair_on_more_rows(fitter, rows, n_first, targets)
        confirmation = _confirm(fitter, rows, targets, _MOST_ROUNDS if is_promising else 1)
        # Shapes that met the targets only by the luck of a few rows can be a dead end, where other shapes are not.
        if confirmation.is_met or not (is_promising and fitter.runs.may_go_on(0)):
            break
    problem = shown_problem(fitter.problem().hypothesis, settings)
    splits = population_splits(problem, settings)
    return Fit(problem, splits, confirmation.targets, confirmation.fresh, confirmation.unexplained)


def fit_rows(fitter: Fitter) -> Fit:
    """Meet the targets on the rows that are delivered: on each split, or on the user's own rows as one pool."""
    settings, search, scaling = fitter.settings, fitter.search, None
    if settings.X is not None:
        scaling = fit_scaling(settings.X.inputs.X, settings.X.ranges, stream(settings.rows_seed, "scaling"))
    inputs = inputs_to_fit(settings, scaling.transform if scaling else None, has_key=fitter.has_jitter)
    targets = settings.all_targets()
    if fitter.has_jitter and settings.X is not None:
        fitter.pool = np.vstack(inputs)[:, : settings.n_visible]
    judged = [part for part in inputs if len(part)] if recipe_of(search).all_splits else inputs[:1]
    n_rows = settings.sample_rows(search)
    is_twin = settings.original is not None
    if is_twin and search.refine:  # it is judged on its training rows; some others keep it from fitting those alone
        judged = [judged[0], *(part[:_TWIN_HELD_OUT_ROWS] for part in judged[1:])]
        n_rows = max(n_rows, _TWIN_ROWS)
    first_targets = fitter.before_redrawing(targets)
    on_target = fitter.explore([part[:n_rows] for part in judged], first_targets)

    rng = stream(settings.seed, "redraw")
    fitter.redraw(inputs, rng)
    for _ in range(_MOST_ROUNDS if on_target else 0):
        if not fitter.tune(JUDGED_ROWS):
            break
        fitter.repair(judged, first_targets)
        fitter.redraw(inputs, rng)
    is_stale = fitter.n_redrawn or max(map(len, judged)) > n_rows or first_targets != targets
    if fitter.can_repair and (is_twin or (is_stale and on_target)):
        for attempt in range(_MOST_REPAIRS):
            # Each row that a repair uncovers is redrawn, which moves the measures again; so uncovering gets dearer.
            before = len(fitter.runs.logbook)
            aims = [target.replace(open_ended=False) for target in targets] if attempt else targets
            fitter.repair(judged, aims, 2.0**attempt if settings.redraws else 0)
            if len(fitter.runs.logbook) == before:
                break
            fitter.redraw(inputs, rng)
    problem = shown_problem(fitter.problem().hypothesis, settings, scaling)
    return Fit(problem, fitted_splits(problem, inputs, settings), targets, _fresh(problem, settings, _FRESH_ROWS))


def take_as_given(hypothesis: Hypothesis, settings: Settings) -> Fit:
    """Return the problem of a finished hypothesis, with no search."""
    problem = Problem.of(hypothesis, settings)
    if settings.fits_new_rows:
        return take_with_splits(problem, population_splits(problem, settings), settings)
    inputs = inputs_to_fit(settings, hypothesis.visible_inputs, has_key=hypothesis.jitter is not None)
    rng = stream(settings.seed, "redraw")
    for part in inputs:
        problem.redraw(part, rng)
        if settings.X is not None and hypothesis.labeled_only:  # the user's rows stay, so only their chance is redrawn
            part[:] = hypothesis.with_unseen(part[:, : -hypothesis.n_unseen], rng)
    return take_with_splits(problem, fitted_splits(problem, inputs, settings), settings)


def take_with_splits(problem: Problem, splits: SplitInputs, settings: Settings) -> Fit:
    if settings.fits_new_rows:
        return Fit(problem, splits, _on_new_rows(settings), _fresh(problem, settings, CONFIRMING_ROWS))
    return Fit(problem, splits, settings.all_targets(), _fresh(problem, settings, _FRESH_ROWS))


def sample_objective(settings: Settings, search: Search, seed: int, n_rows: int) -> Objective:
    """Return the loss on a few new rows, for a search that needs the targets only within its own tolerance."""
    fitter = Fitter(replace(settings, tolerance=search.tolerance, seed=seed), search)
    rows = settings.inputs._replace(has_key=True).draw(stream(seed, "search rows"), n_rows)
    return fitter.objective(0, [rows], fitter.before_redrawing(_on_new_rows(fitter.settings, n_rows)))


def _on_sample(fitter: Fitter, targets: list[Target], n_rows: int) -> list[Target]:
    """Aim off by what `refine` would leave the dependency short, since to raise it on many rows is slow.

    A sample overstates it by about 1 / a label's rows, and by several times that once `refine` has fitted its noise.
    """
    settings = fitter.settings
    aims = fitter.before_redrawing(targets)
    if not (fitter.can_repair and settings.cardinality):
        return aims
    bias = (1 + _OVERFIT * max(settings.dependency or 0, 0)) * settings.n_labels / settings.cardinality / n_rows
    return [
        each.replace(value=(each.value + bias) / (1 + bias)) if isinstance(each, Dependency) else each for each in aims
    ]


def _repair_on_more_rows(fitter: Fitter, rows: Rows, n_rows: int, targets: list[Target]) -> None:
    aims = _aimed(targets, [0.0] * len(targets))
    while n_rows < len(rows):
        n_rows = len(rows) if 2 * _GROWTH * n_rows > len(rows) else _GROWTH * n_rows
        fitter.tune(min(n_rows, _MOST_TUNING_ROWS))
        # Short of all rows, the sampling error is more than what closer aims would gain.
        fitter.repair([rows[:n_rows]], _on_sample(fitter, aims if n_rows == len(rows) else targets, n_rows))


def _confirm(fitter: Fitter, rows: Rows, targets: list[Target], n_rounds: int) -> Confirmation:
    """Judge the shapes on new rows. After a miss, aim off, repair, and judge them on others."""
    settings = fitter.settings
    biases = [0.0] * len(targets)
    n_rows = _confirming_rows(fitter.problem(), rows[:_FIRST_ROWS], targets)
    targets = [_with_tolerance_for(n_rows, target, settings) for target in targets]
    # One of many frequencies would be out by chance alone, so after a first correction they get more rows.
    has_many = _FEW_FREQUENCIES < len(settings.wanted_frequencies) <= SLOW_LABELS  # past those, memory forbids it
    n_later = 3 * n_rows if has_many else n_rows
    is_repaired = True
    for attempt in range(1, n_rounds + 1):
        rng = stream(settings.seed, "confirmation", len(fitter.runs.logbook), attempt)
        fresh = fitter.problem().many_labels(rng, n_rows if attempt == 1 else n_later)
        unexplained = fitter.measure(rng, JUDGED_ROWS) if fitter.has_jitter else None
        with seeded_globals(settings.seed, "measures"):  # a user's may draw random numbers
            reached = [target.reached(fresh) for target in targets]
            missed = [target for target, each in zip(targets, reached, strict=True) if not target.is_met(each)]
            is_met = all(isinstance(target, Correlations) for target in missed)  # those are as near as they get
            if attempt == n_rounds or not is_repaired:
                is_met &= unexplained is None or max(map(abs, fitter.wanted.less(unexplained))) <= TOLERANCE
                break
            searched = fitter.problem()
            is_corrected = unexplained is not None and fitter.correct(unexplained, _JITTER_SLACK)
            # Redrawing moves all of a twin's frequencies alike, which each one's own tolerance would let pass.
            is_biased = bool(settings.redraws and settings.original) and (
                abs(cardinality(fresh) / sum(settings.wanted_frequencies) - 1) > _TWIN_SURPLUS
            )
            if is_met and not (is_corrected or is_biased):
                break
            Y: Any = LabelBits(searched.hypothesis.label_bits(rows), len(rows))
            labeled_share = max(1 - settings.redraws * unlabeled_rows(Y), 1e-9)
            differences = _differences(fitter, Y, labeled_share, targets, reached)
        biases = [
            bias + (new - bias) / max(attempt - has_many, 1) for bias, new in zip(biases, differences, strict=True)
        ]
        aims = [aim.replace(open_ended=False) for aim in _aimed(targets, biases, labeled_share)]
        is_repaired = fitter.repair([rows], aims)
        if not is_repaired and fitter.problem().hypothesis == searched.hypothesis:
            break  # more draws would only wait for a lucky one
        is_repaired |= bool(settings.original) and fitter.can_repair  # its counts need not be exact to be near enough
    return Confirmation(is_met, targets, fresh, unexplained)


def _on_new_rows(settings: Settings, n_rows: int = CONFIRMING_ROWS) -> list[Target]:
    with seeded_globals(settings.seed, "measures"):  # a user's is tried, and may draw random numbers
        return [target.on_new_rows(settings.n_labels, settings.n_train, n_rows) for target in settings.all_targets()]


def _with_tolerance_for(n_rows: int, target: Target, settings: Settings) -> Target:
    """A frequency's tolerance allows for the sampling error on the confirming rows."""
    is_sampled = isinstance(target, Frequencies)
    return target.on_new_rows(settings.n_labels, settings.n_train, n_rows) if is_sampled else target


def _fresh(problem: Problem, settings: Settings, n_rows: int) -> LabelBits | None:
    return None if problem.distribution is None else problem.many_labels(stream(settings.rows_seed, "fresh"), n_rows)


def _search_rows(fitter: Fitter, block_rows: int) -> Rows:
    settings = fitter.settings
    n_rows = min(max(_FURTHER_TARGETS_ROWS, block_rows), _SEARCH_ROWS) if settings.targets else _SEARCH_ROWS
    n_rows = max(n_rows, _first_rows(settings)) if fitter.can_repair else settings.sample_rows(fitter.search)
    n_columns = settings.n_inputs + sum(settings.stage_sizes[:-1]) + fitter.has_jitter * settings.n_labels // 4
    n_rows = min(n_rows, _MOST_SEARCH_CELLS // n_columns)
    return settings.inputs._replace(has_key=fitter.has_jitter).draw(stream(settings.seed, "search rows"), n_rows)


def _first_rows(settings: Settings) -> int:
    per_row = max(settings.cardinality or 1, 0.1)
    least = MEASURED_ROWS if settings.targets or settings.original else _FIRST_ROWS
    return max(least, round(_FIRST_ROWS_PER_LABEL * settings.n_labels / per_row))


def _confirming_rows(problem: Problem, sample: Rows, targets: list[Target]) -> int:
    """Return how many it takes to tell a miss in the cardinality from chance, as far as time and memory allow."""
    deviation = problem.label(sample).sum(axis=1).std()
    tolerance = min((each.tolerance for each in targets if isinstance(each, Cardinality)), default=np.inf)
    needed = np.clip((_STANDARD_ERRORS * deviation / max(tolerance, 1e-9)) ** 2, CONFIRMING_ROWS, _MOST_CONFIRMING_ROWS)
    return int(min(round(needed, -4), _MOST_CONFIRMING_CELLS // (len(problem.hypothesis) + 10 * sample.shape[1])))


def _aimed(targets: list[Target], biases: list[Any], labeled_share: float = 1.0) -> list[Target]:
    has_frequencies = any(isinstance(target, Frequencies) for target in targets)
    aims = []
    for target, bias in zip(targets, biases, strict=True):
        aim = target.aimed(bias)
        if isinstance(aim, Frequencies):  # the search counts them among all rows, those to be redrawn included
            aim.planned *= labeled_share
        elif has_frequencies and isinstance(aim, Cardinality):  # they imply it, as near as whole rows allow
            aim.tolerance = target.tolerance
        aims.append(aim)
    return aims


def _differences(
    fitter: Fitter, Y: LabelBits, labeled_share: float, targets: list[Target], reached: list[Any]
) -> list[Any]:
    """Return how much more each measure is on the new rows than as the search sees it."""
    differences = []
    for target, new in zip(targets, reached, strict=True):
        old = target.reached(Y[: fitter.measured_rows(targets)] if target.terms(Y.shape[0]) is None else Y)
        if isinstance(target, Frequencies) or (
            isinstance(target, Cardinality) and recipe_of(fitter.search).targets_first
        ):
            old = np.divide(old, labeled_share)
        differences.append(0.0 if old is None or new is None else np.subtract(new, old))
    return differences
