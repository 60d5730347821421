"""Table 2 of Luaces et al. under the recipe "paper-long". Run: python benchmarks/table2.py [N_LABELS ...]

It runs a shipped spec as an experiment in results/table2, so a rerun does only what is missing.
"""

import sys
import tomllib
from pathlib import Path

import _common  # noqa: F401
import numpy as np
import pandas as pd

from deap_mlgen import experiments

STUDIES = Path(experiments.__file__).parent / "studies"
MOST_ABOVE_THE_PAPER = 1.15

if __name__ == "__main__":
    spec = tomllib.loads((STUDIES / "specs" / "luaces-table2-long.toml").read_text())
    for table in spec["generate"]:
        table["n_labels"] = list(map(int, sys.argv[1:])) or table["n_labels"]
    rows = experiments.run_experiment(spec, Path(__file__).parent / "results" / "table2", progress=True)
    rows["kind"] = np.where(rows.conditional, "conditional", np.where(rows.n_faces == 1, "linear", "nonlinear"))
    names = ["cardinality", "train_cardinality", "train_dependency", "generate_seconds"]
    paper = pd.read_csv(STUDIES / "published" / "luaces-table2.csv", index_col=["kind", "n_labels"])
    cells = rows.groupby(["kind", "n_labels"])[names].mean().join(paper.add_prefix("paper_"))
    cells["ratio"] = cells.train_cardinality / cells.paper_cardinality
    nearer = abs(cells.train_cardinality - cells.cardinality) <= abs(cells.paper_cardinality - cells.cardinality)
    print(cells.round(2).to_string())
    print(f"At most 15% above the paper's cardinality: {(cells.ratio <= MOST_ABOVE_THE_PAPER).sum()} of {len(cells)}")
    print(f"No further from the target than the paper's: {nearer.sum()} of {len(cells)}")
