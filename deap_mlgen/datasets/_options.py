"""The options of `read_dataset` and `read_inputs`, and their checks."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral
from pathlib import Path
from typing import Any

from .._common.checks import check_choice, check_flag, check_integer
from .._common.files import PathLike
from .._common.settings import Setting, check_settings, declared_settings, refuse_unknown, setting
from ._layout import READ_FORMATS
from ._limits import MAX_INPUTS, MAX_LABEL_COLUMNS
from ._messages import option

SPLITS = ("train", "validation", "test")
_LABELS = "n (the first n columns), -n (the last n), a list of names, or the path of a MULAN XML file"


def _check_labels(name: str, labels: Any) -> int | list[str] | Path:
    if isinstance(labels, Integral) and not isinstance(labels, bool) and labels:
        return int(labels)
    names_a_file = isinstance(labels, str) and (labels.lower().endswith(".xml") or os.path.isfile(labels))
    if names_a_file or isinstance(labels, os.PathLike):
        return Path(labels)
    if not (names := check_names(name, labels, _LABELS)):
        raise ValueError(f"{name} must be {_LABELS}, got {labels!r}")
    return names


def check_names(argument: str, given: Any, expected: str = "a list of names") -> list[str]:
    names = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [None]
    if not all(isinstance(name, str) for name in names):
        raise ValueError(f"{argument} must be {expected}, got {given!r}")
    return [str(name) for name in names]


def _check_dimensions(name: str, dimensions: Any) -> tuple[int, int]:
    if not isinstance(dimensions, tuple | list) or len(dimensions) != 2:
        raise ValueError(f"{name} must be two numbers, of inputs and of labels, got {dimensions!r}")
    n_inputs = check_integer(f"the inputs in {name}", dimensions[0], 0, MAX_INPUTS)
    return n_inputs, check_integer(f"the labels in {name}", dimensions[1], 1, MAX_LABEL_COLUMNS)


@dataclass
class Options:
    labels: int | Sequence[str] | PathLike | None = setting(None, None, _LABELS, _check_labels)
    tags: str | None = setting(None, None, "the column of a table that lists each row's labels")
    tag_separator: str | None = setting(None, None, "what stands between two tags")
    format: str | None = setting(None, None, "by default it is found from content and name", check_choice, READ_FORMATS)
    encoding: str | None = setting(
        None, None, "by default the byte-order mark's, else UTF-8, else Latin-1 with a warning"
    )
    delimiter: str | None = setting(None, None, "what parts a table's cells; by default a comma, semicolon, tab or bar")
    decimal: str | None = setting(None, None, "a table's decimal mark, '.' or ','", check_choice, (".", ","))
    header_line: int | None = setting(
        None, None, "the line (from 1) with a table's column names, or 0 if there is none", check_integer, 0
    )
    nominal: Sequence[str] | None = setting(None, None, "columns of a table that hold text, not numbers", check_names)
    zero_based: bool | None = setting(
        None, None, "whether LIBSVM inputs count from 0. By default they do only if an index 0 occurs", check_flag
    )
    dimensions: tuple[int, int] | None = setting(
        None, None, "a LIBSVM file's numbers of inputs and labels, if the last ones never occur", _check_dimensions
    )
    split: str | None = setting(
        None, None, "the part of a saved benchmark or MATLAB file; by default all, in order", check_choice, SPLITS
    )
    sparse_labels: bool = setting(False, None, "return `Y` as CSR, where a dense array is too large", check_flag)
    missing_labels: str | None = setting(
        None, None, "'zero' reads a missing label as 0, and 'drop' leaves out its row", check_choice, ("zero", "drop")
    )
    first_label: int = setting(0, None, "1 if a LIBSVM file counts its labels from 1", check_integer, 0, 1)
    quoting: bool | None = setting(
        None,
        None,
        "whether a table's quotes enclose cells, or are plain text. By default, as the file shows",
        check_flag,
    )
    exclude: Sequence[str] = setting((), None, "columns to leave out, such as an identifier", check_names)
    groups: str | None = setting(None, None, "the column that names each row's group. It is not an input")
    # These two are for `read_inputs`.
    needs_labels: bool = True
    finds_labels: bool = True  # whether an XML file, -C or a table's notes may name them


READ_OPTIONS = declared_settings(Options)


def check_options(caller: str, given: Mapping[str, Any], declared: Mapping[str, Setting] = READ_OPTIONS) -> Options:
    refuse_unknown(caller, given, declared)
    options = Options(**check_settings(declared, given))
    for name in ("tags", "tag_separator", "encoding", "delimiter", "groups"):
        value = given.get(name)
        if value is not None and not (isinstance(value, str) and value):
            raise ValueError(f"{name} must be text that is not empty, got {value!r}")
    if options.delimiter is not None and (len(options.delimiter) != 1 or options.delimiter in '"\r\n\0'):
        raise ValueError(f"delimiter must be one character, and not a quote or a line end, got {options.delimiter!r}")
    try:
        "a".encode(options.encoding or "utf-8")
    except (LookupError, ValueError):
        raise ValueError(f"encoding must name a text encoding, such as 'utf-8', got {options.encoding!r}") from None
    if options.labels is not None and options.tags is not None:
        raise ValueError(f"pass {option('labels')} or {option('tags')}, not both")
    if options.tag_separator is not None and options.tags is None:
        raise ValueError(f"{option('tag_separator')} needs {option('tags')}, the name of the column of tags")
    return options
