"""The population fit, judged on new rows: python benchmarks/population.py [--seed N] [--count N] [PART ...]"""

import argparse
import resource
from statistics import mean, median, stdev

import numpy as np
from _common import cpu_timed, random_settings, recorder
from scipy import sparse

from deap_mlgen import generate

N_ROWS, PART_ROWS = 300_000, 20_000


def truth(parts):
    """Return the measures of label matrices taken together, by their definitions and not by the package's own code."""
    common = n_rows = n_unlabeled = 0
    for Y in parts:
        ones = sparse.csr_array(Y.astype(bool)).astype(np.int64)
        common, n_rows = common + (ones.T @ ones).toarray(), n_rows + len(Y)
        n_unlabeled += np.count_nonzero(np.diff(ones.indptr) == 0)
    shares, pairs = np.diag(common) / n_rows, np.triu_indices(len(common), 1)
    spread = np.sqrt(np.outer(shares * (1 - shares), shares * (1 - shares)))
    sizes = np.abs((common / n_rows - np.outer(shares, shares)) / np.where(spread > 0, spread, np.inf))[pairs]
    measures = {"cardinality": shares.sum(), "dependency": sizes @ common[pairs] / common[pairs].sum()}
    return measures | {"largest": sizes.max(), "unlabeled": n_unlabeled / n_rows, "frequencies": shares}


