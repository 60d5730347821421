"""Do rules hold on every row, and are targets met under them? python benchmarks/structure.py [rows] [trees]"""

from _common import cpu_timed, recorder, warm_up

# isort: split
import random
import sys

import numpy as np
import pandas as pd
import textbook_ga

from deap_mlgen import Benchmark, generate
from deap_mlgen.streams import Change, Stream

N_ROWS, N_PARTS, N_TREES, NEW_ROWS = 1_000_000, 10, 50, 200_000
GRAPH = {2: 0, 3: 0, 4: 1, 5: [0, 1], 6: 2, 7: [3, 4], 8: 4, 9: 5}
GROUPS = [[2, 3], [6, 8, 10], [10, 11]]
KINDS = {
    "a random tree": {"hierarchy": 3},
    "a graph and groups": {},
    "with jitter": {"uncertainty": 0.3},
    "with stages and hidden inputs": {"conditional": True, "n_hidden": 2},
    "with redrawn rows and mixed shapes": {"allow_unlabeled": False, "shape": ["pyramid", "ball", "box"]},
}


def count_broken(Y: np.ndarray, benchmark: Benchmark, groups: list[list[int]]) -> int:
    """Count by the splits' own `label_parents`, with none of the package's code."""
    names, is_broken = benchmark.train.label_names, np.zeros(len(Y), bool)
    for child, parents in benchmark.train.label_parents.items():
        for parent in [parents] if isinstance(parents, str) else parents:
            is_broken |= Y[:, names.index(child)] > Y[:, names.index(parent)]
    for group in groups:
        is_broken |= Y[:, group].sum(axis=1) > 1
    return int(is_broken.sum())


def rows() -> None:
    """A million new rows of each kind of problem, and a million of a stream with each kind of drift."""
    record, found, size = recorder("structure_rows"), [], N_ROWS // N_PARTS
    for seed, (kind, settings) in enumerate(KINDS.items()):
        rules = {} if "hierarchy" in settings else {"hierarchy": GRAPH, "exclusive": GROUPS}
        base = generate(12, cardinality=3, dependency=0.3, **rules, **settings, random_state=seed)
        variant, groups = base.vary(cardinality=2.5, random_state=seed), rules.get("exclusive", [])
        changes = [
            Change(size, "boundary"),
            Change(3 * size, "boundary", width=size, incremental=True),
            Change(5 * size, variant, width=size, incremental=True),
            Change(8 * size, base, width=size // 10),
        ]
        stream, broken = Stream(base, changes, random_state=seed), {"sampled": 0, "streamed": 0}
        for part in range(N_PARTS):
            broken["sampled"] += count_broken(base.sample(size, random_state=part).Y, base, groups)
            broken["streamed"] += count_broken(stream.rows(part * size, (part + 1) * size).Y, base, groups)
        found.append(record(kind=kind, converged=base.converged and variant.converged, **broken))
    print(f"Rows that break a rule, in {N_ROWS:,}:\n{pd.DataFrame(found).to_string(index=False)}")


def trees() -> None:
    record, found, source = recorder("structure_trees"), [], random.Random(24)
    for _ in range(N_TREES):
        n_labels, depth, seed = source.randint(20, 300), source.randint(2, 4), source.getrandbits(32)
        asked = {"cardinality": depth * source.uniform(1.4, 2), "dependency": source.uniform(0.25, 0.4)}
        _, flat_seconds = cpu_timed(generate, n_labels, **asked, random_state=seed)
        benchmark, seconds = cpu_timed(generate, n_labels, **asked, hierarchy=depth, random_state=seed)
        Y = benchmark.sample(NEW_ROWS, random_state=seed + 1).Y
        cardinality, dependency = textbook_ga.measure(Y)
        is_hit = abs(cardinality / asked["cardinality"] - 1) <= 0.01 and abs(dependency - asked["dependency"]) <= 0.01
        outcome = {"hit": bool(is_hit), "converged": benchmark.converged, "broken": count_broken(Y, benchmark, [])}
        found.append(record(n_labels=n_labels, depth=depth, **asked, **outcome, seconds=seconds, flat=flat_seconds))
    table = pd.DataFrame(found)
    ratios = table["seconds"] / table["flat"]
    print(f"{table['hit'].sum()} of {N_TREES} trees are within 1% and 0.01 on {NEW_ROWS:,} new rows.")
    print(f"{table['converged'].sum()} say that they converged, and {table['broken'].sum()} rows break a tree.")
    print(f"They took {table['seconds'].sum():.0f} CPU seconds, and flat labels {table['flat'].sum():.0f}.")
    print(f"The median ratio is {ratios.median():.2f}, the largest {ratios.max():.2f}; {sum(ratios > 3)} are over 3.")


if __name__ == "__main__":
    warm_up()
    generate(6, cardinality=2, dependency=0.3, hierarchy=2, random_state=0)
    for part in sys.argv[1:] or ["rows", "trees"]:
        {"rows": rows, "trees": trees}[part]()
