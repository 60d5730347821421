"""The options of `read_dataset` and `read_inputs`, and their checks."""

import os
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np

from .._common.checks import check_choice, check_flag, check_integer
from .._common.files import PathLike
from .._common.settings import Setting, check_settings, declared_settings, refuse_unknown, setting
from ._formats import ARRAY_FORMATS, READ_FORMATS

SPLITS = ("train", "validation", "test")
_option = partial(setting, None, None)  # by default None, and with flags of its own
_LABELS = "n (the first n columns), -n (the last n), a list of names, or the path of a MULAN XML file"


def _check_labels(name: str, labels: Any) -> int | list[str] | Path:
    if isinstance(labels, Integral) and not isinstance(labels, bool):
        return int(labels)
    names_a_file = isinstance(labels, str) and (labels.lower().endswith(".xml") or os.path.isfile(labels))
    if names_a_file or isinstance(labels, os.PathLike):
        return Path(labels)
    return _check_names(name, labels, _LABELS)


def _check_names(name: str, given: Any, expected: str = "a list of names") -> list[str]:
    names = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [None]
    if not all(isinstance(each, str) for each in names):
        raise ValueError(f"{name} must be {expected}, got {given!r}")
    return list(map(str, names))


def _check_text(name: str, text: Any, pattern: str = "(?s).+", expected: str = "text that is not empty") -> str:
    if not isinstance(text, str) or not re.fullmatch(pattern, text):
        raise ValueError(f"{name} must be {expected}, got {text!r}")
    return text


def _check_encoding(name: str, text: Any) -> str:
    try:
        "a".encode(text)
    except (LookupError, TypeError, ValueError):
        raise ValueError(f"{name} must name a text encoding, such as 'utf-8', got {text!r}") from None
    return text


def _check_dimensions(name: str, dimensions: Any) -> list[int]:
    if np.shape(dimensions) != (2,):
        raise ValueError(f"{name} must be two numbers, of inputs and of labels, got {dimensions!r}")
    return [check_integer(f"each of {name}", count, 0) for count in dimensions]


@dataclass
class Options:
    labels: int | Sequence[str] | PathLike | None = _option(_LABELS, _check_labels, is_list=True)  # noqa: RUF009
    tags: str | None = _option("the column of a table that lists each row's labels", _check_text)
    tag_separator: str | None = _option(
        "what stands between two tags; by default a bar, semicolon or comma", _check_text
    )
    format: str | None = _option("by default it is found from content and name", check_choice, READ_FORMATS)
    encoding: str | None = _option("by default the byte-order mark's, or else UTF-8", _check_encoding)
    delimiter: str | None = _option(
        "what parts a table's cells; by default a comma, semicolon, tab or bar",
        _check_text,
        '[^"\r\n\0]',
        "one character, and not a quote or a line end",
    )
    decimal: str | None = _option("a table's decimal mark, '.' or ','", check_choice, (".", ","))
    header_line: int | None = _option(
        "the line (from 1) with a table's column names, or 0 if there is none", check_integer, 0
    )
    nominal: Sequence[str] | None = _option(
        "columns of a table that hold text, not numbers", _check_names, is_list=True
    )
    zero_based: bool | None = _option(
        "whether LIBSVM inputs count from 0. By default they do only if an index 0 occurs", check_flag
    )
    dimensions: tuple[int, int] | None = _option(
        "a LIBSVM file's numbers of inputs and labels, if the last ones never occur",
        _check_dimensions,
        is_list=True,
    )
    split: str | None = _option(
        "the part of a saved benchmark or MATLAB file; by default all, in order", check_choice, SPLITS
    )
    sparse_labels: bool = setting(False, None, "return `Y` as CSR, where a dense array is too large", check_flag)
    missing_labels: str | None = _option(
        "'zero' reads a missing label as 0, and 'drop' leaves out its row", check_choice, ("zero", "drop")
    )
    first_label: int | None = _option(
        "whether a LIBSVM file counts its labels from 0 or 1, if no row has label 0", check_integer, 0, 1
    )
    quoting: bool | None = _option(
        "whether a table's quotes enclose cells, or are plain text. By default, as the file shows",
        check_flag,
    )
    exclude: Sequence[str] | None = _option("columns to leave out, such as an identifier", _check_names, is_list=True)
    groups: str | None = _option("the column that names each row's group. It is not an input", _check_text)
    needs_labels: bool = True  # false for `read_inputs`
    keeps_cells: bool = False  # whether a table's numbers keep their spelling, for its folds
    doubts_header: bool = True  # false where the caller takes the header for a row, unless it knows the names
    # What the other parts of a dataset have shown.
    known_labels: Sequence[str] = ()
    likely_decimal: str | None = None
    known_texts: Collection[str | None] = ()
    shows_index_0: bool = False


READ_OPTIONS = declared_settings(Options)
_FOR_LABELS = ("sparse_labels", "missing_labels", "first_label", "groups")
INPUT_OPTIONS = {name: each for name, each in READ_OPTIONS.items() if name not in _FOR_LABELS}
INPUT_OPTIONS["format"] = READ_OPTIONS["format"]._replace(limits=(READ_FORMATS + ARRAY_FORMATS,))


def check_options(caller: str, given: Mapping[str, Any], declared: Mapping[str, Setting] = READ_OPTIONS) -> Options:
    refuse_unknown(caller, given, declared)
    options = Options(**check_settings(declared, given), needs_labels=declared is READ_OPTIONS)
    if options.labels in (0, []) and options.needs_labels:
        raise ValueError(f"labels must be {_LABELS}, got {options.labels!r}")
    if options.labels and options.tags:
        raise ValueError("pass labels= (--labels) or tags= (--tags), not both")
    if options.tag_separator and not options.tags:
        raise ValueError("tag_separator= (--tag-separator) needs tags= (--tags), the name of the column of tags")
    return options
