"""Pictures of benchmarks, datasets and results.

Each function draws on `ax`, or on a new pyplot figure, and returns the axes. None needs a screen or changes rcParams.
"""

from ._canvas import FIGURE_SUFFIXES, off_screen, save_figure
from ._convergence import plot_convergence, plot_median_curves
from ._correlations import plot_correlations
from ._critical_difference import plot_critical_difference
from ._duel import plot_duel
from ._ecdf import plot_ecdf
from ._folds import plot_folds
from ._frequencies import plot_frequencies
from ._learners import plot_learners
from ._levels import plot_levels
from ._probabilities import plot_probabilities
from ._regions import plot_regions
from ._scores import is_printed
from ._sources import opened, opened_benchmark
from ._sweep import plot_learning_curve, plot_sweep

__all__ = [
    "plot_convergence",
    "plot_correlations",
    "plot_critical_difference",
    "plot_duel",
    "plot_ecdf",
    "plot_folds",
    "plot_frequencies",
    "plot_learners",
    "plot_learning_curve",
    "plot_probabilities",
    "plot_regions",
    "plot_sweep",
]
