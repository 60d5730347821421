"""A learner's score on new rows of a problem, and the fitness that is made of such scores."""

import math
import re
import traceback
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, Protocol

import numpy as np

from .._common.checks import function_name
from .._common.random import draw_seed
from ..evaluation import Score, check_scores, cross_validate, direction, holdout, make_learner
from ..evolution import Alias, call_refine, counting, describe, note_failure
from ..generator import Request, draw_splits
from ..hypothesis import Shape, checksum


class Scorer:
    """Gives one score of one learner: by `holdout`, or with folds by `cross_validate`."""

    def __init__(self, learner: Any, score: Any) -> None:
        make_learner(learner)
        self.learner = learner
        self.name = learner if isinstance(learner, str) else re.sub(r" at 0x\w+", "", " ".join(repr(learner).split()))
        if callable(score):
            score = {function_name(score.function if isinstance(score, Score) else score).strip("<>"): score}
        self._scores = check_scores("score", score) if isinstance(score, str | Mapping) else {}
        if len(self._scores) != 1:
            raise ValueError(f"score must be one score: its name, a function, or {{name: function}}, got {score!r:.80}")
        ((self.score, found),), self._given = self._scores.items(), score
        try:
            self.sign = direction(self.score, found.higher_is_better)
        except ValueError:
            raise ValueError(
                f"it is not known whether a higher {self.score!r} is better: end its name in _loss or _accuracy, or "
                "give the function as Score(function, higher_is_better=...)"
            ) from None

    @property
    def identity(self) -> str:
        """What a checkpoint must agree on. Two learners, or two scores, may have the same name."""
        unnamed = getattr(self.learner, "__dict__", {}), self._scores[self.score].function, self.sign
        return f"{self.name} by {self.score} {describe(unnamed, with_source=True)}"

    def __call__(self, data: Any, seed: int, cv: Any = None) -> float:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # a learner would repeat its own for every candidate
            protocol: Any = holdout if cv is None else partial(cross_validate, cv=cv)
            result = protocol(data, self.learner, random_state=seed, scores=self._given)
        if math.isnan(value := result.scores[self.score]):
            raise ValueError("; ".join(result.folds[0].warnings) or f"the {self.score} of {self.name} is undefined")
        return value


class Goal(Protocol):
    """What a search wants of some learners' scores."""

    _scorers: tuple[Scorer, ...]

    def _loss(self, scores: np.ndarray) -> float:
        """Return the loss for each scorer's mean score."""

    def _surplus(self, scores: np.ndarray) -> float | None:
        """Return by how much those scores are better than is wanted, or None if it wants no particular score."""
        return None

    def _is_near(self, scores: np.ndarray) -> bool:
        """Return whether those scores leave nothing to search for."""
        return False

    def _report(self, scores: np.ndarray, report: dict[str, Any]) -> None:
        """Add the outcome to the report, from a row of scores for each draw that the search never saw."""


class Failure(NamedTuple):
    learner: str
    trace: str


Draw = Callable[[Any, int], list[float] | Failure]  # gives every scorer's score for these shapes, on a seed's draw


@dataclass(frozen=True)
class Judge:
    goals: tuple[Goal, ...]

    @property
    def names(self) -> list[str]:
        return [scorer.identity for goal in self.goals for scorer in goal._scorers]

    def on_new_rows(self, request: Request, shapes: Sequence[Shape], seed: int) -> list[float] | Failure:
        """Return every scorer's score on one new draw of all three splits."""
        return self.scores(draw_splits(shapes, request, seed), seed)

    def scores(self, data: Any, seed: int, cv: Any = None) -> list[float] | Failure:
        values = []
        for scorer in (scorer for goal in self.goals for scorer in goal._scorers):
            try:
                values.append(scorer(data, seed, cv))
            except Exception:
                return Failure(scorer.name, traceback.format_exc().rstrip())
        return values

    def by_goal(self, draws: Any) -> list[tuple[Goal, np.ndarray]]:
        ends = np.cumsum([len(goal._scorers) for goal in self.goals])
        return list(zip(self.goals, np.split(np.array(draws), ends[:-1], axis=1), strict=True))

    def loss(self, draws: Any) -> float:
        return float(sum(goal._loss(scores.mean(axis=0)) for goal, scores in self.by_goal(draws)))

    def surpluses(self, draws: Any) -> list[float | None]:
        return [goal._surplus(scores.mean(axis=0)) for goal, scores in self.by_goal(draws)]

    def is_near(self, draws: Any) -> bool:
        return all(goal._is_near(scores.mean(axis=0)) for goal, scores in self.by_goal(draws))


class Evaluate:
    """The `evaluate` alias. It draws rows by the global `random`, and the loss is for all of an individual's draws.

    The individual's attribute `scored` holds those. Given `restore`, it judges a copy that is put on target first,
    and leaves the individual alone.
    """

    def __init__(self, judge: Judge, draw: Draw, penalty: Callable[[Any], float], restore: Alias | None) -> None:
        self._judge, self._draw, self._penalty, self._restore = judge, draw, penalty, restore

    def __call__(self, individual: Any) -> tuple[float]:
        seed, individual = draw_seed(), self.judged(individual)
        earlier, scores = draws_of(individual), self._draw(individual, seed)
        if isinstance(scores, Failure):
            individual.scored = {"checksum": checksum(individual), "draws": [], "failure": list(scores)}
            note_failure(scores)
            return (math.inf,)
        individual.scored = {"checksum": checksum(individual), "draws": [*earlier, scores]}
        return (self._judge.loss([*earlier, scores]) + self._penalty(individual),)

    def judged(self, individual: Any) -> Any:
        if self._restore is None:
            return individual
        with counting(None):  # the repair is part of one evaluation
            return call_refine(self._restore.toolbox.refine, individual.copy(), checksum(individual))


def draws_of(individual: Any) -> list[list[float]]:
    """Return the scores on each draw so far. Those of a parent, from which it was cloned, do not count."""
    scored = getattr(individual, "scored", None)
    return scored["draws"] if scored and scored["checksum"] == checksum(individual) else []


def failure_of(individual: Any) -> Failure | None:
    failure = getattr(individual, "scored", {}).get("failure")
    return failure and Failure(*failure)


def all_failed(failure: Failure, where: str) -> ValueError:
    error = ValueError(f"a learner failed on {where}. The last was {failure.learner}: {_last_error(failure.trace)}")
    error.add_note(failure.trace)
    return error


def _last_error(trace: str) -> str:
    """Return a traceback's last exception, which follows the last of its indented frames."""
    return re.split(r'  File ".*\n(?: .*\n)*', trace)[-1].partition("\n")[0]
