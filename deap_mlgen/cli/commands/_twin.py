"""`deap-mlgen twin`."""

import argparse

from ..._common.files import check_path
from ...datasets import READ_FORMATS, read_dataset
from ...generator import TWIN_SETTINGS
from .._benchmark_command import add_shared_flags, make
from .._reading import add_reading_flags, reading_options
from .._setting_flags import read_setting_flags

SUMMARY = "make a benchmark whose labels have a real dataset's names, frequencies and correlations"
_SIZES = {"n_train", "n_validation", "n_test"}
_WITH_DIFFICULTY = {"dataset", "hierarchy", "allow_unlabeled"}


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="the original dataset")
    add_shared_flags(parser, TWIN_SETTINGS, one_word=["noise"])
    parser.add_argument(
        "--difficulty",
        action="store_true",
        help="keep the original's rows, split 3 : 1 : 1, and make the labels as hard to learn as its own",
    )
    # `--format` is the output's, as in `generate`.
    add_reading_flags(parser, leave_out="format").add_argument(
        "--file-format", choices=READ_FORMATS, help="the format of FILE (default: by its name and content)"
    )


def run(arguments: argparse.Namespace) -> int:
    path = check_path("FILE", arguments.file)
    options = reading_options(argparse.Namespace(**vars(arguments) | {"format": arguments.file_format}))
    try:
        dataset = read_dataset(path, **options, sparse_labels=True)
    except ValueError as error:
        raise ValueError(str(error).replace("(--format)", "(--file-format)")) from None
    request = {"dataset": dataset, **read_setting_flags(arguments, TWIN_SETTINGS)}
    if not arguments.difficulty:
        return make("deap_mlgen:twin", request, arguments, also_read=path)
    if arguments.target or arguments.inputs or request.keys() - _WITH_DIFFICULTY not in (set(), _SIZES):
        raise ValueError(
            "--difficulty fits the labels to the original's rows, so of the flags for the data it takes only --seed, "
            "--hierarchy, --allow-unlabeled, and --n-train, --n-validation and --n-test together, as proportions"
        )
    return make("deap_mlgen.challenges:difficulty_twin", request, arguments, also_read=path)
