"""From a request and its goals to a benchmark: search among styles, fit the best in full, and confirm on new draws."""

import random
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from deap import base

from .._common.checks import check_flag
from ..datasets import Dataset
from ..evolution import Alias, Objective, build_toolbox, unlabeled_rows
from ..generator import Benchmark, LearnerTarget, Request, Search, open_checkpoint, penalties_of, sample_objective
from ..hypothesis import Hypothesis, Shape
from ._chosen import describe_choice
from ._finals import Finals
from ._loop import drawing
from ._operators import init_styled, mut_style, new_shape, restore_targets
from ._scoring import Failure, Goal, Judge, draws_of
from ._search import conclude, register_fitness, run_search, with_defaults
from ._styles import Styles

_N_HIDDEN = 2  # that the labels may read, unless the caller says
_ROWS, _ROWS_PER_LABEL = 2_000, 30
_ROUGH_TOLERANCE = (0.015, 0.01)  # while searching: a share of the cardinality, and the dependency
_OFF_TARGET_WEIGHT = 0.1
_DRAWS_TO_STOP = 3


def check_challenge(request: Request, search: Search) -> tuple[Request, Search]:
    """Return both with a challenge's own defaults, and refuse what it cannot do."""
    if request.X is not None:
        raise ValueError("learners are scored on new rows, and your own X has no others; see difficulty_twin")
    if request.conditional:
        raise ValueError("conditional=True cannot be combined with a duel or a Difficulty; hidden inputs can")
    if not request.n_test:
        raise ValueError("learners are scored on the test rows, so n_test must be at least 1")
    if search.recipe != "tuned":
        raise ValueError(f"a duel or a Difficulty has only the tuned recipe, got {search.recipe!r}")
    request = request if "fit" in request.given else replace(request, fit="population")
    request.all_targets()
    if search.penalties is None:  # covering every row would pull all styles toward the same few
        kept = {each: weight for each, weight in penalties_of(search).items() if each is not unlabeled_rows}
        search = search.replace(penalties=kept)
    return request, with_defaults(search, "styles")


def build_challenge(
    goals: Sequence[Goal],
    request: Request,
    search: Search,
    random_state: Any,
    progress: Any,
    original: Dataset | None = None,
    *,
    start: Sequence[Shape] | None = None,
    rows_seed: int | None = None,
) -> Benchmark:
    """Return the benchmark that best meets these goals, and those among the request's targets."""
    (asked, search), progress = check_challenge(request, search), check_flag("progress", progress)
    measured: list[Any] = [target for target in asked.targets if isinstance(target, LearnerTarget)]
    judge = Judge((*goals, *measured))
    free = sorted({"shape", "n_faces", "n_hidden"} - asked.given)
    seed, checkpoint = open_checkpoint(asked, search, random_state, learners=judge.names, chosen=free)
    request = replace(asked, targets=tuple(target for target in asked.targets if not isinstance(target, LearnerTarget)))
    if may_drop_hidden := "n_hidden" not in request.given and start is None:
        request = replace(request, n_hidden=_N_HIDDEN)
    objective = _rough_objective(request, search, seed)
    styles = Styles.of(request, objective)
    toolbox = _toolbox(judge, request, search, objective, styles, start)
    outcome = run_search(toolbox, search, seed, checkpoint, progress, races=True)
    finals = Finals(judge, request, search, styles, toolbox.region, may_drop_hidden, original, seed, rows_seed)
    best = finals.choose(outcome.ranked, toolbox.map)
    best.benchmark.report["settings"] = replace(asked, n_hidden=best.request.n_hidden).as_json()
    describe_choice(best.benchmark)
    benchmark = conclude(best.benchmark, outcome, judge, *finals.confirm(best, toolbox.map))
    return replace(benchmark, settings=replace(benchmark.settings, targets=asked.targets))


def _rough_objective(request: Request, search: Search, seed: int) -> Objective:
    cardinality = max(request.cardinality or 1, 0.1)
    rough = Search(penalties=search.penalties, tolerance=(_ROUGH_TOLERANCE[0] * cardinality, _ROUGH_TOLERANCE[1]))
    n_rows = max(_ROWS, round(_ROWS_PER_LABEL * request.n_labels / cardinality))
    with drawing(seed):
        return sample_objective(request, rough, seed, n_rows)


def _toolbox(
    judge: Judge, request: Request, search: Search, objective: Objective, styles: Styles, start: Sequence[Shape] | None
) -> base.Toolbox:
    toolbox = build_toolbox(objective, request.style._replace(shapes=("pyramid",)), refine=False)
    shared = {"new_region": Alias(toolbox, "region"), "styles": styles}
    for alias in ("encode", "decode", "bounds"):  # a vector has one fixed style
        toolbox.unregister(alias)
    toolbox.register("region", new_shape, styles=styles)
    if start is None:
        toolbox.register("individual", init_styled, n_labels=request.n_labels, **shared)
    else:
        toolbox.register("individual", _near, list(start), Alias(toolbox, "mutate"))
    toolbox.register("mutate", mut_style, keeps_forms=start is not None, **shared)
    if search.refine:
        toolbox.register("refine", restore_targets, objective=objective, **shared)
    toolbox.register("stop", _is_finished, judge=judge, objective=objective)
    register_fitness(toolbox, search, judge, partial(_draw, judge, request, objective), partial(_off_target, objective))
    return toolbox


def _draw(judge: Judge, request: Request, objective: Objective, shapes: Any, seed: int) -> list[float] | Failure:
    return judge.on_new_rows(request, objective.ties.apply(shapes), seed)


def _off_target(objective: Objective, individual: Any) -> float:
    return 0 if objective.on_target(individual) else _OFF_TARGET_WEIGHT * objective(individual)[0]


def _near(start: list[Shape], mutate: Callable[..., Any]) -> Hypothesis:
    return Hypothesis(start) if random.random() < 0.2 else mutate(Hypothesis(start))[0]


def _is_finished(individual: Any, *, judge: Judge, objective: Objective) -> bool:
    draws = draws_of(individual)
    return len(draws) >= _DRAWS_TO_STOP and judge.is_near(draws) and objective.on_target(individual)
