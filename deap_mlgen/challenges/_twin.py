"""`difficulty_twin`: new labels on a dataset's own rows, on which learners score as they do on the real ones."""

import copy
import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from deap import base, tools
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold

from .. import measures
from .._common.checks import check_flag, check_number, within
from .._common.random import RandomState, stream
from ..classifiers import BinaryRelevance
from ..datasets import Dataset, with_dense_labels
from ..evolution import DEFAULT_TOLERANCE, BatchedMap, correlation_error, make_toolbox
from ..generator import (
    Benchmark,
    Runs,
    Search,
    Settings,
    check_search,
    check_twin,
    label_own_rows,
    open_checkpoint,
)
from ..hypothesis import Hypothesis, Shape
from ._scoring import Draw, Drawn, Goal, Judge, Scorer, Scores
from ._search import (
    Tryout,
    conclude,
    draw_seeds,
    register_fitness,
    try_out,
    uncertainty_of,
    with_defaults,
)
from ._twin_labels import LabelModel
from ._twin_operators import FIRST_TRIALS, init_blurred, mut_blur, restore_labels, share_trials, smoothness_cost

_N_FOLDS, _FEWEST_ROWS, _TOOLBOX_ROWS = 5, 20, 2_000
_SCORED_POSITIVES = 2_500
_MOST_REPEATS = 4  # a small dataset is cross-validated several times in each evaluation
_AIMED_SHARE = 0.2  # of the tolerance; the rest is left for the sampling error
_N_DELIVERIES = 20
_TOURNAMENT = 4


@dataclass
class Likeness(Goal):
    """The goal of a twin."""

    scorers: Sequence[Scorer]
    tolerance: float
    original: Sequence[float] = ()  # each learner's score there

    def loss(self, scores: Scores) -> float:
        return math.dist(scores, self.original)

    def is_near(self, scores: Scores) -> bool:
        return bool(np.abs(scores - self.original).max() <= _AIMED_SHARE * self.tolerance)

    def conclude(self, draws: Scores, report: dict[str, Any]) -> None:
        reached = draws.mean(axis=0).tolist()
        report["difficulty"] |= {
            "score": self.scorers[0].score,
            "tolerance": self.tolerance,
            "learners": [scorer.name for scorer in self.scorers],
            "original": self.original,
            "twin": reached,
        }
        for scorer, original, own in zip(self.scorers, self.original, reached, strict=True):
            sentence = f"{scorer.score} of {scorer.name} is {original:.3f} on the original and {own:.3f} on the twin"
            report["notes"].append(f"The {sentence}")
            if not within(own - original, self.tolerance):
                report["misses"].append(f"the {sentence}")


def difficulty_twin(
    dataset: Dataset,
    *,
    learners: Sequence[Any] | None = None,
    score: Any = "micro_f1",
    tolerance: float = 0.04,
    hierarchy: Mapping[Any, Any] | str | None = "dataset",
    allow_unlabeled: bool | None = None,
    n_train: int = 3,
    n_validation: int = 1,
    n_test: int = 1,
    search: Search | None = None,
    random_state: RandomState = None,
    progress: bool = False,
) -> Benchmark:
    """Return the dataset's own rows with new labels, whose hypothesis is known and which are as hard to learn.

    The labels have the original's names, and about its frequencies and correlations. `report["difficulty"]` has each
    learner's score on the original and on the twin, by cross-validation on all rows, and the twin's `uncertainty` and
    `conditional_dependency`.

    Args:
        learners: those whose scores are matched, as in `holdout`. By default, logistic regressions and ML-kNN.
        score: a score's name, or one of your own as in `holdout`.
        tolerance: the difference in a learner's score that counts as on target.
        hierarchy, allow_unlabeled: as in `twin`.
        n_train, n_validation, n_test: the proportions in which the rows are split.
        search, random_state, progress: as in `duel`. The search has 4 individuals and 2 generations by default.

    Raises:
        ValueError: for an unknown learner or score, missing inputs, fewer than 20 rows, no label that varies, or
            a learner that fails on the original or on every candidate.

    Warns:
        TargetMissedWarning: if a score differs by more than the tolerance. The result then has `converged=False`.
    """
    search = with_defaults(check_search(search), "twin")
    sizes = {"n_train": n_train, "n_validation": n_validation, "n_test": n_test}
    rules = {"hierarchy": hierarchy, "allow_unlabeled": allow_unlabeled}
    request, goal = check_difficulty_twin(dataset, search, learners, score, tolerance, **sizes, **rules)
    dataset, judge, ordered_map = with_dense_labels(dataset), Judge([goal]), BatchedMap(search.map or map)
    seed, checkpoint = open_checkpoint(request, search, random_state, learners=judge.names, difficulty=goal.tolerance)
    model = LabelModel(dataset, request, seed, ordered_map)
    watched = search.replace(callback=partial(_watch, search.callback))
    runs = Runs(watched, request.style, 1, seed, checkpoint, check_flag("progress", progress))

    n_repeats = min(math.ceil(_SCORED_POSITIVES / dataset.Y.sum()), _MOST_REPEATS)
    draw = partial(_cross_validated, judge, dataset, model)
    seeds = draw_seeds(seed, "confirmation", 2 * n_repeats)
    (real,) = try_out([partial(draw, None)], seeds, ordered_map)
    if real.failures:
        raise real.failures[-1].error("the original")
    goal.original = real.mean

    toolbox = _toolbox(model, dataset.Y, goal, search.refine)
    register_fitness(toolbox, judge, partial(_mean_of, draw, n_repeats), smoothness_cost, _TOURNAMENT)
    shapes = model.restored(runs.run_on(toolbox)[0])  # whatever the operators were, the labels must be a twin's
    (confirmation,) = try_out([partial(draw, shapes)], seeds, ordered_map)
    return conclude(_delivered(shapes, model, dataset, request, seed), search, runs, judge, confirmation)


