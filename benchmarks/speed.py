"""Both fits and the paper recipe against the textbook search, in one run and on one thread: python benchmarks/speed.py

It takes about five minutes, nearly all in the textbook search. `python benchmarks/speed.py 10` runs only ten of that
search's 100 generations, and scales its time, which gives an estimate.
"""

import sys
from statistics import mean

from _common import cpu_timed, on_target, recorder, textbook_ga, warm_up

from deap_mlgen import Search, generate

TARGETS = {"cardinality": 3.25, "dependency": 0.3}
SEEDS = range(3)
GENERATIONS = 100


def time_problem(n_labels: int, n_faces: int, generations: int) -> dict[str, float]:
    (_, n_evaluations), seconds = cpu_timed(textbook_ga.search, n_labels, n_faces, generations, **TARGETS)
    row = {
        "baseline_seconds": seconds * (GENERATIONS + 1) / (generations + 1),
        "baseline_rate": n_evaluations / seconds,
    }
    for fit in ("population", "splits"):
        runs = [cpu_timed(generate, n_labels, n_faces=n_faces, fit=fit, random_state=seed, **TARGETS) for seed in SEEDS]
        hits = [on_target(each, **TARGETS) if fit == "splits" else each.report["converged"] for each, _ in runs]
        row |= {f"{fit}_seconds": mean(seconds for _, seconds in runs), f"{fit}_on_target": all(hits)}
    return row


def paper_rate() -> float:
    search = Search("paper", population_size=100, ngen=GENERATIONS, tolerance=None)
    runs = [cpu_timed(generate, 200, n_faces=5, search=search, random_state=seed, **TARGETS) for seed in SEEDS]
    return sum(each.report["effort"]["evaluations"] for each, _ in runs) / sum(seconds for _, seconds in runs)


def main(generations: int = GENERATIONS) -> None:
    record = recorder("speed")
    warm_up()
    rows = []
    for n_labels in (10, 50, 200):
        for n_faces in (1, 5):
            rows.append(record(n_labels=n_labels, n_faces=n_faces, **time_problem(n_labels, n_faces, generations)))
            print(rows[-1], flush=True)
    baseline = sum(row["baseline_seconds"] for row in rows)
    for fit in ("population", "splits"):
        seconds = sum(row[f"{fit}_seconds"] for row in rows)
        print(f"fit={fit!r}: {seconds:.2f} s against {baseline:.0f} s, {baseline / seconds:.0f} times faster")

    rate, baseline_rate = paper_rate(), rows[-1]["baseline_rate"]
    record(paper_rate=rate, baseline_rate=baseline_rate)
    print(
        f"paper recipe: {rate:.0f} evaluations a second against {baseline_rate:.0f}, {rate / baseline_rate:.1f} times"
    )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
