"""`Difficulty`: a learner's score as a target."""

from dataclasses import dataclass
from typing import Any

from ..evolution import FRESH
from ..generator import Benchmark, LearnerTarget
from ._build import build_challenge
from ._scoring import Goal, Scorer, Scores

_WEIGHT = 3  # against the gap, where a duel has a difficulty too
_AIMED_SHARE = 0.3  # of the tolerance; the rest is left for the sampling error


@dataclass(frozen=True)
class LearnerScore:
    """Stands for a difficulty's measure in reports and checkpoints."""

    learner: str
    score: str

    def __call__(self, Y: Any) -> float:
        raise ValueError(
            "a Difficulty is measured on new rows of a problem, so only generate, twin, vary and duel take it"
        )


class Difficulty(LearnerTarget, Goal):
    """A target for a learner's score, as a mean over new draws of all three splits.

    The search chooses the labels' style and their jitter, as in `duel`.
    `report["targets"][name]["reached"]["fresh"]` is the score on draws that it never saw.

    Args:
        learner: a name in `evaluation.LEARNERS`, or an estimator, as in `holdout`.
        score: a score's name, or one of your own as in `holdout`.

    Raises:
        ValueError: for an unknown learner or score, a value that is not a finite number, or a negative tolerance.
    """

    judged_on = (FRESH,)

    def __init__(
        self, learner: Any, value: float, *, score: Any = "micro_f1", tolerance: float = 0.02, name: str = "difficulty"
    ) -> None:
        scorer = Scorer(learner, score)
        self.scorers = [scorer]
        super().__init__(LearnerScore(scorer.name, scorer.score), value, tolerance, name=name)

    def build(self, *arguments: Any, **options: Any) -> Benchmark:
        return build_challenge((), *arguments, **options)

    def loss(self, scores: Scores) -> float:
        return _WEIGHT * abs(scores[0] - self.value)

    def surplus(self, scores: Scores) -> float:
        return self.scorers[0].sign * (scores[0] - self.value)

    def is_near(self, scores: Scores) -> bool:
        return abs(scores[0] - self.value) <= _AIMED_SHARE * self.tolerance

    def conclude(self, draws: Scores, report: dict[str, Any]) -> None:
        reached = float(draws.mean())
        what = f"{self.measure.score} of {self.measure.learner}"
        report["targets"][self.name] = {
            "value": self.value,
            "tolerance": self.tolerance,
            "met": self.is_met(reached),
            "judged_on": [FRESH],
            "reached": dict.fromkeys(report["splits"]) | {FRESH: reached},
            "learner": self.measure.learner,
            "score": self.measure.score,
            "scores": draws[:, 0].tolist(),
        }
        report["notes"].append(f"The {what} is {reached:.3f} on {len(draws)} new draws")
        if not self.is_met(reached):
            report["misses"].append(
                f"the {what} should be {self.value:g} within {self.tolerance:g}, and the nearest reached is "
                f"{reached:.4f} on new draws"
            )
