"""Learners' scores on new rows of a problem, and the noisy fitness that is made of them."""

import math
import re
import traceback
import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._common.checks import function_name
from .._common.random import draw_seed
from ..evaluation import Score, check_scores, cross_validate, direction, holdout, make_learner
from ..evolution import refined
from ..hypothesis import Hypothesis

Scores = NDArray[np.float64]


class Scorer:
    """Gives one score of one learner, which is tuned by that score: by `holdout`, or with folds by `cross_validate`."""

    def __init__(self, learner: Any, score: Any) -> None:
        make_learner(learner)
        self.learner = learner
        self.name = learner if isinstance(learner, str) else re.sub(r" at 0x\w+", "", " ".join(repr(learner).split()))
        if callable(score):
            score = {function_name(score.function if isinstance(score, Score) else score).strip("<>"): score}
        found = check_scores("score", score) if isinstance(score, str | Mapping) else {}
        if len(found) != 1:
            raise ValueError(f"score must be one score: its name, a function, or {{name: function}}, got {score!r:.80}")
        (self.score,) = found
        self.given = score
        try:
            self.sign = direction(self.score, found[self.score].higher_is_better)
        except ValueError:
            raise ValueError(
                f"it is not known whether a higher {self.score!r} is better: end its name in _loss or _accuracy, or "
                "give the function as Score(function, higher_is_better=...)"
            ) from None

    def __call__(self, data: Any, seed: int, cv: Any = None) -> float:
        protocol: Any = holdout if cv is None else partial(cross_validate, cv=cv)
        with warnings.catch_warnings(action="ignore"):  # a learner would repeat its own for every candidate
            result = protocol(data, self.learner, random_state=seed, scores=self.given, tune_by=self.score)
        value = result.scores[self.score]
        if math.isnan(value):
            raise ValueError("; ".join(result.folds[0].warnings) or f"the {self.score} of {self.name} is undefined")
        return value


class Goal:
    """What a search wants of some learners' scores. Each method is given one score for each of its `scorers`."""

    scorers: Sequence[Scorer]

    def loss(self, scores: Scores) -> float:
        raise NotImplementedError

    def surplus(self, scores: Scores) -> float:
        """Return by how much the scores are better than is wanted, or NaN if it wants no particular score."""
        return math.nan

    def is_near(self, scores: Scores) -> bool:
        """Return whether the scores leave nothing to search for."""
        return False

    def conclude(self, draws: Scores, report: dict[str, Any]) -> None:
        """Add the outcome to the report, from a row of scores for each draw that the search never saw."""


class FailedDraw(NamedTuple):
    summary: str
    trace: str

    def error(self, where: str) -> ValueError:
        error = ValueError(f"a learner failed on {where}. The last was {self.summary}")
        error.add_note(self.trace)
        return error


Drawn = list[float] | FailedDraw
Draw = Callable[[Any, int], Drawn]  # gives every scorer's score for these shapes, on the rows of a seed


class Judge:
    """Some goals as one. A draw is a row with the score of each of their scorers."""

    def __init__(self, goals: Sequence[Goal]) -> None:
        self.goals = goals
        self.scorers = [scorer for goal in goals for scorer in goal.scorers]
        self.names = [f"{scorer.name} by {scorer.score}" for scorer in self.scorers]

    def scores(self, data: Any, seed: int, cv: Any = None) -> Drawn:
        values = []
        for scorer in self.scorers:
            try:
                values.append(scorer(data, seed, cv))
            except Exception as error:
                return FailedDraw(f"{scorer.name}: {type(error).__name__}: {error}", traceback.format_exc().rstrip())
        return values

    def by_goal(self, scores: Any) -> list[tuple[Goal, Scores]]:
        """Return each goal with its columns."""
        ends = np.cumsum([len(goal.scorers) for goal in self.goals])
        return list(zip(self.goals, np.split(np.array(scores), ends[:-1], axis=-1), strict=True))

    def loss(self, scores: Any) -> float:
        return float(sum(goal.loss(own) for goal, own in self.by_goal(scores)))

    def surplus(self, scores: Any) -> float:
        return float(np.mean([goal.surplus(own) for goal, own in self.by_goal(scores)]))

    def is_near(self, scores: Any) -> bool:
        return all(goal.is_near(own) for goal, own in self.by_goal(scores))


def evaluate_draw(
    individual: Hypothesis, *, judge: Judge, draw: Draw, penalty: Callable[[Any], float], refine: Callable[..., Any]
) -> tuple[float]:
    """The `evaluate` alias: the loss of a refined copy on one draw, whose seed comes from the global `random`."""
    judged: Any = refined(individual, refine)
    scores = draw(judged, draw_seed())
    if isinstance(scores, FailedDraw):
        return (math.inf,)
    judged.draws = [*draws_of(judged), scores]
    return (judge.loss(scores) + penalty(judged),)


def draws_of(individual: Hypothesis) -> list[list[float]]:
    """Return the scores on each draw that the loop has made. Those of a parent do not count."""
    return getattr(individual, "draws", []) if individual.fitness.valid else []
