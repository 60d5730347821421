"""The file beside a table that lists its categories, its labels and their hierarchy.

A table shows only the values that occur in it, in no order. Without the list, two folds would get different codes.
"""

import hashlib
import json
from collections.abc import Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from ._dataset import Dataset, Parents, described
from ._file import InputFile
from ._formats import Layout, without_compression
from ._messages import reading, refusal, warn

_FORMAT = "deap-mlgen columns"
_VERSION = 2


class Notes(NamedTuple):
    format: str = _FORMAT
    format_version: int = _VERSION
    sha256: str = ""
    categories: Mapping[str, list[str]] = {}
    strings: Sequence[str] = ()
    labels: Sequence[str] = ()
    label_parents: Parents = {}  # noqa: RUF012
    decimal: str | None = None
    quoting: bool = True


def notes_beside(path: Path) -> Path:
    return path.with_name(f"{without_compression(path).name}-columns.json")


def notes_text(dataset: Dataset, layout: Layout, digest: str) -> str:
    notes = Notes(
        sha256=digest,
        categories=dataset.categories,
        strings=[each.name for each in described(dataset) if each.kind == "string"],
        labels=dataset.label_names,
        label_parents=dataset.label_parents,
        decimal=layout.decimal,
        quoting=layout.quoting,
    )
    return json.dumps(notes._asdict()) + "\n"


def read_notes(table: InputFile) -> Notes:
    """Return empty notes if there are none, or if they were written for other content."""
    path = notes_beside(table.path)
    if not path.is_file():
        return Notes()
    with reading(path), InputFile(path).binary("list of a table's columns") as file:
        stored = json.load(file)
        if stored["format_version"] > _VERSION:
            raise refusal(f"it is newer than format version {_VERSION}, the last that we read: upgrade deap-mlgen")
        notes = Notes(**stored)
        names = chain(*notes.categories.values(), notes.strings, notes.labels)
        if notes.format != _FORMAT or set(map(type, names)) - {str}:
            raise ValueError("its format or its names are not ours")
    with table.opened() as file:
        if hashlib.file_digest(file, "sha256").hexdigest() == notes.sha256:
            return notes
    warn(f"it has changed since {path.name} was written, so its categories and tags are those that occur")
    return Notes()
