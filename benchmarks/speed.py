"""Both recipes against the textbook search, in one run and on one thread: python benchmarks/speed.py"""

from statistics import mean

from _common import cpu_timed, on_target, recorder, textbook_ga, warm_up

from deap_mlgen import Search, generate

TARGETS = {"cardinality": 3.25, "dependency": 0.3}
SEEDS = range(3)


def main() -> None:
    record = recorder("speed")
    warm_up()
    rows = []
    for n_labels in (10, 50, 200):
        for n_faces in (1, 5):
            (labels, n_evaluations), baseline_seconds = cpu_timed(textbook_ga.search, n_labels, n_faces, 100, **TARGETS)
            runs = [cpu_timed(generate, n_labels, n_faces=n_faces, random_state=seed, **TARGETS) for seed in SEEDS]
            row = record(
                n_labels=n_labels,
                n_faces=n_faces,
                baseline_seconds=baseline_seconds,
                baseline_evaluations=n_evaluations,
                baseline_cardinality=textbook_ga.measure(labels)[0],
                tuned_seconds=mean(seconds for _, seconds in runs),
                tuned_on_target=all(on_target(benchmark, **TARGETS) for benchmark, _ in runs),
            )
            rows.append(row)
            print(row, flush=True)
    baseline, tuned = (sum(row[name] for row in rows) for name in ("baseline_seconds", "tuned_seconds"))
    print(f"tuned recipe: {tuned:.2f} s against {baseline:.0f} s, {baseline / tuned:.0f} times faster")

    search = Search("paper", population_size=100, ngen=100, tolerance=None)
    runs = [cpu_timed(generate, 200, n_faces=5, search=search, random_state=seed, **TARGETS) for seed in SEEDS]
    rate = sum(benchmark.report["effort"]["evaluations"] for benchmark, _ in runs) / sum(seconds for _, seconds in runs)
    baseline_rate = rows[-1]["baseline_evaluations"] / rows[-1]["baseline_seconds"]
    record(paper_rate=rate, baseline_rate=baseline_rate)
    print(
        f"paper recipe: {rate:.0f} evaluations a second against {baseline_rate:.0f}, {rate / baseline_rate:.1f} times"
    )


if __name__ == "__main__":
    main()
