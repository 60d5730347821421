"""The flags of every command that reads a dataset."""

import argparse
import csv
import re
from typing import Any

from .._common.files import PathLike
from ..datasets import (
    ARRAY_FORMATS,
    INPUT_OPTIONS,
    READ_FORMATS,
    READ_OPTIONS,
    SPLITS,
    Dataset,
    read_inputs,
)
from ._flags import flag_of

FILE_HELP = "ARFF, CSV, TSV, JSON Lines, Parquet, Excel, LIBSVM, xmc, MATLAB or a saved benchmark"
_LABELS = (
    "N (the first N columns), -N (the last N), a MULAN XML file, or names: "
    "between commas, or one to a flag if the flag is repeated"
)
# How each option is typed. Its help is the option's own, unless a flag is spelled otherwise than Python's value.
_SPELLINGS: dict[str, dict[str, Any]] = {
    "labels": {"action": "append", "help": _LABELS},
    "tags": {"metavar": "COLUMN"},
    "tag_separator": {"metavar": "TEXT"},
    "format": {"choices": READ_FORMATS},
    "encoding": {"metavar": "ENCODING"},
    "delimiter": {"metavar": "CHARACTER", "help": "what stands between a table's cells; 'tab' for a tab"},
    "decimal": {"choices": (".", ","), "metavar": "MARK"},
    "header_line": {"type": int, "metavar": "N"},
    "nominal": {"action": "append", "metavar": "NAMES"},
    "zero_based": {"action": argparse.BooleanOptionalAction},
    "dimensions": {"type": int, "nargs": 2, "metavar": ("INPUTS", "LABELS")},
    "split": {"choices": SPLITS},
    "quoting": {"action": argparse.BooleanOptionalAction},
    "missing_labels": {"choices": ("zero", "drop")},
    "first_label": {"type": int, "choices": (0, 1)},
    "exclude": {"action": "append", "metavar": "NAMES"},
    "groups": {"metavar": "COLUMN"},
}
_FLAGS = {name: {"help": READ_OPTIONS[name].help, **spelling} for name, spelling in _SPELLINGS.items()}
_INPUTS_FLAGS: dict[str, dict[str, Any]] = {
    **{name: flag for name, flag in _FLAGS.items() if name in INPUT_OPTIONS},
    "labels": {"action": "append", "metavar": "LABELS", "help": f"labels to leave out: 0 if it has none, {_LABELS}"},
    "format": {**_FLAGS["format"], "choices": (*READ_FORMATS, *ARRAY_FORMATS)},
}


def add_reading_flags(parser: argparse.ArgumentParser, leave_out: str | None = None) -> Any:
    """Add the flags, and return their group."""
    group = parser.add_argument_group("reading", "Needed only where the file does not say.")
    for name, settings in _FLAGS.items():
        if name != leave_out:
            group.add_argument(flag_of(name), **settings)
    return group


def reading_options(arguments: argparse.Namespace) -> dict[str, Any]:
    """Return the flags that were given, as keywords for `read_dataset`."""
    return _parse({name: getattr(arguments, name) for name in _FLAGS})


def add_inputs_flags(parser: argparse.ArgumentParser) -> None:
    """Add the flags for the file of `--inputs`. Their prefix keeps them apart from those for a twin's original."""
    group = parser.add_argument_group("reading --inputs", "Needed only where the file does not say.")
    for name, settings in _INPUTS_FLAGS.items():
        group.add_argument(flag_of(f"inputs_{name}"), **settings)


def read_inputs_file(path: PathLike | None, arguments: argparse.Namespace) -> Dataset | None:
    """Read the file of `--inputs`, if there is one, as the flags of `add_inputs_flags` say."""
    options = _parse({name: getattr(arguments, f"inputs_{name}") for name in _INPUTS_FLAGS})
    if path is None:
        if options:
            raise ValueError(f"{flag_of('inputs_' + min(options))} needs --inputs, the file to read")
        return None
    try:
        return read_inputs(path, **options)
    except ValueError as error:
        error.args = (str(error).replace("= (--", "= (--inputs-"),)
        raise


def _parse(flags: dict[str, Any]) -> dict[str, Any]:
    options = {name: value for name, value in flags.items() if value is not None}
    if "labels" in options:
        options["labels"] = _parse_labels(options["labels"])
    for name in options.keys() & {"nominal", "exclude"}:
        options[name] = parse_names(options[name])
    if options.get("delimiter") in ("tab", r"\t"):
        options["delimiter"] = "\t"
    return options


def _parse_labels(words: list[str]) -> int | str | list[str]:
    if len(words) == 1 and re.fullmatch(r"[-+]?[0-9]+", words[0]):
        return int(words[0])
    if len(words) == 1 and words[0].lower().endswith(".xml"):
        return words[0]
    return parse_names(words)


def parse_names(words: list[str]) -> list[str]:
    if len(words) > 1 or "\n" in words[0] or "\r" in words[0]:
        return words
    return [name.strip() for name in next(csv.reader(words, skipinitialspace=True))]
