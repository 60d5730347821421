"""`deap-mlgen plot`."""

import argparse
from typing import Any

from ..._common.checks import check_integer
from ..._common.files import check_path, replacing
from ...datasets import SPLITS
from .. import _plot_inputs as read
from .._output import check_output
from .._reading import add_reading_flags
from .._sizes import share_or_rows

_BENCHMARK = "a saved benchmark, or the folder that holds it"
_BESIDE = "a twin's beside its original's"
# The flags that go as they are to a picture that has them.
_PASSED = {"rows", "x", "cluster", "limit", "color_by", "alpha"}
_PASSED |= {"score", "compare", "pair_by", "average_over", "higher_is_better"}


def add_command(commands: Any) -> None:
    summary = "draw a benchmark, a dataset or results"
    parser = commands.add_parser("plot", help=summary, description=f"{summary.capitalize()}.")
    kinds = parser.add_subparsers(title="pictures", metavar="KIND", required=True)
    pictures = {
        "regions": (_add_regions, read.regions, "where each label holds, in two inputs"),
        "convergence": (_add_convergence, read.convergence, "how the loss of a search falls"),
        "frequencies": (_add_labels, read.label_sets, f"each label's share of the rows; {_BESIDE}"),
        "correlations": (_add_correlations, read.label_sets, f"a heat map of the labels' correlations; {_BESIDE}"),
        "duel": (_add_duel, read.duel, "both learners' scores on the new draws that judged a duel"),
        "folds": (_add_folds, read.folds, "how evenly folds share out each label"),
        "learners": (_add_learners, read.learners, "one learner's scores against another's"),
        "critical-difference": (_add_ranks, read.scores, "the learners' mean ranks, and which of them do not differ"),
        "ecdf": (_add_ecdf, read.ecdf, "the share of each search's runs that are on target, by evaluations"),
        "sweep": (_add_sweep, read.experiment, "the learners' scores along one setting of an experiment"),
        "learning-curve": (_add_curve, read.experiment, "the learners' scores by the number of training rows"),
    }
    for name, (add_flags, read_files, summary) in pictures.items():
        kind = kinds.add_parser(name, help=summary, description=f"Draw {summary}.", conflict_handler="resolve")
        add_flags(kind)
        output = kind.add_argument_group("output")
        output.add_argument("--output", required=True, metavar="FILE", help="a .png, .pdf or .svg file")
        output.add_argument("--dpi", type=int, default=150, metavar="N", help="dots to an inch (default: 150)")
        output.add_argument("--force", action="store_true", help="replace a file that is there")
        kind.set_defaults(run=_run, kind=name.replace("-", "_"), read_files=read_files)


def _add_regions(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help=_BENCHMARK)
    parser.add_argument("--labels", nargs="+", metavar="LABEL", help="up to ten names, or positions from 0")
    parser.add_argument("--features", nargs=2, metavar="INPUT", help="the inputs across and up: names or positions")
    parser.add_argument("--at-row", type=int, metavar="N", help="fix the other inputs as in this training row, from 0")
    parser.add_argument("--no-rows", dest="rows", action="store_false", help="leave out the dots for training rows")


def _add_convergence(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="saved benchmarks, or one experiment's folder")
    parser.add_argument("--x", choices=("evaluations", "generations"), default="evaluations", help="what runs across")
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
    new = parser.add_argument_group("new folds", "They are those of `split` with the same flags.")
    methods = ("balanced", "stratified", "random")
    new.add_argument("--method", nargs="+", action="extend", choices=methods, help="default: balanced and random")
    size = new.add_mutually_exclusive_group()
    size.add_argument("--n-splits", type=int, metavar="K", help="the number of folds (default: 10)")
    size.add_argument("--test-size", type=share_or_rows, metavar="SIZE", help="a hold-out: a share, or a row count")
    new.add_argument("--n-repeats", type=int, metavar="N", help="how often to split (default: 1)")
    new.add_argument("--seed", type=int, help="by default one is drawn, and reported")
    add_reading_flags(parser)


def _add_duel(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help=_BENCHMARK)


def _add_ecdf(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="DIR", help="the folder of an experiment that compares searches")


def _add_curve(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="DIR", help="an experiment's folder")
    parser.add_argument("--score", default="micro_f1", help="the column to draw (default: micro_f1)")


def _add_sweep(parser: argparse.ArgumentParser) -> None:
    _add_curve(parser)
    parser.add_argument("--x", metavar="COLUMN", help="the setting (default: the one that [vary] sweeps)")


def _add_learners(parser: argparse.ArgumentParser) -> None:
    _add_results(parser)
    parser.add_argument("--learners", nargs=2, metavar="NAME", help="across and up; needed if there are more than two")
    parser.add_argument("--color-by", metavar="COLUMN", help="a column that describes the datasets, such as n_labels")


def _add_ranks(parser: argparse.ArgumentParser) -> None:
    _add_results(parser)
    parser.add_argument("--alpha", type=float, default=0.05, help="the level of the tests (default: 0.05)")


def _add_results(parser: argparse.ArgumentParser) -> None:
    sources = "an experiment's folder, a CSV table like its results.csv, or files saved from `evaluate --json`"
    parser.add_argument("files", nargs="+", metavar="FILE", help=sources)
    parser.add_argument("--score", default="micro_f1", help="the column to draw (default: micro_f1)")
    parser.add_argument("--compare", default="learner", metavar="COLUMN", help="what competes (default: learner)")
    parser.add_argument(
        "--pair-by", nargs="+", default="dataset_id", metavar="COLUMN", help="what makes a point (default: dataset_id)"
    )
    parser.add_argument("--average-over", nargs="+", metavar="COLUMN", help="what numbers the reruns of one point")
    parser.add_argument(
        "--higher-is-better", action=argparse.BooleanOptionalAction, help="needed if the score's name does not say"
    )


def _run(arguments: argparse.Namespace) -> int:
    import numpy as np

    from ... import plots

    path, dpi = check_path("--output", arguments.output), check_integer("--dpi", arguments.dpi, 20, 1200)
    if path.suffix.lower() not in plots.FIGURE_SUFFIXES:
        raise ValueError(f"--output must end in .png, .pdf or .svg, got {arguments.output!r}")
    check_output([path], force=arguments.force)
    flags = vars(arguments)
    keywords = arguments.read_files(arguments) | {name: flags[name] for name in _PASSED.intersection(flags)}
    with plots.off_screen():
        figure = np.ravel(getattr(plots, f"plot_{arguments.kind}")(**keywords))[0].figure
    with replacing(path) as (draft,):
        plots.save_figure(figure, draft, dpi, suffix=path.suffix)
        check_output([path], force=arguments.force)  # another run may have finished meanwhile
    print(f"Written to {path}.")
    return 0
