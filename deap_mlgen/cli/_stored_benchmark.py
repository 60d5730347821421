"""A saved benchmark as a command's argument."""

import argparse
from pathlib import Path

from ..generator import Benchmark
from ._generate_files import BENCHMARK, benchmark_file
from ._setting_flags import import_function


def add_benchmark_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("benchmark", metavar="BENCHMARK", help=f"the folder that generate wrote, or its {BENCHMARK}")
    parser.add_argument("--seed", type=int, help="by default one is drawn, and reported")
    parser.add_argument("--force", action="store_true", help="replace the output if it exists")
    code = parser.add_argument_group(
        "your own code", "A file holds none, so name again what the benchmark was made with."
    )
    code.add_argument("--shapes", nargs="+", default=(), metavar="MODULE:CLASS", help="the classes of its shapes")
    code.add_argument("--distribution", metavar="MODULE:FUNCTION", help="the function that drew its inputs")


def load_benchmark(given: str, arguments: argparse.Namespace) -> Benchmark:
    path = benchmark_file("BENCHMARK", given)
    if arguments.output is not None and Path(arguments.output).resolve() == path.resolve():
        raise ValueError(f"{path} is read, and --output would replace it; choose another file")
    distribution = arguments.distribution and import_function(arguments.distribution)
    return Benchmark.load(path, shapes=[import_function(each) for each in arguments.shapes], distribution=distribution)
