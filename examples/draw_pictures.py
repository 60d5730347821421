"""Draw the pictures of the manual: python examples/draw_pictures.py --original yeast.arff --output docs/figures"""

import argparse
from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd
from sklearn.model_selection import KFold

from deap_mlgen import Search, generate, plots, twin
from deap_mlgen.datasets import read_dataset
from deap_mlgen.evaluation import holdout
from deap_mlgen.splitters import BalancedKFold

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--original", type=Path, help="the dataset to twin and to split (default: a generated one)")
parser.add_argument("--output", type=Path, default=Path("pictures"), help="the folder; its pictures are replaced")
arguments = parser.parse_args()
arguments.output.mkdir(parents=True, exist_ok=True)


def save(kind):
    path = arguments.output / f"picture-{kind}.png"
    plt.savefig(path, dpi=120, bbox_inches="tight")
    plt.close()
    print(path)


plots.plot_regions(generate(4, cardinality=1.3, dependency=0.3, n_features=2, n_faces=2, random_state=0))
save("regions")

one_split = {"n_validation": 0, "n_test": 0, "search": Search(recipe="paper")}
plots.plot_convergence(generate(25, cardinality=3, dependency=0.3, random_state=0, **one_split))
save("convergence")

if arguments.original:
    original, name = read_dataset(arguments.original), arguments.original.stem
else:
    original, name = generate(4, cardinality=2, dependency=0.3, n_train=100, random_state=0).train, "original"
benchmark = twin(original, random_state=0)
plots.plot_frequencies(benchmark, names=(name, "its twin"))
save("frequencies")
plots.plot_correlations(benchmark, names=(name, "its twin"))
save("correlations")

folds = {"balanced": BalancedKFold(10, random_state=0), "random": KFold(10, shuffle=True, random_state=0)}
plots.plot_folds(original, folds)
save("folds")

rows = []
for seed, n_labels in enumerate([5, 8, 12] * 3):
    benchmark = generate(n_labels, cardinality=2, dependency=0.3, random_state=seed)
    for learner in ("br-tree", "lp", "br", "mlknn"):
        scores = holdout(benchmark, learner, random_state=seed).scores
        rows.append({"dataset_id": seed, "n_labels": n_labels, "learner": learner, **scores})
plots.plot_learners(pd.DataFrame(rows), "br-tree", "lp", color_by="n_labels")
save("learners")
plots.plot_critical_difference(pd.DataFrame(rows), "hamming_loss")
save("critical-difference")
