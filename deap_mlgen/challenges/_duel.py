"""`duel`: a problem on which one learner beats another."""

from typing import Any

import numpy as np
from scipy import stats

from .._common.random import RandomState
from .._common.settings import refuse_unknown
from ..generator import SETTINGS, Benchmark, Request, Search, check_request, check_search
from ._build import build_challenge, check_challenge
from ._scoring import Goal, Scorer

LEVEL = 0.99


class Gap(Goal):
    """The goal of a duel."""

    def __init__(self, winner: Any, loser: Any, score: Any) -> None:
        self._scorers: tuple[Scorer, ...] = Scorer(winner, score), Scorer(loser, score)

    def _loss(self, scores: np.ndarray) -> float:
        return 1 - self._scorers[0].sign * (scores[0] - scores[1])

    def _report(self, scores: np.ndarray, report: dict[str, Any]) -> None:
        winner, loser = self._scorers
        gaps = winner.sign * (scores[:, 0] - scores[:, 1]) + 0.0
        gap, reach = float(gaps.mean()), stats.t.ppf((1 + LEVEL) / 2, len(gaps) - 1) * stats.sem(gaps)
        low, high = float(gap - reach), float(gap + reach)
        is_confirmed = low > 0 and report["effort"]["failed_confirmations"] <= len(gaps)
        report["duel"] = {
            "winner": winner.name,
            "loser": loser.name,
            "score": winner.score,
            "higher_is_better": winner.sign > 0,
            "gap": gap,
            "interval": [low, high],
            "level": LEVEL,
            "confirmed": is_confirmed,
            "scores": {"winner": scores[:, 0].tolist(), "loser": scores[:, 1].tolist()},
            "failures": report["effort"]["failed_evaluations"],
            "chosen": report["chosen"]["summary"],
        }
        figures = f"{gap:.3f} on {len(gaps)} new draws ({LEVEL:.0%} interval: {low:.3f} to {high:.3f})"
        lead = f"the lead of {winner.name} over {loser.name} in {winner.score} is {figures}"
        report["notes"].append(f"{'Confirmed' if is_confirmed else 'Not confirmed'}: {lead}")
        if not is_confirmed:
            report["misses"].append(f"the duel is not confirmed, as {lead}")


def duel(
    winner: Any,
    loser: Any,
    n_labels: int,
    *,
    cardinality: float | None,
    dependency: float | None,
    score: Any = "micro_f1",
    search: Search | None = None,
    random_state: RandomState = None,
    progress: bool = False,
    **settings: Any,
) -> Benchmark:
    """Return a benchmark with these measures, on whose problem `winner` beats `loser` by as much as can be found.

    `report["duel"]` has the `gap` and its `interval` on draws that the search never saw, and whether it is `confirmed`.
    `report["chosen"]` says what the labels are like.

    Args:
        winner, loser: each a name in `evaluation.LEARNERS`, or an estimator, as in `holdout`.
        score: a score's name, or one of your own as in `holdout`.
        search, random_state, progress: as in `generate`. `max_evals` counts the candidates that are scored.
        settings: those of `generate`, less `X` and `conditional`. The search chooses `shape`, `n_faces`,
            `inputs_per_label` and `n_hidden` unless they are given, and `fit` is "population" by default.

    Raises:
        ValueError: as `generate` does, for an unknown learner or score, or if a learner fails on every candidate.

    Warns:
        TargetMissedWarning: if the gap is not confirmed, or a target is missed. The result has `converged=False`.
    """
    search = check_search(search)
    gap, request = check_duel(
        search, winner, loser, score, n_labels=n_labels, cardinality=cardinality, dependency=dependency, **settings
    )
    return build_challenge([gap], request, search, random_state, progress)


def check_duel(
    search: Search, winner: Any, loser: Any, score: Any = "micro_f1", **settings: Any
) -> tuple[Gap, Request]:
    refuse_unknown("duel", settings, SETTINGS)
    gap, request = Gap(winner, loser, score), check_request(search, **settings)
    check_challenge(request, search)
    return gap, request
