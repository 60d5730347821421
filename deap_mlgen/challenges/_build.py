"""From a request and its goals to a benchmark: search among styles, fit the best in full, and confirm on new draws."""

import math
import random
import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from deap import base, tools

from .._checks import check_flag
from ..datasets import Dataset
from ..evolution import (
    Alias,
    Budget,
    Objective,
    build_toolbox,
    is_true,
    run_algorithm,
    unlabeled_rows,
    unwrap,
)
from ..generator import (
    Benchmark,
    LossStatistics,
    PopulationJob,
    Request,
    Search,
    TargetMissedWarning,
    apply_configure,
    is_given,
    open_checkpoint,
    penalties_of,
    progress_bar,
    settings_of,
)
from ..hypothesis import Hypothesis, Shape
from ._chosen import describe_choice
from ._finals import MOST_FINALISTS, Finals
from ._loop import Loop, Use, drawing, seed_for
from ._operators import init_styled, mut_style, new_shape, restore_targets
from ._scoring import Evaluate, Goal, Judge, all_failed, draws_of
from ._styles import Styles

_DEFAULTS = {"population_size": 16, "ngen": 11, "cxpb": 0.2, "mutpb": 1.0}
_N_ELITES, _TOURNAMENT_SIZE = 2, 4
_N_HIDDEN = 2  # that the labels may read, unless the caller says
_ROWS, _ROWS_PER_LABEL = 2_000, 30
_ROUGH_TOLERANCE = (0.015, 0.01)  # while searching: a share of the cardinality, and the dependency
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
    request.all_targets(search)
    return request, with_challenge_defaults(search)


