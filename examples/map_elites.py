"""MAP-Elites: a map, over two measures, of where each of two learners wins. python map_elites.py [EVALUATIONS]

Each cell keeps the problem with the widest gap, in either direction. Some hundreds of evaluations fill the map.
"""

import random
import sys

import numpy as np
from matplotlib.figure import Figure

from deap_mlgen import Search, measures
from deap_mlgen.challenges import make_duel_toolbox
from deap_mlgen.fitness import TUNED_PENALTIES

FIRST, SECOND, SIZE, N_NEW_DRAWS = "br", "mlknn", 5, 3
N_EVALUATIONS = int(sys.argv[1]) if sys.argv[1:] else 12
CARDINALITIES, DEPENDENCIES = np.linspace(0.5, 3, SIZE + 1), np.linspace(0, 0.6, SIZE + 1)

# With no target, penalty or cap on the labels, the loss is exactly 1 minus the gap.
random.seed(0)
free = {"cardinality": None, "dependency": None, "max_correlation": 1}
search = Search(penalties=dict.fromkeys(TUNED_PENALTIES, 0))
toolbox = make_duel_toolbox(FIRST, SECOND, 6, **free, n_hidden=0, search=search)


def gap_of(individual):
    return 1 - toolbox.evaluate(individual)[0]


def cell_of(Y):
    cell = np.digitize(measures.dependency(Y), DEPENDENCIES) - 1, np.digitize(Y.sum(1).mean(), CARDINALITIES) - 1
    return cell if all(0 <= place < SIZE for place in cell) else None


elites, widest = {}, {}
for _ in range(N_EVALUATIONS):
    if len(elites) < SIZE or random.random() < 0.2:
        candidate, share = toolbox.individual(), random.uniform(0.1, 0.5)
        candidate[:] = [each.grown(-np.quantile(each.depth(toolbox.inputs()), 1 - share)) for each in candidate]
    else:
        (candidate,) = toolbox.mutate(toolbox.clone(random.choice(list(elites.values()))))
    width, cell = abs(gap_of(candidate)), cell_of(toolbox.labels(candidate))
    if cell and widest.get(cell, -1) < width < np.inf:
        elites[cell], widest[cell] = candidate, width

# An elite won its cell partly by a lucky draw, so the map shows its gap on new rows.
gaps = np.full((SIZE, SIZE), np.nan)
for cell, elite in elites.items():
    gaps[cell] = np.mean([gap_of(elite) for _ in range(N_NEW_DRAWS)])

figure = Figure(layout="constrained")
ax, reach = figure.subplots(), np.nanmax(np.abs(gaps))
shown = ax.pcolormesh(CARDINALITIES, DEPENDENCIES, gaps, cmap="RdBu", vmin=-reach, vmax=reach)
ax.set(xlabel="cardinality", ylabel="dependency", title="The gap of each cell's elite, on new rows", facecolor="0.8")
figure.colorbar(shown, label=f"micro-F1 of {FIRST} (blue wins) less that of {SECOND} (red wins)")
figure.savefig("map_elites.png")
print(f"{FIRST} wins in {np.sum(gaps > 0)} cells and {SECOND} in {np.sum(gaps < 0)}; see map_elites.png")
print(
    f"The mean width is {np.mean(list(widest.values())):.3f} as found, and {np.nanmean(np.abs(gaps)):.3f} on new rows"
)
