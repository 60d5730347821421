"""`difficulty_twin`: new labels on a dataset's own rows, on which learners score as they do on the real ones."""

import copy
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from deap import base, tools
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold

from .. import measures
from .._common.checks import check_flag, check_number, within
from .._common.random import RandomState
from ..classifiers import BinaryRelevance
from ..datasets import Dataset, with_dense_labels
from ..evolution import DEFAULT_TOLERANCE, BatchedMap, correlation_error, make_toolbox
from ..generator import Benchmark, Request, Search, check_search, check_twin, label_own_rows, open_checkpoint
from ..hypothesis import Hypothesis, Shape
from ._chosen import hidden_weight
from ._loop import Use, seed_for
from ._scoring import Failure, Goal, Judge, Scorer, all_failed, draws_of
from ._search import conclude, register_fitness, run_search, score_draws, with_defaults
from ._twin_labels import LabelModel
from ._twin_operators import FIRST_TRIALS, init_blurred, mut_blur, restore_labels, share_trials, smoothness_cost

_N_FOLDS, _FEWEST_ROWS, _TOOLBOX_ROWS = 5, 20, 2_000
_SCORED_POSITIVES, _MOST_REPEATS = 2_500, 4  # a small dataset is cross-validated several times in each evaluation
_AIMED_SHARE, _DRAWS_TO_STOP = 0.2, 2  # of the tolerance; the rest is left for the sampling error
_N_DELIVERIES = 20
_GENES = ("blur", "smoothness")


@dataclass
class Likeness(Goal):
    """The goal of a twin."""

    _scorers: tuple[Scorer, ...]
    tolerance: float
    original: tuple[float, ...] = ()  # each learner's score there

    def _loss(self, scores: np.ndarray) -> float:
        return float(np.linalg.norm(scores - self.original))

    def _is_near(self, scores: np.ndarray) -> bool:
        return bool(np.abs(scores - self.original).max() <= _AIMED_SHARE * self.tolerance)

    def _report(self, scores: np.ndarray, report: dict[str, Any]) -> None:
        reached = scores.mean(axis=0).tolist()
        report["difficulty"] = {
            "score": self._scorers[0].score,
            "tolerance": self.tolerance,
            "learners": [scorer.name for scorer in self._scorers],
            "original": list(self.original),
            "twin": reached,
            **report["difficulty"],
        }
        for scorer, original, own in zip(self._scorers, self.original, reached, strict=True):
            sentence = f"{scorer.score} of {scorer.name} is {original:.3f} on the original and {own:.3f} on the twin"
            report["notes"].append(f"The {sentence}")
            report["misses"] += [] if within(own - original, self.tolerance) else [f"the {sentence}"]


def difficulty_twin(
    dataset: Dataset,
    *,
    learners: Sequence[Any] | None = None,
    score: Any = "micro_f1",
    tolerance: float = 0.04,
    n_train: int = 3,
    n_validation: int = 1,
    n_test: int = 1,
    search: Search | None = None,
    random_state: RandomState = None,
    progress: bool = False,
) -> Benchmark:
    """Return the dataset's own rows with new labels, whose hypothesis is known and which are as hard to learn.

    The labels have the original's names, and about its frequencies and correlations. `report["difficulty"]` has each
    learner's score on the original and on the twin, by cross-validation on all rows.

    Args:
        learners: those whose scores are matched, as in `holdout`. By default, logistic regressions and ML-kNN.
        score: a score's name, or one of your own as in `holdout`.
        tolerance: the difference in a learner's score that counts as on target.
        n_train, n_validation, n_test: the proportions in which the rows are split.
        search, random_state, progress: as in `duel`. The search has 4 individuals and 2 generations by default.

    Raises:
        ValueError: for an unknown learner or score, missing inputs, fewer than 20 rows, no label that varies, or
            a learner that fails on the original or on every candidate.

    Warns:
        TargetMissedWarning: if a score differs by more than the tolerance. The result then has `converged=False`.
    """
    search, progress = check_search(search), check_flag("progress", progress)
    sizes = {"n_train": n_train, "n_validation": n_validation, "n_test": n_test}
    request, goal = check_difficulty_twin(dataset, search, learners, score, tolerance, **sizes)
    return _build_twin(with_dense_labels(dataset), request, goal, with_defaults(search, "twin"), random_state, progress)


