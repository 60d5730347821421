"""MAP-Elites: a map, over two measures, of where each of two learners wins. python map_elites.py [EVALUATIONS]

Each cell keeps the problem with the widest gap, in either direction. Some hundreds of evaluations fill the map.
"""

import random
import sys

import numpy as np
from matplotlib.figure import Figure

from deap_mlgen import Search, measures
from deap_mlgen.challenges import duel

FIRST, SECOND, SIZE = "br", "mlknn", 5
N_EVALUATIONS = int(sys.argv[1]) if sys.argv[1:] else 30
CARDINALITIES, DEPENDENCIES = np.linspace(0.5, 3, SIZE + 1), np.linspace(0, 0.6, SIZE + 1)
elites, gaps = {}, np.full((SIZE, SIZE), np.nan)


def cell_of(Y):
    cell = np.digitize(measures.dependency(Y), DEPENDENCIES) - 1, np.digitize(Y.sum(1).mean(), CARDINALITIES) - 1
    return cell if all(0 <= place < SIZE for place in cell) else None


def map_elites(toolbox):
    while True:  # `evaluate` ends this when the budget is spent
        if len(elites) < SIZE or random.random() < 0.2:
            candidate = toolbox.individual()
            share = random.uniform(0.1, 0.5)
            candidate[:] = [each.grown(-np.quantile(each.depth(toolbox.inputs()), 1 - share)) for each in candidate]
        else:
            (candidate,) = toolbox.mutate(toolbox.clone(random.choice(list(elites.values()))))
        gap, cell = 1 - toolbox.evaluate(candidate)[0], cell_of(toolbox.labels(candidate))
        if cell and np.isfinite(gap) and (cell not in elites or abs(gap) > abs(gaps[cell])):
            elites[cell], gaps[cell] = candidate, gap


# With no target, penalty or cap on the labels, the loss is exactly 1 minus the gap.
free = {"cardinality": None, "dependency": None, "max_correlation": 1}
search = Search(algorithm=map_elites, max_evals=N_EVALUATIONS, penalties={})
best = duel(FIRST, SECOND, 6, **free, n_hidden=0, search=search, random_state=0)

figure = Figure(layout="constrained")
ax, reach = figure.subplots(), np.nanmax(np.abs(gaps))
shown = ax.pcolormesh(CARDINALITIES, DEPENDENCIES, gaps, cmap="RdBu", vmin=-reach, vmax=reach)
ax.set(
    xlabel="cardinality", ylabel="dependency", title="The widest gap found in each cell, on one draw", facecolor="0.8"
)
figure.colorbar(shown, label=f"micro-F1 of {FIRST} (blue wins) less that of {SECOND} (red wins)")
figure.savefig("map_elites.png")
print(f"{FIRST} wins in {np.sum(gaps > 0)} cells and {SECOND} in {np.sum(gaps < 0)}; see map_elites.png")
print(*best.report["notes"], sep="\n")
