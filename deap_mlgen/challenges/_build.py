"""From a request and its goals to a benchmark: search among styles, fit the best in full, and confirm on new draws."""

import math
import warnings
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from .._common.checks import check_flag
from .._common.random import RandomState, seeded_globals, stream
from ..datasets import Dataset
from ..evolution import Checkpoint, Map
from ..generator import (
    SEARCHING,
    Benchmark,
    Runs,
    Search,
    Settings,
    TargetMissedWarning,
    build,
    open_checkpoint,
    origin_of,
)
from ..hypothesis import Ball, Box, Hypothesis, Region, Shape, form_of
from ._arena import Arena, check_challenge, on_new_rows
from ._operators import spare_shapes
from ._scoring import Goal, Judge
from ._search import (
    Tryout,
    conclude,
    draw_seeds,
    try_out,
    uncertainty_of,
    with_defaults,
    with_first_defaults,
)

_MOST_FINALISTS = 6
_AT_ONCE = 2
_COUNTED_ROWS = 50_000  # for a finalist's share of unlabelled ones
# Draws for each finalist, and for the report. A score that must be hit needs more of them than a gap does.
_GAP_DRAWS = (3, 10)
_TARGET_DRAWS = (12, 20)
_MOST_ADJUSTMENTS = 2  # after each pair of finalists
_ANGLES_PER_SCORE = (2.0, 5.0)  # of the blur, in radians
_WIDEST_STEP = 0.4  # of the blur, in radians
_FIRST_N_HIDDEN = 2  # with which release 0.1 blurred the labels
_PLURALS = {"box": "boxes"}
_UNCERTAIN = ". Their uncertainty is {uncertainty:.2f}, and their conditional dependency {conditional_dependency:.2f}"
_RANK = itemgetter(0, 1, 2)


def build_challenge(
    goals: Sequence[Goal],
    asked: Settings,
    search: Search,
    random_state: RandomState,
    progress: bool,
    original: Dataset | None = None,
    *,
    start: Sequence[Shape] | None = None,
    rows_seed: int | None = None,
) -> Benchmark:
    """Return the benchmark that best meets these goals, and those among the request's targets."""
    check_challenge(asked)
    is_from_first_release = search.checkpoint is not None and Checkpoint(search.checkpoint).first_version < 3
    if is_from_first_release:
        search = with_first_defaults(search)
    search = with_defaults(search, "styles")
    judge = judge_of(goals, asked)
    free = sorted({"shape", "n_faces", "n_hidden"} - asked.given)
    seed, checkpoint = open_checkpoint(asked, search, random_state, start, learners=judge.names, chosen=free)
    if is_from_first_release and "n_hidden" in free and start is None:
        asked = replace(asked, n_hidden=_FIRST_N_HIDDEN, given=asked.given | {"n_hidden"})
    arena = Arena(judge, asked, search, seed, start)
    toolbox = arena.toolbox(search.refine)
    runs = Runs(search, asked.style, 1, seed, checkpoint, check_flag("progress", progress))
    ranked = runs.run_on(toolbox)[:_MOST_FINALISTS]
    ranked = [each for each in ranked if math.inf not in each.fitness.values] or ranked[:1]

    short = Search(population_size=2, ngen=2, penalties=search.penalties)  # nothing else is sure to reach a worker
    full_fit = partial(build, random_state=seed, progress=False, original=original, rows_seed=rows_seed)
    fit = partial(_fitted, arena, toolbox.region, full_fit, short, seed)
    n_final, n_confirming = _TARGET_DRAWS if len(judge.goals) > len(goals) else _GAP_DRAWS
    best = _choose(ranked, arena, fit, draw_seeds(seed, "finals", n_final), toolbox.map)
    (confirmation,) = try_out([_problem(judge, best)], draw_seeds(seed, "confirmation", n_confirming), toolbox.map)

    settings = replace(origin_of(best)[1], targets=asked.targets)
    best.report["settings"] = settings.as_json()
    _describe_choice(best)
    return conclude(replace(best, settings=settings), search, runs, judge, confirmation)


def judge_of(goals: Sequence[Goal], request: Settings) -> Judge:
    judge = Judge([*goals, *(target for target in request.targets if isinstance(target, Goal))])
    if request.exclusive and "violations" in [scorer.score for scorer in judge.scorers]:
        raise ValueError("here violations would miss the exclusive groups; give a score that calls measures.violations")
    return judge


