"""A way into the compiled local search, for tests of its running totals."""

from deap_mlgen.evolution.refine._annealer import Annealer
from deap_mlgen.evolution.refine._workspace import Workspace
from deap_mlgen.hypothesis import class_of


def new_annealer(toolbox, seed, may_turn):
    shapes, spares = toolbox.individual(), toolbox.individual()
    return Annealer(Workspace(shapes, spares, toolbox.evaluate.func, may_turn), shapes, seed)


def present_shapes(annealer):
    state, n_labels = annealer._work.state, len(annealer._work.best.kinds)
    pairs = zip(state.shapes[:n_labels], state.kinds.tolist(), strict=False)
    return [class_of(kind).from_matrix(matrix[: abs(kind) + 1]) for matrix, kind in pairs]
