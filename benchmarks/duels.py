"""Duels and difficulties: python benchmarks/duels.py {gaps,difficulty,random} [--seed N] [--max-evals N]

Scores and label measures are judged here, on new rows, and not taken from the report.
"""

import argparse
import itertools
from pathlib import Path
from typing import Any

from _common import cpu_timed, recorder

# isort: split
import numpy as np
import textbook_ga
from scipy import stats

from deap_mlgen import Benchmark, Search, generate
from deap_mlgen.challenges import Difficulty, duel
from deap_mlgen.evaluation import holdout
from deap_mlgen.fitness import TUNED_PENALTIES, unlabeled_rows

PROBLEM: dict[str, Any] = {"n_labels": 10, "cardinality": 3, "dependency": 0.3}
DUELS = [
    ("br", "br-tree", "micro_f1"),
    ("br-tree", "br", "micro_f1"),
    ("br-tree", "mlknn", "micro_f1"),
    ("mlknn", "br-tree", "micro_f1"),
    ("mlknn", "br", "micro_f1"),
    ("lp", "br-tree", "subset_accuracy"),
    ("eccg", "brg", "subset_accuracy"),
    ("mlknn", "lp", "micro_f1"),
]
DIFFICULTIES = [("mlknn", 0.55), ("mlknn", 0.7), ("mlknn", 0.9)]


def new_score(benchmark: Benchmark, learner: str, score: str = "micro_f1", n_draws: int = 10) -> float:
    draws = [
        [benchmark.sample(n, random_state=3 * draw + k) for k, n in enumerate((400, 400, 600))]
        for draw in range(n_draws)
    ]
    return float(np.mean([holdout(splits, learner, random_state=0).scores[score] for splits in draws]))


def label_measures(benchmark: Benchmark) -> dict[str, Any]:
    cardinality, dependency = textbook_ga.measure(benchmark.sample(300_000, random_state=100).Y)
    return {"converged": benchmark.converged, "cardinality": float(cardinality), "dependency": float(dependency)}


def gaps(record: Any, seed: int, search: Search) -> None:
    for first, second, score in DUELS:
        found, seconds = cpu_timed(duel, first, second, **PROBLEM, score=score, search=search, random_state=seed)
        found.save(Path(__file__).parent / "results" / f"duel_{first}_{second}.npz")
        gap, report = new_score(found, first, score) - new_score(found, second, score), found.report["duel"]
        figures = {"gap": gap, "reported": report["gap"], "seconds": seconds, **label_measures(found)}
        print(record(winner=first, loser=second, seed=seed, **figures, chosen=report["chosen"]), flush=True)


def difficulty(record: Any, seed: int, search: Search) -> None:
    for learner, value in DIFFICULTIES:
        options = {"targets": [Difficulty(learner, value)], "search": search, "random_state": seed}
        found, seconds = cpu_timed(generate, **PROBLEM, **options)
        figures = {"reached": new_score(found, learner, n_draws=80), "seconds": seconds, **label_measures(found)}
        print(record(learner=learner, value=value, seed=seed, **figures), flush=True)


def random(record: Any, seed: int, search: Search) -> None:
    """The default against random search, on ten seeds. Both end with a race, and the same full fit.

    The gaps are those on the ten confirming draws, which neither search saw. Random search gets its race for free.
    """
    default = search.replace(max_evals=search.max_evals or 200)
    searches = {"default": default, "random": default.replace(algorithm="random")}
    found: dict[tuple[str, str], list[float]] = {}
    for each, (first, second, score), name in itertools.product(range(seed, seed + 10), DUELS, searches):
        options = {"score": score, "search": searches[name], "random_state": each}
        benchmark, seconds = cpu_timed(duel, first, second, **PROBLEM, **options)
        gap, unlabeled = benchmark.report["duel"]["gap"], benchmark.report["fresh"]["unlabeled_share"]
        found.setdefault((first, second), []).append(gap)
        figures = {"gap": gap, "unlabeled": unlabeled, "converged": benchmark.converged, "seconds": seconds}
        print(record(winner=first, loser=second, search=name, seed=each, **figures), flush=True)
    for (first, second), both in found.items():
        ours, blind = np.reshape(both, (-1, 2)).T
        print(
            f"{first} over {second}: default {ours.mean():.3f} (deviation {ours.std(ddof=1):.3f}), random "
            f"{blind.mean():.3f} ({blind.std(ddof=1):.3f}); ahead on {np.sum(ours > blind)} of 10, "
            f"Wilcoxon's p = {stats.wilcoxon(ours, blind).pvalue:.3f}"
        )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (gaps, difficulty, random)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--max-evals", type=int)
    parser.add_argument("--population-size", type=int, help="for gaps and difficulty")
    parser.add_argument("--rows", type=int, nargs="+", default=range(len(DUELS)), help="of the duels, from 0")
    parser.add_argument("--unlabeled", action="store_true", help="let any number of rows have no label")
    arguments = parser.parse_args()
    DUELS = [DUELS[row] for row in arguments.rows]
    given = {name: value for name in ("max_evals", "population_size") if (value := getattr(arguments, name))}
    if arguments.unlabeled:
        given["penalties"] = {**TUNED_PENALTIES, unlabeled_rows: 0}
    parts[arguments.part](recorder(f"duels_{arguments.part}"), arguments.seed, Search(**given))
