"""`difficulty_twin`: new labels on a dataset's own rows, on which learners score as they do on the real ones."""

import copy
import math
import warnings
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from deap import tools
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold

from .. import measures
from .._checks import check_flag, check_number, within
from .._random import RandomState, resolve_seed
from ..classifiers import BinaryRelevance
from ..datasets import Dataset, with_dense_labels
from ..evolution import BatchedMap, correlation_error, is_true
from ..generator import (
    SEARCH_SETTINGS,
    Benchmark,
    Request,
    Search,
    TargetMissedWarning,
    check_search,
    check_twin,
    is_given,
    label_own_rows,
    progress_bar,
)
from ..hypothesis import Hypothesis
from ._chosen import hidden_weight
from ._loop import Use, drawing, seed_for
from ._scoring import Scorer
from ._twin_labels import LabelModel

_N_FOLDS, _FEWEST_ROWS = 5, 20
_SCORED_POSITIVES, _MOST_REPEATS = 5_000, 8  # a small dataset is cross-validated several times
# A trial is the logarithm of the blur, and the smoothness.
_FIRST_TRIALS = ((-0.4, 0.0), (0.0, 0.0), (-0.2, 0.5))
_BOUNDS, _LONGEST_STEP = ((-4.0, -0.3), (3.0, 0.7)), (1.0, 0.5)
_RIDGES = (1e-5, 3e-4)  # on a step in the blur, and on the smoothness itself
_MOST_TRIALS = 6
_AIMED_SHARE = 0.2  # of the tolerance; the rest is left for the sampling error
_N_DELIVERIES = 20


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
        search: only its `map` and `callback` apply, since this search finds just two numbers, in up to six trials.
        random_state, progress: as in `generate`.

    Raises:
        ValueError: for an unknown learner or score, missing inputs, fewer than 20 rows, or no label that varies.

    Warns:
        TargetMissedWarning: if a score differs by more than the tolerance. The result then has `converged=False`.
    """
    search, seed, progress = check_search(search), resolve_seed(random_state), check_flag("progress", progress)
    sizes = {"n_train": n_train, "n_validation": n_validation, "n_test": n_test}
    request, scorers = check_difficulty_twin(dataset, search, learners, score, tolerance, **sizes)
    dataset, ordered_map = with_dense_labels(dataset), BatchedMap(search.map or map)
    n_repeats = min(-(-_SCORED_POSITIVES // max(int(dataset.Y.sum()), 1)), _MOST_REPEATS)

    def scores_of(hypothesis: Hypothesis | None, use: Use) -> np.ndarray:
        """All trials share their folds and hidden inputs, so that their differences are not those of the draws."""
        tasks = [(scorer, seed_for(seed, use, repeat)) for repeat in range(n_repeats) for scorer in scorers]
        values = ordered_map(partial(_cross_validated, dataset, hypothesis), tasks)
        return np.reshape(values, (n_repeats, -1)).mean(axis=0)

    logbook, trials, errors = tools.Logbook(), list[tuple[float, float]](), list[np.ndarray]()
    logbook.header = ["run", "stage", "gen", "nevals", "nmoves", "min", "blur", "smoothness"]
    with progress_bar("matching", _MOST_TRIALS, shown=progress) as advance:
        wanted = scores_of(None, Use.SCORING)
        model = LabelModel.fit(dataset, request.X.ranges, seed, ordered_map)
        for number in range(_MOST_TRIALS):
            trials.append(trial := _next_trial(trials, errors))
            hypothesis = model.hypothesis(math.exp(trial[0]), trial[1], seed)
            errors.append(scores_of(hypothesis, Use.SCORING) - wanted)
            least = float(np.abs(errors).max(axis=1).min())
            found = {"min": least, "blur": math.exp(trial[0]), "smoothness": trial[1]}
            logbook.record(run=0, stage=0, gen=number, nevals=1, nmoves=0, **found)
            advance(number + 1, least)
            is_ended = search.callback is not None and is_true(search.callback(number, [hypothesis], logbook))
            if is_ended or (least <= _AIMED_SHARE * tolerance and number != len(_FIRST_TRIALS) - 1):
                break
        # Smooth weights are harder for trees, which have no say here, so they must earn their place.
        losses = np.square(errors).sum(axis=1) + _RIDGES[1] * np.square(logbook.select("smoothness"))
        best = logbook[int(losses.argmin())]
        hypothesis = model.hypothesis(best["blur"], best["smoothness"], seed)
        real, reached = (scores_of(each, Use.CONFIRMATION) for each in (None, hypothesis))
        hidden = _typical_hidden(hypothesis, model, dataset.Y, np.random.default_rng(seed_for(seed, Use.TWIN)))
        benchmark = label_own_rows(hypothesis, hidden, replace(request, n_hidden=model.n_hidden), dataset, seed)
    report, Y = benchmark.report, hypothesis.predict(dataset.X, hidden)
    report["effort"] |= {"generations": len(logbook) - 1, "evaluations": len(logbook)}
    report["difficulty"] = {
        "score": scorers[0].score,
        "tolerance": tolerance,
        "learners": [scorer.name for scorer in scorers],
        "original": real.tolist(),
        "twin": reached.tolist(),
        "correlation_error": _correlation_error(Y, dataset.Y),
        "hidden_weight": hidden_weight(benchmark),
        **{name: best[name] for name in ("blur", "smoothness")},
    }
    for scorer, original, own in zip(scorers, real, reached, strict=True):
        sentence = f"{scorer.score} of {scorer.name} is {original:.3f} on the original and {own:.3f} on the twin"
        report["notes"].append(f"The {sentence}")
        report["misses"] += [] if within(own - original, tolerance) else [f"the {sentence}"]
    report["converged"] = not report["misses"]
    if report["misses"]:
        warnings.warn(f"the search missed its target: {'; '.join(report['misses'])}", TargetMissedWarning, stacklevel=2)
    return replace(benchmark, logbook=logbook)


def check_difficulty_twin(
    dataset: Any, search: Search, learners: Any = None, score: Any = "micro_f1", tolerance: Any = 0, **sizes: Any
) -> tuple[Request, list[Scorer]]:
    if not isinstance(dataset, Dataset):
        raise ValueError(f"dataset must be a Dataset, with inputs and labels, got {dataset!r:.80}")
    if dataset.n_samples < _FEWEST_ROWS:
        raise ValueError(f"the dataset has {dataset.n_samples} rows, and learners need {_FEWEST_ROWS} to be scored on")
    for name in SEARCH_SETTINGS:
        is_set = search.recipe != "tuned" if name == "recipe" else is_given(search, name)
        if is_set and name not in ("map", "callback", "max_evals"):
            raise ValueError(f"a twin's difficulty is matched by a direct search, which takes no {name}")
    check_number("tolerance", tolerance, 0)
    if learners is None:
        scorers = [Scorer(BinaryRelevance(LogisticRegression(solver="liblinear")), score), Scorer("mlknn", score)]
        scorers[0].name = "logistic regression"
    elif not (
        scorers := [Scorer(each, score) for each in (learners if isinstance(learners, list | tuple) else [learners])]
    ):
        raise ValueError("learners must have at least one learner")
    sizes = {"n_train": 3, "n_validation": 1, "n_test": 1} | sizes
    return check_twin(dataset, Search(population_size=1, refine=False), X=dataset, n_faces=1, **sizes), scorers


def _cross_validated(dataset: Dataset, hypothesis: Hypothesis | None, task: tuple[Scorer, int]) -> float:
    """Return the score on the real labels, or on the hypothesis's under new hidden inputs, with the same folds."""
    scorer, seed = task
    if hypothesis is not None:
        hidden = np.random.default_rng(seed).random((dataset.n_samples, hypothesis.n_hidden))
        (dataset := copy.copy(dataset)).Y = hypothesis.predict(dataset.X, hidden)
    with drawing(seed):
        return scorer(dataset, seed, KFold(_N_FOLDS, shuffle=True, random_state=seed % 2**32))