def _build_twin(
    dataset: Dataset, request: Request, goal: Likeness, search: Search, random_state: Any, progress: bool
) -> Benchmark:
    judge, ordered_map = Judge((goal,)), BatchedMap(search.map or map)
    seed, checkpoint = open_checkpoint(request, search, random_state, learners=judge.names, difficulty=goal.tolerance)
    model = LabelModel.fit(dataset, request.X.ranges, seed, ordered_map)
    n_repeats = min(-(-_SCORED_POSITIVES // int(dataset.Y.sum())), _MOST_REPEATS)
    draw = partial(_cross_validated, judge, dataset, model)
    confirm = partial(
        score_draws, draw, seed=seed, use=Use.CONFIRMATION, n_draws=2 * n_repeats, ordered_map=ordered_map
    )
    real, failures = confirm(None)
    if failures:
        raise all_failed(failures[-1], "the original")
    judge = Judge((goal := replace(goal, original=tuple(np.mean(real, axis=0).tolist())),))

    toolbox = _toolbox(model, dataset.Y, goal, search)
    register_fitness(toolbox, search, judge, partial(_mean_of, draw, n_repeats), partial(smoothness_cost, model))
    watched = search.replace(callback=partial(_watch, model, search.callback))
    outcome = run_search(toolbox, watched, seed, checkpoint, progress, races=False)
    outcome.logbook.header += _GENES

    shapes = model.restored(outcome.ranked[0])  # whatever the operators were, the labels must be a twin's
    hypothesis, rng = model.hypothesis(shapes), np.random.default_rng(seed_for(seed, Use.TWIN))
    hidden = _typical_hidden(hypothesis, model, dataset.Y, rng)
    benchmark = label_own_rows(hypothesis, hidden, replace(request, n_hidden=model.n_hidden), dataset, seed)
    benchmark.report["difficulty"] = {
        "correlation_error": _correlation_error(hypothesis.predict(dataset.X, hidden), dataset.Y),
        "hidden_weight": hidden_weight(benchmark),
        **dict(zip(_GENES, model.blur_of(shapes), strict=True)),
    }
    return conclude(benchmark, outcome, judge, *confirm(shapes))


def check_difficulty_twin(
    dataset: Any, search: Search, learners: Any = None, score: Any = "micro_f1", tolerance: Any = 0, **sizes: Any
) -> tuple[Request, Likeness]:
    if not isinstance(dataset, Dataset):
        raise ValueError(f"dataset must be a Dataset, with inputs and labels, got {dataset!r:.80}")
    if dataset.n_samples < _FEWEST_ROWS:
        raise ValueError(f"the dataset has {dataset.n_samples} rows, and learners need {_FEWEST_ROWS} to be scored on")
    if search.recipe != "tuned":
        raise ValueError(f"a twin's difficulty has only the tuned recipe, got {search.recipe!r}")
    if search.penalties is not None or search.tolerance not in (None, DEFAULT_TOLERANCE):
        raise ValueError(
            "a twin's difficulty takes no penalties or tolerance in its search: the original sets the labels"
        )
    if learners is None:
        scorers = [Scorer(BinaryRelevance(LogisticRegression(solver="liblinear")), score), Scorer("mlknn", score)]
        scorers[0].name = "logistic regression"
    elif not (
        scorers := [Scorer(each, score) for each in (learners if isinstance(learners, list | tuple) else [learners])]
    ):
        raise ValueError("learners must have at least one learner")
    goal = Likeness(tuple(scorers), check_number("tolerance", tolerance, 0))
    sizes = {"n_train": 3, "n_validation": 1, "n_test": 1} | sizes
    return check_twin(dataset, Search(population_size=1, refine=False), X=dataset, n_faces=1, **sizes), goal


def _toolbox(model: LabelModel, Y: np.ndarray, goal: Likeness, search: Search) -> base.Toolbox:
    targets: dict[str, Any] = {"frequencies": Y.mean(axis=0), "correlations": measures.label_correlations(Y)}
    rows = model.rows()[:_TOOLBOX_ROWS]
    toolbox = make_toolbox(rows, Y.shape[1], **targets, n_faces=1, recipe="tuned", refine=False)
    toolbox.register("individual", init_blurred, deque(FIRST_TRIALS), model=model)
    toolbox.register("mutate", mut_blur, model=model, original=goal.original)
    if search.refine:
        toolbox.register("refine", restore_labels, model=model)
    toolbox.register("stop", _is_finished, goal=goal)
    return toolbox


def _is_finished(individual: Any, *, goal: Likeness) -> bool:
    return len(draws := draws_of(individual)) >= _DRAWS_TO_STOP and goal._is_near(np.mean(draws, axis=0))


def _watch(model: LabelModel, callback: Any, generation: int, population: list[Any], logbook: tools.Logbook) -> Any:
    share_trials(population, model)
    logbook[-1].update(zip(_GENES, model.blur_of(tools.selBest(population, 1)[0]), strict=True))
    return callback and callback(generation, population, logbook)


def _cross_validated(
    judge: Judge, dataset: Dataset, model: LabelModel, shapes: Sequence[Shape] | None, seed: int
) -> list[float] | Failure:
    """Return the scores on the real labels, or on the shapes' under new hidden inputs, with the same folds."""
    if shapes is not None:
        hidden = model.draw_hidden(np.random.default_rng(seed))
        (dataset := copy.copy(dataset)).Y = model.hypothesis(shapes).predict(dataset.X, hidden)
    return judge.scores(dataset, seed, KFold(_N_FOLDS, shuffle=True, random_state=seed % 2**32))


def _mean_of(draw: Any, n_repeats: int, shapes: Sequence[Shape], seed: int) -> list[float] | Failure:
    draws, failures = score_draws(draw, shapes, seed, Use.SCORING, n_repeats)
    return failures[-1] if failures else np.mean(draws, axis=0).tolist()


def _typical_hidden(hypothesis: Hypothesis, model: LabelModel, Y: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return, of several draws of the hidden inputs, the one whose labels correlate most as the original's do."""
    draws, inputs = (model.draw_hidden(rng) for _ in range(_N_DELIVERIES)), model.scaling.transform(model.X)
    return min(draws, key=lambda hidden: _correlation_error(hypothesis._label(np.hstack([inputs, hidden])), Y))


def _correlation_error(Y: np.ndarray, original: np.ndarray) -> float:
    return correlation_error(measures.label_correlations(Y), measures.label_correlations(original))
