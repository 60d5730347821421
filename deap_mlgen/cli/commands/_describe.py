"""`deap-mlgen describe`."""

import argparse
import json
from typing import Any

from ...datasets import read_dataset
from ...measures import describe
from .._output import format_table
from .._reading import FILE_HELP, add_reading_flags, reading_options

_COLUMNS = {
    "n_samples": "rows",
    "n_features": "inputs",
    "n_labels": "labels",
    "n_labelsets": "labelsets",
    "cardinality": "cardinality",
    "density": "density",
    "dependency": "dependency",
    "tcs": "TCS",
    "mean_ir": "MeanIR",
    "max_ir": "MaxIR",
    "cvir": "CVIR",
    "scumble": "SCUMBLE",
    "scumble_cv": "its CV",
}
_NOTES = {
    "n_unlabeled": "rows with no label",
    "n_unused_labels": "labels on no row, left out of MeanIR, MaxIR and CVIR",
}
_HIERARCHY = "{file}: hierarchy depth: {hierarchy_depth}; share of rows with violations: {hierarchy_violations:.4g}"

SUMMARY = "print the measures of datasets, a row for each file"


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help=FILE_HELP)
    parser.add_argument("--json", action="store_true", help="print a list with every measure of each file, unrounded")
    add_reading_flags(parser)


def run(arguments: argparse.Namespace) -> int:
    entries = [_describe_file(file, reading_options(arguments)) for file in arguments.files]
    print(json.dumps(entries, indent=2, allow_nan=False) if arguments.json else _summary(entries))
    return 0


def _describe_file(file: str, options: dict[str, Any]) -> dict[str, Any]:
    dataset = read_dataset(file, **options, sparse_labels=True)
    if 0 in dataset.Y.shape:
        raise ValueError(f"{file} has {dataset.n_samples} rows and {dataset.n_labels} labels: nothing to measure")
    return {"file": file, **describe(dataset)}


def _summary(entries: list[dict[str, Any]]) -> str:
    rows = [[entry["file"], *(_cell(entry[key]) for key in _COLUMNS)] for entry in entries]
    table = format_table([["file", *_COLUMNS.values()], *rows])
    notes = [
        f"{entry['file']}: {text}: {entry[key]}" for entry in entries for key, text in _NOTES.items() if entry[key]
    ]
    notes += [_HIERARCHY.format(**entry) for entry in entries if entry["hierarchy_depth"]]
    return "\n".join([table, "", *notes]) if notes else table


def _cell(value: float | None) -> str:
    return "-" if value is None else str(value) if isinstance(value, int) else f"{value:.4f}"
