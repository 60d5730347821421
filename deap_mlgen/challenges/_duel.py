"""`duel`: a problem on which one learner beats another."""

from typing import Any

from deap import base
from scipy import stats

from .._common.random import RandomState, draw_seed, resolve_seed
from .._common.settings import refuse_unknown
from ..generator import SETTINGS, Benchmark, Search, Settings, check_search, resolve_settings
from ._arena import Arena, check_challenge
from ._build import build_challenge, judge_of
from ._scoring import Goal, Scorer, Scores

LEVEL = 0.99


class Gap(Goal):
    """The goal of a duel."""

    def __init__(self, winner: Any, loser: Any, score: Any) -> None:
        self.scorers = Scorer(winner, score), Scorer(loser, score)

    def loss(self, scores: Scores) -> float:
        return 1 - self.scorers[0].sign * (scores[0] - scores[1])

    def conclude(self, draws: Scores, report: dict[str, Any]) -> None:
        winner, loser = self.scorers
        gaps = winner.sign * (draws[:, 0] - draws[:, 1]) + 0.0
        gap = float(gaps.mean())
        reach = stats.t.ppf((1 + LEVEL) / 2, len(gaps) - 1) * stats.sem(gaps)
        low = float(gap - reach)
        high = float(gap + reach)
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
            "scores": {"winner": draws[:, 0].tolist(), "loser": draws[:, 1].tolist()},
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
        settings: those of `generate`, less `X` and `conditional`. The search chooses `shape`, `n_faces` and
            `inputs_per_label` unless they are given, and the jitter unless `uncertainty` or `n_hidden` is.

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


def make_duel_toolbox(
    winner: Any,
    loser: Any,
    n_labels: int,
    *,
    cardinality: float | None,
    dependency: float | None,
    score: Any = "micro_f1",
    search: Search | None = None,
    random_state: RandomState = None,
    **settings: Any,
) -> base.Toolbox:
    """Return the toolbox that `duel` searches with, for `evolve`, for DEAP's own loops, or for one of your own.

    It has the aliases of `make_toolbox`, less those for vectors, and it is `noisy`. `evaluate` trains both learners on
    one new draw, and returns 1 minus the gap, plus a penalty if the labels are off target. It scores the copy that
    `refined(individual)` returns, which meets the label targets roughly, and leaves the individual as it is.

    Args:
        winner, loser, score, settings: as in `duel`.
        search: only its `penalties` and `refine` are used.
        random_state: seeds the rows that the label targets are measured on. With None, it is drawn from `random`.

    Raises:
        ValueError: as `duel` does.
    """
    search = check_search(search)
    gap, request = check_duel(
        search, winner, loser, score, n_labels=n_labels, cardinality=cardinality, dependency=dependency, **settings
    )
    seed = draw_seed() if random_state is None else resolve_seed(random_state)
    return Arena(judge_of([gap], request), request, search, seed).toolbox(search.refine)


def check_duel(
    search: Search, winner: Any, loser: Any, score: Any = "micro_f1", **settings: Any
) -> tuple[Gap, Settings]:
    refuse_unknown("duel", settings, SETTINGS)
    gap = Gap(winner, loser, score)
    request = resolve_settings(search, **settings)
    check_challenge(request)
    return gap, request