def check_difficulty_twin(
    dataset: Any, search: Search, learners: Any = None, score: Any = "micro_f1", tolerance: Any = 0, **given: Any
) -> tuple[Settings, Likeness]:
    if not isinstance(dataset, Dataset):
        raise ValueError(f"dataset must be a Dataset, with inputs and labels, got {dataset!r:.80}")
    if dataset.n_samples < _FEWEST_ROWS:
        raise ValueError(f"the dataset has {dataset.n_samples} rows, and learners need {_FEWEST_ROWS} to be scored on")
    if search.penalties is not None or search.tolerance not in (None, DEFAULT_TOLERANCE):
        raise ValueError(
            "a twin's difficulty takes no penalties or tolerance in its search: the original sets the labels"
        )
    if learners is None:
        scorers = [Scorer(BinaryRelevance(LogisticRegression(solver="liblinear")), score), Scorer("mlknn", score)]
        scorers[0].name = "logistic regression"
    else:
        scorers = [Scorer(each, score) for each in (learners if isinstance(learners, list | tuple) else [learners])]
    if not scorers:
        raise ValueError("learners must have at least one learner")
    goal = Likeness(scorers, check_number("tolerance", tolerance, 0))
    sizes = {"n_train": 3, "n_validation": 1, "n_test": 1} | given
    fixed = {"X": dataset, "n_faces": 1, "fit": "splits"}
    request = check_twin(dataset, Search(population_size=1, refine=False), **fixed, **sizes)
    if request.original and request.original.n_rows < dataset.n_samples:
        raise ValueError("with allow_unlabeled=False, give a difficulty twin only the dataset's labelled rows")
    return request, goal


def _toolbox(model: LabelModel, Y: NDArray[np.int32], goal: Likeness, refine: bool) -> base.Toolbox:
    rows = model.scaling.transform(model.X[:_TOOLBOX_ROWS])
    shares = Y.mean(axis=0)
    correlations = measures.label_correlations(Y)
    toolbox = make_toolbox(
        rows, len(shares), frequencies=shares, correlations=correlations, n_faces=1, recipe="tuned", refine=False
    )
    toolbox.register("individual", init_blurred, itertools.cycle(FIRST_TRIALS), model=model)
    toolbox.register("mutate", mut_blur, model=model, original=goal.original)
    if refine:
        toolbox.register("refine", restore_labels, model=model)
    return toolbox


def _watch(callback: Any, generation: int, population: list[Any], logbook: tools.Logbook) -> Any:
    share_trials(population)
    return callback and callback(generation, population, logbook)


def _cross_validated(
    judge: Judge, dataset: Dataset, model: LabelModel, shapes: Sequence[Shape] | None, seed: int
) -> Drawn:
    """Return the scores on the real labels, or on the shapes' under new jitter, with the same folds."""
    if shapes is not None:
        dataset = copy.copy(dataset)
        dataset.Y = model.hypothesis(shapes).sample_labels(dataset.X, random_state=seed)
    return judge.scores(dataset, seed, KFold(_N_FOLDS, shuffle=True, random_state=seed % 2**32))


def _mean_of(draw: Draw, n_repeats: int, shapes: Sequence[Shape], seed: int) -> Drawn:
    tryout = Tryout.of([draw(shapes, each) for each in draw_seeds(seed, "repeats", n_repeats)])
    return tryout.failures[-1] if tryout.failures else tryout.mean


def _delivered(shapes: Hypothesis, model: LabelModel, dataset: Dataset, request: Settings, seed: int) -> Benchmark:
    """Of several draws of the jitter, deliver the one whose labels correlate most as the original's do."""
    hypothesis = model.hypothesis(shapes)
    wanted = measures.label_correlations(dataset.Y)

    def error(keys: NDArray[np.float64]) -> float:
        return correlation_error(measures.label_correlations(hypothesis.predict(dataset.X, keys)), wanted)

    visible = hypothesis.visible_inputs(dataset.X)
    rng = stream(seed, "delivery")
    keys = min((hypothesis.with_unseen(visible, rng)[:, -1:] for _ in range(_N_DELIVERIES)), key=error)
    benchmark = label_own_rows(hypothesis, keys, request, dataset, seed)
    benchmark.report["difficulty"] = {
        "correlation_error": error(keys),
        **uncertainty_of(benchmark),
    }
    return benchmark