def on_new_rows(benchmark, n_rows=N_ROWS):
    rng = np.random.default_rng([benchmark.report["seed"], 2026])
    return truth(benchmark.hypothesis.predict(rng.random((PART_ROWS, 10))) for _ in range(n_rows // PART_ROWS))


def is_true(found, cardinality, dependency):
    return bool(abs(found["cardinality"] / cardinality - 1) <= 0.01 and abs(found["dependency"] - dependency) <= 0.01)


def random_problems(record, seed, count, lifted):
    rows = []
    for number, setting in enumerate(random_settings(count, seed)):
        setting |= {"n_faces": (1, 5)[number % 2]}
        cap = 1 if lifted else max(0.7, (1 + setting["dependency"]) / 2)
        benchmark, seconds = cpu_timed(generate, **setting, max_correlation=1 if lifted else None)
        found = on_new_rows(benchmark)
        true = is_true(found, setting["cardinality"], setting["dependency"]) and bool(found["largest"] <= cap + 0.03)
        outcome = {"true": true, "converged": benchmark.converged, "seconds": seconds, "lifted": lifted}
        rows.append(record(**setting, **outcome, found={name: found[name] for name in list(found)[:4]}))
    column = {name: [row[name] for row in rows] for name in rows[0]}
    print(
        f"cap {'lifted' if lifted else 'on'}: {sum(column['true'])} of {count} true, {sum(column['converged'])} "
        f"converged, {sum(row['converged'] > row['true'] for row in rows)} converged but not true; "
        f"{mean(found['unlabeled'] for found in column['found']):.1%} unlabelled; "
        f"CPU s: median {median(column['seconds']):.2f}, longest {max(column['seconds']):.0f}",
        flush=True,
    )


def many_labels(record, seed, n_labels):
    benchmark, seconds = cpu_timed(generate, n_labels, cardinality=5.31, dependency=0.11, random_state=seed)
    megabytes, found = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3, on_new_rows(benchmark)
    found.pop("frequencies")
    print(record(n_labels=n_labels, true=is_true(found, 5.31, 0.11), seconds=seconds, megabytes=megabytes, **found))


def test_split_bias(record, seed):
    from sklearn.linear_model import LogisticRegression
    from sklearn.metrics import f1_score

    from deap_mlgen.classifiers import BinaryRelevance

    gaps = []
    for setting in random_settings(24, seed + 1):
        benchmark = generate(**setting | {"n_labels": 10 + setting["n_labels"] // 5})
        model = BinaryRelevance(LogisticRegression(C=100, max_iter=1000)).fit(benchmark.train.X, benchmark.train.Y)
        X = np.random.default_rng(setting["random_state"]).random((PART_ROWS, 10))
        pairs = (benchmark.test.X, benchmark.test.Y), (X, benchmark.hypothesis.predict(X))
        test, new = (f1_score(Y, model.predict(X), average="samples", zero_division=1) for X, Y in pairs)
        gaps.append(test - new)
    print(record(part="test less new rows", mean=mean(gaps), standard_error=stdev(gaps) / len(gaps) ** 0.5))


def growth(record, seed):
    """A stream with a drift every 1,000 rows."""
    from deap_mlgen.streams import Change, Stream

    def read(benchmark, n_rows):
        Stream(benchmark, [Change(at, "boundary") for at in range(1_000, n_rows, 1_000)], random_state=seed).rows(
            0, n_rows
        )

    benchmark = generate(12, cardinality=3, dependency=0.3, random_state=seed)
    _, short, long = (cpu_timed(read, benchmark, n_rows)[1] for n_rows in (3_000, 30_000, 300_000))
    print(record(part="ten times the rows and drifts", seconds=[short, long], ratio=long / short))


def varied(record, seed):
    for n_labels, run in [(n_labels, run) for n_labels in (12, 25, 50) for run in range(2)]:
        base = generate(n_labels, cardinality=3, dependency=0.2, random_state=seed + run)
        shares = on_new_rows(base, 1_000_000)["frequencies"]
        for dependency in (0.1, 0.3, 0.4):
            benchmark, seconds = cpu_timed(base.vary, dependency=dependency, random_state=seed + run)
            found = on_new_rows(benchmark, 1_000_000)
            outcome = {"true": is_true(found, 3, dependency), "worst": np.abs(found["frequencies"] / shares - 1).max()}
            outcome |= {"kept": np.mean(benchmark.test.Y[base.test.Y == 1]), "unlabeled": found["unlabeled"]}
            print(record(n_labels=n_labels, dependency=dependency, **outcome, seconds=seconds), flush=True)


def drift(record, seed):
    from deap_mlgen.streams import Change, Stream

    benchmark = generate(12, cardinality=3, dependency=0.3, random_state=seed)
    for kind, options in {
        "sudden": {},
        "gradual": {"width": N_ROWS},
        "incremental": {"width": N_ROWS, "incremental": True},
    }.items():
        stream = Stream(benchmark, [Change(1_500_000, "boundary", **options)], random_state=seed)
        for when, start in {"before": 0, "during": 1_350_000, "after": 3_000_000}.items():
            rows = stream.rows(start, start + N_ROWS)
            found, old = truth([rows.Y]), benchmark.hypothesis.predict(rows.X)
            old_f1 = 2 * np.sum(old & rows.Y) / (old.sum() + rows.Y.sum())
            print(record(kind=kind, when=when, true=is_true(found, 3, 0.3), old_micro_f1=old_f1), flush=True)
    for start in range(0, 10_000_000, 10_000):
        stream.rows(start, start + 10_000)
        if start + 10_000 in (100_000, 1_000_000, 10_000_000):
            with open("/proc/self/statm") as file:
                print(record(rows=start + 10_000, megabytes=int(file.read().split()[1]) * resource.getpagesize() / 1e6))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["labels", "capped", "lifted", "bias", "vary", "drift", "growth"])
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=200, help="of random settings")
    parser.add_argument("--n-labels", type=int, default=1_000, help="of the part 'labels'")
    arguments, record = parser.parse_args(), recorder("population")
    generate(40, cardinality=2, dependency=0.3, random_state=0)
    parts = {
        "labels": lambda: many_labels(record, arguments.seed, arguments.n_labels),
        "capped": lambda: random_problems(record, arguments.seed, arguments.count, lifted=False),
        "lifted": lambda: random_problems(record, arguments.seed, arguments.count, lifted=True),
        "bias": lambda: test_split_bias(record, arguments.seed),
        "vary": lambda: varied(record, arguments.seed),
        "growth": lambda: growth(record, arguments.seed),
        "drift": lambda: drift(record, arguments.seed),
    }
    for part in arguments.parts:
        parts[part]()