class _Finalist(NamedTuple):
    """Its first three fields rank it."""

    is_off_target: bool
    has_failed: bool
    loss: float
    benchmark: Benchmark
    surplus: float = math.nan
    will_do: bool = False


def _choose(
    ranked: list[Any], arena: Arena, fit: Callable[[Hypothesis], Benchmark], seeds: list[int], ordered_map: Map
) -> Benchmark:
    """The full fit moves the labels a little, so the best few are fitted and scored again, until one will do."""
    finalists: list[_Finalist] = []
    for first in range(0, len(ranked), _AT_ONCE):
        candidates = ranked[first : first + _AT_ONCE]
        for _ in range(1 + _MOST_ADJUSTMENTS):
            fitted = list(ordered_map(fit, candidates))
            tryouts = try_out([_problem(arena.judge, each) for each in fitted], seeds, ordered_map)
            latest = list(map(partial(_finalist, arena), fitted, tryouts))
            finalists += latest
            best = min(finalists, key=_RANK)
            nearest = min(latest, key=_RANK)
            if best.will_do:
                return best.benchmark
            found = nearest.benchmark.hypothesis
            may_blur = arena.chooses_jitter or (found.n_hidden and arena.request.uncertainty is None)
            if math.isnan(nearest.surplus) or not (may_blur and (found.jitter or nearest.surplus > 0)):
                break
            # More blur makes a problem harder.
            steps = np.clip(np.multiply(_ANGLES_PER_SCORE, nearest.surplus), -_WIDEST_STEP, _WIDEST_STEP)
            candidates = [Hypothesis(found, jitter=found.jitter) for _ in steps]
            with SEARCHING, seeded_globals(seeds[0]):
                for candidate, step in zip(candidates, steps, strict=True):
                    arena.styles.blur(candidate, step)
    return best.benchmark


def _finalist(arena: Arena, benchmark: Benchmark, tryout: Tryout) -> _Finalist:
    judge = arena.judge
    flaws = (not benchmark.converged, bool(tryout.failures))
    loss = judge.loss(tryout.mean) if tryout.draws else math.inf
    if any(flaws):
        return _Finalist(*flaws, loss, benchmark)
    surplus = judge.surplus(tryout.mean)
    if math.isnan(surplus):  # a score that is a target comes first, and jitter always leaves more rows unlabelled
        labels = origin_of(benchmark)[0].many_labels(stream(arena.request.seed, "unlabeled"), _COUNTED_ROWS)
        loss += arena.unlabeled_cost(labels)
    return _Finalist(*flaws, loss, benchmark, surplus, math.isnan(surplus) or judge.is_near(tryout.mean))


def _fitted(
    arena: Arena, new_region: Callable[..., Shape], full_fit: Any, search: Search, seed: int, shapes: Hypothesis
) -> Benchmark:
    with SEARCHING, seeded_globals(seed), warnings.catch_warnings(action="ignore", category=TargetMissedWarning):
        spare = spare_shapes(shapes, new_region, arena.styles)
        search = search.replace(configure=lambda own: own.register("region", spare))
        return full_fit(arena.request, search, start=shapes)


def _problem(judge: Judge, benchmark: Benchmark) -> Callable[[int], Any]:
    return partial(on_new_rows, judge, origin_of(benchmark)[1], benchmark.hypothesis)


def _describe_choice(benchmark: Benchmark) -> None:
    """Add `chosen` to the report, and a note."""
    hypothesis = benchmark.hypothesis
    counts = benchmark.label_inputs.sum(axis=1).tolist()
    forms = list(map(_form, hypothesis))
    measured = uncertainty_of(benchmark)
    shapes = [f"{n} {form if n == 1 else _PLURALS.get(form, form + 's')}" for form, n in Counter(forms).most_common()]
    reads = " to ".join(map(str, sorted({min(counts), max(counts)})))
    summary = f"The labels are {' and '.join(shapes)}, each on {reads} of the {hypothesis.n_features} inputs"
    if hypothesis.is_uncertain:
        summary += _UNCERTAIN.format_map(measured)
    benchmark.report["chosen"] = {
        "shape": forms,
        "n_faces": [getattr(shape, "n_faces", None) for shape in hypothesis],
        "inputs_per_label": counts,
        "n_hidden": hypothesis.n_hidden,
        **measured,
        "summary": summary,
    }
    benchmark.report["notes"].append(summary)


def _form(shape: Shape) -> str:
    if isinstance(shape, Region):
        return "half-space" if shape.n_faces == 1 else "pyramid"
    return {Ball: "ball", Box: "box"}.get(form_of(shape), form_of(shape).__name__)
