"""`deap-mlgen plot`."""

import argparse
import inspect

import numpy as np

from ..._common.checks import check_integer
from ..._common.files import check_path
from ...datasets import SPLITS
from .. import _plot_inputs as read
from .._flags import add_splitting_flags, given
from .._output import check_output
from .._reading import add_reading_flags

_BENCHMARK = "a saved benchmark, or the folder that holds it"
_BESIDE = "a twin's beside its original's"

SUMMARY = "draw a benchmark, a dataset or results"


def add_flags(parser: argparse.ArgumentParser) -> None:
    kinds = parser.add_subparsers(title="pictures", metavar="KIND", required=True)
    pictures = {
        "regions": (_add_regions, read.regions, "where each label holds, in two inputs"),
        "convergence": (_add_convergence, read.convergence, "how the loss of a search falls"),
        "frequencies": (_add_labels, read.label_sets, f"each label's share of the rows; {_BESIDE}"),
        "correlations": (_add_correlations, read.label_sets, f"a heat map of the labels' correlations; {_BESIDE}"),
        "duel": (_add_benchmark, read.benchmark, "both learners' scores on the new draws that judged a duel"),
        "probabilities": (_add_learner, read.probabilities, "a learner's probabilities against the true ones"),
        "folds": (_add_folds, read.folds, "how evenly folds share out each label"),
        "learners": (_add_learners, read.learners, "one learner's scores against another's"),
        "critical-difference": (_add_ranks, read.ranks, "the learners' mean ranks, and which of them do not differ"),
        "ecdf": (_add_folder, read.ecdf, "the share of each search's runs that are on target, by evaluations"),
        "sweep": (_add_sweep, read.experiment, "the learners' scores along one setting of an experiment"),
        "learning-curve": (_add_curve, read.experiment, "the learners' scores by the number of training rows"),
    }
    for name, (add_own_flags, read_files, summary) in pictures.items():
        kind = kinds.add_parser(name, help=summary, description=f"Draw {summary}.", conflict_handler="resolve")
        add_own_flags(kind)
        kind.add_argument("--output", required=True, metavar="FILE", help="a .png, .pdf or .svg file")
        kind.add_argument("--dpi", type=int, default=150, metavar="N", help="dots to an inch (default: 150)")
        kind.add_argument("--force", action="store_true", help="replace a file that is there")
        kind.set_defaults(kind=name.replace("-", "_"), read_files=read_files)


def _add_benchmark(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help=_BENCHMARK)


def _add_learner(parser: argparse.ArgumentParser) -> None:
    _add_benchmark(parser)
    parser.add_argument("--learner", default="br", metavar="NAME", help="as in `evaluate` (default: br)")
    parser.add_argument("--seed", type=int, dest="random_state", metavar="N", help="the learner's (default: 0)")


def _add_regions(parser: argparse.ArgumentParser) -> None:
    _add_benchmark(parser)
    parser.add_argument("--shapes", nargs="+", default=(), metavar="MODULE:CLASS", help="your own shapes' classes")
    parser.add_argument("--labels", nargs="+", metavar="LABEL", help="up to ten names, or positions from 0")
    parser.add_argument("--features", nargs=2, metavar="INPUT", help="the inputs across and up: names or positions")
    parser.add_argument("--at-row", type=int, metavar="N", help="fix the other inputs as in this training row, from 0")
    parser.add_argument("--no-rows", dest="rows", action="store_false", help="leave out the dots for training rows")


def _add_convergence(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="saved benchmarks, or one experiment's folder")
    parser.add_argument("--x", choices=("evaluations", "generations"), help="what runs across")
    parser.add_argument("--searches", nargs="+", metavar="NAME", help="which of an experiment's searches to draw")


def _add_labels(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help=f"a dataset, {_BENCHMARK}")
    parser.add_argument("--original", metavar="FILE", help="another, with the same labels, to draw FILE beside")
    parser.add_argument("--names", nargs=2, metavar="NAME", help="what to call the original and FILE")
    add_reading_flags(parser)
    parser.add_argument("--split", choices=SPLITS, help="the part of a saved benchmark to draw (default: train)")


def _add_correlations(parser: argparse.ArgumentParser) -> None:
    _add_labels(parser)
    parser.add_argument("--no-cluster", dest="cluster", action="store_false", help="keep the labels in their order")
    parser.add_argument("--limit", type=float, help="the correlation with the darkest colour (default: by the data)")


def _add_folds(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help=f"a dataset, {_BENCHMARK}")
    parser.add_argument("--folds", metavar="DIR", help="what `split` wrote for FILE, in place of new folds")
    add_splitting_flags(parser, "new folds", nargs="+", action="extend", help="(default: balanced and random)")
    add_reading_flags(parser)


def _add_folder(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="DIR", help="an experiment's folder")


def _add_score(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--score", help="the column to draw (default: micro_f1)")
    parser.add_argument("--missed", choices=("drop", "keep"), help="what to do with datasets that missed their targets")


def _add_curve(parser: argparse.ArgumentParser) -> None:
    _add_folder(parser)
    _add_score(parser)


def _add_sweep(parser: argparse.ArgumentParser) -> None:
    _add_curve(parser)
    parser.add_argument("--x", metavar="COLUMN", help="the setting (default: the one that [vary] sweeps)")


def _add_learners(parser: argparse.ArgumentParser) -> None:
    _add_results(parser)
    parser.add_argument("--learners", nargs=2, metavar="NAME", help="across and up; needed if there are more than two")
    parser.add_argument("--color-by", metavar="COLUMN", help="a column that describes the datasets, such as n_labels")


def _add_ranks(parser: argparse.ArgumentParser) -> None:
    _add_results(parser)
    parser.add_argument("--alpha", type=float, help="the level of the tests (default: 0.05)")


def _add_results(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files", nargs="+", metavar="FILE", help="an experiment's folder, a CSV table, or files from `evaluate --json`"
    )
    _add_score(parser)
    parser.add_argument("--compare", default="learner", metavar="COLUMN", help="what competes (default: learner)")
    parser.add_argument("--pair-by", nargs="+", metavar="COLUMN", help="what makes a point (default: dataset_id)")
    parser.add_argument("--average-over", nargs="+", metavar="COLUMN", help="what numbers the reruns of one point")
    parser.add_argument(
        "--higher-is-better", action=argparse.BooleanOptionalAction, help="needed if the score's name does not say"
    )


def run(arguments: argparse.Namespace) -> int:
    from ... import plots

    path = check_path("--output", arguments.output)
    dpi = check_integer("--dpi", arguments.dpi, 20, 1200)
    if path.suffix.lower() not in plots.FIGURE_SUFFIXES:
        raise ValueError(f"--output must end in .png, .pdf or .svg, got {arguments.output!r}")
    check_output([path], force=arguments.force)
    plot = getattr(plots, f"plot_{arguments.kind}")
    # A flag that is named as one of the picture's arguments goes to it as it is, unless a reader replaces it.
    keywords = given(arguments, inspect.signature(plot).parameters) | arguments.read_files(arguments)
    with plots.off_screen():
        figure = np.ravel(plot(**keywords))[0].figure
    check_output([path], force=arguments.force)  # another run may have finished meanwhile
    plots.save_figure(figure, path, dpi)
    print(f"Written to {path}.")
    return 0
