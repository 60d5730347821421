"""`deap-mlgen sample`."""

import argparse

from ..._common.files import check_path
from ..._common.random import resolve_seed
from ...datasets import WRITE_FORMATS, files_to_write, format_to_write, write_dataset
from .._output import check_output
from .._stored_benchmark import add_benchmark_flags, load_benchmark

SUMMARY = "draw new rows of a benchmark's problem, without noise"


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--n-rows", type=int, required=True, metavar="N")
    parser.add_argument("--output", required=True, metavar="FILE", help="the file to write")
    parser.add_argument("--format", choices=WRITE_FORMATS, help="by default the file's suffix decides")
    add_benchmark_flags(parser)


def run(arguments: argparse.Namespace) -> int:
    path = check_path("--output", arguments.output)
    seed = resolve_seed(arguments.seed)
    format = arguments.format or format_to_write(path)
    check_output(files_to_write([path], format), force=arguments.force)
    rows = load_benchmark(arguments.benchmark, arguments).sample(arguments.n_rows, random_state=seed)
    write_dataset(rows, path, format=format, force=arguments.force)
    print(f"{rows.n_samples:,} new rows. Seed {seed}. Written to {path}")
    return 0
