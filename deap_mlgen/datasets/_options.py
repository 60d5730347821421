"""The options of `read_dataset`, and their checks."""

import os
from collections.abc import Iterable, Sequence
from numbers import Integral
from pathlib import Path
from typing import Any, NamedTuple

from .._checks import check_choice, check_flag, check_integer
from ._layout import ARRAY_FORMATS, READ_FORMATS
from ._limits import MAX_INPUTS, MAX_LABEL_COLUMNS
from ._messages import option

SPLITS = ("train", "validation", "test")
_CHOICES = {"decimal": (".", ","), "split": SPLITS, "missing_labels": ("zero", "drop")}


class Options(NamedTuple):
    labels: Any = None  # once checked, None, a number, a list of names or a Path
    tags: str | None = None
    tag_separator: str | None = None
    format: str | None = None
    encoding: str | None = None
    delimiter: str | None = None
    decimal: str | None = None
    header_line: int | None = None
    nominal: list[str] | None = None
    zero_based: bool | None = None
    dimensions: tuple[int, int] | None = None
    split: str | None = None
    sparse_labels: bool = False
    missing_labels: str | None = None
    first_label: int = 0
    quoting: bool | None = None
    # These three are for `read_inputs`.
    needs_labels: bool = True
    finds_labels: bool = True  # whether an XML file, -C or a table's notes may name them
    exclude: Sequence[str] = ()


def check_options(given: Options) -> Options:
    for name, choices in {"format": READ_FORMATS + ARRAY_FORMATS * (not given.needs_labels), **_CHOICES}.items():
        if getattr(given, name) is not None:
            check_choice(name, getattr(given, name), choices)
    for name in ("tags", "tag_separator", "encoding", "delimiter"):
        value = getattr(given, name)
        if value is not None and not (isinstance(value, str) and value):
            raise ValueError(f"{name} must be text that is not empty, got {value!r}")
    if given.delimiter is not None and (len(given.delimiter) != 1 or given.delimiter in '"\r\n\0'):
        raise ValueError(f"delimiter must be one character, and not a quote or a line end, got {given.delimiter!r}")
    if given.encoding is not None:
        try:
            "a".encode(given.encoding)
        except (LookupError, ValueError):
            raise ValueError(f"encoding must name a text encoding, such as 'utf-8', got {given.encoding!r}") from None
    if given.labels is not None and given.tags is not None:
        raise ValueError(f"pass {option('labels')} or {option('tags')}, not both")
    if given.tag_separator is not None and given.tags is None:
        raise ValueError(f"{option('tag_separator')} needs {option('tags')}, the name of the column of tags")
    return given._replace(
        labels=None if given.labels is None else _check_labels(given.labels),
        nominal=None if given.nominal is None else check_names("nominal", given.nominal, "a list of names"),
        header_line=None if given.header_line is None else check_integer("header_line", given.header_line, 0),
        zero_based=None if given.zero_based is None else check_flag("zero_based", given.zero_based),
        quoting=None if given.quoting is None else check_flag("quoting", given.quoting),
        sparse_labels=check_flag("sparse_labels", given.sparse_labels),
        first_label=check_integer("first_label", given.first_label, 0, 1),
        dimensions=None if given.dimensions is None else _check_dimensions(given.dimensions),
    )


def _check_labels(labels: Any) -> int | list[str] | Path:
    if isinstance(labels, Integral) and not isinstance(labels, bool) and labels:
        return int(labels)
    names_a_file = isinstance(labels, str) and (labels.lower().endswith(".xml") or os.path.isfile(labels))
    if names_a_file or isinstance(labels, os.PathLike):
        return Path(labels)
    expected = "n (the first n columns), -n (the last n), a list of names, or the path of a MULAN XML file"
    if not (names := check_names("labels", labels, expected)):
        raise ValueError(f"labels must be {expected}, got {labels!r}")
    return names


def check_names(argument: str, given: Any, expected: str) -> list[str]:
    names = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [None]
    if not all(isinstance(name, str) for name in names):
        raise ValueError(f"{argument} must be {expected}, got {given!r}")
    return [str(name) for name in names]


def _check_dimensions(dimensions: Any) -> tuple[int, int]:
    if not isinstance(dimensions, tuple | list) or len(dimensions) != 2:
        raise ValueError(f"dimensions must be two numbers, of inputs and of labels, got {dimensions!r}")
    n_inputs = check_integer("the inputs in dimensions", dimensions[0], 0, MAX_INPUTS)
    return n_inputs, check_integer("the labels in dimensions", dimensions[1], 1, MAX_LABEL_COLUMNS)
