"""`deap-mlgen split`."""

import argparse
import textwrap
from itertools import chain
from pathlib import Path
from typing import Any

from ..._common.files import check_path, replacing
from ..._common.random import resolve_seed
from ..._common.text import escape_terminal
from ..._version import __version__
from ...datasets import files_to_write, read_with_layout, suffix_of, without_compression, write_folds
from .._flags import add_splitting_flags
from .._output import format_table, warn
from .._reading import FILE_HELP, add_reading_flags, reading_options
from .._split_files import FORMAT, FORMAT_VERSION, PARTS, RECORD, check_folder, format_record, name_splits

_LINES = {
    "size_error": ("size error", ".3f"),
    "label_distribution_error": ("label-distribution error (LD)", "#.4g"),
    "empty_pairs": ("fold-label pairs with no positive row", "d"),
    "unavoidable_empty_pairs": ("  of which no split avoids", "d"),
    "problem_cases": ("pairs with one positive row or none", "d"),
    "full_pairs": ("pairs with no negative row", "d"),
    "divided_groups": ("groups that are divided", "d"),
}
SUMMARY = "write cross-validation folds or a hold-out, in the format of the input"


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help=FILE_HELP)
    methods = "balanced (the default) evens out every label; stratified is Charte's Algorithm 1"
    add_splitting_flags(parser, "splitting", default="balanced", help=methods)
    parser.set_defaults(n_repeats=1)
    output = parser.add_argument_group("output")
    output.add_argument("--output", required=True, metavar="DIR", help=f"the folder for the folds and {RECORD}")
    output.add_argument(
        "--verbatim", action="store_true", help="copy each row as it is, with no escapes, under the input's suffix"
    )
    output.add_argument("--force", action="store_true", help="replace an earlier split in that folder, all of it")
    output.add_argument("--json", action="store_true", help=f"print {RECORD}, and not the table")
    add_reading_flags(parser)


def run(arguments: argparse.Namespace) -> int:
    from ...splitters import fold_report, make_splitter

    source = check_path("FILE", arguments.file)
    folder = check_path("--output", arguments.output)
    seed = resolve_seed(arguments.seed)
    shape = {name: getattr(arguments, name) for name in ("n_splits", "n_repeats", "test_size")}
    splitter, baseline = (make_splitter(name, **shape, random_state=seed) for name in (arguments.method, "random"))
    dataset, layout = read_with_layout(source, reading_options(arguments) | {"sparse_labels": True})
    if arguments.verbatim and layout.lines is None:
        raise ValueError(f"{source} is not text, so it has no lines to copy; leave out --verbatim")
    suffix = without_compression(source).suffix if arguments.verbatim else suffix_of(layout)
    try:
        splits = list(splitter.split(dataset.X, dataset.Y, dataset.groups))
    except ValueError as error:
        raise ValueError(f"{source} cannot be split: {error}") from None
    shape["n_splits"] = None if arguments.test_size else splitter.n_splits
    if arguments.groups:
        shape["groups"] = arguments.groups
    names = name_splits(shape["n_splits"], shape["n_repeats"], suffix)
    paths = [folder / name[f"{part}_file"] for name in names for part in PARTS]
    files = [*files_to_write(paths, layout), folder / RECORD]
    stale = check_folder(folder, files, source, force=arguments.force)
    record = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "version": __version__,
        "source": source.name,
        "seed": seed,
        "settings": {"method": arguments.method, **shape},
        "data_format": layout.format,
        "label_names": dataset.label_names,
        "report": fold_report(dataset.Y, splits, dataset.groups),
        "random_report": fold_report(dataset.Y, baseline, dataset.groups),
        "files": [path.name for path in files],
        "first_row": 0,
        "splits": [
            name | {"train_rows": train.tolist(), "test_rows": test.tolist()}
            for name, (train, test) in zip(names, splits, strict=True)
        ],
    }
    text = format_record(record)
    with replacing(*files, stale=stale) as drafts:
        folds = dict(zip(paths, chain(*splits), strict=True))
        n_escaped = write_folds(dataset, layout, folds, dict(zip(files, drafts, strict=True)), arguments.verbatim)
        drafts[-1].write_text(text + "\n", encoding="utf-8")
    way_out = "" if layout.lines is None else "; pass --verbatim to keep the rows and the suffix as they are"
    if n_escaped:
        warn(f"an apostrophe keeps a spreadsheet from running {n_escaped:,} of the cells in the folds{way_out}")
    if layout.delimiter == "\t" and suffix == ".csv" and not arguments.verbatim:
        warn(f"the folds are named .csv, but have tabs between their cells{way_out}")
    print(text if arguments.json else _summary(record, folder))
    return 0


def _summary(record: dict[str, Any], folder: Path) -> str:
    report = record["report"]
    reports = {record["settings"]["method"]: report, "random": record["random_report"]}
    rows = [["", *reports], ["test rows", *map(_sizes, reports.values())]]
    for key, (title, style) in _LINES.items():
        if key in report:
            rows.append([title, *(format(each[key], style) for each in reports.values())])
    rare = [escape_terminal(record["label_names"][label]) for label in report["rare_labels"]]
    shown = textwrap.shorten(", ".join(rare), 80, placeholder=" ...")
    return (
        f"{format_table(rows)}\n\n"
        f"Labelsets on one row only: {report['n_unique_labelsets']}\n"
        f"Rows with no label: {report['n_unlabeled']}\n"
        f"Labels too rare to expect a row in each test part: {len(rare)}{shown and f' ({shown})'}\n\n"
        f"Seed {record['seed']}. Written to {folder}; the row numbers in {RECORD} count from 0."
    )


def _sizes(report: dict[str, Any]) -> str:
    return " or ".join(map(str, sorted({fold["size"] for fold in report["folds"]})))
