"""`deap-mlgen export`."""

import argparse

from ..._common.files import check_path, replacing
from .._generate_files import output_files, write_output
from .._output import check_output

SUMMARY = "write a suite's problems as ARFF or CSV, with their baselines and a data card"


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("suite", metavar="SUITE", help="learners-1")
    parser.add_argument("--output", required=True, metavar="DIR", help="each problem gets a folder in it")
    parser.add_argument(
        "--format", choices=("arff", "mulan", "meka", "csv"), default="arff", help="(default: MULAN's ARFF)"
    )
    parser.add_argument("--problems", default="*", metavar="PATTERN", help="only these, as in 'p01-*'")
    parser.add_argument("--force", action="store_true", help="replace an earlier export")


def run(arguments: argparse.Namespace) -> int:
    from ...experiments import find_problems
    from ...suites import data_card, load

    folder = check_path("--output", arguments.output)
    format = arguments.format.replace("arff", "mulan")
    names = find_problems(arguments.suite, arguments.problems)
    texts = {folder / name: text for name, text in data_card(arguments.suite, arguments.problems).items()}
    check_output(
        [*texts, *(path for name in names for path in output_files(folder / name, format))], force=arguments.force
    )
    for name in names:
        write_output(load(arguments.suite, name), folder / name, format, force=arguments.force)
    with replacing(*texts) as drafts:
        for draft, text in zip(drafts, texts.values(), strict=True):
            draft.write_text(text, encoding="utf-8", newline="")
    print(f"{len(names)} problems of {arguments.suite} are in {folder}; README.md describes them")
    return 0