def with_challenge_defaults(search: Search) -> Search:
    changes: dict[str, Any] = {name: value for name, value in _DEFAULTS.items() if not is_given(search, name)}
    if "population_size" in changes and search.max_evals is not None:
        changes["population_size"] = min(changes["population_size"], search.max_evals)
    size = changes.get("population_size", search.population_size)
    if "ngen" in changes and search.max_evals is not None:
        changes["ngen"] = search.max_evals // size
    if not is_given(search, "n_elites"):
        changes["n_elites"] = min(_N_ELITES, size // 2)
    if search.penalties is None:  # covering every row would pull all styles toward the same few
        changes["penalties"] = {
            each: weight for each, weight in penalties_of(search).items() if each is not unlabeled_rows
        }
    return search.replace(**changes)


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
    measured: list[Any] = [target for target in asked.targets if target._build is not None]
    judge = Judge((*goals, *measured))
    scorers = [f"{each.name} by {each.score}" for goal in judge.goals for each in goal._scorers]
    free = sorted({"shape", "n_faces", "n_hidden"} - asked.given)
    seed, checkpoint = open_checkpoint(asked, search, random_state, learners=scorers, chosen=free)
    request = replace(asked, targets=tuple(target for target in asked.targets if target._build is None))
    if may_drop_hidden := "n_hidden" not in request.given and start is None:
        request = replace(request, n_hidden=_N_HIDDEN)
    objective = _rough_objective(request, search, seed)
    styles = Styles.of(request, objective)
    toolbox, swapped = _toolbox(judge, request, search, objective, styles, start)
    with progress_bar("searching", None if search.algorithm else search.ngen, shown=progress) as advance:

        def watch(generation: int, population: list[Any], logbook: tools.Logbook) -> bool:
            advance(generation if search.algorithm else min(generation, search.ngen), logbook[-1]["min"])
            return search.callback is not None and is_true(search.callback(generation, population, logbook))

        if search.algorithm is None:
            ranked = (loop := Loop(toolbox, search, seed, watch)).run(checkpoint)
            logbook, n_failures = loop.logbook, sum(loop.logbook.select("failures"))
        else:
            ranked, logbook, n_failures = _run_algorithm(search.algorithm, toolbox, search, seed, watch)
    finals = Finals(judge, request, search, styles, toolbox.region, may_drop_hidden, original, seed, rows_seed)
    best = finals.choose(ranked, toolbox.map)
    draws, n_lost = finals.confirm(best, toolbox.map)

    for record in logbook:
        record.update(run=0, stage=0)
    logbook.header, report = ["run", "stage", *logbook.header], best.benchmark.report
    report["settings"] = {
        **replace(asked, n_hidden=best.request.n_hidden).settings,
        "search": {**settings_of(search), "swapped": swapped},
    }
    report["effort"] |= {
        "generations": len(logbook) - 1,
        "evaluations": sum(logbook.select("nevals")),
        "moves": report["effort"]["moves"] + sum(logbook.select("nmoves")),
        "failed_evaluations": n_failures,
        "failed_confirmations": n_lost,
    }
    describe_choice(best.benchmark)
    if n_failures or n_lost:
        report["notes"].append(
            f"A learner raised an error on {n_failures} of the {report['effort']['evaluations']} evaluations, and "
            f"on {n_lost} of the {len(draws) + n_lost} confirming draws"
        )
    for goal, scores in judge.by_goal(draws):
        goal._report(scores, report)
    report["converged"] = not report["misses"]
    if report["misses"]:
        warnings.warn(f"the search missed its target: {'; '.join(report['misses'])}", TargetMissedWarning, stacklevel=3)
    benchmark = replace(best.benchmark, logbook=logbook)
    vars(benchmark)["_code"] = asked.code
    return benchmark


def _rough_objective(request: Request, search: Search, seed: int) -> Objective:
    cardinality = max(request.cardinality or 1, 0.1)
    rough = Search(penalties=search.penalties, tolerance=(_ROUGH_TOLERANCE[0] * cardinality, _ROUGH_TOLERANCE[1]))
    n_rows = max(_ROWS, round(_ROWS_PER_LABEL * request.n_labels / cardinality))
    with drawing(seed):
        return PopulationJob(request, rough, seed, None, False).sample_objective(n_rows)


def _toolbox(
    judge: Judge, request: Request, search: Search, objective: Objective, styles: Styles, start: Sequence[Shape] | None
) -> tuple[base.Toolbox, dict[str, str]]:
    """Return the toolbox, and the aliases that `configure` swapped."""
    toolbox = build_toolbox(objective, request.style._replace(shapes=("pyramid",)), refine=False)
    shared = {"new_region": Alias(toolbox, "region"), "styles": styles}
    for alias in ("encode", "decode", "bounds"):  # a vector has one fixed style
        toolbox.unregister(alias)
    toolbox.register("region", new_shape, styles=styles)
    if start is None:
        toolbox.register("individual", init_styled, n_labels=request.n_labels, **shared)
    else:
        toolbox.register("individual", _near, list(start), Alias(toolbox, "mutate"))
    toolbox.register("select", tools.selTournament, tournsize=_TOURNAMENT_SIZE)
    toolbox.register("mutate", mut_style, keeps_forms=start is not None, **shared)
    if search.refine:
        toolbox.register("refine", restore_targets, objective=objective, **shared)
    restore = None if search.algorithm is None else Alias(toolbox, "refine")
    toolbox.register("evaluate", Evaluate(judge, request, objective, restore))
    toolbox.register("stop", _is_finished, judge=judge, objective=objective)
    toolbox.register("map", search.map or map)
    with drawing(0):
        return toolbox, apply_configure(search, toolbox)


def _near(start: list[Shape], mutate: Callable[..., Any]) -> Hypothesis:
    return Hypothesis(start) if random.random() < 0.2 else mutate(Hypothesis(start))[0]


def _is_finished(individual: Any, *, judge: Judge, objective: Objective) -> bool:
    draws = draws_of(individual)
    return len(draws) >= _DRAWS_TO_STOP and judge.is_near(draws) and objective.on_target(individual)


def _run_algorithm(
    algorithm: Any, toolbox: base.Toolbox, search: Search, seed: int, watch: Callable[..., bool]
) -> tuple[list[Any], tools.Logbook, int]:
    """Return the last improvements, the logbook, and the number of failures."""
    budget = Budget(search.max_evals or search.population_size * (search.ngen + 1), tracking=True, moves_count=False)
    evaluate, statistics = unwrap(toolbox.evaluate), LossStatistics(search.stats)
    with drawing(seed_for(seed, Use.BREEDING)):
        _, logbook = run_algorithm(algorithm, toolbox, budget, stats=statistics, stop=None, callback=watch)
        ranked = [Hypothesis(found.shapes) for found in reversed(budget.improvements[-MOST_FINALISTS:])]
        if math.isinf(budget.improvements[-1].fitness.values[0]) and budget.failures:
            raise all_failed(budget.failures[-1], "all candidates")
        if isinstance(evaluate, Evaluate):
            ranked = list(map(evaluate.judged, ranked))
    return ranked, logbook, len(budget.failures)