def _next_trial(trials: list[tuple[float, float]], errors: list[np.ndarray]) -> tuple[float, float]:
    """Return where a linear model of the errors is least. It is fitted mostly to the trials that came nearest."""
    if len(trials) < len(_FIRST_TRIALS):
        return _FIRST_TRIALS[len(trials)]
    sizes = np.linalg.norm(errors, axis=1, keepdims=True)
    best, weights = np.array(trials[int(sizes.argmin())]), 1 / (sizes + sizes.min() + 0.005)
    design = np.column_stack([np.ones(len(trials)), np.array(trials) - best])
    fitted = np.linalg.lstsq(weights * design, weights * np.array(errors), rcond=None)[0]
    error, slopes = fitted[0], fitted[1:]
    step = -np.linalg.solve(slopes @ slopes.T + np.diag(_RIDGES), slopes @ error + [0, _RIDGES[1] * best[1]])
    smoothness = np.clip(best[1] + np.clip(step[1], -_LONGEST_STEP[1], _LONGEST_STEP[1]), _BOUNDS[0][1], _BOUNDS[1][1])
    along = -slopes[0] @ (error + slopes[1] * (smoothness - best[1])) / (slopes[0] @ slopes[0] + _RIDGES[0])
    blur = np.clip(best[0] + np.clip(along, -_LONGEST_STEP[0], _LONGEST_STEP[0]), _BOUNDS[0][0], _BOUNDS[1][0])
    return float(blur), float(smoothness)


def _typical_hidden(hypothesis: Hypothesis, model: LabelModel, Y: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return, of several draws of the hidden inputs, the one whose labels correlate most as the original's do."""
    draws = (rng.random((len(Y), model.n_hidden)) for _ in range(_N_DELIVERIES))
    return min(draws, key=lambda hidden: _correlation_error(hypothesis._label(np.hstack([model.inputs, hidden])), Y))


def _correlation_error(Y: np.ndarray, original: np.ndarray) -> float:
    return correlation_error(measures.label_correlations(Y), measures.label_correlations(original))
